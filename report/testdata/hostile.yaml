# <script>alert(1)</script> & </pre><img src=x onerror=alert(1)>
name: <script>alert(1)<script>
params: {seed: 1, note: "</text><script>alert(1)</script>"}
matrix:
  - {label: "<script>alert(1)</script>", seed: [1, 2]}
  - {label: "\"><img src=x>\e[2J a label that goes on for far longer than any legend or axis has room for", note: ["<b>", "]]>"]}
stages:
  labels: {kind: sieve, range: 0..2000}
  encoded: {kind: encode, input: labels, encoding: residues, moduli: [2, 3]}
  <script>: {kind: train, input: encoded, rows: 0..1000, target: is_prime, network: {kind: mlp, width: 8}, steps: 20, seed: $seed}
  predictions: {kind: predict, model: <script>, input: encoded, rows: 1000..2000}
  "<img src>": {kind: metrics, input: predictions}
published:
  - {stage: "<img src>", metric: <script>, class: <script>, value: 1, source: "<a href=javascript:alert(1)>"}

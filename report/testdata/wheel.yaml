# One model that learns the wheel of 30. The stages' names say nothing of their kinds.
name: wheel
params: {offset: 0, size: 2e4}
stages:
  a: {kind: sieve, range: $offset..$offset+$size}
  b: {kind: encode, input: a, encoding: residues, moduli: [2, 3, 5]}
  c: {kind: train, input: b, rows: 10..1e4, target: is_prime, network: residue-bag, positive_weight: 20, batch: 128, monitor: {rows: 1e4..11e3, every: 50}}
  d: {kind: predict, model: c, input: b, rows: 1e4..$size}
  e: {kind: metrics, input: d}
  f: {kind: explain, input: d}
  g: {kind: factorize, input: d}
  h: {kind: distribution, input: a, block: 100, reference: 1e4..$size, compare: [0..1e4]}
published:
  - {stage: e, metric: recall, class: false, value: 0.8, source: a table}
  - {stage: g, metric: rate, class: 2, value: 0.5, source: a figure}
  - {stage: h, metric: wasserstein, class: 0..1e4, value: 2, source: a text}
  - {stage: f, metric: ceiling, class: log_loss, value: 0.2, source: a theorem}

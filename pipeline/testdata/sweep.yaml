name: sweep
params: {steps: 50, rate: 0.01, span: 3e3}
matrix: {seed: [1, 2, 3]}
stages:
  labels: {kind: sieve, range: 0..$span}
  encoded: {kind: encode, input: labels, encoding: residues, moduli: [2, 3, 5, 7]}
  model:
    kind: train
    input: encoded
    rows: 0..2e3
    target: is_prime
    network: mlp
    optimizer: {rate: $rate}
    positive_weight: 20
    steps: $steps
    seed: $seed
  predictions: {kind: predict, model: model, input: encoded, rows: 2e3..$span}
  metrics: {kind: metrics, input: predictions}
  recurring: {kind: agreement, input: predictions, across: seed}

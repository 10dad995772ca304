name: fixture
store: store
params: {seed: 1}
stages:
  labels: {kind: sieve, range: 0..600, columns: [is_prime, moebius]}
  encoded: {kind: encode, input: labels, encoding: residues, moduli: [2, 3, 5]}
  model: {kind: train, input: encoded, rows: 0..400, target: is_prime, network: mlp, positive_weight: 20, steps: 20, seed: $seed}
  predictions: {kind: predict, model: model, input: encoded, rows: 400..600}
  metrics: {kind: metrics, input: predictions}
  false_positives: {kind: factorize, input: predictions}

name: tiny
params: {seed: 1}
stages:
  labels: {kind: sieve, range: 0..8000}
  encoded: {kind: encode, input: labels, encoding: sparse, shape: [20, 20, 20]}
  model: {kind: train, input: encoded, rows: 0..4000, target: is_prime, network: {kind: resnet-transformer, window: 5}, positive_weight: 20, steps: 60, seed: $seed}
  predictions: {kind: predict, model: model, input: encoded, rows: 4000..8000}
  metrics: {kind: metrics, input: predictions}
  false_positives: {kind: factorize, input: predictions}

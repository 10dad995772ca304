# Primes from a sparse encoding: the main experiment of arXiv 2402.03363.
name: primes
store: out

params:
  offset: 0
  seed: 1

stages:
  labels:
    kind: sieve
    range: $offset..$offset+3e6

  encoded:
    kind: encode
    input: labels
    encoding: sparse
    shape: [150, 150, 150]

  model:
    kind: train
    input: encoded
    rows: 0..1e6
    target: is_prime
    network: {kind: resnet-transformer, window: 15}
    optimizer: {kind: sgd, rate: 0.01, decay: plateau}
    positive_weight: 20
    resample: 0.05
    epochs: 3
    seed: $seed

  predictions:
    kind: predict
    model: model
    input: encoded
    rows: 1e6..3e6

  metrics:
    kind: metrics
    input: predictions

  false_positives:
    kind: factorize
    input: predictions

  explanation:
    kind: explain
    input: predictions

  distribution:
    kind: distribution
    input: labels
    block: 1000
    reference: 1e6..3e6
    compare: [0..1e6, 1e4..1e6, 0..1e5]

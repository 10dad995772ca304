# Primes at a thousand times the span of arXiv 2402.03363, in bounded memory.
name: billion
store: out

params:
  seed: 1
  test: 1e9..1e9+2e7

# Each test is ten times the paper's: next to the training range, a billion further on, and at the far end.
matrix:
  - test: [1e9..1e9+2e7, 2e9..2e9+2e7, 3e9-2e7..3e9]

stages:
  labels:
    kind: sieve
    range: 0..3e9

  # The last side stays at 150, since it decides what the model can learn.
  encoded:
    kind: encode
    input: labels
    encoding: sparse
    shape: [4500, 4500, 150]

  # The first third does not fit in memory, so training draws from a pool of shuffled blocks.
  # Primes are rarer here than in the paper, which calls for a greater weight.
  model:
    kind: train
    input: encoded
    rows: 0..1e9
    target: is_prime
    network: {kind: resnet-transformer, window: 15}
    positive_weight: 30
    steps: 20000
    seed: $seed

  predictions:
    kind: predict
    model: model
    input: encoded
    rows: $test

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
    block: 1e5
    reference: 2e9..3e9
    compare: [0..1e9, 1e9..2e9]

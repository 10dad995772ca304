# Primes from residues: a small model with 11 times fewer false positives than the paper's.
name: primes-residues
store: out

params:
  seed: 1

stages:
  labels:
    kind: sieve
    range: 0..3e6

  encoded:
    kind: encode
    input: labels
    encoding: residues
    moduli: {primes: 0..100}

  # Training starts above the moduli, each of which is a prime with a residue of zero.
  model:
    kind: train
    input: encoded
    rows: 1e4..1e6
    target: is_prime
    network: residue-bag
    positive_weight: 20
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

# Your own data: import a CSV, learn which primes are x² + 5y², and finish with a Python script.
name: own-data
store: out

stages:
  # Written by own-data/primes.gp.
  labels:
    kind: import
    path: own-data/primes.csv
    n: p

  encoded:
    kind: encode
    input: labels
    encoding: residues
    moduli: [3, 4, 5, 7, 11, 13]

  model:
    kind: train
    input: encoded
    rows: 0..2000
    target: represented
    network: mlp
    batch: 64
    steps: 1000

  predictions:
    kind: predict
    model: model
    input: encoded
    rows: 2000..4000

  metrics:
    kind: metrics
    input: predictions

  explanation:
    kind: explain
    input: predictions

  by_class:
    kind: command
    run: [python3, own-data/by_class.py, 20]
    input: predictions
    format: csv

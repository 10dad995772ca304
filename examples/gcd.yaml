# The greatest common divisor of two integers, from their digits: which gcds does a model learn?
name: gcd
store: out

params:
  base: 30
  seed: 1

stages:
  pairs:
    kind: sample
    range: 1..1e6
    count: 1e6
    tuple: 2
    columns: [gcd]

  encoded:
    kind: encode
    input: pairs
    encoding: digits
    base: $base

  model:
    kind: train
    input: encoded
    rows: 0..9e5
    target: gcd
    network: {kind: seq2seq, width: 64, heads: 4, encoder_layers: 2, decoder_layers: 1}
    optimizer: {rate: 3e-3, decay: linear, warmup: 200}
    batch: 128
    steps: 1000
    seed: $seed
    monitor: {rows: 9e5..902e3, every: 100}

  predictions:
    kind: predict
    model: model
    input: encoded
    rows: 9e5..1e6

  metrics:
    kind: metrics
    input: predictions

  explanation:
    kind: explain
    input: predictions

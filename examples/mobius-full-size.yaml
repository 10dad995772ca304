# μ and μ² with the tokens, model and schedule of arXiv 2502.10335. Meant for a GPU: hours on a CPU.
name: mobius-full-size
store: out

params:
  target: squarefree
  seed: 1

matrix:
  - {label: μ², target: squarefree}
  - {label: μ, target: moebius}

stages:
  labels:
    kind: sample
    range: 2..1e13+1
    count: 1e6
    columns: [moebius, squarefree]

  encoded:
    kind: encode
    input: labels
    encoding: residues
    moduli: {primes: 0..100}

  # The network reads each residue and its prime as a sign and a base-1000 digit: 401 tokens.
  model:
    kind: train
    input: encoded
    rows: 0..9e5
    target: $target
    network: {kind: seq2seq, width: 256, heads: 8, encoder_layers: 4, decoder_layers: 4}
    optimizer: {kind: adamw, rate: 2.5e-4, decay: inverse-sqrt, warmup: 4000, weight_decay: 0}
    batch: 32
    epochs: 1
    seed: $seed
    monitor: {rows: 9e5..902e3, every: 2000}

  predictions:
    kind: predict
    model: model
    input: encoded
    rows: 9e5..9.1e5

  metrics:
    kind: metrics
    input: predictions

  explanation:
    kind: explain
    input: predictions

published:
  - {case: μ², stage: metrics, metric: accuracy, value: 0.7064, source: arXiv 2502.10335}
  - {case: μ, stage: metrics, metric: accuracy, value: 0.5098, source: arXiv 2502.10335}

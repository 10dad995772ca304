# The Möbius function and its square from residues (arXiv 2502.10335), with a small Transformer.
name: mobius
store: out

params:
  seed: 1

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

  moebius_model: &model
    kind: train
    input: encoded
    rows: 0..9e5
    target: moebius
    network: transformer
    seed: $seed
    monitor: {rows: 9e5..902e3, every: 250}

  squarefree_model:
    <<: *model
    target: squarefree

  moebius_predictions: &predictions
    kind: predict
    model: moebius_model
    input: encoded
    rows: 9e5..1e6

  squarefree_predictions:
    <<: *predictions
    model: squarefree_model

  moebius_explanation: {kind: explain, input: moebius_predictions}
  squarefree_explanation: {kind: explain, input: squarefree_predictions}

  moebius_metrics: {kind: metrics, input: moebius_predictions}
  squarefree_metrics: {kind: metrics, input: squarefree_predictions}

published:
  - {stage: moebius_metrics, metric: accuracy, value: 0.5098, source: arXiv 2502.10335}
  - {stage: squarefree_metrics, metric: accuracy, value: 0.7064, source: arXiv 2502.10335}

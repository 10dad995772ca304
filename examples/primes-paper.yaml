# Every experiment of arXiv 2402.03363, and two other shapes that show what its model learns.
name: primes-paper
store: out

params:
  offset: 0
  span: 3e6
  shape: [150, 150, 150]
  train: 0..1e6
  test: 1e6..3e6
  watched: 1e6..1.1e6
  window: 15
  weight: 20
  resample: 0.05
  epochs: 3
  patience: 3333
  seed: 1

matrix:
  - {label: main, seed: [1, 2, 3, 4, 5]}
  - {label: weights, weight: [3, 5, 7, 10, 15, 20, 25]}
  - {label: windows, window: [1, 3, 5, 10, 15, 20, 30]}
  - {label: resampling, resample: [0.05, 1]}
  - {label: train above 1e4, train: 1e4..1e6}
  - {label: train below 1e5, train: 0..1e5, epochs: 15, patience: 1665}
  - {label: train above test, train: 2e6..3e6, test: 0..2e6}
  - {label: offsets, offset: [1e8, 1e12], weight: [20, 30]}
  - {label: far test, span: 6e6, shape: [[267, 150, 150]], test: 4e6..6e6, watched: 4e6..4.1e6}
  - {label: shapes, shape: [[150, 150, 149], [150, 150, 210]]}

stages:
  labels:
    kind: sieve
    range: $offset..$offset+$span

  encoded:
    kind: encode
    input: labels
    encoding: sparse
    shape: $shape

  model:
    kind: train
    input: encoded
    rows: $train
    target: is_prime
    network: {kind: resnet-transformer, window: $window}
    optimizer: {kind: sgd, rate: 0.01, decay: plateau, patience: $patience}
    positive_weight: $weight
    resample: $resample
    epochs: $epochs
    seed: $seed
    monitor: {rows: $watched, every: 500}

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

  recurring:
    kind: agreement
    input: predictions
    across: seed

  small_labels:
    kind: sieve
    range: 0..3e6

  distribution:
    kind: distribution
    input: small_labels
    block: 1000
    reference: 1e6..3e6
    compare: [0..1e6, 1e4..1e6, 0..1e5]

published:
  - {case: main, stage: metrics, metric: precision, class: false, value: 0.9999, source: Table 2}
  - {case: main, stage: metrics, metric: recall, class: false, value: 0.7904, source: Table 2}
  - {case: main, stage: metrics, metric: f1, class: false, value: 0.8829, source: Table 2}
  - {case: main, stage: metrics, metric: precision, class: true, value: 0.2704, source: Table 2}
  - {case: main, stage: metrics, metric: recall, class: true, value: 0.9994, source: Table 2}
  - {case: main, stage: metrics, metric: f1, class: true, value: 0.4257, source: Table 2}
  - {case: main, stage: metrics, metric: accuracy, value: 0.8055, source: Table 2}
  - {case: main, stage: metrics, metric: auc, value: 0.895, source: Table 2}
  - {case: main, stage: false_positives, metric: rate, class: 2, value: 0.7108, source: Table 3}
  - {case: main, stage: false_positives, metric: rate, class: 3, value: 0.3017, source: Table 3}
  - {case: main, stage: false_positives, metric: rate, class: 4, value: 0.0836, source: Table 3}
  - {case: main, stage: false_positives, metric: rate, class: 5, value: 0.0150, source: Table 3}
  - {case: main, stage: recurring, metric: recurring, value: 0.9794, source: Section 4.3}
  - {case: far test, stage: metrics, metric: recall, class: false, value: 0.78, source: Appendix C}
  - {case: far test, stage: metrics, metric: recall, class: true, value: 0.99, source: Appendix C}
  - {case: far test, stage: metrics, metric: precision, class: true, value: 0.24, source: Appendix C}
  - {stage: distribution, metric: wasserstein, class: 0..1000000, value: 9.339000, source: Table 1}
  - {stage: distribution, metric: wasserstein, class: 10000..1000000, value: 8.890495, source: Table 1}
  - {stage: distribution, metric: wasserstein, class: 0..100000, value: 26.761000, source: Table 1}
  - {stage: distribution, metric: js_as_published, class: 0..1000000, value: 0.762023, source: Table 1}
  - {stage: distribution, metric: js_as_published, class: 10000..1000000, value: 0.234367, source: Table 1}
  - {stage: distribution, metric: js_as_published, class: 0..100000, value: 0.737611, source: Table 1}

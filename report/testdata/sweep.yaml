# A small matrix with an entry of each shape.
name: sweep
params: {draw: 1, weight: 20, resample: 1, rate: 0.01, moduli: [2, 3, 5], corrupt: null}
matrix:
  - {label: main, draw: [1, 2, 3]}
  - {label: weights, weight: [2, 5, 20], draw: [1, 2]}
  - {label: grid, rate: [0.0001, 0.001, 0.01], weight: [5, 20]}
  - {label: resampling, resample: [0.2, 1]}
  - {label: parity alone, moduli: [[2]]}
  - {label: corrupted, corrupt: [{only: [mod_2]}, {only: [mod_3]}]}
stages:
  labels: {kind: sieve, range: 0..8000}
  encoded: {kind: encode, input: labels, encoding: residues, moduli: $moduli}
  model:
    kind: train
    input: encoded
    rows: 10..4000
    target: is_prime
    network: {kind: mlp, width: 16, layers: 1}
    optimizer: {rate: $rate, warmup: 0}
    positive_weight: $weight
    resample: $resample
    batch: 64
    epochs: 2
    seed: $draw
    monitor: {rows: 4000..4500, every: 10}
  predictions: {kind: predict, model: model, input: encoded, rows: 4000..8000, corrupt: $corrupt}
  metrics: {kind: metrics, input: predictions}
  explanation: {kind: explain, input: predictions}
  mistakes: {kind: factorize, input: predictions}
  recurring: {kind: agreement, input: predictions, across: draw}
published:
  - {case: main, stage: metrics, metric: recall, class: false, value: 0.8, source: a table}
  - {case: parity alone, stage: mistakes, metric: rate, class: 2, value: 0.75, source: a figure}
  - {case: main, stage: metrics, metric: unheard_of, value: 1, source: a slip}

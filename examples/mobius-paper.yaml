# The other experiments of arXiv 2502.10335, corrupted inputs included, with small networks.
name: mobius-paper
store: out

params:
  only: null
  encoding: residues
  moduli: {primes: 0..100}
  base: null
  target: squarefree
  network: transformer
  optimizer: null
  batch: null
  steps: 2000
  corrupt: null
  seed: 1

matrix:
  - {label: μ², target: squarefree}
  - {label: μ² with all but 2 and 3 random, corrupt: {except: [mod_2, mod_3]}}
  - {label: μ² with 2 random, corrupt: {only: [mod_2]}}
  - {label: μ² with 3 random, corrupt: {only: [mod_3]}}
  - {label: μ² with 2 and 3 random, corrupt: {only: [mod_2, mod_3]}}

  - {label: μ, target: moebius}
  - {label: μ with all but 2 and 3 random, target: moebius, corrupt: {except: [mod_2, mod_3]}}
  - {label: μ with 2 random, target: moebius, corrupt: {only: [mod_2]}}
  - {label: μ with 3 random, target: moebius, corrupt: {only: [mod_3]}}
  - {label: μ with 2 and 3 random, target: moebius, corrupt: {only: [mod_2, mod_3]}}

  - {label: μ² from parity, moduli: {primes: 0..1}}
  - {label: μ from parity, moduli: {primes: 0..1}, target: moebius}
  - {label: μ² from 2 and 3, moduli: {primes: 0..2}}
  - {label: μ² from 25 primes, moduli: {primes: 0..25}}
  - {label: μ² from the second hundred primes, moduli: {primes: 100..200}}
  - {label: μ of squarefree n, only: squarefree, target: moebius}

  - {label: n ≤ 5e12, target: {at_most: 5e12}}
  - {label: n mod 4, target: {mod: 4}}
  - {label: n mod 3 without 3, moduli: {primes: 0..100, except: [3]}, target: {mod: 3}}

  # The last two digits show 4 and 25 in base 10, and 9 as well in base 30.
  - {label: μ² from base 10, encoding: digits, moduli: null, base: 10, network: mlp, steps: 8000}
  - {label: μ² from base 30, encoding: digits, moduli: null, base: 30, network: mlp, steps: 8000}

  - &sequence
    label: n from 10 residues
    moduli: {primes: 0..10}
    target: n
    network: {kind: seq2seq, width: 64, heads: 4, encoder_layers: 1, decoder_layers: 1}
    optimizer: {rate: 3e-3, decay: linear, warmup: 100}
    batch: 64
  # The control: the same network and target, from an input that makes the task easy.
  - {<<: *sequence, label: n from its digits, encoding: digits, moduli: null, base: 1000}

stages:
  labels:
    kind: sample
    range: 2..1e13+1
    count: 1e6
    columns: [moebius, squarefree]
    only: $only

  encoded:
    kind: encode
    input: labels
    encoding: $encoding
    moduli: $moduli
    base: $base

  model:
    kind: train
    input: encoded
    rows: 0..9e5
    target: $target
    network: $network
    optimizer: $optimizer
    batch: $batch
    steps: $steps
    seed: $seed
    monitor: {rows: 9e5..902e3, every: 250}

  predictions:
    kind: predict
    model: model
    input: encoded
    rows: 9e5..1e6
    corrupt: $corrupt

  metrics:
    kind: metrics
    input: predictions

  explanation:
    kind: explain
    input: predictions

published:
  - {case: μ², stage: metrics, metric: accuracy, value: 0.7064, source: arXiv 2502.10335}
  - {case: μ, stage: metrics, metric: accuracy, value: 0.5098, source: arXiv 2502.10335}
  - {case: μ² from parity, stage: metrics, metric: accuracy, value: 0.7026, source: arXiv 2502.10335}
  - {case: μ from parity, stage: metrics, metric: accuracy, value: 0.5, source: arXiv 2502.10335}
  - {case: μ² from 2 and 3, stage: metrics, metric: accuracy, value: 0.701, source: arXiv 2502.10335}
  - {case: μ² from 25 primes, stage: metrics, metric: accuracy, value: 0.7034, source: arXiv 2502.10335}
  - {case: μ² from base 30, stage: metrics, metric: accuracy, value: 0.967, source: arXiv 2502.10335}
  - {case: μ², stage: metrics, metric: accuracy, value: 0.6972, source: &runs the author's corruption runs}
  - {case: μ² with all but 2 and 3 random, stage: metrics, metric: accuracy, value: 0.6815, source: *runs}
  - {case: μ² with 2 random, stage: metrics, metric: accuracy, value: 0.5820, source: *runs}
  - {case: μ² with 3 random, stage: metrics, metric: accuracy, value: 0.6777, source: *runs}
  - {case: μ² with 2 and 3 random, stage: metrics, metric: accuracy, value: 0.5518, source: *runs}
  - {case: μ, stage: metrics, metric: accuracy, value: 0.5086, source: *runs}
  - {case: μ with all but 2 and 3 random, stage: metrics, metric: accuracy, value: 0.5091, source: *runs}
  - {case: μ with 2 random, stage: metrics, metric: accuracy, value: 0.3850, source: *runs}
  - {case: μ with 3 random, stage: metrics, metric: accuracy, value: 0.4756, source: *runs}
  - {case: μ with 2 and 3 random, stage: metrics, metric: accuracy, value: 0.3586, source: *runs}

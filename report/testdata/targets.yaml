# Three classes, a sequence on pairs, a second analysis of one kind, and a model that is never tested.
name: targets
stages:
  labels: {kind: sample, range: 2..2^64, count: 3000, columns: [moebius]}
  encoded: {kind: encode, input: labels, encoding: residues, moduli: {primes: 0..6}}
  model: {kind: train, input: encoded, rows: 0..2000, target: moebius, network: {kind: mlp, width: 16}, steps: 100}
  untested: {kind: train, input: encoded, rows: 0..2000, target: {mod: 7}, network: {kind: mlp, width: 16}, steps: 1}
  predictions: {kind: predict, model: model, input: encoded}
  metrics: {kind: metrics, input: predictions}
  with_seen: {kind: metrics, input: predictions, include_seen: true}
  factors: {kind: factorize, input: labels, select: all}

  pairs: {kind: sample, range: 1..1e4, count: 4000, tuple: 2}
  digits: {kind: encode, input: pairs, encoding: digits, base: 10}
  writer: {kind: train, input: digits, rows: 0..2000, target: gcd, steps: 30, optimizer: {rate: 0.01, warmup: 0}, network: {kind: seq2seq, width: 16, heads: 2, encoder_layers: 1, decoder_layers: 1}}
  gcds: {kind: predict, model: writer, input: digits, rows: 2000..4000}
  gcd_explanation: {kind: explain, input: gcds}

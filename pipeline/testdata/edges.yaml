# Integers on both sides of 2^63, nulls, lists, a table with no rows, and a metric with no value.
stages:
  high: {kind: sieve, range: 2^63-500..2^63+500, columns: [is_prime, moebius, smallest_factor]}
  low: {kind: sieve, range: 0..10, columns: [moebius, squarefree, smallest_factor]}
  encoded: {kind: encode, input: high, encoding: residues, moduli: [2, 3]}
  model: {kind: train, input: encoded, rows: 0..500, target: is_prime, network: mlp, steps: 200}
  predictions: {kind: predict, model: model, input: encoded}
  metrics: {kind: metrics, input: predictions}
  no_false_positives: {kind: factorize, input: predictions}
  missed: {kind: factorize, input: predictions, select: false_negatives}

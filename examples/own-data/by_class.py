"""Counts a model's answers in each residue class. It needs only the standard library."""

import csv
import os
import sys
from collections import defaultdict
from pathlib import Path

modulus = int(sys.argv[1])
classes: dict[int, list[dict[str, str]]] = defaultdict(list)
with open(os.environ["SIEVELINE_INPUT"], newline="") as predictions:
    for row in csv.DictReader(predictions):
        classes[int(row["n"]) % modulus].append(row)

with open(Path(os.environ["SIEVELINE_OUTPUT"], "classes.csv"), "w", newline="") as output:
    writer = csv.writer(output)
    writer.writerow(["residue", "primes", "represented", "predicted"])
    for residue, rows in sorted(classes.items()):
        counts = [sum(row[column] == "true" for row in rows) for column in ("label", "predicted")]
        writer.writerow([residue, len(rows), *counts])

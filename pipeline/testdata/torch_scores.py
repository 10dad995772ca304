"""Loads a run's weights into PrimeClassifier and compares scores at both ends of the predictions."""

import sys
from pathlib import Path

import pyarrow.parquet as pq
import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "bench/peers"))
from models import PrimeClassifier

run = Path(sys.argv[1])
model = PrimeClassifier().eval()
weights = pq.read_table(run / "model/weights").to_pylist()
model.load_state_dict({row["name"]: torch.tensor(row["values"]).reshape(row["shape"]) for row in weights})

predictions = pq.read_table(run / "predictions/predictions")
n, scores = torch.tensor(predictions["n"].to_pylist()), torch.tensor(predictions["score"].to_pylist())
partial = len(n) % 15
with torch.no_grad():
    first = model(n[:30000].reshape(-1, 15)).sigmoid().flatten() - scores[:30000]
    last = model(n[None, -15:]).sigmoid()[0, -partial:] - scores[-partial:]
worst = float(torch.cat([first, last]).abs().max())
print("largest difference", worst)
assert worst < 1e-4

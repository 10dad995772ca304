"""Checks that DuckDB, pyarrow and polars agree on every table of a store."""

import math
import sys
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

latest = Path(sys.argv[1]) / "latest"
tables = {}
for folder in sorted(latest.glob("*/*/*/")):
    pattern = f"{folder}/*.parquet"
    rows = tables[str(folder.relative_to(latest))] = pq.read_table(folder).to_pydict()
    assert pl.read_parquet(pattern).to_dict(as_series=False) == rows, folder
    assert pa.table(duckdb.sql("from read_parquet(?)", params=[pattern])).to_pydict() == rows, folder
assert len(tables) >= 20, list(tables)

assert tables["edges/low/labels"]["moebius"][:5] == [None, 1, -1, -1, 0]
assert tables["edges/no_false_positives/factors"] == {"n": [], "factors": [], "big_omega": []}
metrics = tables["edges/metrics/metrics"]
assert dict(zip(zip(metrics["metric"], metrics["class"]), metrics["value"]))["precision", "true"] is None
for name in ["primes/false_positives/factors", "edges/missed/factors"]:
    assert tables[name]["n"] and [math.prod(factors) for factors in tables[name]["factors"]] == tables[name]["n"]

high = latest / "edges/high/labels"
for n in [2**63 - 500, 2**63 - 1, 2**63, 2**63 + 499]:
    assert duckdb.sql(f"select n from '{high}/*.parquet' where n = {n}").fetchall() == [(n,)]
    assert pq.read_table(high, filters=[("n", "=", pa.scalar(n, pa.uint64()))])["n"].to_pylist() == [n]
    assert pl.scan_parquet(f"{high}/*.parquet").filter(pl.col("n") == pl.lit(n, pl.UInt64)).collect()["n"].to_list() == [n]

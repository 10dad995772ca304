"""Reads a run of tiny.yaml from an S3 server: one file with pyarrow, and the run's views with DuckDB."""

import sys

import duckdb
import pyarrow.fs
import pyarrow.parquet as pq
from fsspec.implementations.arrow import ArrowFSWrapper

endpoint, folder, file = (argument.removeprefix("s3://") for argument in sys.argv[1:])
s3 = pyarrow.fs.S3FileSystem(endpoint_override=endpoint, region="us-east-1", force_virtual_addressing=False)
assert sum(pq.read_table(file, filesystem=s3)["is_prime"].to_pylist()) == 1007

db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
db.register_filesystem(ArrowFSWrapper(s3))
db.execute(s3.open_input_stream(f"{folder}/views.sql").read().decode())
assert db.sql("select count(*), min(param_seed) from labels.labels where is_prime").fetchall() == [(1007, 1)]
assert db.sql("select sum(count) from metrics.confusion").fetchall() == [(4000,)]

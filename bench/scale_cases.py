"""What scale.py times: each kind of stage and each command, as a function of its size."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Stage = dict[str, Any]
Stages = dict[str, Stage]
SUBJECT = "subject"


@dataclass(frozen=True)
class Case:
    """A pipeline whose stage SUBJECT is timed, for a number of rows and a folder to keep files in."""

    usual: int
    stages: Callable[[int, Path], Stages]
    # A bulk stage has many parts, and so should gain from a second thread.
    bulk: bool = True
    # The case that this one varies, and what it sets in the environment.
    like: str = ""
    env: dict[str, str] = field(default_factory=dict)
    most_mib: int = 2048


def sieve(rows: int, first: int = 0, columns: tuple[str, ...] = ("is_prime",)) -> Stage:
    return {"kind": "sieve", "range": f"{first}..{first + rows}", "columns": columns}


def sample(rows: int, span: str = "2..1e13", **settings: Any) -> Stage:
    return {"kind": "sample", "range": span, "count": rows, "columns": ["moebius"]} | settings


def alone(stage: Callable[[int], Stage]) -> Callable[[int, Path], Stages]:
    return lambda rows, _: {SUBJECT: stage(rows)}


def after(labels: Callable[[int], Stage], **subject: Any) -> Callable[[int, Path], Stages]:
    return lambda rows, _: {"labels": labels(rows), SUBJECT: {"input": "labels"} | subject}


@dataclass(frozen=True)
class Model:
    """A network, its data and a short training."""

    labels: Callable[[int], Stage]
    encoding: Stage
    train: Stage
    batch: int
    steps: int
    rows: int = 100_000

    def trained(self, steps: int) -> Stages:
        return {
            "known": self.labels(self.rows),
            "shown": {"kind": "encode", "input": "known"} | self.encoding,
            "model": {"kind": "train", "input": "shown", "batch": self.batch, "steps": steps} | self.train,
        }

    def training(self, rows: int, _: Path) -> Stages:
        stages = self.trained(max(1, rows // self.batch))
        stages[SUBJECT] = stages.pop("model")
        return stages

    def predictions(self, rows: int, name: str = "predictions") -> Stages:
        return self.trained(self.steps) | {
            "labels": self.labels(rows),
            "encoded": {"kind": "encode", "input": "labels"} | self.encoding,
            name: {"kind": "predict", "model": "model", "input": "encoded"},
        }

    def predicting(self, rows: int, _: Path) -> Stages:
        return self.predictions(rows, SUBJECT)

    def analysed(self, kind: str, **settings: Any) -> Callable[[int, Path], Stages]:
        subject = {"kind": kind, "include_seen": True} | (settings or {"input": "predictions"})
        return lambda rows, _: self.predictions(rows) | {SUBJECT: subject}


SPARSE: Stage = {"encoding": "sparse", "shape": [50_000, 150, 150]}
RESIDUES: Stage = {"encoding": "residues"}
PRIMES: Stage = {"target": "is_prime", "positive_weight": 20}
ODD_WINDOWS = {"kind": "resnet-transformer", "window": 7, "channels": [12, 20], "width": 36, "heads": 3}
SMALL_SEQ2SEQ = {"kind": "seq2seq", "width": 64, "heads": 4, "encoder_layers": 2, "decoder_layers": 1}

WINDOWS = Model(sieve, SPARSE, PRIMES | {"network": "resnet-transformer"}, 15, 3333, 1_000_000)
OTHER_WINDOWS = Model(sieve, SPARSE | {"shape": [9999, 77, 210]}, PRIMES | {"network": ODD_WINDOWS}, 14, 500, 1_000_000)
BAG = Model(sieve, RESIDUES, PRIMES | {"network": "residue-bag"}, 512, 500, 1_000_000)
ODD_BAG = Model(
    sieve,
    RESIDUES | {"moduli": {"primes": "0..37"}},
    PRIMES | {"network": {"kind": "residue-bag", "width": 23, "hidden": 45}},
    500,
    100,
)
TRANSFORMER = Model(sample, RESIDUES, {"target": "moebius", "network": "transformer"}, 64, 10)
ODD_TRANSFORMER = Model(
    sample,
    RESIDUES | {"moduli": {"primes": "0..97"}},
    {"target": "moebius", "network": {"kind": "transformer", "width": 33, "heads": 3}},
    50,
    10,
)
MLP = Model(sample, {"encoding": "digits", "base": 30}, {"target": "moebius", "network": "mlp"}, 256, 50)
SEQ2SEQ = Model(
    lambda rows: sample(rows, "1..1e6", tuple=2, columns=["gcd"]),
    {"encoding": "digits", "base": 30},
    {"target": "gcd", "network": SMALL_SEQ2SEQ},
    128,
    20,
)


def imported(rows: int, folder: Path) -> Stages:
    file = folder / f"{rows}.csv"
    if not file.exists():
        with file.open("w") as text:
            text.write("n,label\n")
            text.writelines(f"{i * 0x9E3779B97F4A7C15 % 10**13},{i % 3}\n" for i in range(rows))
    return {SUBJECT: {"kind": "import", "path": str(file)}}


AVX2 = {"SIEVELINE_CPU": "avx2"}
CASES = {
    "sieve": Case(10**8, alone(sieve), most_mib=512),
    "sieve-1e12": Case(3 * 10**7, alone(lambda rows: sieve(rows, 10**12 + 7)), like="sieve"),
    "sieve-1e18": Case(10**6, alone(lambda rows: sieve(rows, 10**18 + 7)), like="sieve"),
    "sieve-moebius": Case(10**7, alone(lambda rows: sieve(rows, 10**12, ("moebius",)))),
    "sieve-totient": Case(10**6, alone(lambda rows: sieve(rows, 10**9, ("totient", "largest_factor")))),
    "sample": Case(200_000, alone(sample)),
    "sample-squarefree": Case(100_000, alone(lambda rows: sample(rows, only="squarefree")), like="sample"),
    "import": Case(10**6, imported, bulk=False),
    "command": Case(
        10**6, after(sample, kind="command", run=["sh", "-c", 'cp "$0"/*00000* "$1"/a.parquet', "{input}", "{output}"]), False
    ),
    "encode-sparse": Case(10**8, after(sieve, kind="encode", **SPARSE), most_mib=512),
    "encode-residues": Case(2 * 10**6, after(sieve, kind="encode", **RESIDUES)),
    "encode-scattered": Case(200_000, after(sample, kind="encode", **RESIDUES), like="encode-residues"),
    "encode-digits": Case(2 * 10**6, after(sieve, kind="encode", encoding="digits", base=7, digits=10)),
    "train-windows": Case(15_000, WINDOWS.training, bulk=False),
    "train-windows-odd": Case(7_000, OTHER_WINDOWS.training, bulk=False, like="train-windows"),
    "train-bag": Case(256_000, BAG.training, bulk=False),
    "train-bag-odd": Case(250_000, ODD_BAG.training, bulk=False, like="train-bag"),
    "train-transformer": Case(1_280, TRANSFORMER.training),
    "train-transformer-odd": Case(1_000, ODD_TRANSFORMER.training, like="train-transformer"),
    "train-transformer-avx2": Case(1_280, TRANSFORMER.training, like="train-transformer", env=AVX2),
    "train-mlp": Case(25_600, MLP.training, bulk=False),
    "train-seq2seq": Case(1_280, SEQ2SEQ.training),
    "predict-windows": Case(2 * 10**6, WINDOWS.predicting),
    "predict-windows-odd": Case(2 * 10**6, OTHER_WINDOWS.predicting, like="predict-windows"),
    "predict-bag": Case(2 * 10**6, BAG.predicting),
    "predict-transformer": Case(4_000, TRANSFORMER.predicting),
    "predict-transformer-avx2": Case(4_000, TRANSFORMER.predicting, like="predict-transformer", env=AVX2),
    "predict-mlp": Case(100_000, MLP.predicting),
    "predict-seq2seq": Case(4_000, SEQ2SEQ.predicting),
    "metrics": Case(2 * 10**6, WINDOWS.analysed("metrics")),
    "metrics-distinct": Case(2 * 10**6, BAG.analysed("metrics"), like="metrics"),
    "metrics-classes": Case(100_000, MLP.analysed("metrics"), like="metrics"),
    "factorize": Case(2 * 10**6, WINDOWS.analysed("factorize")),
    "factorize-1e12": Case(10**6, after(lambda rows: sieve(rows, 10**12), kind="factorize", select="all")),
    "factorize-random": Case(20_000, after(lambda rows: sample(rows, "0..2^64", columns=[]), kind="factorize", select="all")),
    "explain": Case(2 * 10**6, WINDOWS.analysed("explain"), bulk=False),
    "explain-bag": Case(2 * 10**6, BAG.analysed("explain"), bulk=False, like="explain"),
    "agreement": Case(2 * 10**6, WINDOWS.analysed("agreement", inputs=["predictions"] * 3)),
    "distribution": Case(10**8, after(sieve, kind="distribution", block=997, compare=["0..5e5"])),
}


def whole_pipeline(rows: int) -> Stages:
    """The default pipeline with so many rows to test on: the store that the commands work on."""
    analyses = {kind: {"kind": kind, "input": "predictions"} for kind in ("metrics", "factorize", "explain")}
    return WINDOWS.predictions(rows) | analyses


# {store}, {file}, {scratch} and {last} stand for the store, the pipeline file, a new path and the last integer.
STORED = "--store {store} --name bench"
COMMAND_ROWS = 2 * 10**6
COMMANDS = {
    "run, cached": "run {file} --store {store}",
    "run -n": "run {file} --store {store} -n",
    "graph": "graph {file}",
    "runs": f"runs {STORED}",
    "diff": f"diff latest latest {STORED}",
    "show": f"show predictions {STORED}",
    "show --n": f"show --n {{last}} {STORED}",
    "path": f"path metrics {STORED}",
    "query": f"query 'select count(*) from predictions.predictions' {STORED}",
    "report": f"report -o {{scratch}} {STORED}",
    "tag": f"tag kept --move {STORED}",
    "copy": f"copy {{scratch}} {STORED}",
    "verify": f"verify {STORED}",
    "gc": f"gc --keep 1 {STORED}",
    "init": "init -o {scratch}",
    "schema": "schema",
    "version": "version",
}

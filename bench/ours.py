"""Runs pipelines through the command line and reads their timings."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Stages = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Timing:
    """One `pipeline run`: the whole command, and each stage with its reading and writing."""

    seconds: float
    peak_mib: float
    stages: dict[str, float]
    record: dict[str, Any]


@dataclass(frozen=True)
class Workspace:
    """A freshly built command and an empty store."""

    command: Path
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "bench.yaml"

    @property
    def store(self) -> Path:
        return self.folder / "out"

    def execute(self, args: list[str], threads: int, env: Mapping[str, str] | None = None) -> tuple[float, float, bytes]:
        """Returns the command's seconds, its peak memory in MiB and its output."""
        env = {**os.environ, **(env or {}), "GOMAXPROCS": str(threads)}
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
            start = time.perf_counter()
            process = subprocess.Popen([self.command, *args], stdout=output, stderr=log, env=env)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            output.seek(0)
            log.seek(0)
            if status:
                raise RuntimeError(log.read().decode())
            return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output.read()

    def run(self, stages: Stages | Path, threads: int, *flags: str, env: Mapping[str, str] | None = None) -> Timing:
        file = stages
        if not isinstance(file, Path):
            file = self.file
            file.write_text(json.dumps({"stages": stages}))
        seconds, peak_mib, output = self.execute(["run", str(file), "--json", "--store", str(self.store), *flags], threads, env)
        record = json.loads(output)
        return Timing(seconds, peak_mib, {s["name"]: s["seconds"] for s in record["stages"]}, record)

    def prepare(self, stages: Stages, name: str) -> None:
        """Puts every stage but one in the store."""
        if flags := [word for stage in stages if stage != name for word in ("--until", stage)]:
            self.run(stages, os.cpu_count() or 1, *flags)

    def repeat(self, stages: Stages, name: str, threads: int, times: int) -> Timing:
        """Returns the median of several runs of one stage, with its inputs already in the store."""
        self.prepare(stages, name)
        runs = [self.run(stages, threads, "--force", name) for _ in range(times)]
        return sorted(runs, key=lambda timing: timing.stages[name])[times // 2]

    def table(self, stage: str, table: str, pipeline: str = "bench") -> Path:
        return self.store / "latest" / pipeline / stage / table


def build(folder: Path) -> Path:
    command = folder / "pipeline"
    subprocess.run(["go", "build", "-o", str(command), "./pipeline"], cwd=ROOT, check=True)
    return command


@contextmanager
def workspace(command: Path) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        yield Workspace(command, Path(folder))

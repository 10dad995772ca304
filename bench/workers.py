#!/usr/bin/env python3
"""Times a sweep of eight trainings, locally and on one and two one-thread workers.

Needs Go and the Temporal CLI, and an idle machine with at least two cores. The server and the
workers share the machine, so their overhead counts in full. With --cases it runs a matrix of tiny cases instead.
"""

import argparse
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ours import Timing, build, workspace


def sweep(steps: int) -> dict[str, Any]:
    model = {"rows": "0..1e6", "target": "is_prime", "network": "resnet-transformer", "positive_weight": 20}
    return {
        "matrix": {"seed": list(range(8))},
        "stages": {
            "labels": {"kind": "sieve", "range": "0..1e6"},
            "encoded": {"kind": "encode", "input": "labels", "encoding": "sparse"},
            "model": {"kind": "train", "input": "encoded", "steps": steps, "seed": "$seed"} | model,
        },
    }


def tiny_cases(count: int) -> dict[str, Any]:
    return {
        "matrix": {"k": list(range(count))},
        "stages": {
            "labels": {"kind": "sieve", "range": "$k*100..($k+1)*100"},
            "encoded": {"kind": "encode", "input": "labels", "encoding": "residues", "moduli": [2, 3, 5]},
        },
    }


@contextmanager
def background(args: list[str], ready: str) -> Iterator[None]:
    """Runs a program for as long as the block, which starts once the program has written `ready`."""
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(args, stdout=log, stderr=log) as process:
        try:
            while ready not in (text := Path(log.name).read_text()):
                if process.poll() is not None:
                    raise RuntimeError(text)
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


@contextmanager
def server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    args = ["temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    args += ["--disable-config-file", "--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
    with background(args, f":{port}"):
        yield f"127.0.0.1:{port}"


def local(command: Path, file: Path, threads: int) -> Timing:
    with workspace(command) as space:
        # Like a worker, it is held to its threads by -j alone.
        return space.run(file, os.cpu_count() or threads, "-j", str(threads), "--device", "cpu")


def on_workers(command: Path, file: Path, count: int) -> Timing:
    with workspace(command) as space, server() as address, ExitStack() as workers:
        flags = ["--temporal", address, "--device", "cpu"]
        for _ in range(count):
            workers.enter_context(background([str(command), "worker", "-j", "1", *flags], "serves the queue"))
        return space.run(file, 1, *flags)


def contents(timing: Timing) -> list[str]:
    return [timing.record["artifacts"][stage["artifact"]]["content"] for stage in timing.record["stages"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=6000, help="the length of each training")
    parser.add_argument("--cases", type=int, help="run this many tiny cases on two workers, and no sweep")
    options = parser.parse_args()
    # The user's namespace and keys are not for the server that this script starts.
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        del os.environ[name]
    os.environ["TEMPORAL_CONFIG_FILE"] = os.devnull
    with tempfile.TemporaryDirectory() as folder:
        command, file = build(Path(folder)), Path(folder) / "sweep.yaml"
        file.write_text(json.dumps(tiny_cases(options.cases) if options.cases else sweep(options.steps)))
        print("| threads | local, s | on as many workers, s | overhead |\n| --- | --- | --- | --- |")
        seconds = []
        for count in [2] if options.cases else [1, 2]:
            here, there = local(command, file, count), on_workers(command, file, count)
            if contents(here) != contents(there):
                raise SystemExit("the workers' tables differ from the local run's")
            overhead = there.seconds / here.seconds - 1
            print(f"| {count} | {here.seconds:.1f} | {there.seconds:.1f} | {overhead:.1%} |", flush=True)
            seconds.append(there.seconds)
        if not options.cases:
            print(f"\nTwo workers are {seconds[0] / seconds[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()

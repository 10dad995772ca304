#!/usr/bin/env python3
"""Times every kind of stage and every command at three sizes, and prints one Markdown table, the worst gap first.

Needs Go, and DuckDB for the command query. Run it on an idle machine with two cores or more. Each row is held to these goals:

  growth   the time per row at ten times the usual size, over that at the usual size: at most 1.3
  speed-up two threads against one at the larger size, for a stage of many parts: at least 1.7
  peak     memory: under 512 MiB to sieve or encode 1e9 integers, and under 2 GiB for all else

The gap is the greatest factor by which a row misses a goal, so one up to 1 meets all. The script exits with 1 if any is above.
"""

import argparse
import fnmatch
import shlex
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ours import ROOT, Workspace, build, workspace
from scale_cases import CASES, COMMAND_ROWS, COMMANDS, SUBJECT, Case, whole_pipeline

MOST_GROWTH, LEAST_SPEED_UP, MOST_MIB = 1.3, 1.7, 2048
THREADS, TRIES = 2, 3


def sizes(usual: int) -> tuple[int, int, int]:
    return usual // 100, usual, 10 * usual


@dataclass(frozen=True)
class Row:
    """Seconds at the three sizes, or at one, and on one thread at the largest."""

    name: str
    usual: int
    seconds: list[float]
    peak_mib: float
    one_thread: float | None = None
    case: Case | None = None

    def growth(self) -> float | None:
        return self.seconds[2] / self.seconds[1] / 10 if len(self.seconds) == 3 else None

    def speed_up(self) -> float | None:
        return self.one_thread / self.seconds[-1] if self.one_thread else None

    def nanoseconds(self) -> float:
        return 1e9 * self.seconds[-1] / (self.usual * (10 if self.growth() else 1))

    def gap(self) -> tuple[float, str]:
        gaps = [
            (self.peak_mib / (self.case.most_mib if self.case else MOST_MIB), "peak"),
            ((self.growth() or 0) / MOST_GROWTH, "growth"),
        ]
        if self.case and self.case.bulk and (speed_up := self.speed_up()):
            gaps.append((LEAST_SPEED_UP / speed_up, "speed-up"))
        return max(gaps)


def best(*measures: Callable[[], tuple[float, float]]) -> list[tuple[float, float]]:
    """Returns each measure's least seconds and greatest peak. They take turns, so that a slow spell falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(TRIES)]
    return [(min(seconds for seconds, _ in tries), max(peak for _, peak in tries)) for tries in zip(*rounds, strict=True)]


def time_stage(name: str, space: Workspace) -> Row:
    case = CASES[name]

    def measure(rows: int, *threads: int) -> list[tuple[float, float]]:
        stages = case.stages(rows, space.folder)
        space.prepare(stages, SUBJECT)

        def once(threads: int) -> tuple[float, float]:
            timing = space.run(stages, threads, "--force", SUBJECT, env=case.env)
            return timing.stages[SUBJECT], timing.peak_mib

        return best(*(partial(once, count) for count in threads))

    small, usual, large = sizes(case.usual)
    *runs, (one_thread, _) = *measure(small, THREADS), *measure(usual, THREADS), *measure(large, THREADS, 1)
    return Row(name, case.usual, [seconds for seconds, _ in runs], max(peak for _, peak in runs), one_thread, case)


def time_commands(names: list[str], command: Path) -> list[Row]:
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in names}
    for rows in sizes(COMMAND_ROWS):
        with workspace(command) as space:
            space.run(whole_pipeline(rows), THREADS)
            for name in names:
                runs[name].append(time_command(COMMANDS[name], rows, space))
    return [Row(f"pipeline {name}", COMMAND_ROWS, [s for s, _ in runs[name]], max(p for _, p in runs[name])) for name in names]


def time_command(template: str, rows: int, space: Workspace) -> tuple[float, float]:
    def once() -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as scratch:
            places = {"store": space.store, "file": space.file, "scratch": Path(scratch, "new"), "last": rows - 1}
            seconds, peak_mib, _ = space.execute([word.format(**places) for word in shlex.split(template)], THREADS)
        return seconds, peak_mib

    return best(once)[0]


def time_billion(command: Path) -> Row:
    with workspace(command) as space:
        timing = space.run(ROOT / "examples/billion.yaml", THREADS)
    return Row("examples/billion.yaml", 3 * 10**9, [timing.seconds], timing.peak_mib)


def print_table(rows: list[Row]) -> None:
    def figure(value: float | None) -> str:
        return "" if value is None else f"{float(f'{value:.3g}'):,.10g}"

    titles = [
        "work",
        "usual rows",
        "small ms",
        "usual ms",
        "10× ms",
        "ns a row",
        "× like",
        "growth",
        "speed-up",
        "peak MiB",
        "gap",
    ]
    print(f"| {' | '.join(titles)} |\n| --- |{' --: |' * (len(titles) - 2)} --- |")
    costs = {row.name: row.nanoseconds() for row in rows}
    for row in sorted(rows, key=Row.gap, reverse=True):
        times = [1e3 * seconds for seconds in row.seconds]
        like = row.nanoseconds() / costs[row.case.like] if row.case and row.case.like in costs else None
        values = [row.usual, *(times if row.growth() else [None, times[0], None]), row.nanoseconds(), like]
        cells = map(figure, [*values, row.growth(), row.speed_up(), row.peak_mib])
        gap, goal = row.gap()
        print(f"| {row.name} | {' | '.join(cells)} | {f'**{gap:.2f} {goal}**' if gap > 1 else f'{gap:.2f}'} |")


def main() -> None:
    names = [*CASES, *COMMANDS, "billion"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--cases", nargs="+", default=["*"], metavar="PATTERN", help=f"such as 'train-*', among: {'; '.join(names)}"
    )
    patterns = parser.parse_args().cases
    if unmatched := [pattern for pattern in patterns if not fnmatch.filter(names, pattern)]:
        parser.error(f"no case matches {unmatched[0]}")
    chosen = [name for name in names if any(fnmatch.fnmatch(name, pattern) for pattern in patterns)]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        command = build(Path(folder))
        with workspace(command) as space:
            for name in (name for name in chosen if name in CASES):
                print(name, file=sys.stderr, flush=True)
                rows.append(time_stage(name, space))
        if commands := [name for name in chosen if name in COMMANDS]:
            rows += time_commands(commands, command)
        if "billion" in chosen:
            rows.append(time_billion(command))
    print_table(rows)
    sys.exit(any(row.gap()[0] > 1 for row in rows))


if __name__ == "__main__":
    main()

"""Timing a process and printing a table, for every part of the benchmarks."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
BUILD = PROJECT / "target" / "bench"
COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target")) / "release" / "tfreflect"
NOTHING = Path(os.devnull)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=PROJECT).stdout


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


@dataclass
class Cost:
    seconds: float
    megabytes: float | None = None

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.1f} ms" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def finish(command: Sequence[str | Path], stdin: Path, cores: int) -> tuple[float, bytes]:
    """The wall time and the standard error of a process whose output is discarded."""
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(everywhere)[:cores])
    with stdin.open("rb") as source:
        start = time.perf_counter()
        done = subprocess.run(command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        seconds = time.perf_counter() - start
    os.sched_setaffinity(0, everywhere)
    return seconds, done.stderr


def peak_megabytes(command: Sequence[str | Path], stdin: Path, cores: int) -> float:
    # A child of this process would start out with this process's own peak.
    _, report = finish(("time", "-f%M", *command), stdin, cores)
    return int(report.split()[-1]) * 1024 / 1e6


def cost(*command: str | Path, stdin: Path = NOTHING, cores: int = 2, runs: int = 5) -> Cost:
    """The best wall time, and the peak memory."""
    return Cost(min(finish(command, stdin, cores)[0] for _ in range(runs)), peak_megabytes(command, stdin, cores))


def twice_at_once(command: Sequence[str | Path]) -> float:
    """The wall time of two copies of a process, each on a core of its own."""
    start = time.perf_counter()
    cores = sorted(os.sched_getaffinity(0))[:2]
    copies = [subprocess.Popen(("taskset", "-c", str(core), *command), stdout=subprocess.DEVNULL) for core in cores]
    if status := max(abs(copy.wait()) for copy in copies):
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start


def cost_by_cores(*command: str | Path) -> tuple[Cost, Cost, float]:
    """On two cores, on one, and what the host gave two copies at once, as a multiple of one.

    All are medians: a shared host leaves one core alone more often than both.
    """
    turns = [(finish(command, NOTHING, 2)[0], finish(command, NOTHING, 1)[0], twice_at_once(command)) for _ in range(9)]
    two, one, twice = (statistics.median(seconds) for seconds in zip(*turns, strict=True))
    on_two, on_one = (peak_megabytes(command, NOTHING, cores) for cores in (2, 1))
    return Cost(two, on_two), Cost(one, on_one), 2 * one / twice


def repeated(file: Path, times: int) -> Path:
    target, contents = BUILD / f"{times}x-{file.name}", file.read_bytes()
    with target.open("wb") as out:
        out.writelines([contents] * times)
    return target

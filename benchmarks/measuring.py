"""Timing the `prepablate` command from outside, as its users meet it."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from threading import Thread

import click
import psutil

PREPABLATE = Path(sys.executable).with_name("prepablate")
SAMPLE_SECONDS = 0.1
RUNS = click.option("--runs", default=3, help="Each time is the median of this many runs.")


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mib: float
    """The resident memory of the command and its workers together."""


def cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    return sum(os.times()[:4])


def measure(*arguments: object) -> Measurement:
    peaks = [0]
    with TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [PREPABLATE, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=errors
        )
        Thread(target=_watch_memory, args=(psutil.Process(process.pid), peaks), daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    return Measurement(seconds, max(peaks) / 2**20)


def median_run(arguments: Sequence[object], folder: Path, runs: int) -> tuple[Measurement, Path]:
    """The middle one of several runs, each into a new store in `folder`, and its store."""
    stores = [folder / f"{number}.duckdb" for number in range(runs)]
    measured = [(measure(*arguments, "--store", store), store) for store in stores]
    return sorted(measured, key=lambda each: each[0].seconds)[(runs - 1) // 2]


def _watch_memory(process: psutil.Process, peaks: list[int]) -> None:
    while process.is_running():
        with suppress(psutil.Error):
            peaks.append(sum(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(SAMPLE_SECONDS)

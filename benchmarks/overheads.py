"""What surrounds the fits: start-up, compiling, checkpoints and resuming.

python benchmarks/overheads.py features/train/at.feats.zst --eval features/test --by combo

The arguments are those of `prepablate run`.
"""

import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import duckdb

from measuring import PREPABLATE, measure
from prepablate_engine.runner.committer import Committer
from prepablate_tui.commands.run import run


def checkpointing_share(arguments: list[str]) -> float:
    """The time spent writing to the store, though on a thread of its own, over the run's time."""
    write, spent = Committer._write, []

    def timed_write(*given: object) -> None:
        start = time.perf_counter()
        write(*given)
        spent.append(time.perf_counter() - start)

    start = time.perf_counter()
    with (
        patch.object(Committer, "_write", timed_write),
        redirect_stdout(StringIO()),
        redirect_stderr(StringIO()),
    ):
        run.main([*arguments, "--plain"], standalone_mode=False)
    return sum(spent) / (time.perf_counter() - start)


def first_fit_after(start: float, store: Path) -> float:
    query = "SELECT min(epoch(finished_at)) FROM fits WHERE epoch(finished_at) > ?"
    with duckdb.connect(store, read_only=True) as results:
        return results.execute(query, [start]).fetchall()[0][0] - start


def interrupt_and_resume(arguments: list[str], store: Path, after: float) -> tuple[float, float]:
    """The seconds to the first fit of a new run, and to the first after resuming it."""
    started = time.time()
    engine = subprocess.Popen(
        [PREPABLATE, "run", *arguments, "--store", store],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    time.sleep(after)
    engine.kill()
    engine.wait()
    resumed = time.time()
    measure("resume", "--jobs", 1, "--store", store)
    return first_fit_after(started, store), first_fit_after(resumed, store)


def main() -> None:
    arguments = [*sys.argv[1:], "--quick", "--jobs", "1"]
    with TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / "compiled")
        cold, warm = (measure("run", *arguments, "--store", scratch / n).seconds for n in "ab")
        print(f"Compiling, once: {cold - warm:.1f} s")
        for command in ["--help"], ["status", "--store", scratch / "b"]:
            print(f"{command[0]}: {min(measure(*command).seconds for _ in range(5)):.2f} s")
        share = checkpointing_share([*arguments, "--store", str(scratch / "c")])
        print(f"Checkpointing: {share:.1%} of the run")
        fresh, resumed = interrupt_and_resume(arguments, scratch / "d", after=0.6 * warm)
        print(f"To the first fit: {fresh:.1f} s in a new run, {resumed:.1f} s on resuming")


if __name__ == "__main__":
    main()

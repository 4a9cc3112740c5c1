"""Time how long an engine and its workers take to end, and how long others wait for an answer.

    python benchmarks/stopping.py features/train --eval features/test --by combo

The arguments are those of `prepablate run`, for a study that takes a minute or more.
"""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from measuring import PREPABLATE
from prepablate_store.reads.studies import list_studies
from prepablate_store.store import Store

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
READING_SECONDS = 1.5


def fits_done(store: Store) -> int:
    return sum(study.fits_done for study in store.read(list_studies)) if store.engine() else 0


def command(store: Store, *words: str) -> None:
    subprocess.run([PREPABLATE, *words, "--store", store.path], check=True, **QUIET)


def timed(what: str, action, *arguments) -> None:
    started = time.perf_counter()
    action(*arguments)
    print(f"{what:<28}{time.perf_counter() - started:5.2f} s", flush=True)


def end(engine: psutil.Popen, store: Store, ending: str) -> None:
    workers = engine.children(recursive=True)
    if ending == "stop":
        command(store, "stop")
    else:
        engine.send_signal(signal.Signals[ending])
    engine.wait()
    psutil.wait_procs(workers)


def main(folder: Path) -> None:
    store = Store(folder / "store.duckdb")
    run = [PREPABLATE, "run", *sys.argv[1:], "--plain", "--store", store.path]
    engine = psutil.Popen(run, **QUIET)
    time.sleep(READING_SECONDS)
    timed("SIGTERM while reading", end, engine, store, "SIGTERM")
    done = 0
    for ending in "SIGINT", "SIGTERM", "stop":
        engine = psutil.Popen(run, **QUIET)
        while (now := fits_done(store)) <= done + 10:
            if engine.poll() is not None:
                sys.exit("The study ended before it could be stopped.")
            time.sleep(0.5)
        if ending == "stop":
            timed("status while fitting", command, store, "status")
            timed("sql while fitting", command, store, "sql", "FROM fits LIMIT 5")
            timed("snapshot while fitting", command, store, "snapshot", str(folder / "copy"))
        timed(f"{ending} while fitting", end, engine, store, ending)
        done = max(now, sum(study.fits_done for study in store.read(list_studies)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

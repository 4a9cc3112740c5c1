"""How quickly the app answers, and what it costs, measured on a real pseudo-terminal.

python benchmarks/app.py whole.duckdb ../shared/data/features

Times are medians, up to the last frame that a key causes. The store should hold the whole
shared study. It is copied, and the features give a run to watch.
"""

import argparse
import os
import re
import select
import shutil
import statistics
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from measuring import PREPABLATE
from prepablate_store.store import Store

DOWN, RIGHT, LEFT, PAGE_DOWN, END, RUN = "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[6~", "\x1b[F", "\x12"
ESCAPES = re.compile(r"\x1b\[[\d;?<>$]*[a-zA-Z]")
QUIET_SECONDS = 0.35
IDLE_SECONDS = 10


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float = 0
    first_frame: float = 0


class App:
    def __init__(self, store: Path) -> None:
        self.terminal, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 160))
        self.process = psutil.Popen(
            [PREPABLATE, "--store", store],
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
            env=os.environ | {"TERM": "xterm-256color", "XDG_CONFIG_HOME": str(store.parent)},
            start_new_session=True,
        )
        os.close(theirs)
        self.exit_seconds = 0.0

    def read(self, seconds: float) -> str | None:
        if select.select([self.terminal], [], [], seconds)[0]:
            return ESCAPES.sub("", os.read(self.terminal, 1 << 20).decode(errors="ignore"))
        return None

    def press(self, keys: str, until: str = "", *, settle: bool = True) -> Timing:
        """Up to when the text `until` is drawn or, given none, until all drawing has ended."""
        used = self.cpu_seconds()
        start = drawn = time.perf_counter()
        os.write(self.terminal, keys.encode())
        select.select([self.terminal], [], [], 60)
        output, first_frame = "", (time.perf_counter() - start) * bool(keys)
        while until not in output or not output:
            if (text := self.read(60)) is None:
                sys.exit(f"The app did not answer {keys!r} with {until!r}.")
            output, drawn = output + text, time.perf_counter()
        while settle and self.read(QUIET_SECONDS) is not None:
            drawn = drawn if until else time.perf_counter()
        return Timing(drawn - start, self.cpu_seconds() - used, first_frame)

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])


@contextmanager
def opened(store: Path) -> Iterator[App]:
    app = App(store)
    try:
        yield app
    finally:
        start = time.perf_counter()
        os.close(app.terminal)
        app.process.wait()
        app.exit_seconds = time.perf_counter() - start


def show(title: str, timings: list[Timing]) -> None:
    seconds, cpu, first = zip(*timings, strict=True)
    most = f", at most {max(seconds) * 1000:,.0f} ms" * (len(seconds) > 1)
    work = f" ({statistics.median(cpu) * 1000:,.0f} ms of CPU)" * any(cpu)
    begun = f"; first frame after {statistics.median(first) * 1000:,.0f} ms" * any(first)
    print(f"{title}: {statistics.median(seconds) * 1000:,.0f} ms{work}{most}{begun}", flush=True)


def browse(store: Path) -> None:
    starts = []
    for _ in range(3):
        with opened(store) as app:
            starts.append(app.press("", "finished"))
    show("First screen", starts)
    show("Exit once the terminal is closed", [Timing(app.exit_seconds)])
    with opened(store) as app:
        app.press("", "finished")
        show("Live view, first opening", [app.press("2", "Candidates in round")])
        show("Live view, an earlier round", [app.press(LEFT) for _ in range(8)])
        show("Live view, another run", [app.press(DOWN) for _ in range(8)])
        show("Results, first opening", [app.press("3", "Ranking by")])
        show("Results, another grouping", [app.press("g") for _ in range(5)])
        show("Results, moving and sorting", [app.press(key) for key in [DOWN, RIGHT, "s"] * 4])
        show("Heat map, opening and moving", [app.press(key) for key in ["v", *[RIGHT, DOWN] * 4]])
        show("Results, another table's first opening", [app.press("v") for _ in range(7)])
        show("Launch form, first opening", [app.press("5", "New study")])
        show("Launch form, typing", [app.press(key) for key in "features"])
        show("SQL, first opening", [app.press("\x1bOS", "Top sets")])
        app.press("i")
        query = "SELECT * FROM fits, range(1000) LIMIT 1000000"
        show("SQL, typing", [app.press(key) for key in query[:8]])
        app.press(query[8:])
        show("SQL, a query of a million rows", [app.press(RUN, "1,000,000 rows")])
        app.press("\t")
        show("SQL, paging them", [app.press(key) for key in [*[PAGE_DOWN] * 12, END]])
        show("Changing screens", [app.press(key) for key in "1234123412"])
        used = app.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        print(f"Idle: {(app.cpu_seconds() - used) / IDLE_SECONDS:.1%} of a core")
        print(f"Memory after all that: {app.process.memory_info().rss / 2**20:.0f} MiB", flush=True)


def count_fits(store: Store) -> int:
    return store.read(lambda reader: reader.rows("SELECT count(*) AS n FROM stored_fits"))[0]["n"]


def start_run(store: Path, inputs: list[str | Path]) -> psutil.Process:
    command = [PREPABLATE, "run", *inputs, "--detach", "--store", store]
    subprocess.run(command, check=True, capture_output=True)
    return psutil.Process(Store(store).engine().pid)


def watch(store: Path, engine: psutil.Process) -> tuple[list[tuple[float, int]], float]:
    """When each count of fits was drawn, and the share of a core that the app took."""
    counts = []
    with opened(store) as app:
        app.press("", "running", settle=False)
        os.write(app.terminal, b"2")
        start, used = time.perf_counter(), app.cpu_seconds()
        while engine.is_running() and engine.status() != psutil.STATUS_ZOMBIE:
            if found := re.search(r"of the work · ([\d,]+)/", app.read(0.05) or ""):
                counts.append((time.perf_counter(), int(found[1].replace(",", ""))))
        return counts, (app.cpu_seconds() - used) / (time.perf_counter() - start)


def delays(store: Path, inputs: list[str | Path]) -> list[Timing]:
    """From each commit to its drawing."""
    engine, commits = start_run(store, inputs), {}

    def follow() -> None:
        while Store(store).engine():
            commits.setdefault(count_fits(Store(store)), time.perf_counter())
            time.sleep(0.05)

    threading.Thread(target=follow, daemon=True).start()
    drawn, _ = watch(store, engine)
    return [
        Timing(next(moment for moment, shown in drawn if shown >= fits) - committed)
        for fits, committed in commits.items()
        if drawn[0][1] < fits <= drawn[-1][1]
    ]


def notice_of_death(store: Path, inputs: list[str | Path]) -> Timing:
    engine = start_run(store, inputs)
    with opened(store) as app:
        app.press("", "running", settle=False)
        engine.kill()
        return app.press("", "interrupted")


def run_seconds(store: Path, inputs: list[str | Path], *, watched: bool) -> tuple[float, float]:
    engine, start, share = start_run(store, inputs), time.perf_counter(), 0.0
    if watched:
        _, share = watch(store, engine)
    with suppress(psutil.NoSuchProcess):
        while engine.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    return time.perf_counter() - start, share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("features", type=Path, nargs="?", help="holds train/ and test/")
    parser.add_argument("--datasets", default="at,by,from,on,to,with", help="of the watched run")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        browse(Path(shutil.copy(options.store, scratch)))
        if options.features is None:
            return
        names = options.datasets.split(",")
        train = [file for each in names for file in options.features.glob(f"train/{each}.*")]
        inputs = [*train, "--eval", options.features / "test"]
        show("A committed fit is visible after", delays(scratch / "delays.duckdb", inputs))
        show("A killed engine shows after", [notice_of_death(scratch / "killed.duckdb", inputs)])
        runs = [
            run_seconds(scratch / f"{number}.duckdb", inputs, watched=bool(number % 2))
            for number in range(2 * options.repeats)
        ]
        (alone, _), (watched, share) = min(runs[::2]), min(runs[1::2])
        print(
            f"A run alone: {alone:.1f} s; watched: {watched:.1f} s ({watched / alone - 1:+.1%}), "
            f"with the app at {share:.1%} of a core"
        )


if __name__ == "__main__":
    main()

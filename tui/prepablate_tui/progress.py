"""How studies stand, in plain lines, with the commands that take them further."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import shorten

from prepablate_engine.analysis.differences import distinctions
from prepablate_engine.runner.following import run_name
from prepablate_store import DEFAULT_PATH
from prepablate_store.reader import Row
from prepablate_store.reads.studies import LIVE, Run, Study
from prepablate_store.store import Store
from prepablate_tui.rows import aligned
from prepablate_tui.terminal import printable


def command_line(store: Path, *words: str) -> str:
    """A command to suggest, naming the store unless it is the default one."""
    elsewhere = [] if store == Path(DEFAULT_PATH).resolve() else ["--store", str(store)]
    return shlex.join(["prepablate", *words, *elsewhere])


def standing(store: Path, study: Study) -> str:
    """How far a study is and, unless it has finished, what can be done about it."""
    words = f"{study.study}: {study.status}, {study.fits_done:,} of {study.fits_total:,} fits."
    if study.status in LIVE:
        return (
            f"{words} Its engine goes on.\n"
            f"  To watch: {command_line(store)}\n  To stop:  {command_line(store, 'stop')}"
        )
    if study.status in ("interrupted", "failed"):
        return f"{words} To go on: {command_line(store, 'resume', study.study)}"
    return words


def troubles(runs: Sequence[Run], status: str) -> list[str]:
    """A line for each cause for which runs were skipped, or failed."""
    datasets: dict[str | None, dict[str, None]] = {}
    for run in runs:
        if run.status == status:
            datasets.setdefault(run.reason, {})[run.dataset] = None
    return [f"{', '.join(names)} {status}: {reason}" for reason, names in datasets.items()]


def describe_status(
    store: Store, studies: Sequence[tuple[Study, list[Run]]], scores: Mapping[str, Row]
) -> str:
    """`scores` are those of `all_set_scores`."""
    apart = distinctions([study for study, _ in studies])
    rows = [
        (
            study.study,
            study.status,
            f"{study.runs_ended}/{study.runs}",
            f"{study.fits_done:,}/{study.fits_total:,}",
            f"{study.created_at:%Y-%m-%d %H:%M}",
            f"{own['score']:.4f} {own['metric']}" if (own := scores.get(study.study)) else "",
            shorten(apart[study.study], 70, placeholder="..."),
        )
        for study, _ in studies
    ]
    titles = ["study", "status", "runs", "fits", "created", "score of all sets", "set apart by"]
    shown = len(titles) if any(apart.values()) else -1
    lines = [*aligned(titles[:shown], [row[:shown] for row in rows]), ""]
    for study, runs in studies:
        details = [
            f"{run_name(run)} running: {run.fits_done:,}/{run.fits_total:,} fits"
            for run in runs
            if run.status == "running"
        ]
        details += troubles(runs, "skipped") + troubles(runs, "failed")
        lines += [f"{study.study}: {detail}" for detail in details]
    engine = store.engine()
    lines.append(f"The engine is {engine}." if engine else "No engine is running.")
    if failure := store.last_failure():
        lines.append(f"The last one ended with an error: {failure}")
    if any(study.status in ("interrupted", "failed") for study, _ in studies):
        lines.append(f"To go on: {command_line(store.path, 'resume')}")
    return printable("\n".join(lines))

"""How studies stand, in plain lines, with the commands that take them further."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import shorten

from prepablate_engine.analysis.differences import distinctions
from prepablate_engine.metrics import metric_named
from prepablate_engine.runner.following import run_name
from prepablate_engine.runner.pace import Watched, only_checks_remain, open_checks
from prepablate_store import DEFAULT_PATH
from prepablate_store.reader import Row
from prepablate_store.reads.studies import LIVE, ChecksProgress, Study
from prepablate_store.store import Store
from prepablate_tui.rows import aligned
from prepablate_tui.terminal import printable


def command_line(store: Path, *words: str) -> str:
    """A command to suggest, naming the store unless it is the default one."""
    elsewhere = [] if store == Path(DEFAULT_PATH).resolve() else ["--store", str(store)]
    return shlex.join(["prepablate", *words, *elsewhere])


def standing(store: Path, study: Study, jobs: Sequence[Watched] = ()) -> str:
    """How far a study is and, unless it has finished, what can be done about it."""
    words = f"{study.study}: {study.status}, {study.fits_done:,} of {study.fits_total:,} fits."
    if only_checks_remain(jobs):
        words += f" {checks_standing(jobs).capitalize()}."
    if study.status in LIVE:
        return (
            f"{words} Its engine goes on.\n"
            f"  To watch: {command_line(store)}\n  To stop:  {command_line(store, 'stop')}"
        )
    if study.status in ("interrupted", "failed"):
        return f"{words} To go on: {command_line(store, 'resume', study.study)}"
    return words


def checks_standing(jobs: Sequence[Watched]) -> str:
    checks = [job for job in jobs if isinstance(job, ChecksProgress)]
    done, total = sum(job.fits_done for job in checks), sum(job.fits_total for job in checks)
    ready = "the ranking can be read now, and " * only_checks_remain(jobs)
    return f"{ready}the checks have made {done:,} of about {total:,} fits"


def troubles(jobs: Sequence[Watched], status: str) -> list[str]:
    """A line for each cause for which runs or checks were skipped, or failed."""
    datasets: dict[str | None, dict[str, None]] = {}
    for job in jobs:
        if job.status == status:
            name = run_name(job) if isinstance(job, ChecksProgress) else job.dataset
            datasets.setdefault(job.reason, {})[name] = None
    return [f"{', '.join(names)} {status}: {reason}" for reason, names in datasets.items()]


def describe_status(
    store: Store, studies: Sequence[tuple[Study, list[Watched]]], scores: Mapping[str, Row]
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
            f"{metric_named(own['metric']).text(own['score'])} {own['metric']}"
            if (own := scores.get(study.study))
            else "",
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
        if open_checks(runs):
            details.append(checks_standing(runs))
        details += troubles(runs, "skipped") + troubles(runs, "failed")
        lines += [f"{study.study}: {detail}" for detail in details]
    engine = store.engine()
    lines.append(f"The engine is {engine}." if engine else "No engine is running.")
    if failure := store.last_failure():
        lines.append(f"The last one ended with an error: {failure}")
    if any(study.status in ("interrupted", "failed") for study, _ in studies):
        lines.append(f"To go on: {command_line(store.path, 'resume')}")
    return printable("\n".join(lines))

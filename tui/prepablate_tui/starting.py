"""Starting an order from the command line: in the live view, detached, or as the engine itself."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prepablate_engine.machine import limit_threads
from prepablate_engine.runner.launch import launch
from prepablate_engine.runner.orders import Order, Workers
from prepablate_engine.runner.signals import Interrupted, ended_by_signals
from prepablate_engine.runner.waiting import announced
from prepablate_store.errors import SettingError
from prepablate_tui.app.preferences import Preferences
from prepablate_tui.terminal import has_terminal, say

if TYPE_CHECKING:
    from prepablate_engine.runner.following import Follower


def start(
    order: Order,
    store: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    plain: bool = False,
    detach: bool = False,
) -> None:
    """The arguments after `order` are those of `engine_options`."""
    if plain and detach:
        raise SettingError("detach", "give --plain or --detach, not both")
    workers = Workers(jobs, scheduler)
    Preferences.load().remember_jobs(store, jobs)
    if jobs:
        # Reading the inputs keeps to the cores asked for, too.
        limit_threads(jobs)
    if detach or (has_terminal() and not plain):
        _start_detached(order, store, workers, watch=not detach)
    else:
        _be_the_engine(order, store, workers)


def _start_detached(order: Order, store: Path, workers: Workers, *, watch: bool) -> None:
    from prepablate_engine.runner.detached import launch_detached
    from prepablate_tui.progress import command_line

    studies = launch_detached(store, order, workers, say)
    if watch:
        from prepablate_tui.app import open_app

        open_app(store, studies[0], workers.scheduler)
    else:
        say(f"To watch {', '.join(studies)}: {command_line(store)}")


def _be_the_engine(order: Order, store: Path, workers: Workers) -> None:
    studies: list[str] = []
    follower: Follower | None = None
    exit_status = 1

    def started(names: list[str]) -> None:
        from prepablate_engine.runner.following import Follower
        from prepablate_store.store import Store

        nonlocal studies, follower
        studies, follower = names, Follower(Store(store), names, say)

    try:
        with ended_by_signals():
            launch(store, order, workers, say, started)
            if follower:
                # Another engine may have taken the order.
                follower.wait()
    except Interrupted as interruption:
        exit_status = 128 + interruption.number
        if not studies:
            say("Interrupted before any fit. To start, give the same command again.")
    finally:
        if follower:
            follower.close()
    if not (studies and _conclude(store, studies)):
        raise click.exceptions.Exit(exit_status)


def _conclude(path: Path, studies: Sequence[str]) -> bool:
    """Show how each study stands, and return whether all of them have finished."""
    from prepablate_store.store import Store
    from prepablate_tui.progress import standing, troubles
    from prepablate_tui.reports.build import conclusion
    from prepablate_tui.reports.plain import as_table, screen_width

    with announced("Writing the report", say):
        standings = Store(path).read(lambda reader: [conclusion(reader, name) for name in studies])
    for study, runs, _ in standings:
        for line in troubles(runs, "failed"):
            say(line)
        say(standing(path, study, runs))
    # The studies of a series share one report.
    tables = dict.fromkeys(as_table(report, screen_width()) for *_, report in standings if report)
    sys.stdout.write("\n".join(tables))
    return all(study.status in ("finished", "skipped") for study, _, _ in standings)

"""The two lines above the live view's panes: the study's progress, and the run's."""

from textual.content import Content

from prepablate_engine.runner.following import run_name
from prepablate_engine.runner.pace import (
    Pace,
    only_checks_remain,
    open_checks,
    work_done,
    work_left,
)
from prepablate_engine.wording import counted, duration
from prepablate_store.reads.studies import Study
from prepablate_tui.app import text
from prepablate_tui.app.live.board import Board
from prepablate_tui.app.text import MUTED, dotted, line

ROOMY = 120
STANDSTILLS = {
    "interrupted": line("interrupted: r resumes", "$warning"),
    "failed": line("some fits failed: r tries them again", "$error"),
    "queued": line("waiting for the engine", MUTED),
    "finished": line("finished: 3 shows the results", "$success"),
    "replaced": line("replaced by a study with the corrected method", MUTED),
    "skipped": line("every run was skipped", "$warning"),
}


def study_headline(study: Study, board: Board, pace: Pace, width: int) -> Content:
    jobs = board.jobs
    done, left = work_done(jobs), work_left(jobs)
    share = done / (done + left) if done else 0
    fits = f"{sum(job.fits_done for job in jobs):,}/{sum(job.fits_total for job in jobs):,} fits"
    facts = [STANDSTILLS[study.status]] if study.status in STANDSTILLS else _speed(board, pace)
    return Content.assemble(
        text.progress_bar(share, max(width // 2 - 30, 10), study.status),
        " ",
        dotted(line(text.percent(share), "bold") + " of the work" * (width >= ROOMY), fits, *facts),
    )


def _speed(board: Board, pace: Pace) -> list[Content]:
    jobs = board.jobs
    if board.delays:
        return [line(delay, "$warning") for delay in board.delays]
    if not any(job.status in ("running", "queued") for job in jobs):
        return [line("computing the statistics", MUTED)]
    speed, seconds = pace.fits_per_second(), pace.seconds_left(jobs)
    if speed is None or seconds is None:
        return [line("measuring the pace", MUTED)]
    rate = f"{speed:,.{0 if speed >= 10 else 1}f} fits/s"
    return [
        line(rate if speed >= 0.1 else f"{duration(1 / speed)} a fit"),
        line(f"about {duration(seconds)} left", "bold"),
    ]


def checks_headline(board: Board) -> Content | None:
    """For when the runs have ended, and the checks have not finished."""
    if only_checks_remain(board.jobs):
        checks = max(open_checks(board.jobs), key=lambda each: each.status == "running")
        return dotted(
            line(run_name(checks), "bold $primary"),
            f"{checks.fits_done:,} of about {checks.fits_total:,} fits",
            line("3 shows the ranking now", "$success"),
        )
    for checks in board.checks:
        if checks.status == "failed":
            return line(f"{run_name(checks)} failed: {checks.reason}", "$error")
    return None


def run_headline(board: Board, width: int) -> Content:
    run = board.run
    name = line(run_name(run), "bold $primary")
    if run.status == "skipped":
        return dotted(name, f"skipped: {run.reason}")
    roomy = width >= ROOMY
    reference = line("reference " if roomy else "ref ", MUTED) + text.score(board.reference)
    unconverged = run.fits_not_converged
    headline = dotted(
        name,
        line(f"{unconverged:,} not converged", "$warning") if unconverged else None,
        *(_stage(board, roomy) if board.ranks_sets else []),
        f"{run.fits_done:,}/{run.fits_total:,} {'fits in this run' if roomy else 'in all'}",
        None if board.reference is None else reference,
    )
    instances = counted(run.instances, "instance") + f" in {run.folds} folds" * bool(run.folds)
    for extra in text.metric_name(run.metric), instances:
        if (longer := dotted(headline, line(extra, MUTED))).cell_length <= width - 2:
            headline = longer
    return headline


def _stage(board: Board, roomy: bool) -> list[str]:
    alone = len(board.fits_by_set("only"))
    if alone < board.run.sets:
        return ["each set alone", f"{alone}/{board.run.sets} fits"]
    if board.detail.further_fits and board.detail.round == board.detail.latest_round:
        return [counted(board.detail.further_fits, "further subset")]
    fits = f"{len(board.fits_by_set('round'))}/{len(board.contenders)} fits"
    return [f"round {board.detail.round} of {board.rounds}", fits + " in this round" * roomy]

"""How fast a study is going, how long it has left, and what would be cheaper."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prepablate_engine.wording import duration
from prepablate_store.errors import mention
from prepablate_store.reads.studies import ChecksProgress, Run

Watched = Run | ChecksProgress
OPEN = ("running", "queued", "interrupted")

SPEED_SECONDS = 10
FORECAST_SECONDS = 300
LEAST_SECONDS = 1.5
# Cheaper ways are offered for a study this long, once its pace has had time to settle.
LONG_SECONDS = 3600
SETTLING_SECONDS = 15
MANY_COLUMNS = 30
LONG_CHECKS_SECONDS = 60


def share_done(job: Watched) -> float:
    return job.fits_done / job.fits_total if job.fits_total else 0


def work_done(jobs: Sequence[Watched]) -> float:
    return sum(job.work * share_done(job) for job in jobs)


def work_left(jobs: Sequence[Watched]) -> float:
    """Fits are weighted by their job's size: one of 3,000 instances is many of 30."""
    return sum(job.work * (1 - share_done(job)) for job in jobs if job.status in OPEN)


def open_checks(jobs: Sequence[Watched]) -> list[ChecksProgress]:
    return [job for job in jobs if isinstance(job, ChecksProgress) and job.status in OPEN]


def only_checks_remain(jobs: Sequence[Watched]) -> bool:
    return 0 < len(open_checks(jobs)) == sum(job.status in OPEN for job in jobs)


@dataclass(frozen=True)
class Milestone:
    at: float
    fits: int
    work: float


class Pace:
    """Measured while watching, so the time that a study lay interrupted never counts."""

    def __init__(self) -> None:
        self._milestones: deque[Milestone] = deque()
        self._advised = self._told_of_checks = False

    def note(self, jobs: Sequence[Watched], now: float) -> None:
        milestones = self._milestones
        milestone = Milestone(now, sum(job.fits_done for job in jobs), work_done(jobs))
        if not any(job.status in ("running", "queued") for job in jobs):
            milestones.clear()
        elif milestone.fits > (milestones[-1].fits if milestones else 0):
            milestones.append(milestone)
            while len(milestones) > 2 and now - milestones[1].at > FORECAST_SECONDS:
                milestones.popleft()

    def _span(self, seconds: float) -> Milestone | None:
        """What was done in about the last `seconds`, or since the fit before the last."""
        if len(self._milestones) < 2:
            return None
        *earlier, last = self._milestones
        first = next((each for each in earlier if last.at - each.at <= seconds), earlier[-1])
        span = Milestone(last.at - first.at, last.fits - first.fits, last.work - first.work)
        return span if span.at >= LEAST_SECONDS else None

    def fits_per_second(self) -> float | None:
        span = self._span(SPEED_SECONDS)
        return span.fits / span.at if span else None

    def seconds_left(self, jobs: Sequence[Watched]) -> float | None:
        span = self._span(FORECAST_SECONDS)
        return work_left(jobs) * span.at / span.work if span and span.work > 0 else None

    def advice(self, jobs: Sequence[Watched]) -> str | None:
        """What is worth saying of the time left. Each thing is said once."""
        return self._cost_of_checks(jobs) or self._quicker_ways(jobs)

    def _cost_of_checks(self, jobs: Sequence[Watched]) -> str | None:
        """Judged by the ranking's pace, so that it is known before the checks start."""
        checks = [each for each in open_checks(jobs) if each.status != "interrupted"]
        if self._told_of_checks or not checks:
            return None
        seconds, cores = self.seconds_left(checks), ""
        if seconds is None and only_checks_remain(jobs) and (done := work_done(jobs)):
            # The ranking was made before anyone watched, but its fits were timed.
            spent = sum(job.seconds or 0 for job in jobs)
            seconds, cores = work_left(checks) * spent / done, " on one core"
        if seconds is None or seconds < LONG_CHECKS_SECONDS:
            return None
        self._told_of_checks = True
        return (
            f"The checks will take about {duration(seconds)}{cores}, and the ranking can be read "
            f"while they run. To do without them, stop and run again with {mention('quick')}."
        )

    def _quicker_ways(self, jobs: Sequence[Watched]) -> str | None:
        """The first time that more than an hour is seen to be left."""
        span, seconds = self._span(FORECAST_SECONDS), self.seconds_left(jobs) or 0
        if self._advised or seconds <= LONG_SECONDS or not span or span.at < SETTLING_SECONDS:
            return None
        self._advised = True
        ways = "".join(f"\n  {way}" for way in _cheaper_ways(jobs, seconds))
        return f"This will take about {duration(seconds)}. Quicker ways:{ways}"


def _cheaper_ways(jobs: Sequence[Watched], seconds_left: float) -> Iterator[str]:
    runs = [j for j in jobs if not isinstance(j, ChecksProgress) and j.fits_done < j.fits_total]
    if checks := work_left(open_checks(jobs)):
        sooner = duration(seconds_left * work_left(runs) / work_left(jobs))
        when = f", in about {sooner}" if runs else ""
        yield f"{mention('quick')} stops after the ranking{when}."
    # Leaving each set out takes a fit without it, a fit of it alone, and the fit of all sets.
    one_round = sum(run.work * min((2 * run.sets + 1) / run.fits_total, 1) for run in runs)
    if runs and (share := (one_round + checks) / work_left(jobs)) < 0.5:
        sooner = duration(seconds_left * share)
        yield f"{mention('strategy')} loo leaves each set out once, in about {sooner}."
    if any(run.grouping == "column" and run.sets > MANY_COLUMNS for run in runs):
        yield f"{mention('sets')}, or {mention('by')} prefix, ranks groups of columns."
    if any(run.learner != "svm" for run in runs):
        yield f"The default SVM, with no {mention('learner')}, shares work between fits."
    if any((run.folds or 0) > 3 for run in runs):
        yield f"{mention('cv')} 3 makes fewer folds."
    yield f"A higher {mention('jobs')}, or {mention('scheduler')}, uses more cores."

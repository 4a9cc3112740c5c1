"""How fast a study is going, how long it has left, and what would be cheaper."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prepablate_engine.wording import duration
from prepablate_store.errors import mention
from prepablate_store.reads.studies import Run

SPEED_SECONDS = 10
FORECAST_SECONDS = 300
LEAST_SECONDS = 1.5
# Cheaper ways are offered for a study this long, once its pace has had time to settle.
LONG_SECONDS = 3600
SETTLING_SECONDS = 15
MANY_COLUMNS = 30


def share_done(run: Run) -> float:
    return run.fits_done / run.fits_total if run.fits_total else 0


def work_done(runs: Sequence[Run]) -> float:
    return sum(run.work * share_done(run) for run in runs)


def work_left(runs: Sequence[Run]) -> float:
    """Fits are weighted by their run's size: one of 3,000 instances is many of 30."""
    still_open = ("running", "queued", "interrupted")
    return sum(run.work * (1 - share_done(run)) for run in runs if run.status in still_open)


@dataclass(frozen=True)
class Sample:
    at: float
    fits: int
    work: float


class Pace:
    """Measured while watching, so the time that a study lay interrupted never counts."""

    def __init__(self) -> None:
        self._samples: deque[Sample] = deque()
        self._advised = False

    def note(self, runs: Sequence[Run], now: float) -> None:
        samples = self._samples
        sample = Sample(now, sum(run.fits_done for run in runs), work_done(runs))
        if not any(run.status in ("running", "queued") for run in runs):
            samples.clear()
        elif sample.fits > (samples[-1].fits if samples else 0):
            samples.append(sample)
            while len(samples) > 2 and now - samples[1].at > FORECAST_SECONDS:
                samples.popleft()

    def _span(self, seconds: float) -> Sample | None:
        """What was done in about the last `seconds`, or since the fit before the last."""
        if len(self._samples) < 2:
            return None
        *earlier, last = self._samples
        first = next((each for each in earlier if last.at - each.at <= seconds), earlier[-1])
        span = Sample(last.at - first.at, last.fits - first.fits, last.work - first.work)
        return span if span.at >= LEAST_SECONDS else None

    def fits_per_second(self) -> float | None:
        span = self._span(SPEED_SECONDS)
        return span.fits / span.at if span else None

    def seconds_left(self, runs: Sequence[Run]) -> float | None:
        span = self._span(FORECAST_SECONDS)
        return work_left(runs) * span.at / span.work if span and span.work > 0 else None

    def advice(self, runs: Sequence[Run]) -> str | None:
        """The cheaper ways, the first time that more than an hour is seen to be left."""
        span, seconds = self._span(FORECAST_SECONDS), self.seconds_left(runs) or 0
        if self._advised or seconds <= LONG_SECONDS or not span or span.at < SETTLING_SECONDS:
            return None
        self._advised = True
        ways = "".join(f"\n  {way}" for way in _cheaper_ways(runs, seconds))
        return f"This will take about {duration(seconds)}. Quicker ways:{ways}"


def _cheaper_ways(runs: Sequence[Run], seconds_left: float) -> Iterator[str]:
    runs = [run for run in runs if run.fits_done < run.fits_total]
    # Leaving each set out takes a fit without it, a fit of it alone, and the fit of all sets.
    one_round = sum(run.work * min((2 * run.sets + 1) / run.fits_total, 1) for run in runs)
    if (share := one_round / work_left(runs)) < 0.5:
        sooner = duration(seconds_left * share)
        yield f"{mention('strategy')} loo leaves each set out once, in about {sooner}."
    if any(run.grouping == "column" and run.sets > MANY_COLUMNS for run in runs):
        yield f"{mention('sets')}, or {mention('by')} prefix, ranks groups of columns."
    if any(run.learner != "svm" for run in runs):
        yield f"The default SVM, with no {mention('learner')}, shares work between fits."
    if any((run.folds or 0) > 3 for run in runs):
        yield f"{mention('cv')} 3 makes fewer folds."
    yield f"A higher {mention('jobs')}, or {mention('scheduler')}, uses more cores."

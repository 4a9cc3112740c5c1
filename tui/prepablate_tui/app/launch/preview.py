"""What a request's inputs hold. It is found in a child process, which keeps the app light."""

from collections.abc import Callable
from dataclasses import dataclass

from prepablate_engine.settings import Request
from prepablate_store.errors import spelled


@dataclass(frozen=True)
class FoundDataset:
    name: str
    train: int
    evaluation: int
    holdout: int
    labels: int
    dropped: int
    sets: dict[str, int]
    """By grouping."""
    fits: int
    skipped: bool


@dataclass(frozen=True)
class Preview:
    datasets: list[FoundDataset]
    summary: str
    notes: list[str]


def preview(request: Request, spell: Callable[[str], str]) -> Preview:
    """`spell` words the settings that its notes and errors mention."""
    from prepablate_engine.planning.study import plan_request

    with spelled(spell):
        plan = plan_request(request)
        *notes, summary = plan.findings()
    datasets = []
    for data in plan.datasets:
        runs = [run for run in plan.runs if run.data is data]
        datasets.append(
            FoundDataset(
                data.dataset.name,
                len(data.train),
                len(data.evaluation),
                len(data.holdout),
                len(data.whole.labels),
                sum(data.dataset.dropped.values()),
                {run.grouping_name: len(run.space.ranked) for run in runs},
                sum(run.fits_total for run in runs),
                all(run.skip_reason for run in runs),
            )
        )
    return Preview(datasets, summary, notes)

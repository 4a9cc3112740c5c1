"""What a request's inputs hold. It is found in a child process, which keeps the app light."""

from dataclasses import dataclass

from prepablate_engine.settings import Request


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


def preview(request: Request) -> Preview:
    from prepablate_engine.planning.study import plan_request

    plan = plan_request(request)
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
                {run.grouping_name: len(run.ranked) for run in runs},
                sum(run.fits_total for run in runs),
                all(run.skip_reason for run in runs),
            )
        )
    *notes, summary = plan.findings()
    return Preview(datasets, summary, notes)

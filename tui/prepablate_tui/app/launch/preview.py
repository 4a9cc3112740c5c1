"""What a request's inputs hold. It is found in a child process, which keeps the app light."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from prepablate_engine.features.embeddings import SET
from prepablate_engine.settings import Request
from prepablate_store.errors import spelled

DatasetRow = dict[str, int | str]
"""By column title."""


@dataclass(frozen=True)
class Preview:
    datasets: list[DatasetRow]
    summary: str
    notes: list[str]


def preview(request: Request, spell: Callable[[str], str]) -> Preview:
    """`spell` words the settings that its notes and errors mention."""
    from prepablate_engine.planning.study import plan_request
    from prepablate_engine.runner.preparation import PlannedOrder

    with spelled(spell):
        plan = plan_request(_without_embeddings(request))
        planned = PlannedOrder.of(plan)
    # The checks, if there are any, have the one note that follows the summary.
    notes = planned.notes
    summary = notes.pop(-2 if any(planned.checks) else -1)
    if model := request.inputs.extraction.embeddings:
        notes.append(f"The launch adds the set {SET}, from {model}, which it may have to download.")
    datasets: list[DatasetRow] = []
    for data in plan.datasets:
        runs = [run for run in plan.runs if run.data is data]
        sets = {run.grouping_name: len(run.space.ranked) for run in runs}
        skipped = all(run.skip_reason for run in runs)
        datasets.append(
            {
                "Dataset": data.dataset.name,
                "Train": len(data.train),
                "Eval": len(data.evaluation),
                "Holdout": len(data.holdout),
                "Dropped": sum(data.dataset.dropped.values()),
                "Labels": "numeric" if data.dataset.is_regression else len(data.whole.labels),
                "Sets": "/".join(map(str, sets.values())),
                "Fits": "skipped" if skipped else sum(run.fits_total for run in runs),
            }
        )
    return Preview(datasets, summary, notes)


def _without_embeddings(request: Request) -> Request:
    """A name that is being typed must start no download, nor minutes of work."""
    inputs, method = request.inputs, request.method
    if not inputs.extraction.embeddings:
        return request
    inputs = replace(inputs, extraction=replace(inputs.extraction, embeddings=None))
    keep = tuple(name for name in method.keep if name.partition(":")[0] != SET)
    return replace(request, inputs=inputs, method=replace(method, keep=keep))

"""Reading and checking all of a study's inputs, and listing its runs."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.labels import refuse_unknown_labels
from prepablate_engine.data.leaks import ready_to_split
from prepablate_engine.data.own_folds import RowSplit
from prepablate_engine.files.names import some, suggestion
from prepablate_engine.learners.base import Learner
from prepablate_engine.learners.catalogue import task_of_learner
from prepablate_engine.machine import require_memory
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Metric
from prepablate_engine.planning import task as tasks
from prepablate_engine.planning.data import PlannedData, Split, fingerprint
from prepablate_engine.planning.method import check_method, make_learner, with_defaults
from prepablate_engine.planning.reading import read_datasets
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.planning.setup import Setup
from prepablate_engine.planning.tuning import tuned
from prepablate_engine.search import strategy_named
from prepablate_engine.settings import Method, Request
from prepablate_engine.wording import counted
from prepablate_store.errors import SettingError, UserError, mention


@dataclass(frozen=True)
class StudyPlan:
    request: Request
    """With the method's defaults filled in."""
    datasets: list[PlannedData]
    runs: list[RunPlan]

    def findings(self) -> list[str]:
        """What was read, left out and skipped, for the user to see before the first fit."""
        runs: dict[PlannedData, list[RunPlan]] = {}
        for run in self.runs:
            runs.setdefault(run.data, []).append(run)
        notes: dict[str, list[str]] = {}
        for data, own in runs.items():
            for note in dict.fromkeys(_notes_on(data.dataset, own, self.request.method)):
                notes.setdefault(note, []).append(data.dataset.name)
        lines = [
            note if len(names) == len(self.datasets) else f"{', '.join(names)}: {note}"
            for note, names in notes.items()
        ]
        training = sum(len(data.train) for data in self.datasets)
        method = self.request.method
        scoring = f"{sum(len(data.evaluation) for data in self.datasets):,} for evaluation"
        if method.cv:
            scoring = method.folds_in_words
        if holdout := sum(len(data.holdout) for data in self.datasets):
            scoring += f", {holdout:,} held out"
        fits = sum(run.fits_total for run in self.runs)
        return [
            *lines,
            f"{counted(len(self.datasets), 'dataset')}, {counted(training, 'training instance')}, "
            f"{scoring}: {counted(len(self.runs), 'run')}, {counted(fits, 'fit')}, "
            f"scored by {method.metric}.",
        ]


def _notes_on(dataset: Dataset, runs: Sequence[RunPlan], method: Method) -> Iterator[str]:
    yield from dataset.notes
    if method.positive is None and (label := runs[0].setup.positive) is not None:
        yield f"the positive label is {some([label])}; {mention('positive')} names another"
    yield from (f"left out {count:,} with {why}" for why, count in dataset.dropped.items())
    yield from (f"skipped: {run.skip_reason}" for run in runs if run.skip_reason)
    if (repeats := max(run.repeat for run in runs)) < method.repeats:
        yield f"only {counted(repeats, 'repeat')}: the others had the same folds"


def plan_request(request: Request, wanted: Collection[str] | None = None) -> StudyPlan:
    """Plan a study of files: all its datasets or, on resuming, those `wanted`."""
    inputs = request.inputs
    evaluation = bool(inputs.evaluation)
    check_method(request.method, evaluation=evaluation, holdout=bool(inputs.holdout))
    method = request.method
    metric = metric_named(method.metric) if method.metric else None
    of_learner = task_of_learner(method.learner, method.params)
    inputs = replace(inputs, task=tasks.task_asked_for(inputs.task, method, metric, of_learner))
    try:
        request = replace(request, inputs=inputs)
        plan = plan_datasets(request, read_datasets(inputs, wanted), evaluation=evaluation)
    except MemoryError as error:
        raise UserError("The inputs do not fit in the memory that this process may use.") from error
    if wanted is None:
        check_plan(plan)
    return plan


def plan_datasets(
    request: Request,
    datasets: Iterable[Dataset],
    *,
    evaluation: bool,
    learner: Learner | None = None,
    splits: Sequence[RowSplit] | None = None,
    scorer: Metric | None = None,
) -> StudyPlan:
    """Without `evaluation` instances, cross-validate.

    A `learner`, a `scorer` and the user's own `splits` are used as given.
    """
    method = request.method
    planned: list[PlannedData] = []
    runs = []
    for dataset in datasets:
        tasks.check_task(request.inputs.task, method, dataset, [d.dataset for d in planned[:1]])
        method = with_defaults(method, dataset, evaluation=evaluation)
        its_learner = learner or make_learner(method, dataset)
        tasks.check_learner(its_learner, scorer or metric_named(str(method.metric)), dataset)
        groupings = _chosen_groupings(dataset, request.inputs.by)
        dataset = replace(dataset, groupings={name: dataset.groupings[name] for name in groupings})
        planned.append(data := PlannedData(*ready_to_split(dataset, method, splits)))
        if splits is not None or "fold" in dataset.instances:
            folds = max(2, len(data.fixed_splits or ()))
            method = replace(method, fold_kind="given", cv=folds)
        elif data.fixed_splits is not None:
            method = replace(method, fold_kind="time")
        if strategy_named(method.strategy).on_single_features:
            groupings = groupings[:1]
        for repeat, split in enumerate(_repeated_splits(data, method), 1):
            runs += [
                RunPlan(Setup(data, by, split, method, its_learner, scorer), repeat)
                for by in groupings
            ]
    if request.method.C == "auto" and runs:
        runs, note = tuned(runs)
        method = replace(method, C=runs[0].setup.method.C)
        for data in planned:
            data.dataset = replace(data.dataset, notes=[*data.dataset.notes, note])
    if planned and planned[0].dataset.is_regression:
        request = replace(request, inputs=replace(request.inputs, task=tasks.REGRESSION))
    return StudyPlan(replace(request, method=method), planned, runs)


def _repeated_splits(data: PlannedData, method: Method) -> list[Split]:
    """With few groups there may be few ways to fold them. The same folds twice say nothing."""
    splits = (data.split(method.cv, method.seed + repeat) for repeat in range(method.repeats))
    return list({fingerprint(split.fold_of_instance): split for split in splits}.values())


def _chosen_groupings(dataset: Dataset, by: tuple[str, ...]) -> list[str]:
    for name in by:
        if name not in dataset.groupings:
            raise SettingError("by", f"this input has {', '.join(dataset.groupings)}, not {name!r}")
    return [name for name in dataset.groupings if name in by or not by]


def check_plan(plan: StudyPlan) -> None:
    """Refuse what shows only once every dataset has been read."""
    if not plan.datasets:
        raise UserError("The inputs hold no instance.")
    studied = dict.fromkeys(run.data for run in plan.runs if not run.skip_reason)
    refuse_unknown_labels(data.dataset for data in studied)
    for name in plan.request.name or "", *(data.dataset.name for data in plan.datasets):
        if re.search("[\ud800-\udfff]", name):
            raise UserError(f"The name {name!r} is not UTF-8 text. Rename the file or the study.")
    for run in plan.runs:
        if not run.skip_reason:
            run.setup.check_metric()
            require_memory(run.setup.session_bytes, f"A fit on {run.data.dataset.name}")
    known = {name for run in plan.runs for name in run.setup.grouping.sets}
    for name in plan.request.method.keep:
        if name not in known:
            raise SettingError("keep", f"there is no set named {name!r}.{suggestion(name, known)}")

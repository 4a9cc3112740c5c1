"""Planning anew what is left of a stored study, from inputs that must not have changed."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from prepablate_engine.consent import settings_from_store
from prepablate_engine.planning.data import PlannedData
from prepablate_engine.planning.method import METHOD_VERSION
from prepablate_engine.planning.reading import input_kind
from prepablate_engine.planning.run import SINGLE_FEATURES, RunPlan
from prepablate_engine.planning.study import StudyPlan, plan_request
from prepablate_engine.settings import Request
from prepablate_store.errors import UserError
from prepablate_store.reads.progress import Member
from prepablate_store.reads.studies import Study, find_study
from prepablate_store.store import Store

# An earlier method took these marks in treebanks for senses.
_ONCE_SENSES = ("??", "*")


class OtherRunsError(UserError):
    """The stored settings no longer lead to the stored runs."""


def with_corrected_method(study: Study, labels: Mapping[str, dict[str, int]]) -> StudyPlan | None:
    """The whole study anew, under another name, if it was begun with an earlier method.

    No hash can vouch for the files then. Their `labels` and counts must be the stored ones, or a
    store from someone else could name a private file and have it studied.
    """
    if not _has_earlier_method(study):
        return None
    with suppress(ValueError, TypeError, KeyError):
        request = Request.from_json(study.settings)
        inputs = request.inputs
        # Each preposition had a classifier of its own, which is no longer always the default.
        if not inputs.choice and input_kind(inputs).takes("prepositions"):
            inputs = replace(inputs, prepositions="apart")
        name = f"{study.study}-corrected"
        plan = plan_request(
            replace(request, inputs=inputs, name=name, series=study.series, part=study.part)
        )
        if all(_has_labels(data, labels[data.dataset.name]) for data in plan.datasets):
            return plan
    return None


def _has_earlier_method(study: Study) -> bool:
    with suppress(ValueError, TypeError, KeyError):
        return int(json.loads(study.versions)["method"]) < METHOD_VERSION
    return False


def _has_labels(data: PlannedData, stored: dict[str, int]) -> bool:
    counts = dict(zip(data.labels.names, data.whole.label_counts.tolist(), strict=False))
    senses = {label: count for label, count in stored.items() if label not in _ONCE_SENSES}
    return counts in (stored, senses)


def replan_for_use(
    store: Store, study: str, members: Collection[Member], *, allow_code: bool
) -> list[RunPlan]:
    """As `replan`, for further fits that must be like those that the study has."""
    try:
        with settings_from_store(store, study, allow_code=allow_code):
            return replan(study, members)
    except OtherRunsError as error:
        if not _has_earlier_method(store.read(lambda reader: find_study(reader, study))):
            raise
        raise UserError(
            f"The study {study!r} was made by an earlier prepablate, and either its files or the "
            "method have changed since (see the changelog). Give its `prepablate run` again, and "
            "use the new study."
        ) from error


def replan(study: str, members: Collection[Member]) -> list[RunPlan]:
    """The plan of each of `members`. Only their datasets are read."""
    runs = []
    for saved in dict.fromkeys(member.request for member in members):
        own = [member for member in members if member.request == saved]
        if saved is None:
            raise UserError(
                f"The study {study!r} was given its data from Python, so there are no files to "
                "read again. To resume it, run the same Python call."
            )
        try:
            runs += _replan_request(Request.from_json(saved), own)
        except UserError as error:
            raise (OtherRunsError if isinstance(error, OtherRunsError) else UserError)(
                f"The inputs of the study {study!r} are not as they were. {error}\n"
                "Its fits are safe. Restore the files or, if they moved, give the same "
                "`prepablate run` with their new place. Changed files make a new study."
            ) from error
    return runs


def _replan_request(request: Request, members: list[Member]) -> list[RunPlan]:
    # A study can grow by several commands, and only the last one's request is kept.
    groupings = tuple({member.grouping for member in members})
    by = request.inputs.by if groupings == (SINGLE_FEATURES,) else groupings
    request = Request(
        replace(request.inputs, by=by),
        replace(request.method, repeats=max(request.method.repeats, *(m.repeat for m in members))),
    )
    plan = plan_request(request, {member.dataset for member in members})
    planned = {(run.data.dataset.name, run.run_id): run for run in plan.runs}
    read: dict[str, PlannedData] = {data.dataset.name: data for data in plan.datasets}
    for member in members:
        if (member.dataset, member.run_id) not in planned:
            state = "has changed" if member.dataset in read else "is no longer"
            places = ", ".join(request.inputs.train + request.inputs.evaluation)
            raise OtherRunsError(f"The dataset {member.dataset!r} {state} in {places}.")
    return [planned[member.dataset, member.run_id] for member in members]

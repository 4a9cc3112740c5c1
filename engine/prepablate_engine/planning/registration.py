"""Putting a planned study into the store, under a name that keeps unlike runs apart."""

import json
import platform
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path

import polars as pl

from prepablate_engine.files.opening import dataset_name
from prepablate_engine.planning.data import PlannedData
from prepablate_engine.planning.method import METHOD_VERSION
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.planning.study import StudyPlan
from prepablate_engine.planning.task import CLASSIFICATION, REGRESSION
from prepablate_engine.settings import Method, Request
from prepablate_store import records
from prepablate_store.errors import SettingError
from prepablate_store.reads.progress import StoredStudy, stored_studies
from prepablate_store.studies import add_study
from prepablate_store.writer import Transaction

LIBRARIES = ("prepablate", "duckdb", "numba", "numpy", "polars", "scikit-learn", "scipy")


@cache
def _versions() -> dict[str, str]:
    return {library: version(library) for library in LIBRARIES}


def register(transaction: Transaction, plan: StudyPlan) -> str:
    """Store the study, or find it stored already, and return its name."""
    name = _choose_name(plan, stored_studies(transaction))
    request = plan.request.to_json()
    versions = _versions() | {"method": str(METHOD_VERSION), "python": platform.python_version()}
    datasets = [
        records.StudyDatasetRecord(
            name,
            data.dataset.name,
            data.data_id,
            request if plan.request.inputs.train else None,
            [{"reason": why, "instances": n} for why, n in data.dataset.dropped.items()],
            list(data.dataset.notes),
        )
        for data in plan.datasets
    ]
    members = [
        records.StudyRunRecord(name, *place, run_id) for place, run_id in _members(plan).items()
    ]
    series, part = plan.request.series, plan.request.part
    study = records.StudyRecord(
        name, datetime.now(UTC), request, json.dumps(versions), series, part
    )
    add_study(transaction, study, datasets, members, _contents(plan))
    return name


def _members(plan: StudyPlan) -> dict[tuple[str, str, int], str]:
    return {(run.data.dataset.name, run.grouping_name, run.repeat): run.run_id for run in plan.runs}


def _choose_name(plan: StudyPlan, studies: dict[str, StoredStudy]) -> str:
    members = _members(plan)
    if name := plan.request.name:
        if name in studies and (conflict := _conflict(plan, studies[name])):
            raise SettingError(
                "name", f"the study {name!r} exists, with {conflict}. Choose another name."
            )
        return name
    for name, study in studies.items():
        if study.members == members:
            return name
    for name, study in studies.items():
        is_part = study.members.items() <= members.items()
        if is_part and Request.from_json(study.settings).name is None:
            return name
    return next(name for name in numbered(_default_name(plan)) if name not in studies)


def numbered(stem: str) -> Iterator[str]:
    """The names that a study may get, in order."""
    return (stem if number == 1 else f"{stem}-{number}" for number in count(1))


def _conflict(plan: StudyPlan, study: StoredStudy) -> str | None:
    """Why the plan's runs cannot join `study`, if they cannot."""
    stored = vars(Request.from_json(study.settings).method)
    # The first release did not have this setting, and weighted nothing.
    stored["class_weight"] = stored["class_weight"] or "none"
    planned = vars(Request.from_json(plan.request.to_json()).method)
    if changed := [key for key in planned if planned[key] != stored[key] and key != "repeats"]:
        return "other settings: " + ", ".join(f"{key} = {stored[key]}" for key in changed)
    for data in plan.datasets:
        if study.data_ids.get(data.dataset.name, data.data_id) != data.data_id:
            return f"other data for {data.dataset.name}, or data that an earlier version read"
    for place, run_id in _members(plan).items():
        if study.members.get(place, run_id) != run_id:
            return f"other sets or another learner for {place[0]}"
    return None


def _default_name(plan: StudyPlan) -> str:
    name = plan.datasets[0].dataset.name
    if paths := [Path(path) for path in plan.request.inputs.train]:
        path = paths[0] if len(paths) == 1 else paths[0].parent
        if dataset_name(path).lower() in ("train", "training"):
            path = path.parent
        name = dataset_name(path).encode(errors="replace").decode() or name
    strategy = plan.request.method.strategy
    return name if strategy == Method.strategy else f"{name}-{strategy}"


def _contents(plan: StudyPlan) -> Iterator[records.Record]:
    # Equal datasets under two names share their rows.
    for data in {data.data_id: data for data in plan.datasets}.values():
        yield from _data_records(data)
    for run in {run.run_id: run for run in plan.runs}.values():
        yield from _run_records(run)


def _data_records(data: PlannedData) -> Iterator[records.Record]:
    trained = 0 if data.dataset.is_regression else len(data.whole.labels)
    yield records.DataRecord(
        data.data_id,
        len(data.train),
        len(data.evaluation),
        len(data.holdout),
        data.labels.names[:trained],
        data.whole.label_counts[:trained].tolist(),
    )
    scored = data.scored
    instances = data.dataset.instances.rename({"group": "instance_group"})
    if (scored[1:] == scored[:-1]).any():
        # However often an instance is scored, it is one piece of evidence.
        own_group = pl.format("row {}", pl.row_index() + 1)
        instances = instances.with_columns(pl.col("instance_group").fill_null(own_group))
    optional = {"details": pl.String, "target": pl.Float64, "weight": pl.Float64}
    instances = instances.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in optional.items() if name not in instances
    )
    parts = [
        instances[rows].with_row_index("position", 1).with_columns(holdout=holdout)
        for holdout, rows in ((False, scored), (True, data.holdout))
    ]
    frame = pl.concat(parts).with_columns(data_id=pl.lit(data.data_id))
    yield records.InstancesRecord(data.data_id, frame)


def _run_records(run: RunPlan) -> Iterator[records.Record]:
    setup, selection = run.setup, run.setup.selection
    folds = selection.fold_of_instance
    yield records.RunRecord(
        run.run_id,
        setup.setup_id,
        run.data.data_id,
        setup.method.strategy,
        run.strategy.action,
        setup.paper_ties,
        setup.learner.name,
        str(setup.method.metric),
        None if folds is None else len(selection.folds),
        None if folds is None else (folds + 1).tolist(),
        run.fits_total,
        len(selection.scored),
        *setup.majority_baseline(),
        run.work,
        REGRESSION if run.data.dataset.is_regression else CLASSIFICATION,
        setup.positive,
    )
    if run.skip_reason:
        yield records.OutcomeRecord(run.run_id, "skipped", run.skip_reason, datetime.now(UTC))
    elif not run.strategy.on_single_features:
        sizes = setup.set_sizes[setup.present].tolist()
        for name, size in zip(run.space.sets, sizes, strict=True):
            description = run.data.dataset.descriptions.get((run.grouping_name, name))
            yield records.SetRecord(run.run_id, name, description, name in setup.method.keep, *size)

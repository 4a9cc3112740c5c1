"""What a report covers and leaves out, and where its figures come from."""

import json
from collections import Counter
from collections.abc import Iterator

from prepablate_engine.analysis.differences import setting_text
from prepablate_engine.analysis.scope import Scope
from prepablate_engine.runner.following import run_name
from prepablate_engine.wording import counted, listed, quoted
from prepablate_store.reads.results import unconverged_fits
from prepablate_store.reads.studies import LIVE
from prepablate_tui.progress import troubles
from prepablate_tui.reports.model import COUNT, NAMES, ReportColumn, Section

MOST_REASONS = 3
DATASET_COLUMNS = [
    ReportColumn("dataset", "Dataset"),
    ReportColumn("train_instances", "Training", COUNT),
    ReportColumn("eval_instances", "Evaluation", COUNT),
    ReportColumn("holdout_instances", "Holdout", COUNT),
    ReportColumn("labels", "Labels", COUNT),
    ReportColumn("status", "Status", NAMES),
    ReportColumn("dropped", "Left out", NAMES),
]


def coverage_notes(scope: Scope) -> list[str]:
    return [
        _method(scope),
        *_chosen_cost(scope),
        *_unfinished(scope),
        *_skipped(scope),
        *(f"{line}." for line in troubles(scope.runs, "failed")),
        *_dropped(scope),
        *_unconverged(scope),
    ]


def _method(scope: Scope) -> str:
    method = scope.method
    scoring = f"in {method.folds_in_words}" if method.cv else "on evaluation files"
    if method.repeats > 1:
        scoring += f", repeated {method.repeats} times"
    weights = " and balanced class weights" if method.class_weight == "balanced" else ""
    kept = listed([*map(quoted, method.keep)])
    pinned = f" Pinned, and so in every fit: {kept}." if kept else ""
    return (
        f"{scope.strategy.title} with the learner {scope.runs[0].learner}{weights}, "
        f"scored by {scope.measure} {scoring}.{pinned}"
    )


def _chosen_cost(scope: Scope) -> list[str]:
    """The datasets' note on how C was tuned, if it was."""
    opening = f"C = {scope.method.C or 0:g} was chosen"
    notes = dict.fromkeys(note for row in scope.rows("datasets") for note in row["notes"])
    return [f"{note}." for note in notes if note.startswith(opening)]


def _unfinished(scope: Scope) -> Iterator[str]:
    study = scope.study
    if study.status not in (*LIVE, "interrupted", "replaced"):
        return
    open_runs = [run for run in scope.runs if run.status in (*LIVE, "interrupted")]
    if not open_runs and scope.checks:
        # The ranking is whole, and the answer says how far the checks are.
        return
    finished = sum(run.status == "finished" for run in scope.runs)
    yield (
        f"This study is unfinished ({study.status}, {study.fits_done:,} of {study.fits_total:,} "
        f"fits). The report covers {finished:,} of {counted(len(scope.runs), 'run')}"
        + (f", and not {listed([run_name(run) for run in open_runs], 6)}." if open_runs else ".")
    )


def _skipped(scope: Scope) -> list[str]:
    if len(lines := troubles(scope.runs, "skipped")) <= MOST_REASONS:
        return [f"{line}." for line in lines]
    names = list(dict.fromkeys(run.dataset for run in scope.runs if run.status == "skipped"))
    return [
        f"Skipped {counted(len(names), 'dataset')}: {listed([*map(quoted, names)])}. "
        "For each one's reason: report --table datasets"
    ]


def _dropped(scope: Scope) -> Iterator[str]:
    datasets = scope.rows("datasets")
    by_reason: dict[str, Counter[str]] = {}
    for row in datasets:
        for dropped in row["dropped"]:
            counts = by_reason.setdefault(dropped["reason"], Counter())
            counts[row["dataset"]] = dropped["instances"]
    for reason, counts in by_reason.items():
        places = listed([f"{count:,} of {quoted(name)}" for name, count in counts.most_common()], 6)
        where = f" ({places})" if len(datasets) > 1 else ""
        yield f"Left out {counted(counts.total(), 'instance')} with {reason}{where}."


def _unconverged(scope: Scope) -> Iterator[str]:
    fits = unconverged_fits(scope.reader)
    if runs := [run for run in scope.runs if run.run_id in fits]:
        yield (
            f"Warning: {counted(sum(fits[run.run_id] for run in runs), 'fit')} did not converge, "
            f"in {listed([run_name(run) for run in runs], 6)}. Their scores, and what rests on "
            "them, may be off. The view fits marks them in its column converged."
        )


def dataset_sections(scope: Scope) -> list[Section]:
    statuses: dict[str, dict[str, None]] = {}
    for run in scope.runs:
        status = f"{run.status}: {run.reason}" if run.reason else run.status
        statuses.setdefault(run.dataset, {})[status] = None
    rows = [
        row
        | {
            "labels": len(row["labels"]) or None,
            "eval_instances": row["eval_instances"] or None,
            "holdout_instances": row["holdout_instances"] or None,
            "status": list(statuses.get(row["dataset"], ())),
            "dropped": [f"{each['instances']:,} with {each['reason']}" for each in row["dropped"]],
        }
        for row in scope.rows("datasets")
    ]
    notes = list(dict.fromkeys(note for row in scope.rows("datasets") for note in row["notes"]))
    return [Section("datasets", "Datasets", DATASET_COLUMNS, rows, notes).without_empty_columns()]


def settings_sections(scope: Scope) -> list[Section]:
    settings = json.loads(scope.study.settings)
    extraction = settings["inputs"].pop("extraction")
    versions = json.loads(scope.study.versions)
    entries = {
        "created": f"{scope.study.created_at:%Y-%m-%d %H:%M %Z}",
        **settings["inputs"],
        **extraction,
        **settings["method"],
        **{f"{name} version": version for name, version in versions.items()},
    }
    rows = [
        {"setting": name, "value": setting_text(value)}
        for name, value in entries.items()
        if value not in (None, [], {}) and value is not False
    ]
    columns = [ReportColumn("setting", "Setting"), ReportColumn("value", "Value")]
    return [Section("settings", "Settings and versions", columns, rows)]

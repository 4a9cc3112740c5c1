"""One set of one dataset, close up."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import pairwise

from prepablate_engine.analysis.scope import Scope, require_known
from prepablate_engine.analysis.values import Slope, TellingValues, telling_values
from prepablate_engine.consent import Download, UnaskedCodeError, settings_from_store
from prepablate_engine.planning.resumption import replan
from prepablate_engine.search import strategy_named
from prepablate_engine.wording import counted
from prepablate_store.errors import UserError
from prepablate_store.reader import Reader
from prepablate_store.reads import results
from prepablate_store.reads.progress import Member, study_members
from prepablate_store.reads.results import FitPlace
from prepablate_store.reads.studies import Run, find_study
from prepablate_store.store import Store
from prepablate_tui.reports.model import (
    CHANGE,
    COUNT,
    DECIMAL,
    FIGURE,
    NAMES,
    SIGNED_FIGURE,
    Report,
    ReportColumn,
    Row,
    Section,
)

VALUE_COLUMNS = [
    ReportColumn("label", "Label"),
    ReportColumn("value", "Value"),
    ReportColumn("weight", "Weight", CHANGE),
    ReportColumn("chi_square", "Chi-square", DECIMAL),
    ReportColumn("in_label", "In label", COUNT),
    ReportColumn("label_instances", "Of", COUNT),
    ReportColumn("elsewhere", "Elsewhere", COUNT),
    ReportColumn("also_found_by", "Also under", NAMES),
]
SLOPE_COLUMNS = [
    ReportColumn("value", "Value"),
    ReportColumn("weight", "Weight", SIGNED_FIGURE),
    ReportColumn("correlation", "Correlation", CHANGE),
    ReportColumn("instances", "Instances", COUNT),
]
NUMERIC_INSTANCE_COLUMNS = [
    ReportColumn("identifier", "Instance"),
    ReportColumn("gold", "Label", NAMES),
    ReportColumn("with_set", "With", FIGURE),
    ReportColumn("without_set", "Without", FIGURE),
]
INSTANCE_COLUMNS = [
    ReportColumn("identifier", "Instance", detail=1),
    ReportColumn("gold", "Label", NAMES),
    ReportColumn("with_set", "With"),
    ReportColumn("without_set", "Without"),
    ReportColumn("sentence", "Sentence"),
]


@dataclass(frozen=True)
class Stored:
    """What the store knows of the set, under each grouping that has one of its name."""

    study: str
    members: list[Member]
    notes: list[str]
    sections: dict[str, list[Section]]


def explain(
    store: Store,
    dataset: str,
    feature_set: str,
    study: str | None = None,
    by: str | None = None,
    top: int = 5,
) -> Report:
    """It reads the dataset's files again and makes one fit, so it can take seconds."""
    stored = store.read(lambda reader: _read(reader, dataset, feature_set, study, by))
    notes, values = stored.notes, {}
    if stored.members[0].request is None:
        notes.append("Its data came from Python and not from files, so no values can be shown.")
    else:
        try:
            with settings_from_store(store, stored.study):
                values = telling_values(replan(stored.study, stored.members), feature_set, top)
        except UnaskedCodeError as refusal:
            act = "download a model" if isinstance(refusal.code, Download) else "run Python code"
            notes.append(
                f"Showing values would {act} that the store names: {refusal.code}. "
                "If you trust it, give the study's `prepablate run` again with this store."
            )
        except UserError as error:
            notes.append(
                f"Without the dataset, no values can be shown. {str(error).splitlines()[0]}"
            )
    sections = [_values_section(feature_set, grouping, found) for grouping, found in values.items()]
    sections += [section for own in stored.sections.values() for section in own]
    return Report(f"{feature_set} in {dataset} (study {stored.study})", notes, sections)


def _read(reader: Reader, dataset: str, name: str, study: str | None, by: str | None) -> Stored:
    scope, sets = _locate(reader, dataset, name, study, by)
    runs = [run for run in sets if name in sets[run]]
    run_ids = {run.run_id for run in runs}
    members = [
        member
        for member in study_members(reader, scope.study.study)
        if member.dataset == dataset and member.run_id in run_ids
    ]
    notes = [_standing(scope, run, sets[run][name]) for run in runs]
    if len(runs) > 1:
        notes.append("Several groupings have a set of this name. To see one, give --by.")
    sections = {run.grouping: list(_instance_sections(reader, run, name)) for run in runs}
    return Stored(scope.study.study, members, notes, sections)


def _locate(
    reader: Reader, dataset: str, name: str, study: str | None, by: str | None
) -> tuple[Scope, dict[Run, dict[str, Row]]]:
    """The study to explain from, and the sets of its first repeat's runs on the dataset."""
    known: set[str] = set()
    candidates = [] if study else results.studies_with_sets(reader, dataset)
    for candidate in candidates or [find_study(reader, study).study]:
        scope = Scope.of(reader, candidate, [by] if by and len(candidates) < 2 else [], dataset)
        sets: dict[Run, dict[str, Row]] = {
            run: {row["feature_set"]: row for row in results.run_sets(reader, run.run_id)}
            for run in scope.runs
            if run.repeat == 1 and by in (None, run.grouping)
        }
        known.update(*sets.values())
        if name in known:
            break
    if not known:
        cause = next((f"it was skipped: {r.reason}" for r in sets if r.status == "skipped"), None)
        raise UserError(
            f"There is no set of {dataset!r} to explain, since "
            f"{cause or 'no such ablation of it is stored. Start one with `prepablate run`'}."
        )
    require_known(name, known, "non-empty set", f"The dataset {dataset!r}")
    return scope, sets


def _standing(scope: Scope, run: Run, entry: Row) -> str:
    name = entry["feature_set"]
    note = f"By {run.grouping}, {name}" + (
        f" ({entry['description']})" * bool(entry["description"])
    )
    note += f" has {counted(entry['distinct_features'], 'feature')}"
    if entry["rank"]:
        note += f" and rank {entry['rank']} of {run.sets}" + " in repeat 1" * (
            scope.method.repeats > 1
        )
    elif entry["pinned"]:
        note += " and is pinned"
    elif run.status != "finished":
        note += f" and no rank yet: the run is {run.status}"
    pairs = [{p["feature_set"], p["stand_in"]} for p in scope.rows("redundancy", run.grouping)]
    if others := sorted(other for pair in pairs if name in pair for other in pair - {name}):
        note += f". Its stand-ins: {', '.join(others)}"
    return f"{note}."


def _comparisons(
    reader: Reader, run: Run, name: str
) -> Iterator[tuple[str, FitPlace, FitPlace | None]]:
    """Pairs of stored fits that differ by the set: in words, with it, and without it."""
    if strategy_named(run.strategy).action != "add":
        yield "beside all other sets", FitPlace("reference"), FitPlace("round", 1, name)
    # Beside all others a set seldom matters, so there is also a comparison among fewer.
    steps = results.run_steps(reader, run.run_id)
    # A floating search may move a set more than once, and its last move is the one that stood.
    for earlier, step in reversed(list(pairwise(steps))):
        if step["feature_set"] == name:
            before, after = (
                FitPlace("round", s["round"], s["feature_set"]) for s in (earlier, step)
            )
            if step["action"] == "add":
                yield f"when it was added, in round {step['round']}", after, before
            else:
                yield f"just before its removal in round {step['round']}", before, after
            return
    baseline = "the mean" if run.task == "regression" else "the most frequent label"
    yield f"alone, against {baseline}", FitPlace("only", None, name), None


def _instance_sections(reader: Reader, run: Run, name: str) -> Iterator[Section]:
    numeric = run.task == "regression"
    effects = ("improves", "worsens") if numeric else ("fixes", "breaks")
    columns = NUMERIC_INSTANCE_COLUMNS if numeric else INSTANCE_COLUMNS
    for words, with_set, without_set in _comparisons(reader, run, name):
        changed = results.changed_instances(
            reader, run.run_id, with_set, without_set, numeric=numeric
        )
        if changed is None:
            continue
        for effect, fixed in zip(effects, (True, False), strict=True):
            rows = [
                row | {"comparison": words, "effect": effect}
                for row in changed
                if row["fixed"] == fixed
            ]
            title = f"{name} ({run.grouping}) {effect} {counted(len(rows), 'instance')} {words}"
            extra = [ReportColumn("comparison", "Comparison"), ReportColumn("effect", "Effect")]
            section = Section("instances", title, columns, rows, [], run.grouping, extra)
            yield section.without_empty_columns()


def _values_section(name: str, grouping: str, found: TellingValues) -> Section:
    rows = [asdict(value) for value in found.values]
    if any(isinstance(value, Slope) for value in found.values):
        legend = "Correlations are with the label, in the training instances."
        if found.has_weights:
            legend += " Weights are those of ridge regression on all sets, as they are encoded."
        title = f"The most telling values of {name} ({grouping})"
        section = Section("values", title, SLOPE_COLUMNS, rows, [legend], grouping)
        return section.without_empty_columns()
    notes = [
        "Weights are those of the SVM with all sets. Counts are of training instances."
        if found.has_weights
        else "This learner has no weights, so values are in order of chi-square."
    ]
    if found.has_numbers:
        notes.append("For a number, counts and chi-square are of the instances above its mean.")
    if not found.converged:
        notes.append("Warning: the fit did not converge, so the weights may be off.")
    title = f"The most telling values of {name} ({grouping}) for each label"
    return Section("values", title, VALUE_COLUMNS, rows, notes, grouping).without_empty_columns()

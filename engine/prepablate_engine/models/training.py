"""From a study to a model: which of its sets to keep, and a classifier for each dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from prepablate_engine.data.vectors import WithVectors
from prepablate_engine.features.corpus_datasets import PREPOSITION, prepositions_of
from prepablate_engine.features.embeddings import VECTOR_COLUMN
from prepablate_engine.features.registry import Registry
from prepablate_engine.files.names import some
from prepablate_engine.models.fitting import Fitting
from prepablate_engine.models.model import Classifier, Model
from prepablate_engine.models.model_file import ARCHIVE, save_model
from prepablate_engine.planning.reading import input_kind
from prepablate_engine.planning.resumption import replan_for_use
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.planning.study import StudyPlan
from prepablate_engine.search.subset_names import resolve_subsets
from prepablate_engine.settings import Extraction, Inputs, Request
from prepablate_engine.wording import counted
from prepablate_store.errors import SettingError, UserError, mention
from prepablate_store.reads.progress import study_members
from prepablate_store.reads.results import recommended_subsets
from prepablate_store.reads.studies import find_study
from prepablate_store.store import Store


@dataclass(frozen=True)
class Wanted:
    """Which sets a model is to have. By default, the recommended subset."""

    subset: str | Sequence[str] = ()
    """Names or patterns, in a list or with commas between them."""
    all_sets: bool = False
    by: str | None = None
    dataset: str | None = None
    """Only this one of the study's datasets."""


@dataclass(frozen=True)
class Trained:
    model: Model
    notes: list[str]
    """What was chosen and fitted, for the user."""
    converged: bool
    given_columns: dict[str, Sequence[str]]
    """By dataset, all the columns of its table in their order, for arrays of new rows."""


def train_to_file(
    store: Store, study: str | None, wanted: Wanted, path: Path, *, allow_code: bool = False
) -> list[str]:
    """Return what the user should be told."""
    ARCHIVE.check_destination(path)
    trained = train_study(store, study, wanted, allow_code=allow_code)
    save_model(trained.model, path)
    return [*trained.notes, *["A fit did not converge."] * (not trained.converged), f"Wrote {path}"]


def train_study(
    store: Store,
    name: str | None,
    wanted: Wanted,
    in_memory: StudyPlan | None = None,
    *,
    allow_code: bool = False,
) -> Trained:
    """Read the study's files again, unless its plan is still `in_memory` with its data."""
    if wanted.subset and wanted.all_sets:
        raise SettingError("subset", f"give it or {mention('all_sets')}, not both")
    study = store.read(lambda reader: find_study(reader, name))
    inputs = Request.from_json(study.settings).inputs
    if inputs.choice:
        raise UserError("This is a study of preposition choice. Use `prepablate choice train`.")
    runs = (
        in_memory.runs if in_memory else _replanned(store, study.study, wanted.dataset, allow_code)
    )
    runs = [run for run in runs if run.repeat == 1 and len(run.data.train)]
    recommended = store.read(lambda reader: recommended_subsets(reader, study.study))
    grouping, sets, reason = _choose(runs, recommended, wanted)
    classifiers, converged = {}, True
    for run in (run for run in runs if run.setup.grouping_name == grouping):
        fitting = Fitting(run.setup, np.isin(run.setup.grouping.sets, sets))
        classifiers[run.data.dataset.name] = fitting.classifier(studied=not run.skip_reason)
        converged &= fitting.converged
    reading = replace(inputs, train=(), evaluation=(), holdout=(), sets=None, fold_column=None)
    prepositions: list[str] = []
    embeddings, origin = _pretrained(runs, list(classifiers.values()))
    if runs[0].data.dataset.kind == "features":
        prepositions = sorted({each for run in runs for each in prepositions_of(run.data.dataset)})
        rules = _narrowed(inputs, list(classifiers.values()))
        reading = replace(reading, extraction=replace(rules, embeddings=embeddings))
    kind = input_kind(inputs).name if inputs.train else ""
    metric = str(runs[0].setup.method.metric)
    instances = sum(each.instances for each in classifiers.values())
    noun = "regressor" if runs[0].data.dataset.is_regression else "classifier"
    notes = [
        f"{reason}, by {grouping}: {some(sets, 30)}.",
        f"Fitted {counted(len(classifiers), noun)} on "
        f"{counted(instances, 'training instance')} of the study {study.study!r}.",
    ]
    model = Model(
        study.study, grouping, sets, metric, kind, reading, prepositions, classifiers, origin
    )
    given = {run.data.dataset.name: run.data.dataset.given_columns for run in runs}
    return Trained(model, notes, converged, given)


def _replanned(store: Store, study: str, dataset: str | None, allow_code: bool) -> list[RunPlan]:
    members = store.read(lambda reader: study_members(reader, study))
    if any(member.request is None for member in members):
        raise UserError(
            f"The study {study!r} was given its data from Python, and a store keeps no data. Make "
            "the same call of `ablate` again, which repeats no fit, and ask what it returns for "
            "its `model()`."
        )
    names = sorted({member.dataset for member in members})
    if dataset not in (None, *names):
        raise SettingError("dataset", f"the study has {some(names)}, and not {dataset!r}")
    wanted = [each for each in members if each.repeat == 1 and dataset in (None, each.dataset)]
    return replan_for_use(store, study, wanted, allow_code=allow_code)


def _choose(
    runs: Sequence[RunPlan], recommended: dict[str, list[str]], wanted: Wanted
) -> tuple[str, list[str], str]:
    """A grouping, its sets to keep, and why those. `recommended` has the best first."""
    known: dict[str, set[str]] = {}
    for run in runs:
        known.setdefault(run.setup.grouping_name, set()).update(run.setup.grouping.sets)
    if wanted.by:
        if (by := wanted.by.lower()) not in known:
            raise SettingError("by", f"the study has {', '.join(known)}, not {wanted.by!r}")
        known = {by: known[by]}
    grouping = next((by for by in recommended if by in known and recommended[by]), None)
    if wanted.subset:
        grouping, subsets = resolve_subsets(
            [wanted.subset], {by: sorted(known[by]) for by in known}, None
        )
        [sets], reason = subsets.values(), "Your subset"
    elif grouping and not wanted.all_sets:
        sets, reason = recommended[grouping], "The recommended subset"
    else:
        grouping = min(known, key=lambda by: len(known[by]))
        reason = "All sets" if wanted.all_sets else "No subset is recommended, so all sets"
        sets = sorted(known[grouping])
    pinned = known[grouping].intersection(runs[0].setup.method.keep)
    return grouping, list(dict.fromkeys([*sets, *sorted(pinned)])), reason


def _pretrained(
    runs: Sequence[RunPlan], classifiers: Sequence[Classifier]
) -> tuple[str | None, str | None]:
    """The name and the origin of the model whose vectors are kept, if any are."""
    values = (run.data.dataset.values for run in runs)
    models = {each.origin: each.model for each in values if isinstance(each, WithVectors)}
    if not any(each.vector_rules for each in classifiers):
        return None, None
    if len(models) > 1:
        raise UserError("The study's datasets have vectors from different pretrained models.")
    [(origin, name)] = models.items()
    return name, origin


def _narrowed(inputs: Inputs, classifiers: Sequence[Classifier]) -> Extraction:
    """Only the rules that make the kept features, so that predicting runs no others."""
    columns = pl.concat(each.columns for each in classifiers)
    columns = columns.filter(columns != VECTOR_COLUMN)
    pairs = [pair.split(":") for pair in columns.str.extract("^([^:]+:[^:]+):").unique() if pair]
    finders, extractors = ({pair[side] for pair in pairs} - {PREPOSITION} for side in (0, 1))
    built_in = Registry.load()
    is_own = finders - built_in.finders.keys() or extractors - built_in.extractors.keys()
    return replace(
        inputs.extraction,
        # To name none would be to run them all. These two need no lexicon.
        finders=tuple(sorted(finders)) or ("wl",),
        extractors=tuple(sorted(extractors)) or ("w",),
        rules=inputs.extraction.rules if is_own else (),
    )

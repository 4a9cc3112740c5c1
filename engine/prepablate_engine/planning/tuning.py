"""Choosing the SVM's cost of errors from the training instances."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prepablate_engine.learners.base import Subsets
from prepablate_engine.planning.method import make_learner
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.planning.setup import Setup
from prepablate_engine.search.rules import SCORE_TIE
from prepablate_engine.settings import DEFAULT_FOLDS, Method

# The values to try are the input's default times these powers of ten. The earlier wins a tie.
POWERS = (0, -1, 1, -2, 2, -3)


def tuned(runs: Sequence[RunPlan]) -> tuple[list[RunPlan], str]:
    """The runs with the one C at which all sets score best over the datasets, and a note."""
    method = runs[0].setup.method
    first = {run.data: run.setup for run in reversed(runs) if not run.skip_reason}
    folded = map(_on_training_folds, first.values())
    setups = [own for own in folded if own.selection.folds[1:] or own.data.fixed_splits]
    values = [float(f"{float(method.C or 1) * 10.0**power:g}") for power in POWERS]
    scores = np.array([[_score(setup, value) for value in values] for setup in setups])
    sizes = np.array([len(setup.selection.scored) for setup in setups])
    totals = sizes @ np.nan_to_num(scores.reshape(len(setups), len(values))) / max(sizes.sum(), 1)
    best = values[int(np.argmax(totals >= totals.max() - SCORE_TIE))]

    def with_best(run: RunPlan) -> RunPlan:
        own = replace(run.setup.method, C=best)
        setup = replace(run.setup, method=own, learner=make_learner(own, run.data.dataset))
        return RunPlan(setup, run.repeat)

    how = "cross-validation on the training instances alone"
    if method.cv:
        how = "the study's own folds, which flatters their scores a little. A holdout has no part"
    note = f"C = {best:g} was chosen among {min(values):g} to {max(values):g}, by {how}"
    return list(map(with_best, runs)), note


def _on_training_folds(setup: Setup) -> Setup:
    if setup.method.cv:
        return setup
    folds = setup.data.cross_validation(setup.data.train, DEFAULT_FOLDS, setup.method.seed)
    return replace(setup, selection=folds)


def _score(setup: Setup, value: float) -> float:
    """Of all sets. NaN if the metric is undefined."""
    method = replace(setup.method, C=value, strategy=Method.strategy)
    learner, split = make_learner(method, setup.data.dataset), setup.selection
    tallies = []
    for index, fold in enumerate(split.folds):
        session = learner.open(setup.problem(split, index), np.arange(len(fold.labels)))
        answers = session.fit(Subsets(setup.present[None]))
        tallies.append(setup.scoring(split, index).score(answers, np.zeros(1)).tallies)
    return float(setup.metric.score(np.sum(tallies, axis=0))[0])

"""Quick studies through `ablate`, and scikit-learn's answers on the same folds."""

from unittest import mock

import polars as pl
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import prepablate
from prepablate_engine.runner.inline import InlineExecutor


def ablate_inline(folder, *arguments, **options):
    """Fits are made in this process, which saves starting workers."""
    options = {"store": folder / "store.duckdb", "verbose": False, "cv": 2} | options
    with mock.patch("prepablate.ablation.open_executor", lambda *_: InlineExecutor()):
        return prepablate.ablate(*arguments, **options)


def folds_of(study):
    query = "SELECT fold FROM instances WHERE study = ? ORDER BY position"
    return PredefinedSplit(study.sql(query, [study.name])["fold"].to_numpy())


def score_of(study, phase="reference", feature_set=None):
    return study.fits.filter(pl.col("feature_set").eq_missing(feature_set), phase=phase)["score"][0]


def pooled_score(model, X, y, folds, **options):
    return balanced_accuracy_score(y, cross_val_predict(model, X, y, cv=folds, **options))

"""Checking a method's settings, and filling in the defaults that suit the input."""

import math
from dataclasses import replace

from prepablate_engine.data.dataset import Dataset
from prepablate_engine.declaration import built
from prepablate_engine.learners.base import Learner
from prepablate_engine.learners.catalogue import is_short_named
from prepablate_engine.learners.ridge import Ridge
from prepablate_engine.learners.svm import EliminatingSvm, Svm
from prepablate_engine.metrics import metric_named
from prepablate_engine.search import strategy_named
from prepablate_engine.settings import DEFAULT_FOLDS, Method
from prepablate_store.errors import SettingError, mention

# Raise this whenever the same inputs and settings could give other results.
METHOD_VERSION = 2
# The method has not changed for the paper's kind of data, so its released runs still resume.
PAPER_METHOD_VERSION = 1


def check_method(method: Method, *, evaluation: bool, holdout: bool) -> None:
    """Refuse what is wrong whatever the data. The flags say which kinds of file were given."""
    # Building it again checks each value by itself. What follows are settings that clash.
    built(Method, vars(method))
    fraction = method.holdout_fraction
    own_svm = method.learner == "svm"
    strategy = strategy_named(method.strategy)
    by_weights = strategy.on_single_features
    has_positive = method.metric is not None and metric_named(method.metric).needs_positive
    mistakes = [
        (
            method.cv is not None and evaluation,
            "cv",
            f"give {mention('cv')} or {mention('evaluation')}, not both",
        ),
        (
            method.repeats > 1 and evaluation,
            "repeats",
            f"repeats reshuffle cross-validation folds, and with {mention('evaluation')} "
            f"there are none",
        ),
        (fraction is not None and holdout, "holdout", "give files or a fraction, not both"),
        (
            fraction is not None and not 0.01 <= fraction <= 0.99,
            "holdout",
            "a fraction must be from 0.01 to 0.99",
        ),
        (isinstance(method.C, float) and not 0 < method.C < math.inf, "C", "give a number above 0"),
        (
            method.C is not None and not own_svm,
            "C",
            f"it belongs to the learner svm; for another, use {mention('params')} C=VALUE",
        ),
        (
            bool(method.params) and own_svm,
            "params",
            f"the learner svm takes only {mention('C')}; name another {mention('learner')}",
        ),
        (
            method.positive is not None and not has_positive,
            "positive",
            f"it is for a {mention('metric')} that is about one label, such as f1 or recall",
        ),
        (by_weights and not own_svm, "learner", f"{method.strategy} needs the learner svm"),
        (by_weights and bool(method.keep), "keep", f"{method.strategy} pins nothing"),
        (
            method.stop_at is not None and (by_weights or not strategy.has_path),
            "stop_at",
            f"{method.strategy} does not go through sets from one size to the next",
        ),
    ]
    for mistaken, option, cause in mistakes:
        if mistaken:
            raise SettingError(option, cause)


def with_defaults(method: Method, dataset: Dataset, *, evaluation: bool) -> Method:
    """Feature files get the paper's settings; other inputs get those that suit tables."""
    paper = dataset.kind == "features"
    if dataset.is_regression:
        learner = "ridge" if method.learner == "svm" else method.learner
        method = replace(method, learner=learner, metric=method.metric or "r2", class_weight="none")
    metric = method.metric or ("accuracy" if paper else "balanced_accuracy")
    is_ours = method.learner == "svm" or is_short_named(method.learner)
    balanced = is_ours and metric_named(metric).weighs_labels_alike
    # The search for the best C starts from the default.
    cost = float(method.C or 0) if method.C not in (None, "auto") else 0.01 if paper else 1.0
    return replace(
        method,
        metric=metric,
        class_weight=method.class_weight or ("balanced" if balanced else "none"),
        C=cost if method.learner == "svm" else None,
        cv=None if evaluation else method.cv or DEFAULT_FOLDS,
    )


def make_learner(method: Method, dataset: Dataset) -> Learner:
    """The learner that `method` names, once its defaults are filled in."""
    if method.C is not None:
        svm = EliminatingSvm if strategy_named(method.strategy).on_single_features else Svm
        return svm(
            float(method.C),
            intercept=dataset.kind != "features",
            balanced=method.class_weight == "balanced",
        )
    if dataset.is_regression and method.learner == "ridge" and not method.params:
        return Ridge(alpha=1.0)
    from prepablate_engine.learners.estimator import named_learner
    from prepablate_engine.learners.linear_classifiers import on_shared_solver

    return on_shared_solver(named_learner(method, dataset), method, dataset.values)

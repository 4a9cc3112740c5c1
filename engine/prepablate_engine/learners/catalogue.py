"""From `--learner` and `--param` to an unfitted classifier or regressor."""

import sys
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from prepablate_engine.consent import require_consent
from prepablate_engine.files.names import suggestion
from prepablate_engine.learners.boosters import clonable
from prepablate_engine.learners.parcel import forget_edited_modules
from prepablate_store.errors import SettingError

SHORT_NAMES = {
    "logistic": "sklearn.linear_model.LogisticRegression",
    "ridge": "sklearn.linear_model.RidgeClassifier",
    "sgd": "sklearn.linear_model.SGDClassifier",
    "linear-svc": "sklearn.svm.LinearSVC",
    "svc": "sklearn.svm.SVC",
    "lda": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
    "naive-bayes": "sklearn.naive_bayes.GaussianNB",
    "multinomial-nb": "sklearn.naive_bayes.MultinomialNB",
    "knn": "sklearn.neighbors.KNeighborsClassifier",
    "tree": "sklearn.tree.DecisionTreeClassifier",
    "random-forest": "sklearn.ensemble.RandomForestClassifier",
    "extra-trees": "sklearn.ensemble.ExtraTreesClassifier",
    "gradient-boosting": "sklearn.ensemble.HistGradientBoostingClassifier",
    "mlp": "sklearn.neural_network.MLPClassifier",
    "voted-perceptron": "prepablate_engine.choice.perceptron.VotedPerceptron",
}

# What the short names mean for a numeric target.
REGRESSORS = {
    "ridge": "sklearn.linear_model.Ridge",
    "sgd": "sklearn.linear_model.SGDRegressor",
    **dict.fromkeys(["linear-svr", "linear-svc"], "sklearn.svm.LinearSVR"),
    **dict.fromkeys(["svr", "svc"], "sklearn.svm.SVR"),
    "knn": "sklearn.neighbors.KNeighborsRegressor",
    "tree": "sklearn.tree.DecisionTreeRegressor",
    "random-forest": "sklearn.ensemble.RandomForestRegressor",
    "extra-trees": "sklearn.ensemble.ExtraTreesRegressor",
    "gradient-boosting": "sklearn.ensemble.HistGradientBoostingRegressor",
    "mlp": "sklearn.neural_network.MLPRegressor",
}
TASK_OF_TYPE = {"classifier": "classification", "regressor": "regression"}


def is_short_named(learner: str) -> bool:
    """Whether `learner` is in the catalogue, as `knn` is. An import path never is."""
    return _as_short_name(learner) in SHORT_NAMES | REGRESSORS


def _as_short_name(learner: str) -> str:
    return learner.strip().lower().replace("_", "-")


def standard_name(learner: str) -> str:
    """The short name if there is one, so that both spellings of a learner make the same run."""
    short, path = _as_short_name(learner), learner.strip().replace(":", ".")
    if is_short_named(learner):
        return short
    return next((name for name, its in SHORT_NAMES.items() if path == its), path)


def task_of_learner(learner: str, params: dict[str, Any]) -> str | None:
    """`None` if it can classify and regress, or does not say which it does."""
    if learner == "svm":
        return None
    if not is_short_named(learner):
        return task_of(build_estimator(standard_name(learner), params))
    if (name := standard_name(learner)) not in REGRESSORS:
        return "classification"
    return None if name in SHORT_NAMES else "regression"


def task_of(estimator: Any) -> str | None:
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
        return None
    return TASK_OF_TYPE.get(estimator.__sklearn_tags__().estimator_type)


def build_estimator(name: str, params: dict[str, Any], *, regression: bool = False) -> Any:
    """`name` leads to an estimator's class, or to a ready-made one such as a pipeline."""
    from sklearn.base import clone

    found = _find(REGRESSORS.get(name, name) if regression else name, params)
    require_estimator(found, name)
    if params:
        _check_names(params, found, name)
    try:
        if isinstance(found, type):
            classifier = found(**params)
        else:
            classifier = clone(found).set_params(**params) if params else found
        # Private, but the only way to have scikit-learn check values without a fit.
        if hasattr(classifier, "_parameter_constraints"):
            classifier._validate_params()
    except Exception as error:
        raise SettingError("params", f"{name} refuses its parameters: {error}") from error
    require_estimator(classifier, name)
    return clonable(classifier)


def require_estimator(candidate: Any, name: str) -> None:
    if not (hasattr(candidate, "fit") and hasattr(candidate, "predict")):
        raise SettingError(
            "learner", f"{name} is no classifier or regressor: it needs `fit` and `predict`"
        )
    if isinstance(candidate, type) or not hasattr(candidate, "__sklearn_tags__"):
        return
    if (kind := candidate.__sklearn_tags__().estimator_type) not in (None, *TASK_OF_TYPE):
        raise SettingError("learner", f"{name} is a {kind}, and not a classifier or regressor")


def _find(name: str, params: dict[str, Any]) -> Any:
    module_name, _, attribute = SHORT_NAMES.get(name, name).rpartition(".")
    if not module_name:
        raise SettingError(
            "learner",
            f"there is none named {name!r}.{suggestion(name, ['svm', *SHORT_NAMES])} Choose "
            f"from svm, {', '.join(SHORT_NAMES)}, or give an import path such as "
            f"{SHORT_NAMES['random-forest']}",
        )
    folder = str(Path.cwd())
    if name not in SHORT_NAMES and not _is_public_in_sklearn(module_name):
        # With its parameters, since a class of others' may take one for the name of more code.
        require_consent(
            f"the learner {name}" + f" with {dict(sorted(params.items()))}" * bool(params)
        )
        # Last, so that a stray file there cannot stand in for a library.
        if folder not in sys.path:
            sys.path.append(folder)
        forget_edited_modules()
    try:
        module = import_module(module_name)
    except Exception as error:
        cause = f"{module_name} cannot be imported from {folder}: {type(error).__name__}: {error}"
        raise SettingError("learner", cause) from error
    if not hasattr(module, attribute):
        cause = f"{module_name} has no {attribute!r}.{suggestion(attribute, dir(module))}"
        raise SettingError("learner", cause)
    return getattr(module, attribute)


def _is_public_in_sklearn(module_name: str) -> bool:
    """Its other modules, such as its tests, do more on import than define estimators."""
    import sklearn

    return module_name in {f"sklearn.{name}" for name in sklearn.__all__}


def _check_names(params: dict[str, Any], found: Any, name: str) -> None:
    if isinstance(found, type):
        accepted = dict(signature(found).parameters)
        if any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
            return
    else:
        accepted = found.get_params() if hasattr(found, "get_params") else {}
    for param in params:
        if param not in accepted:
            hint = suggestion(param, accepted) or f" It has: {', '.join(accepted) or 'none'}."
            raise SettingError("params", f"{name} has no parameter {param!r}.{hint}")

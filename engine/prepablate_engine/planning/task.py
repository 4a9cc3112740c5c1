"""Classification or regression: what the settings say of it, and whether they suit the data."""

from collections.abc import Sequence

from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.folds import Labels
from prepablate_engine.files.names import folded, some
from prepablate_engine.learners.base import Learner
from prepablate_engine.metrics.base import Metric
from prepablate_engine.search import strategy_named
from prepablate_engine.settings import Method
from prepablate_store.errors import SettingError, mention

CLASSIFICATION, REGRESSION = "classification", "regression"
USUAL_POSITIVES = ("1", "true", "yes")


def task_asked_for(
    task: str | None, method: Method, metric: Metric | None, of_learner: str | None
) -> str | None:
    """The one that the settings call for. `None` leaves it to the labels."""
    for_classes = {
        "C": method.C is not None,
        "class_weight": method.class_weight == "balanced",
        "positive": method.positive is not None,
    }
    votes = {"task": task, "learner": of_learner, "metric": metric and metric.task}
    votes |= {setting: CLASSIFICATION for setting, given in for_classes.items() if given}
    cast = [(setting, vote) for setting, vote in votes.items() if vote]
    for setting, vote in cast:
        if vote != cast[0][1]:
            first, its_vote = cast[0]
            raise SettingError(setting, f"it is for {vote}, but {mention(first)} says {its_vote}")
    return cast[0][1] if cast else None


def check_task(
    task: str | None, method: Method, dataset: Dataset, earlier: Sequence[Dataset]
) -> None:
    """`task` is what was asked for, and `earlier` are the study's datasets so far."""
    if task == REGRESSION and not dataset.is_regression:
        cause = f"the settings ask for a regression, but the labels of {dataset.name} are classes"
        raise SettingError("task", cause)
    if earlier and earlier[0].is_regression != dataset.is_regression:
        names = f"{earlier[0].name} and {dataset.name}"
        raise SettingError("task", f"of {names}, one has classes and one a measurement; choose one")
    if dataset.is_regression and strategy_named(method.strategy).on_single_features:
        raise SettingError(
            "label",
            f"it is a measurement, and {method.strategy} goes by an SVM's weights for classes. "
            "`prepablate run` removes a regression's columns one by one",
        )


def check_learner(learner: Learner, metric: Metric, dataset: Dataset) -> None:
    """Refuse before any fit what every fit would fail at."""
    if metric.needs_probabilities and not learner.has_probabilities:
        cause = f"{metric.title} needs probabilities, and {learner.name} gives none"
        raise SettingError("metric", f"{cause}. Choose a {mention('learner')} such as logistic")
    if "weight" in dataset.instances and not learner.takes_weights:
        raise SettingError("learner", f"{learner.name} cannot be given a weight for each row")


def positive_label(labels: Labels, trained: int, asked: str | None) -> int | None:
    """Its code, if it is among the first `trained` labels and there is no doubt which it is."""
    names = labels.names[:trained]
    if asked is None and trained != 2:
        return None
    for wanted in USUAL_POSITIVES if asked is None else [asked]:
        if wanted in names:
            return names.index(wanted)
        if folded(wanted) in (loose := [folded(name) for name in names]):
            return loose.index(folded(wanted))
    # Labels are numbered by falling frequency.
    return 1 if asked is None else None


def no_positive_label(labels: Labels, dataset: Dataset, method: Method) -> SettingError:
    found = f"{dataset.name} has the labels {some(sorted(labels.names))}"
    if method.positive is not None:
        return SettingError("positive", f"{found}, and no training row with {method.positive!r}")
    cause = f"{method.metric} is of one label, and {found}"
    return SettingError("positive", f"{cause}. Name one, or choose a metric such as f1_macro")

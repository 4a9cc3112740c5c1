"""What must be settled before training rows are shuffled into a holdout or folds."""

from prepablate_engine.data.copies import group_copies
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.time_order import refuse_time_order


def ready_to_split(dataset: Dataset) -> Dataset:
    """The dataset with its copied rows grouped. A time series is refused."""
    refuse_time_order(dataset)
    return group_copies(dataset)

"""What a study's checks store about single labels."""

from dataclasses import dataclass

from prepablate_store.records import Record


@dataclass(frozen=True)
class ConfusionRecord(Record):
    """One cell of a dataset's confusion matrix. Labels are indices into those of `stored_data`."""

    table = "stored_confusions"
    run_id: str
    data_id: str
    gold: int
    predicted: int
    with_recommended: int
    with_all: int

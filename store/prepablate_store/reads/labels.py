"""What is known of single labels."""

from prepablate_store.reader import Reader, Row

# Each view comes with its order.
VIEWS = {"confusion": "gold, predicted", "label_scores": "label"}


def label_rows(reader: Reader, view: str, study: str, dataset: str | None) -> list[Row]:
    """A `dataset` of `None` stands for all of the study's."""
    where = "study = ? AND dataset = coalesce(?, dataset)"
    return reader.rows(
        f"FROM {view} WHERE {where} ORDER BY dataset, {VIEWS[view]}", [study, dataset]
    )

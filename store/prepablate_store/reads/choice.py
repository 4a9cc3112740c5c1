"""What the tables of `choice evaluate` show."""

from collections.abc import Sequence

from prepablate_store.reader import Reader, Row


def scores(reader: Reader, studies: Sequence[str]) -> list[Row]:
    """Means over the finished repeats."""
    return reader.rows(
        """
        SELECT study, dataset, feature_set, count(*) AS repeats, any_value(instances) AS instances,
            avg(accuracy) AS accuracy, stddev_samp(accuracy) AS deviation,
            avg(precision) AS precision, avg(recall) AS recall, avg(f1) AS f1
        FROM choice_scores WHERE list_contains(?, study) GROUP BY ALL
        """,
        [list(studies)],
    )


def detection(reader: Reader, study: str) -> list[Row]:
    return reader.rows("FROM choice_detection WHERE study = ?", [study])

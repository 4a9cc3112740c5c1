"""What reports show. A `dataset` of `None` stands for all of the study's."""

from prepablate_store.reader import Reader, Row


def ranking(reader: Reader, study: str, dataset: str | None) -> list[Row]:
    return reader.rows("FROM ranking WHERE study = ?", [study])


def subset_accuracies(reader: Reader, study: str, dataset: str | None) -> list[Row]:
    return reader.rows(
        """
        SELECT dataset, coalesce(feature_set, 'all') AS subset,
            any_value(correct + incorrect) AS instances, avg(accuracy) AS accuracy
        FROM fits WHERE study = $1 AND dataset = coalesce($2, dataset)
        GROUP BY ALL ORDER BY dataset, accuracy DESC, subset
        """,
        [study, dataset],
    )

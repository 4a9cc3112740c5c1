"""The subsets that a study recommends for all its datasets together."""

from prepablate_store.reader import Reader


def recommended_subsets(reader: Reader, study: str) -> dict[str, list[str]]:
    """By grouping, the best first. A holdout has no say in that order."""
    rows = reader.rows(
        """
        SELECT grouping, feature_sets FROM recommendations WHERE study = ? AND dataset IS NULL
        ORDER BY selection_score DESC, sets_used, grouping
        """,
        [study],
    )
    return {row["grouping"]: row["feature_sets"] for row in rows}

"""What reports show. A `dataset` of `None` stands for all of the study's."""

from dataclasses import dataclass

from prepablate_store.reader import Reader, Row

# These views have rows for each dataset, and rows for all together. Each comes with its order.
SUMMARIES = {
    "agreement": "grouping",
    "baselines": "grouping",
    "curves": "size DESC",
    "deciding_rules": "removals DESC, decided_by",
    "loo_tests": "feature_set",
    "rank_intervals": "feature_set",
    "redundancy": "feature_set, stand_in",
    "shapley": "value DESC, feature_set",
    "subset_scores": "holdout, len(feature_sets), subset",
    "survivor_shares": "pooled_survivor_share DESC, mean_rank, feature_set",
}
# These have rows only for each dataset.
DETAILS = {
    "confusion": "dataset, gold, predicted",
    "datasets": "dataset",
    "label_scores": "dataset, label",
    "path": "dataset, repeat, step",
    "dataset_ranking": "dataset, mean_rank, feature_set",
    "recommendations": "dataset, repeat",
    "removals": "dataset, repeat, rank DESC",
    "rfe_steps": "dataset, repeat, step",
    "survivors": "dataset, repeat, feature",
}
# What holds only for a study as a whole, each with its query.
OF_THE_STUDY = {
    "verdicts": "FROM verdicts WHERE study = ?",
    "kept_subset": "FROM recommendations WHERE study = ? AND dataset IS NULL",
    "pinned": "SELECT DISTINCT grouping, feature_set FROM sets WHERE study = ? AND pinned "
    "ORDER BY ALL",
}


@dataclass(frozen=True)
class FitPlace:
    """Where in a run's search a fit stands."""

    phase: str
    round: int | None = None
    feature_set: str | None = None


def view_rows(reader: Reader, view: str, study: str, dataset: str | None) -> list[Row]:
    """From one of the `SUMMARIES` or `DETAILS`."""
    wanted = "IS NOT DISTINCT FROM $2" if view in SUMMARIES else "= coalesce($2, dataset)"
    order = (SUMMARIES | DETAILS)[view]
    query = f"FROM {view} WHERE study = $1 AND dataset {wanted} ORDER BY {order}"
    return reader.rows(query, [study, dataset])


def study_rows(reader: Reader, name: str, study: str) -> list[Row]:
    return reader.rows(OF_THE_STUDY[name], [study])


def ranking(reader: Reader, study: str, dataset: str | None) -> list[Row]:
    if dataset is None:
        return reader.rows("FROM ranking WHERE study = ? ORDER BY mean_rank, feature_set", [study])
    return reader.rows(
        """
        SELECT r.*, 1 AS datasets, description
        FROM dataset_ranking r LEFT JOIN sets USING (study, dataset, grouping, feature_set)
        WHERE study = ? AND dataset = ? ORDER BY mean_rank, feature_set
        """,
        [study, dataset],
    )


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


def shapley_beside(reader: Reader, study: str, dataset: str | None, grouping: str) -> list[Row]:
    """The rows of `shapley` from a study of the very same data, sets, learner and metric.

    One with the same folds and parameters comes first, and then the newest.
    """
    return reader.rows(
        """
        WITH contents AS (
            SELECT study, created_at, list_sort(list(DISTINCT setup_id)) AS setups,
                list_sort(list(DISTINCT (dataset, data_id, learner, metric, feature_set, pinned,
                    distinct_features))) AS sets
            FROM stored_study_runs JOIN stored_runs USING (run_id) JOIN stored_sets USING (run_id)
            JOIN stored_studies USING (study)
            WHERE grouping = $3 AND dataset = coalesce($2, dataset)
                AND (study = $1 OR study IN (SELECT study FROM shapley))
            GROUP BY ALL
        )
        FROM shapley WHERE dataset IS NOT DISTINCT FROM $2 AND grouping = $3 AND study = (
            SELECT other.study FROM contents own JOIN contents other USING (sets)
            WHERE own.study = $1 AND other.study IN (SELECT study FROM shapley)
            ORDER BY other.study = $1 DESC, other.setups = own.setups DESC, other.created_at DESC
            LIMIT 1
        )
        """,
        [study, dataset, grouping],
    )


def last_costs(reader: Reader, study: str, dataset: str, sets: int) -> list[Row]:
    """The costs of removal in the first repeat, once no more than `sets` sets are left."""
    return reader.rows(
        """
        SELECT grouping, round, feature_set, cost FROM removal_costs
        WHERE study = ? AND dataset = ? AND repeat = 1
        QUALIFY count(*) OVER (PARTITION BY grouping, round) <= ?
        ORDER BY round, feature_set
        """,
        [study, dataset, sets],
    )


def unconverged_fits(reader: Reader) -> dict[str, int]:
    """By run, with those on the holdout."""
    query = "SELECT run_id, count(*) AS fits FROM run_fits WHERE NOT converged GROUP BY run_id"
    return {row["run_id"]: row["fits"] for row in reader.rows(query)}


def studies_with_sets(reader: Reader, dataset: str) -> list[str]:
    """Those that divide the dataset into sets: ablations before others, and the newest first."""
    rows = reader.rows(
        """
        SELECT study FROM runs JOIN stored_studies USING (study) WHERE dataset = ? AND sets > 0
        GROUP BY study
        ORDER BY bool_and(run_id NOT IN (SELECT run_id FROM stored_removals)), max(created_at) DESC
        """,
        [dataset],
    )
    return [row["study"] for row in rows]


def run_sets(reader: Reader, run_id: str) -> list[Row]:
    """With the `rank`, `round` and `decided_by` of those that are ranked."""
    return reader.rows(
        "FROM stored_sets LEFT JOIN stored_removals USING (run_id, feature_set) WHERE run_id = ?",
        [run_id],
    )


def run_steps(reader: Reader, run_id: str) -> list[Row]:
    """The sets that the search dropped and added, in order."""
    query = (
        "SELECT round, action, feature_set FROM stored_steps WHERE run_id = ? AND action NOTNULL"
    )
    return reader.rows(f"{query} ORDER BY round", [run_id])


def has_weights(reader: Reader, study: str) -> bool:
    query = """
        SELECT 1 FROM stored_instances SEMI JOIN (FROM stored_study_datasets WHERE study = ?)
        USING (data_id) WHERE weight IS NOT NULL LIMIT 1
    """
    return bool(reader.rows(query, [study]))


def changed_instances(
    reader: Reader, run_id: str, with_set: FitPlace, without_set: FitPlace | None, *, numeric: bool
) -> list[Row] | None:
    """The scored instances that just one of two fits gets right, or `None` if one is not stored.

    No second fit stands for always predicting the most frequent training label, or the mean. In a
    regression they are those that one fit predicts better, with the largest differences first.
    """
    stored = """
        FROM run_predictions WHERE run_id = ? AND NOT holdout
            AND phase = ? AND round IS NOT DISTINCT FROM ? AND feature_set IS NOT DISTINCT FROM ?
    """
    keys = [[run_id, *vars(fit).values()] for fit in (with_set, without_set or with_set)]
    if not all(reader.rows(f"SELECT run_id {stored}", key) for key in keys):
        return None
    guesses = f"""
        SELECT run_id, unnest(range(1, 1 + coalesce(len(predicted), len(numbers)))) AS position,
            unnest(predicted) AS label, unnest(numbers) AS number
        {stored}
    """
    pairs = f"""
        FROM ({guesses}) one
        JOIN ({guesses}) other USING (run_id, position)
        JOIN stored_runs USING (run_id)
        JOIN stored_data d USING (data_id)
        JOIN (FROM stored_instances WHERE NOT holdout) i USING (data_id, position)
    """
    if numeric:
        return reader.rows(
            f"""
            SELECT identifier, i.labels AS gold, one.number AS with_set,
                {"other.number" if without_set else "avg(target) OVER ()"} AS without_set,
                abs(without_set - target) - abs(with_set - target) AS gain, gain > 0 AS fixed
            {pairs} ORDER BY abs(gain) DESC, position
            """,
            [*keys[0], *keys[1]],
        )
    return reader.rows(
        f"""
        SELECT identifier, i.labels AS gold, sentence, d.labels[one.label + 1] AS with_set,
            d.labels[{"other.label + 1" if without_set else "1"}] AS without_set,
            list_contains(gold, with_set) AS fixed
        {pairs} WHERE fixed <> list_contains(gold, without_set) ORDER BY position
        """,
        [*keys[0], *keys[1]],
    )

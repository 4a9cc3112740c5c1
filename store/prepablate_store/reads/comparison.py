"""What it takes to set studies side by side."""

from prepablate_store.reader import Reader, Row


def all_set_scores(reader: Reader) -> dict[str, Row]:
    """By study, over its finished runs: the `metric`, `score` and `holdout_score` of all sets."""
    rows = reader.rows(
        """
        SELECT study, any_value(metric) AS metric, weighted_avg(f.score, r.instances) AS score,
            weighted_avg(h.score, d.holdout_instances) AS holdout_score
        FROM stored_study_runs m
        JOIN stored_runs r USING (run_id)
        JOIN stored_data d USING (data_id)
        JOIN (FROM run_fits WHERE phase = 'reference' AND NOT holdout) f USING (run_id)
        LEFT JOIN (FROM run_fits WHERE phase = 'reference' AND holdout) h USING (run_id)
        SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
        GROUP BY study
        """
    )
    return {row["study"]: row for row in rows}


def reference_fits(reader: Reader, study: str, holdout: bool) -> list[Row]:
    """The fit of all sets for each dataset and repeat. It is the same under every grouping."""
    return reader.rows(
        """
        SELECT DISTINCT ON (dataset, repeat) dataset, data_id, metric, folds, fit_id, score
        FROM stored_study_runs JOIN stored_runs USING (run_id) JOIN run_fits USING (run_id)
        SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
        WHERE study = ? AND holdout = ? AND phase = 'reference' AND score IS NOT NULL
        ORDER BY dataset, repeat, grouping
        """,
        [study, holdout],
    )


def common_instances(reader: Reader, data_id: str, other: str, holdout: bool) -> Row:
    """The scored instances that have one identifier in both.

    `first` and `second` are their places from 0 in each, as numbers between commas, or NULL.
    `alike` says whether they have the same labels too, without which the names mean nothing.
    """
    [row] = reader.rows(
        """
        WITH numbered AS (
            SELECT data_id, identifier, labels, position - 1 AS place,
                row_number() OVER (PARTITION BY data_id, identifier ORDER BY position) AS turn
            FROM stored_instances WHERE data_id IN ($1, $2) AND holdout = $3
        )
        SELECT string_agg(a.place ORDER BY a.place) AS first,
            string_agg(b.place ORDER BY a.place) AS second,
            coalesce(bool_and(a.labels = b.labels), false) AS alike
        FROM numbered a JOIN numbered b USING (identifier, turn)
        WHERE a.data_id = $1 AND b.data_id = $2
        """,
        [data_id, other, holdout],
    )
    return row

"""What the engine computes a study's statistics from: the rows of its finished runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prepablate_store.reader import Reader, Row

ALONE = ("only", "pinned")
PREDICTIONS_AT_A_TIME = 1_000_000


@dataclass(frozen=True)
class RankedRun:
    dataset: str
    grouping: str
    repeat: int
    run_id: str
    data_id: str
    strategy: str
    metric: str
    folds: int | None
    instances: int
    majority_score: float | None
    score_of_no_set: float | None
    """That of the pinned sets alone or, with none, of the most frequent label."""
    sets: list[str]
    """The non-empty ones, by rank."""
    occurrences: list[int]
    only_scores: list[float]


@dataclass(frozen=True)
class PathFit:
    """A fit along a run's path."""

    run_id: str
    phase: str
    round: int | None
    feature_set: str | None
    sets_used: int
    feature_sets: list[str]
    accuracy: float | None
    score: float
    holdout_accuracy: float | None
    holdout_score: float | None


@dataclass(frozen=True)
class CostJump:
    """How the cost of removing one of two sets changed in the round after the other went."""

    dataset: str | None
    grouping: str
    pair: list[str]
    cost_before: float
    cost_after: float
    standard_errors: float
    """The size of the jump, in binomial standard errors of the score without both."""


def ranked_runs(reader: Reader, study: str) -> list[RankedRun]:
    rows = reader.rows(
        """
        SELECT dataset, grouping, repeat, run_id, data_id, strategy, metric, folds, instances,
            majority_score, coalesce(pinned_score, majority_score) AS score_of_no_set,
            list(feature_set ORDER BY rank) AS sets,
            list(s.occurrences ORDER BY rank) AS occurrences,
            list(score ORDER BY rank) AS only_scores
        FROM stored_study_runs
        JOIN stored_runs USING (run_id)
        JOIN stored_removals USING (run_id)
        JOIN stored_sets s USING (run_id, feature_set)
        JOIN (FROM run_fits WHERE phase = 'only' AND NOT holdout) USING (run_id, feature_set)
        LEFT JOIN (
            SELECT run_id, score AS pinned_score
            FROM stored_trials JOIN stored_fits USING (fit_id) WHERE phase = 'pinned'
        ) USING (run_id)
        SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
        WHERE study = ? GROUP BY ALL ORDER BY grouping, dataset, repeat
        """,
        [study],
    )
    return [RankedRun(**row) for row in rows]


def scored_instances(reader: Reader, study: str, holdout: bool) -> list[Row]:
    """For each `data_id`, as numbers between commas, which take a tenth of the memory of lists:

    the instances' `positions`, how many labels each has (`counts`), those labels' `codes`, and the
    instances' `units`. A unit is the same for a group in every dataset, and -1 for no group.
    A regression has `targets`, rows may have `weights`, and `positive` is that label's code.
    """
    return reader.rows(
        """
        WITH scored AS (
            FROM stored_instances WHERE holdout = $1
                AND data_id IN (SELECT data_id FROM stored_study_datasets WHERE study = $2)
        ),
        names AS (
            SELECT data_id, d.labels || list_sort(i.labels) AS names
            FROM stored_data d JOIN (
                SELECT data_id, list(DISTINCT label) AS labels
                FROM (SELECT data_id, unnest(labels) AS label FROM scored WHERE target IS NULL)
                GROUP BY data_id
            ) i USING (data_id)
        ),
        positives AS (
            SELECT data_id, any_value(positive) AS positive
            FROM stored_study_runs JOIN stored_runs USING (run_id) WHERE study = $2 GROUP BY data_id
        ),
        units AS (
            SELECT instance_group, row_number() OVER (ORDER BY instance_group) AS unit
            FROM (SELECT DISTINCT instance_group FROM scored)
        )
        SELECT
            data_id,
            string_agg(position) AS positions,
            string_agg(len(labels)) AS counts,
            string_agg(trim(
                list_transform(labels, lambda label: list_position(names, label) - 1)::VARCHAR, '[]'
            )) AS codes,
            string_agg(coalesce(unit, -1)) AS units,
            string_agg(target) AS targets,
            string_agg(weight) AS weights,
            any_value(list_position(names, positive) - 1) AS positive
        FROM scored
        LEFT JOIN names USING (data_id)
        LEFT JOIN units USING (instance_group)
        LEFT JOIN positives USING (data_id)
        GROUP BY data_id ORDER BY data_id
        """,
        [holdout, study],
    )


def run_ranks(reader: Reader, study: str) -> dict[str, dict[str, float]]:
    """By run and set, with the sets that are empty in a run."""
    ranks: dict[str, dict[str, float]] = {}
    query = "SELECT run_id, feature_set, rank FROM removals WHERE study = ?"
    for row in reader.rows(query, [study]):
        ranks.setdefault(row["run_id"], {})[row["feature_set"]] = row["rank"]
    return ranks


def path_steps(reader: Reader, study: str) -> list[PathFit]:
    columns = ", ".join(PathFit.__annotations__)
    rows = reader.rows(f"SELECT DISTINCT {columns} FROM path WHERE study = ?", [study])
    return [PathFit(**row) for row in rows]


def predictions(
    reader: Reader, run: RankedRun, also_round: int | None, only_stride: int
) -> Iterator[Row]:
    """Of the reference, round 1, one more round, and the only fits for every so many instances.

    `predicted` is numbers between commas, which reach Python faster and smaller than a list.
    """
    trials = reader.rows(
        "SELECT phase, round, feature_set, fit_id FROM stored_trials "
        "WHERE run_id = ? AND split = 'selection' AND phase <> 'search' "
        "AND (round IS NULL OR round IN (1, ?))",
        [run.run_id, also_round],
    )
    for stride in {1, only_stride}:
        own = [t for t in trials if stride == (only_stride if t["phase"] in ALONE else 1)]
        yield from with_predictions(reader, own, run.instances, stride)


def with_predictions(
    reader: Reader, fits: list[Row], instances: int, stride: int = 1
) -> Iterator[Row]:
    """Those of the rows whose `fit_id` has predictions, in order, each with its `predicted`."""
    count = max(1, PREDICTIONS_AT_A_TIME * stride // instances)
    for portion in (fits[first : first + count] for first in range(0, len(fits), count)):
        rows = reader.rows(
            "SELECT fit_id, trim(predicted[1:-1:$1]::VARCHAR, '[]') AS predicted, "
            "numbers[1:-1:$1] AS numbers "
            "FROM stored_predictions WHERE fit_id IN $2",
            [stride, [fit["fit_id"] for fit in portion]],
        )
        stored = {row["fit_id"]: row for row in rows}
        yield from (fit | stored[fit["fit_id"]] for fit in portion if fit["fit_id"] in stored)


def error_between_folds(reader: Reader, run_id: str, step: PathFit) -> float:
    """The standard error of the mean of a step's folds, or 0 if it has none."""
    [row] = reader.rows(
        """
        SELECT coalesce(stddev_samp(score) / sqrt(count(score)), 0) AS error
        FROM stored_steps JOIN stored_folds USING (fit_id)
        WHERE run_id = ? AND phase = ? AND round IS NOT DISTINCT FROM ?
        """,
        [run_id, step.phase, step.round],
    )
    return float(row["error"])


def tried_subsets(reader: Reader, run_id: str) -> list[Row]:
    """Each subset that a run fitted, once: its `fit_id`, `score` and `feature_sets`."""
    return reader.rows(
        """
        SELECT DISTINCT ON (fit_id) fit_id, score, sets_in(subset, names) AS feature_sets
        FROM stored_trials t JOIN stored_fits USING (fit_id) JOIN run_set_names USING (run_id)
        WHERE run_id = ? AND t.split = 'selection' ORDER BY fit_id
        """,
        [run_id],
    )


def listed_fits(reader: Reader, study: str) -> list[Row]:
    """Of finished runs: the reference, whose `subset` is NULL, and each listed subset."""
    return reader.rows(
        """
        SELECT dataset, grouping, repeat, data_id, metric, folds, holdout, fit_id, score,
            feature_set AS subset, sets_in(f.subset, names) AS feature_sets
        FROM stored_study_runs
        JOIN stored_runs USING (run_id)
        JOIN run_fits f USING (run_id)
        LEFT JOIN run_set_names USING (run_id)
        SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
        WHERE study = ? AND phase IN ('reference', 'subset') AND score IS NOT NULL
        ORDER BY holdout, grouping, dataset, repeat, feature_set NULLS FIRST
        """,
        [study],
    )


def cost_jumps(
    reader: Reader, study: str, effective_sizes: Mapping[str, float], least: float
) -> list[CostJump]:
    """Those of `least` standard errors or more. Sizes are by `data_id`."""
    rows = reader.rows(
        """
        WITH jumps AS (
            SELECT dataset, grouping, instances, size, score, cost,
                least(feature_set, after_removing) AS one,
                greatest(feature_set, after_removing) AS other,
                lag(cost) OVER (PARTITION BY dataset, run_id, feature_set ORDER BY round) AS before
            FROM removal_costs
            JOIN stored_runs USING (run_id)
            JOIN (SELECT unnest($2) AS data_id, unnest($3) AS size) USING (data_id)
            SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
            WHERE study = $1
            QUALIFY before IS NOT NULL AND after_removing IS NOT NULL
        ),
        -- Repeats score the same instances again, so they do not shrink the error.
        of_datasets AS (
            SELECT dataset, grouping, one, other, instances, avg(before) AS before,
                avg(cost) AS after, avg(score * (1 - score) / size) AS variance
            FROM jumps GROUP BY ALL
        )
        SELECT dataset, grouping, [one, other] AS pair,
            weighted_avg(before, instances) AS cost_before,
            weighted_avg(after, instances) AS cost_after,
            sum((after - before) * instances) / sqrt(1 + sum(variance * instances ** 2))
                AS standard_errors
        FROM of_datasets GROUP BY grouping, one, other, ROLLUP (dataset)
        HAVING standard_errors >= $4
        """,
        [study, list(effective_sizes), list(effective_sizes.values()), least],
    )
    return [CostJump(**row) for row in rows]

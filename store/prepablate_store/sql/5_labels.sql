-- Counted by a study's checks, on the instances that give the expected score.
CREATE TABLE stored_confusions (
    run_id VARCHAR NOT NULL,
    data_id VARCHAR NOT NULL,
    gold INTEGER NOT NULL,
    predicted INTEGER NOT NULL,
    with_recommended INTEGER NOT NULL,
    with_all INTEGER NOT NULL
);

-- Without checks there is no recommended subset, but the fit of all sets chose nothing either.
CREATE VIEW confusion AS
WITH checked AS (
    SELECT
        c.study, m.dataset, c.grouping, d.labels[x.gold + 1] AS gold,
        d.labels[x.predicted + 1] AS predicted, x.with_recommended::BIGINT AS with_recommended,
        x.with_all::BIGINT AS with_all, k.expected_from AS measured_on
    FROM stored_checks c
    JOIN stored_kept_subsets k USING (run_id)
    JOIN stored_confusions x USING (run_id)
    JOIN stored_study_datasets m USING (study, data_id)
    JOIN stored_data d USING (data_id)
)
FROM checked
UNION ALL BY NAME
SELECT
    study, dataset, grouping, gold[1] AS gold,
    CASE WHEN is_correct THEN gold[1] ELSE predicted END AS predicted, count(*) AS with_all,
    CASE WHEN holdout THEN 'the holdout' ELSE 'the scored instances' END AS measured_on
FROM (
    FROM predictions ANTI JOIN checked USING (study, grouping)
    WHERE phase = 'reference' AND repeat = 1 AND predicted IS NOT NULL
    QUALIFY holdout = max(holdout) OVER (PARTITION BY study, dataset, grouping)
)
GROUP BY ALL;

CREATE VIEW label_scores AS
WITH cells AS (
    UNPIVOT confusion ON 'with_recommended' AS recommended, 'with_all' AS 'all'
    INTO NAME subset VALUE instances
),
counts AS (
    SELECT
        study, dataset, grouping, subset, label, measured_on,
        coalesce(sum(instances) FILTER (gold = label), 0)::BIGINT AS support,
        coalesce(sum(instances) FILTER (predicted = label), 0) AS guesses,
        coalesce(sum(instances) FILTER (gold = predicted), 0) AS hits
    FROM (SELECT *, unnest(list_distinct([gold, predicted])) AS label FROM cells)
    GROUP BY ALL
)
SELECT
    study, dataset, grouping, subset, label, support AS instances,
    hits / nullif(guesses, 0) AS precision, hits / nullif(support, 0) AS recall,
    2 * hits / nullif(guesses + support, 0) AS f1, measured_on
FROM counts;

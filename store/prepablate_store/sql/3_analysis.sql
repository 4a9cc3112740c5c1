-- Wherever a view below has a row whose dataset is NULL, that row is for all datasets together.
-- The engine fills these tables when a study's runs have ended. While the study is being
-- extended they are out of date, and their views leave them out.

CREATE TABLE stored_loo_tests (
    study VARCHAR NOT NULL,
    dataset VARCHAR,
    grouping VARCHAR NOT NULL,
    feature_set VARCHAR NOT NULL,
    tested_metric VARCHAR NOT NULL,
    change DOUBLE NOT NULL,
    change_low DOUBLE NOT NULL,
    change_high DOUBLE NOT NULL,
    p_value DOUBLE NOT NULL,
    p_holm DOUBLE NOT NULL,
    approximate BOOLEAN NOT NULL,
    by_group BOOLEAN NOT NULL
);

CREATE TABLE stored_rank_intervals (
    study VARCHAR NOT NULL,
    dataset VARCHAR,
    grouping VARCHAR NOT NULL,
    feature_set VARCHAR NOT NULL,
    rank_low DOUBLE,
    rank_high DOUBLE,
    repeat_low DOUBLE,
    repeat_high DOUBLE
);

CREATE TABLE stored_agreement (
    study VARCHAR NOT NULL,
    dataset VARCHAR,
    grouping VARCHAR NOT NULL,
    kendall_w DOUBLE,
    kendall_p DOUBLE,
    repeat_w DOUBLE,
    size_correlation DOUBLE
);

CREATE TABLE stored_redundancy (
    study VARCHAR NOT NULL,
    dataset VARCHAR,
    grouping VARCHAR NOT NULL,
    feature_set VARCHAR NOT NULL,
    stand_in VARCHAR NOT NULL,
    evidence VARCHAR[] NOT NULL,
    cost_before DOUBLE,
    cost_after DOUBLE,
    kappa DOUBLE
);

CREATE TABLE stored_recommendations (
    study VARCHAR NOT NULL,
    dataset VARCHAR NOT NULL,
    grouping VARCHAR NOT NULL,
    repeat INTEGER NOT NULL,
    sets_used INTEGER,
    feature_sets VARCHAR[],
    selection_accuracy DOUBLE,
    selection_score DOUBLE,
    holdout_accuracy DOUBLE,
    holdout_score DOUBLE,
    reference_score DOUBLE NOT NULL,
    reference_holdout_score DOUBLE,
    best_score DOUBLE NOT NULL,
    standard_error DOUBLE NOT NULL,
    majority_score DOUBLE,
    reason VARCHAR
);

CREATE TABLE stored_shapley (
    study VARCHAR NOT NULL,
    dataset VARCHAR,
    grouping VARCHAR NOT NULL,
    feature_set VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    value_low DOUBLE,
    value_high DOUBLE,
    sampling_error DOUBLE NOT NULL
);

CREATE TABLE stored_subset_scores (
    study VARCHAR NOT NULL,
    dataset VARCHAR,
    grouping VARCHAR NOT NULL,
    subset VARCHAR NOT NULL,
    feature_sets VARCHAR[] NOT NULL,
    holdout BOOLEAN NOT NULL,
    instances INTEGER NOT NULL,
    score DOUBLE NOT NULL,
    reference_score DOUBLE NOT NULL,
    difference DOUBLE NOT NULL,
    difference_low DOUBLE,
    difference_high DOUBLE
);

CREATE VIEW shapley AS
FROM stored_shapley SEMI JOIN (FROM stored_studies WHERE summarised) USING (study);

CREATE VIEW subset_scores AS
FROM stored_subset_scores SEMI JOIN (FROM stored_studies WHERE summarised) USING (study);

CREATE VIEW loo_tests AS
FROM stored_loo_tests SEMI JOIN (FROM stored_studies WHERE summarised) USING (study);

CREATE VIEW rank_intervals AS
FROM stored_rank_intervals SEMI JOIN (FROM stored_studies WHERE summarised) USING (study);

CREATE VIEW agreement AS
FROM stored_agreement SEMI JOIN (FROM stored_studies WHERE summarised) USING (study);

CREATE VIEW redundancy AS
FROM stored_redundancy SEMI JOIN (FROM stored_studies WHERE summarised) USING (study);

CREATE TABLE stored_verdicts (
    run_id VARCHAR NOT NULL,
    feature_set VARCHAR NOT NULL,
    verdict VARCHAR NOT NULL,
    p_value DOUBLE,
    stand_ins VARCHAR[] NOT NULL,
    score_change DOUBLE NOT NULL,
    only_score DOUBLE NOT NULL,
    worth_at_most DOUBLE NOT NULL,
    likely_leak BOOLEAN NOT NULL,
    kept_share DOUBLE,
    loss_gain DOUBLE NOT NULL,
    loss_gain_alone DOUBLE NOT NULL,
    p_needed DOUBLE NOT NULL,
    p_alone DOUBLE NOT NULL,
    shuffles INTEGER NOT NULL
);

CREATE TABLE stored_kept_subsets (
    run_id VARCHAR NOT NULL,
    feature_sets VARCHAR[] NOT NULL,
    selection_score DOUBLE NOT NULL,
    reference_score DOUBLE NOT NULL,
    checked_instances INTEGER NOT NULL,
    expected_score DOUBLE,
    expected_low DOUBLE,
    expected_high DOUBLE,
    expected_reference_score DOUBLE,
    expected_majority_score DOUBLE,
    difference DOUBLE,
    difference_low DOUBLE,
    difference_high DOUBLE,
    expected_from VARCHAR,
    expected_instances INTEGER
);

CREATE VIEW verdicts AS
SELECT
    c.study, c.grouping, NULL::VARCHAR AS dataset, v.feature_set, v.verdict,
    list_contains(k.feature_sets, v.feature_set) AS kept,
    v.* EXCLUDE (run_id, feature_set, verdict)
        REPLACE (CASE verdict WHEN 'no evidence' THEN worth_at_most END AS worth_at_most),
    d.description
FROM stored_checks c
JOIN stored_verdicts v USING (run_id)
JOIN stored_kept_subsets k USING (run_id)
LEFT JOIN (
    SELECT study, grouping, feature_set, any_value(description) AS description
    FROM sets GROUP BY ALL
) d USING (study, grouping, feature_set)
ORDER BY
    study, grouping, list_position(['needed', 'replaceable'], verdict), kept DESC,
    CASE verdict WHEN 'replaceable' THEN loss_gain_alone ELSE loss_gain END DESC, feature_set;

CREATE VIEW recommendations AS
FROM stored_recommendations SEMI JOIN (FROM stored_studies WHERE summarised) USING (study)
UNION ALL BY NAME
SELECT
    c.study, c.grouping, 1 AS repeat, len(k.feature_sets)::INTEGER AS sets_used,
    k.* EXCLUDE (run_id),
    CASE expected_from WHEN 'the holdout' THEN expected_score END AS holdout_score,
    CASE expected_from WHEN 'the holdout' THEN expected_reference_score END
        AS reference_holdout_score,
    CASE WHEN len(k.feature_sets) = 0 THEN 'no set does better than having none' END AS reason
FROM stored_checks c JOIN stored_kept_subsets k USING (run_id);

CREATE VIEW dataset_ranking AS
SELECT
    study, dataset, grouping, feature_set,
    avg(loo_correct / instances) AS loo,
    avg(only_correct / instances) AS oo,
    avg((loo_correct - reference_correct) / instances) AS loo_change,
    avg(rank) AS mean_rank,
    max(occurrences) AS occurrences,
    max(occurrences) / sum(max(occurrences)) OVER (PARTITION BY study, dataset, grouping)
        AS proportion,
    avg(loo_score) AS loo_score,
    avg(only_score) AS oo_score,
    avg(loo_score - reference_score) AS loo_score_change
FROM set_results WHERE NOT empty GROUP BY study, dataset, grouping, feature_set;

CREATE VIEW baselines AS
SELECT
    m.study, m.dataset, m.grouping, count(DISTINCT m.dataset) AS datasets,
    (sum(r.instances) / count(DISTINCT m.repeat))::BIGINT AS instances,
    sum(f.correct) / sum(r.instances) AS reference_accuracy,
    weighted_avg(f.score, r.instances) AS reference_score,
    sum(r.majority_correct) / sum(r.instances) AS majority_accuracy,
    weighted_avg(r.majority_score, r.instances) AS majority_score,
    (sum(h.scored) / count(DISTINCT m.repeat))::BIGINT AS holdout_instances,
    sum(h.correct) / sum(h.correct + h.incorrect) AS holdout_accuracy,
    weighted_avg(h.score, h.scored) AS holdout_score
FROM stored_study_runs m
JOIN stored_runs r USING (run_id)
JOIN run_fits f ON f.run_id = m.run_id AND f.phase = 'reference' AND NOT f.holdout
LEFT JOIN run_fits h ON h.run_id = m.run_id AND h.phase = 'reference' AND h.holdout
WHERE m.run_id IN (SELECT run_id FROM stored_outcomes WHERE status = 'finished')
GROUP BY m.study, m.grouping, ROLLUP (m.dataset);

CREATE VIEW deciding_rules AS
SELECT
    study, dataset, grouping, decided_by, count(*) AS removals,
    count(*) / sum(count(*)) OVER (PARTITION BY study, dataset, grouping) AS share
FROM stored_study_runs
JOIN stored_removals USING (run_id)
SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
WHERE decided_by <> 'last' AND round IS NOT NULL
GROUP BY study, grouping, decided_by, ROLLUP (dataset);

CREATE VIEW removal_costs AS
SELECT
    m.study, m.dataset, m.grouping, f.round, f.feature_set, b.score - f.score AS cost, f.score,
    b.after_removing, m.repeat, m.run_id
FROM stored_study_runs m
JOIN (FROM run_fits WHERE action = 'drop' AND NOT holdout) f USING (run_id)
ASOF JOIN (
    SELECT
        run_id, coalesce(round, 0) AS round, score,
        CASE action WHEN 'drop' THEN feature_set END AS after_removing
    FROM stored_steps JOIN stored_fits USING (fit_id)
    WHERE action IS NOT NULL OR phase = 'reference'
) b ON b.run_id = f.run_id AND b.round < f.round;

CREATE VIEW rfe_steps AS
SELECT
    m.study, m.dataset, m.grouping, coalesce(f.round, 0) AS step,
    f.distinct_features AS features, f.distinct_features = s.size AS best,
    f.correct / (f.correct + f.incorrect) AS selection_accuracy, f.score AS selection_score,
    h.correct / (h.correct + h.incorrect) AS holdout_accuracy, h.score AS holdout_score,
    m.repeat, m.run_id
FROM stored_study_runs m
JOIN run_fits f ON f.run_id = m.run_id AND NOT f.holdout AND f.features IS NOT NULL
LEFT JOIN run_fits h
    ON h.run_id = m.run_id AND h.holdout AND h.round IS NOT DISTINCT FROM f.round
LEFT JOIN stored_survivors s ON s.run_id = m.run_id;

-- At each size, a run takes part with its largest step that is no larger.
CREATE VIEW curves AS
WITH steps AS (
    FROM (
        SELECT study, dataset, grouping, repeat, run_id, sets_used AS size, true AS is_shared,
            accuracy, score, holdout_accuracy, holdout_score
        FROM path
        UNION ALL
        SELECT study, dataset, grouping, repeat, run_id, features, step > 0,
            selection_accuracy, selection_score, holdout_accuracy, holdout_score
        FROM rfe_steps
    )
    JOIN (
        SELECT run_id, instances, holdout_instances FROM stored_runs JOIN stored_data USING (data_id)
    ) USING (run_id)
    SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
),
sizes AS (
    SELECT study, grouping, size FROM steps WHERE is_shared
    UNION SELECT study, grouping, max(size) FROM steps GROUP BY ALL
),
pooled AS (
    SELECT s.* REPLACE (NULL AS dataset, z.size AS size)
    FROM (
        SELECT *, lead(size) OVER (PARTITION BY study, dataset, run_id ORDER BY size) AS next_size
        FROM steps
    ) s
    JOIN sizes z USING (study, grouping)
    WHERE z.size >= s.size AND (z.size < s.next_size OR s.next_size IS NULL)
)
SELECT
    study, dataset, grouping, size,
    weighted_avg(accuracy, instances) AS selection_accuracy,
    weighted_avg(score, instances) AS selection_score,
    weighted_avg(holdout_accuracy, holdout_instances) AS holdout_accuracy,
    weighted_avg(holdout_score, holdout_instances) AS holdout_score
FROM (FROM steps UNION ALL BY NAME FROM pooled) GROUP BY ALL;

CREATE VIEW survivors AS
SELECT m.study, m.dataset, m.repeat, s.size, unnest(s.features) AS feature
FROM stored_study_runs m JOIN stored_survivors s USING (run_id);

CREATE VIEW survivor_shares AS
WITH members AS (
    SELECT study, dataset, grouping, run_id, data_id, created_at,
        run_id IN (SELECT run_id FROM stored_steps WHERE action = 'drop') AS went_backward
    FROM stored_study_runs
    JOIN stored_runs USING (run_id)
    JOIN stored_studies USING (study)
    SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
),
-- Of the ablations of the very same data, the newest backward one, or else the newest.
ablations AS (
    SELECT DISTINCT ON (data_id, grouping) data_id, grouping, study, dataset
    FROM members SEMI JOIN stored_removals USING (run_id)
    ORDER BY went_backward DESC, created_at DESC, dataset
),
ranks AS (
    SELECT m.study, m.dataset, a.grouping, k.feature_set, avg(k.rank) AS mean_rank,
        max(a.study) AS ablation_study
    FROM members m
    JOIN ablations a USING (data_id)
    JOIN removals k ON (k.study, k.dataset, k.grouping) = (a.study, a.dataset, a.grouping)
    WHERE m.run_id IN (SELECT run_id FROM stored_survivors)
    GROUP BY m.study, a.grouping, k.feature_set, ROLLUP (m.dataset)
),
counts AS (
    SELECT
        m.study, m.dataset, s.*,
        s.distinct_features / sum(s.distinct_features) OVER run AS of_features,
        s.survivors / sum(s.survivors) OVER run AS of_survivors
    FROM members m JOIN stored_survivor_shares s USING (run_id)
    WINDOW run AS (PARTITION BY m.study, m.dataset, run_id, s.grouping)
),
shares AS (
    SELECT
        study, dataset, grouping, feature_set,
        sum(survivors)::BIGINT AS survivors,
        sum(of_survivors) / sum(sum(of_survivors)) OVER whole AS survivor_share,
        sum(of_features) / sum(sum(of_features)) OVER whole AS feature_share,
        sum(survivors) / sum(sum(survivors)) OVER whole AS pooled_survivor_share,
        sum(distinct_features) / sum(sum(distinct_features)) OVER whole AS pooled_feature_share
    FROM counts GROUP BY study, grouping, feature_set, ROLLUP (dataset)
    WINDOW whole AS (PARTITION BY study, dataset, grouping)
)
SELECT
    s.* EXCLUDE (pooled_survivor_share, pooled_feature_share), r.mean_rank, r.ablation_study,
    s.pooled_survivor_share, s.pooled_feature_share
FROM shares s
LEFT JOIN ranks r
    ON (r.study, r.grouping, r.feature_set) = (s.study, s.grouping, s.feature_set)
    AND r.dataset IS NOT DISTINCT FROM s.dataset;

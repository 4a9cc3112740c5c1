-- Today's tables, computed from those of format 1. There a fit belonged to one run and went by
-- its place in the search, so each run becomes a setup of its own and its ranks give the subsets.

CREATE MACRO id_of_fit(run_id, holdout, phase, round, feature_set) AS
    (md5_number_lower(to_json([run_id, holdout::VARCHAR, phase, round::VARCHAR, feature_set])) >> 1)
        ::BIGINT;

CREATE MACRO split_of_fit(holdout) AS CASE WHEN holdout THEN 'holdout' ELSE 'selection' END;

CREATE VIEW stored_runs AS
SELECT
    *, run_id AS setup_id, true AS paper_ties, 'classification' AS task,
    CASE WHEN strategy = 'forward' THEN 'add' WHEN strategy IN ('backward', 'loo') THEN 'drop' END
        AS action
FROM old.stored_runs;

CREATE VIEW stored_studies AS
SELECT
    * EXCLUDE (parts), nullif(parts.series, '') AS series, nullif(parts.part, '') AS part
FROM (
    SELECT *, regexp_extract(
        CASE WHEN contains(settings, '"choice": {') THEN study ELSE '' END,
        '(?s)^(.*)-(degree-1|degree-2|categories|perceptron-errors|svm-errors|lexical)$',
        ['series', 'part']
    ) AS parts
    FROM old.stored_studies
);

CREATE VIEW stored_instances AS
WITH targets AS (
    SELECT data_id, replace(any_value(dataset), '-without-infinitives', '') AS target
    FROM old.stored_study_datasets JOIN stored_studies USING (study)
    WHERE ends_with(part, '-errors') GROUP BY data_id
)
SELECT
    * EXCLUDE (target, parts),
    CASE WHEN target IS NOT NULL THEN to_json(struct_insert(parts, target := target)) END AS details
FROM (
    SELECT *, regexp_extract(
        CASE WHEN target IS NOT NULL THEN identifier END,
        '^(.*) original=(.*) written=(.*) trigram=(.*)$',
        ['identifier', 'original', 'written', 'trigram']
    ) AS parts
    FROM old.stored_instances LEFT JOIN targets USING (data_id)
);

CREATE VIEW stored_trials AS
SELECT
    run_id, setup_id, split_of_fit(holdout) AS split, phase, round, feature_set,
    CASE WHEN phase = 'round' THEN action END AS action,
    CASE WHEN strategy = 'rfe' THEN features END AS features,
    holdout OR phase <> 'round' OR round = 1 AS predicted,
    id_of_fit(run_id, holdout, phase, round, feature_set) AS fit_id
FROM (
    SELECT run_id, holdout, phase, round, feature_set, max(distinct_features) AS features
    FROM (
        FROM old.stored_fits
        UNION ALL BY NAME
        SELECT run_id, false AS holdout, phase, round, feature_set
        FROM old.stored_folds
        ANTI JOIN (FROM old.stored_outcomes WHERE status = 'finished') USING (run_id)
    )
    GROUP BY ALL
)
JOIN stored_runs USING (run_id);

CREATE VIEW sets_of_old_runs AS
SELECT
    run_id,
    list({name: s.feature_set, pinned: pinned, round: k.round} ORDER BY s.feature_set) AS facts
FROM old.stored_sets s LEFT JOIN old.stored_removals k USING (run_id, feature_set)
GROUP BY run_id;

CREATE VIEW listed_in_old_runs AS
SELECT run_id, any_value(try(settings::JSON -> '$.method.subsets')::MAP(VARCHAR, VARCHAR[])) AS listed
FROM old.stored_study_runs JOIN old.stored_studies USING (study)
GROUP BY run_id;

CREATE VIEW stored_fits AS
SELECT
    f.* EXCLUDE (run_id, holdout, phase, round, feature_set), run_id AS setup_id,
    id_of_fit(run_id, holdout, phase, round, feature_set) AS fit_id, split_of_fit(holdout) AS split,
    correct + incorrect AS scored,
    array_to_string(list_transform(facts, lambda s: (s.pinned OR CASE
        WHEN phase = 'reference' THEN true
        WHEN phase = 'only' THEN s.name = feature_set
        WHEN phase = 'subset' THEN list_contains(listed[feature_set], s.name)
        ELSE (s.name = feature_set OR coalesce(s.round < f.round, false)) = (action = 'add')
    END)::INTEGER), '') AS subset
FROM old.stored_fits f
LEFT JOIN stored_runs USING (run_id)
LEFT JOIN sets_of_old_runs USING (run_id)
LEFT JOIN listed_in_old_runs USING (run_id);

CREATE VIEW stored_folds AS
SELECT
    f.*, run_id AS setup_id, id_of_fit(run_id, false, phase, round, feature_set) AS fit_id,
    CASE metric WHEN 'accuracy' THEN correct / (correct + incorrect) END AS score
FROM old.stored_folds f LEFT JOIN old.stored_runs USING (run_id);

CREATE VIEW stored_predictions AS
SELECT *, run_id AS setup_id, id_of_fit(run_id, holdout, phase, round, feature_set) AS fit_id
FROM old.stored_predictions;

CREATE VIEW stored_steps AS
SELECT *, id_of_fit(run_id, false, phase, round, feature_set) AS fit_id
FROM (
    SELECT
        run_id, 'round' AS phase, round, feature_set, action,
        CASE action WHEN 'add' THEN rank ELSE rank - 1 END AS sets_used
    FROM old.stored_removals JOIN stored_runs USING (run_id)
    WHERE round IS NOT NULL AND strategy <> 'loo'
    UNION ALL BY NAME
    SELECT run_id, 'reference' AS phase, count(*) FILTER (NOT pinned) AS sets_used
    FROM old.stored_sets
    SEMI JOIN (FROM old.stored_fits WHERE phase = 'reference' AND NOT holdout) USING (run_id)
    GROUP BY run_id
);

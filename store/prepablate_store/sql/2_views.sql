-- Only a live engine can say what is running or queued. Readers pass its answer in the
-- variables running_runs and live_studies, which are NULL in any other connection.

-- These three are for the views below, and the product's own queries. They are no public interface.
CREATE VIEW run_fits AS
SELECT t.* EXCLUDE (split, predicted), t.split = 'holdout' AS holdout, f.* EXCLUDE (setup_id, fit_id, split)
FROM stored_trials t JOIN stored_fits f USING (fit_id)
WHERE t.split IN ('selection', 'holdout') AND t.phase NOT IN ('pinned', 'check');

CREATE VIEW run_predictions AS
SELECT run_id, split = 'holdout' AS holdout, phase, round, feature_set, p.predicted, p.numbers
FROM (
    SELECT run_id, split, phase, round, feature_set, fit_id FROM stored_trials WHERE predicted
    UNION SELECT run_id, 'selection', phase, round, feature_set, fit_id FROM stored_steps
)
JOIN stored_predictions p USING (fit_id)
WHERE split IN ('selection', 'holdout');

CREATE VIEW run_set_names AS
SELECT run_id, list(feature_set ORDER BY feature_set) AS names FROM stored_sets GROUP BY run_id;

CREATE MACRO sets_in(subset, names) AS list_filter(names, lambda name, place: subset[place] = '1');

CREATE MACRO status_of(study, run_id, outcome) AS CASE
    WHEN outcome IS NOT NULL THEN outcome
    WHEN list_contains(getvariable('running_runs')::VARCHAR[], run_id) THEN 'running'
    WHEN list_contains(getvariable('live_studies')::VARCHAR[], study) THEN 'queued'
    ELSE 'interrupted'
END;

CREATE VIEW runs AS
SELECT
    m.study, m.dataset, m.grouping, r.strategy, r.learner, r.metric, m.repeat,
    status_of(m.study, m.run_id, o.status) AS status,
    o.reason,
    coalesce(f.fits_done, 0) AS fits_done,
    -- A search that cannot know its length has stored an estimate.
    CASE o.status
        WHEN 'finished' THEN coalesce(f.fits_done, 0) ELSE greatest(r.fits_total, f.fits_done)
    END::INTEGER AS fits_total,
    coalesce(f.fits_not_converged, 0) AS fits_not_converged,
    coalesce(s.sets, 0) AS sets,
    r.folds, r.instances, r.majority_correct, r.majority_score, r.work,
    f.seconds, f.last_fit_at, m.run_id, r.task, r.positive
FROM stored_study_runs m
JOIN stored_runs r USING (run_id)
LEFT JOIN stored_outcomes o USING (run_id)
LEFT JOIN (
    SELECT
        run_id, count(*) AS fits_done, count(*) FILTER (NOT converged) AS fits_not_converged,
        sum(seconds) AS seconds, max(finished_at) AS last_fit_at
    FROM run_fits WHERE NOT holdout GROUP BY run_id
) f USING (run_id)
LEFT JOIN (
    SELECT run_id, count(*) AS sets FROM stored_sets WHERE NOT pinned GROUP BY run_id
) s USING (run_id);

CREATE VIEW checks AS
SELECT
    c.study, c.grouping, status_of(c.study, c.run_id, o.status) AS status, o.reason,
    coalesce(f.fits_done, 0) AS fits_done,
    CASE o.status
        WHEN 'finished' THEN coalesce(f.fits_done, 0)
        ELSE greatest(c.fits_total, coalesce(f.fits_asked, 0) + 1)
    END AS fits_total,
    coalesce(f.fits_not_converged, 0) AS fits_not_converged,
    c.datasets, c.work, f.seconds, f.last_fit_at, c.run_id
FROM stored_checks c
LEFT JOIN stored_outcomes o USING (run_id)
LEFT JOIN (
    SELECT
        run_id, count(*) AS fits_asked, count(converged) AS fits_done,
        count(*) FILTER (NOT converged) AS fits_not_converged,
        sum(seconds) AS seconds, max(finished_at) AS last_fit_at
    FROM stored_trials LEFT JOIN stored_fits USING (fit_id) WHERE phase = 'check' GROUP BY run_id
) f USING (run_id);

CREATE MACRO method_of(versions) AS
    try_cast(regexp_extract(versions, '"method": "([0-9]+)"', 1) AS INTEGER);

-- `resume` starts a study of an earlier method again under another name, and so replaces it.
CREATE VIEW studies AS
SELECT
    s.study,
    CASE
        WHEN list_contains(getvariable('live_studies')::VARCHAR[], s.study)
            AND NOT (s.summarised AND r.open + c.open = 0)
            THEN CASE WHEN r.running > 0 OR r.open = 0 THEN 'running' ELSE 'queued' END
        WHEN r.open + r.failed > 0 AND s.study IN (
            SELECT earlier.study FROM stored_studies earlier
            JOIN stored_studies later ON later.study = earlier.study || '-corrected'
            WHERE method_of(earlier.versions) < method_of(later.versions)
        ) THEN 'replaced'
        WHEN r.open + c.open > 0 OR NOT s.summarised THEN 'interrupted'
        WHEN r.failed + c.failed > 0 THEN 'failed'
        WHEN r.skipped = r.runs THEN 'skipped'
        ELSE 'finished'
    END AS status,
    s.created_at, s.settings, s.versions, r.strategy, r.datasets, r.runs,
    r.runs - r.open AS runs_ended, r.fits_done, r.fits_total, r.last_fit_at, s.series, s.part
FROM stored_studies s
JOIN (
    SELECT
        study, any_value(strategy) AS strategy, count(DISTINCT dataset) AS datasets,
        count(*) AS runs,
        count(*) FILTER (status = 'running') AS running,
        count(*) FILTER (status IN ('running', 'queued', 'interrupted')) AS open,
        count(*) FILTER (status = 'failed') AS failed,
        count(*) FILTER (status = 'skipped') AS skipped,
        sum(fits_done)::BIGINT AS fits_done, sum(fits_total)::BIGINT AS fits_total,
        max(last_fit_at) AS last_fit_at
    FROM runs GROUP BY study
) r USING (study)
JOIN (
    SELECT
        study, count(c.run_id) - count(o.status) AS open,
        count(*) FILTER (o.status = 'failed') AS failed
    FROM stored_studies
    LEFT JOIN stored_checks c USING (study) LEFT JOIN stored_outcomes o USING (run_id)
    GROUP BY study
) c USING (study);

CREATE VIEW datasets AS
SELECT
    m.study, m.dataset, d.train_instances, d.eval_instances, d.holdout_instances,
    d.labels, d.label_counts, m.dropped, m.notes
FROM stored_study_datasets m
JOIN stored_data d USING (data_id);

CREATE VIEW sets AS
SELECT
    m.study, m.dataset, m.grouping, s.feature_set, s.description, s.pinned,
    s.distinct_features, s.occurrences
FROM stored_study_runs m
JOIN stored_sets s USING (run_id)
WHERE m.repeat = 1;

CREATE VIEW fits AS
SELECT
    m.study, m.dataset, m.grouping, f.phase, f.round, f.feature_set, f.correct, f.incorrect,
    f.correct / (f.correct + f.incorrect) AS accuracy,
    f.score, f.mean_score, f.distinct_features, f.occurrences, f.converged, f.seconds,
    f.finished_at, m.repeat, m.run_id, f.loss, f.fit_id
FROM stored_study_runs m
JOIN run_fits f USING (run_id)
WHERE NOT f.holdout;

CREATE VIEW holdout_fits AS
SELECT
    m.study, m.dataset, m.grouping, f.phase, f.round, f.feature_set,
    f.correct AS holdout_correct, f.incorrect AS holdout_incorrect,
    f.correct / (f.correct + f.incorrect) AS holdout_accuracy,
    f.score AS holdout_score, f.converged, m.repeat, m.run_id
FROM stored_study_runs m
JOIN run_fits f USING (run_id)
WHERE f.holdout;

CREATE VIEW folds AS
SELECT
    m.study, m.dataset, m.grouping, t.phase, t.round, t.feature_set, f.fold,
    f.correct, f.incorrect, f.correct / (f.correct + f.incorrect) AS accuracy,
    f.mean_score, f.converged, f.seconds, f.finished_at, m.repeat, m.run_id, f.score
FROM stored_study_runs m
JOIN stored_trials t USING (run_id)
JOIN stored_folds f USING (fit_id)
WHERE t.split = 'selection' AND t.phase NOT IN ('pinned', 'check');

CREATE VIEW removals AS
WITH decided AS (
    SELECT
        m.study, m.dataset, m.grouping, r.round, r.feature_set, r.rank::DOUBLE AS rank,
        f.correct, f.correct / (f.correct + f.incorrect) AS accuracy, f.mean_score,
        o.correct AS only_correct, r.decided_by, r.tied_with,
        h.correct / (h.correct + h.incorrect) AS holdout_accuracy,
        f.score, h.score AS holdout_score, m.repeat, m.run_id
    FROM stored_study_runs m
    JOIN stored_removals r USING (run_id)
    LEFT JOIN (FROM run_fits WHERE phase = 'round' AND NOT holdout) f
        USING (run_id, round, feature_set)
    LEFT JOIN (FROM run_fits WHERE phase = 'round' AND holdout) h
        USING (run_id, round, feature_set)
    LEFT JOIN (FROM run_fits WHERE phase = 'only' AND NOT holdout) o
        USING (run_id, feature_set)
),
study_sets AS (
    SELECT DISTINCT study, grouping, feature_set FROM sets WHERE NOT pinned
),
-- Sets that other datasets have share the mean of the ranks after this run's own.
empty AS (
    SELECT
        m.study, m.dataset, m.grouping, s.feature_set,
        n.ranked + (count(*) OVER (PARTITION BY m.study, m.dataset, m.grouping, m.repeat) + 1) / 2
            AS rank,
        'empty' AS decided_by, []::VARCHAR[] AS tied_with, m.repeat, m.run_id
    FROM stored_study_runs m
    JOIN (
        SELECT run_id, count(*) AS ranked
        FROM stored_sets LEFT JOIN stored_removals USING (run_id, feature_set)
        WHERE NOT pinned GROUP BY run_id HAVING count(rank) = count(*)
    ) n USING (run_id)
    JOIN study_sets s USING (study, grouping)
    ANTI JOIN stored_sets USING (run_id, feature_set)
)
FROM decided UNION ALL BY NAME FROM empty;

CREATE VIEW subsets AS
SELECT
    m.study, m.dataset, m.grouping, f.phase, f.round, f.feature_set,
    sets_in(f.subset, n.names) AS feature_sets,
    f.score, m.repeat, m.run_id, f.fit_id
FROM stored_study_runs m
JOIN run_fits f USING (run_id)
JOIN run_set_names n USING (run_id)
WHERE NOT f.holdout;

CREATE VIEW steps AS
SELECT
    m.study, m.dataset, m.grouping, s.round, s.action, s.feature_set, s.sets_used, f.score, f.loss,
    m.repeat, m.run_id, s.fit_id
FROM stored_study_runs m
JOIN stored_steps s USING (run_id)
JOIN stored_fits f USING (fit_id)
WHERE s.action IS NOT NULL;

CREATE VIEW path AS
SELECT
    m.study, m.dataset, m.grouping, s.phase, s.round, s.feature_set, s.sets_used::BIGINT AS sets_used,
    f.correct, f.incorrect, f.correct / (f.correct + f.incorrect) AS accuracy, f.score,
    h.correct / (h.correct + h.incorrect) AS holdout_accuracy, h.score AS holdout_score,
    f.distinct_features, m.repeat, m.run_id, sets_in(f.subset, n.names) AS feature_sets,
    CASE
        WHEN s.phase = 'reference' THEN 0
        WHEN r.action = 'add' THEN s.sets_used
        ELSE max(s.sets_used) OVER (PARTITION BY m.run_id) - s.sets_used
    END AS step
FROM stored_study_runs m
JOIN stored_runs r USING (run_id)
JOIN stored_steps s USING (run_id)
JOIN stored_fits f USING (fit_id)
LEFT JOIN run_set_names n USING (run_id)
LEFT JOIN (FROM run_fits WHERE holdout) h
    ON h.run_id = s.run_id AND h.phase = s.phase AND h.round IS NOT DISTINCT FROM s.round
    AND h.feature_set IS NOT DISTINCT FROM s.feature_set
QUALIFY row_number() OVER (
    PARTITION BY m.study, m.dataset, m.grouping, m.repeat, s.sets_used
    ORDER BY format('{:.10e}', f.score)::DOUBLE DESC, s.round DESC
) = 1;

CREATE VIEW set_results AS
SELECT
    k.study, k.dataset, k.grouping, k.repeat, k.feature_set, k.rank, k.decided_by,
    k.decided_by = 'empty' AS empty, r.instances, reference.correct AS reference_correct,
    CASE
        WHEN r.action = 'add' THEN NULL
        WHEN k.decided_by = 'empty' THEN reference.correct
        ELSE coalesce(loo.correct, r.majority_correct)
    END AS loo_correct,
    coalesce(k.only_correct, r.majority_correct) AS only_correct,
    reference.score AS reference_score,
    CASE
        WHEN r.action = 'add' THEN NULL
        WHEN k.decided_by = 'empty' THEN reference.score
        ELSE coalesce(loo.score, r.majority_score)
    END AS loo_score,
    coalesce(alone.score, r.majority_score) AS only_score,
    coalesce(s.distinct_features, 0) AS distinct_features,
    coalesce(s.occurrences, 0) AS occurrences, r.run_id
FROM removals k
JOIN stored_runs r USING (run_id)
SEMI JOIN (FROM stored_outcomes WHERE status = 'finished') USING (run_id)
JOIN (
    SELECT run_id, correct, score FROM run_fits WHERE phase = 'reference' AND NOT holdout
) reference USING (run_id)
LEFT JOIN (FROM run_fits WHERE action = 'drop' AND round = 1 AND NOT holdout) loo
    USING (run_id, feature_set)
LEFT JOIN (FROM run_fits WHERE phase = 'only' AND NOT holdout) alone
    USING (run_id, feature_set)
LEFT JOIN stored_sets s USING (run_id, feature_set);

CREATE VIEW ranking AS
WITH pooled AS (
    SELECT
        study, grouping, feature_set,
        sum(loo_correct) / sum(instances) AS loo,
        sum(only_correct) / sum(instances) AS oo,
        sum(loo_correct - reference_correct) / sum(instances) AS loo_change,
        avg(rank) AS mean_rank,
        (sum(occurrences) / count(DISTINCT repeat))::BIGINT AS occurrences,
        count(DISTINCT dataset) FILTER (NOT empty) AS datasets,
        weighted_avg(loo_score, instances) AS loo_score,
        weighted_avg(only_score, instances) AS oo_score,
        weighted_avg(loo_score - reference_score, instances) AS loo_score_change
    FROM set_results GROUP BY study, grouping, feature_set
)
SELECT
    study, grouping, feature_set, loo, oo, loo_change, mean_rank, occurrences,
    occurrences / nullif(sum(occurrences) OVER (PARTITION BY study, grouping), 0) AS proportion,
    datasets, loo_score, oo_score, loo_score_change, description
FROM pooled
LEFT JOIN (
    SELECT study, grouping, feature_set, any_value(description) AS description
    FROM sets GROUP BY ALL
) USING (study, grouping, feature_set)
ORDER BY study, grouping, mean_rank, feature_set;

CREATE VIEW predictions AS
SELECT
    m.study, m.dataset, m.grouping, p.phase, p.round, p.feature_set, p.holdout, p.position,
    i.identifier, i.labels AS gold, p.predicted,
    list_contains(i.labels, p.predicted) AS is_correct,
    i.instance_group, i.sentence, m.repeat, m.run_id, i.target, p.predicted_target, i.weight
FROM stored_study_runs m
JOIN (
    SELECT
        run_id, data_id, holdout, phase, round, feature_set,
        unnest(range(1, 1 + coalesce(len(predicted), len(numbers))))::INTEGER AS position,
        unnest(list_transform(predicted, lambda label: labels[label + 1])) AS predicted,
        unnest(numbers) AS predicted_target
    FROM run_predictions JOIN stored_runs USING (run_id) JOIN stored_data USING (data_id)
    WHERE phase <> 'pinned'
) p USING (run_id)
JOIN stored_instances i USING (data_id, holdout, position);

CREATE VIEW instances AS
SELECT
    m.study, m.dataset, m.repeat, i.holdout, i.position, i.identifier, i.labels AS gold,
    f.fold, i.instance_group, i.sentence, i.target, i.weight
FROM (
    SELECT study, dataset, repeat, any_value(run_id) AS run_id, any_value(data_id) AS data_id
    FROM stored_study_runs JOIN stored_runs USING (run_id) GROUP BY ALL
) m
JOIN stored_instances i USING (data_id)
LEFT JOIN (
    SELECT
        run_id, false AS holdout, generate_subscripts(fold_of_instance, 1) AS position,
        unnest(fold_of_instance) AS fold
    FROM stored_runs
) f USING (run_id, holdout, position);

-- The studies of `choice evaluate`. In each dataset the label is the preposition or 'other'.

CREATE VIEW choice_scores AS
WITH counted AS (
    -- With two labels, the true positives follow from three totals, so no instance is joined.
    SELECT
        f.study, f.dataset, f.repeat, f.feature_set, f.run_id, f.accuracy,
        f.correct + f.incorrect AS instances, i.actual,
        len(list_filter(p.predicted, lambda label: d.labels[label + 1] <> 'other')) AS guessed,
        (i.actual + guessed - f.incorrect) // 2 AS hits
    FROM fits f
    JOIN run_predictions p
        ON p.run_id = f.run_id AND p.feature_set IS NOT DISTINCT FROM f.feature_set
    JOIN stored_runs r ON r.run_id = f.run_id
    JOIN stored_data d USING (data_id)
    JOIN (
        SELECT data_id, count(*) FILTER (labels[1] <> 'other') AS actual
        FROM stored_instances GROUP BY data_id
    ) i USING (data_id)
    WHERE f.study IN (SELECT study FROM stored_studies WHERE series IS NOT NULL)
)
SELECT
    study, dataset, repeat, feature_set, instances, accuracy,
    hits / nullif(guessed, 0) AS precision, hits / nullif(actual, 0) AS recall,
    2 * hits / nullif(actual + guessed, 0) AS f1, run_id
FROM counted;

CREATE VIEW choice_cases AS
WITH cases AS (
    SELECT
        p.study, p.dataset, p.sentence, p.predicted,
        coalesce(details ->> 'identifier', p.identifier) AS identifier,
        details ->> 'target' AS target, details ->> 'trigram' AS trigram,
        details ->> 'original' AS original, details ->> 'written' AS written,
        details ->> 'pretrained' AS pretrained
    FROM predictions p
    JOIN stored_runs USING (run_id)
    JOIN stored_instances USING (data_id, holdout, position)
    WHERE p.study IN (SELECT study FROM stored_studies WHERE series IS NOT NULL)
        AND details IS NOT NULL
)
SELECT
    study, dataset, identifier, sentence, original, written, original <> written AS is_error,
    (predicted = target) <> (written = target) AS flagged,
    trigram, (trigram = target) <> (written = target) AS trigram_flagged,
    pretrained, (pretrained = target) <> (written = target) AS pretrained_flagged
FROM cases;

CREATE VIEW choice_detection AS
SELECT
    study, dataset, detector, count(*) AS instances,
    avg((flag = is_error)::INTEGER) AS accuracy,
    count_if(flag AND is_error) / nullif(count_if(flag), 0) AS precision,
    count_if(flag AND is_error) / nullif(count_if(is_error), 0) AS recall,
    2 * count_if(flag AND is_error) / nullif(count_if(flag) + count_if(is_error), 0) AS f1
FROM (
    SELECT
        study, dataset, is_error,
        unnest(['model', 'trigram', 'pretrained']) AS detector,
        unnest([flagged, trigram_flagged, pretrained_flagged]) AS flag
    FROM choice_cases
)
WHERE flag IS NOT NULL
GROUP BY study, dataset, detector;

-- Rows about data, runs and fits are written once and never changed. Only the owner writes.
-- Keys are not declared, because their indexes would slow every commit and every opening.

CREATE TABLE stored_format (version INTEGER NOT NULL);

CREATE TABLE stored_studies (
    study VARCHAR NOT NULL,
    created_at TIMESTAMPTZ NOT NULL,
    settings VARCHAR NOT NULL,
    versions VARCHAR NOT NULL,
    summarised BOOLEAN NOT NULL,
    series VARCHAR,
    part VARCHAR
);

-- Studies share data and runs, which are identified by their content.
CREATE TABLE stored_study_datasets (
    study VARCHAR NOT NULL,
    dataset VARCHAR NOT NULL,
    data_id VARCHAR NOT NULL,
    request VARCHAR,
    dropped STRUCT(reason VARCHAR, instances INTEGER)[] NOT NULL,
    notes VARCHAR[] NOT NULL
);

CREATE TABLE stored_study_runs (
    study VARCHAR NOT NULL,
    dataset VARCHAR NOT NULL,
    grouping VARCHAR NOT NULL,
    repeat INTEGER NOT NULL,
    run_id VARCHAR NOT NULL
);

-- The checks of one grouping of a study. Their trials and outcome are stored like a run's.
CREATE TABLE stored_checks (
    study VARCHAR NOT NULL,
    grouping VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    datasets INTEGER NOT NULL,
    fits_total INTEGER NOT NULL,
    work DOUBLE NOT NULL
);

CREATE TABLE stored_data (
    data_id VARCHAR NOT NULL,
    train_instances INTEGER NOT NULL,
    eval_instances INTEGER NOT NULL,
    holdout_instances INTEGER NOT NULL,
    labels VARCHAR[] NOT NULL,
    label_counts INTEGER[] NOT NULL
);

CREATE TABLE stored_instances (
    data_id VARCHAR NOT NULL,
    holdout BOOLEAN NOT NULL,
    position INTEGER NOT NULL,
    identifier VARCHAR NOT NULL,
    labels VARCHAR[] NOT NULL,
    instance_group VARCHAR,
    sentence VARCHAR,
    details VARCHAR,
    target DOUBLE,
    weight DOUBLE
);

-- A setup is the data, grouping, folds, learner and metric. Runs with the same one share fits.
CREATE TABLE stored_runs (
    run_id VARCHAR NOT NULL,
    setup_id VARCHAR NOT NULL,
    data_id VARCHAR NOT NULL,
    strategy VARCHAR NOT NULL,
    action VARCHAR,
    paper_ties BOOLEAN NOT NULL,
    learner VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    folds INTEGER,
    fold_of_instance SMALLINT[],
    fits_total INTEGER NOT NULL,
    instances INTEGER NOT NULL,
    majority_correct INTEGER,
    majority_score DOUBLE,
    work DOUBLE NOT NULL,
    task VARCHAR NOT NULL,
    positive VARCHAR
);

CREATE TABLE stored_sets (
    run_id VARCHAR NOT NULL,
    feature_set VARCHAR NOT NULL,
    description VARCHAR,
    pinned BOOLEAN NOT NULL,
    distinct_features BIGINT NOT NULL,
    occurrences BIGINT NOT NULL
);

-- The subset has a 1 or a 0 for each of the setup's non-empty sets, in order of their names.
CREATE TABLE stored_fits (
    setup_id VARCHAR NOT NULL,
    fit_id BIGINT NOT NULL,
    split VARCHAR NOT NULL,
    subset VARCHAR,
    scored INTEGER NOT NULL,
    correct INTEGER,
    incorrect INTEGER,
    score DOUBLE,
    mean_score DOUBLE,
    loss DOUBLE,
    distinct_features BIGINT NOT NULL,
    occurrences BIGINT NOT NULL,
    converged BOOLEAN NOT NULL,
    seconds DOUBLE NOT NULL,
    finished_at TIMESTAMPTZ NOT NULL
);

-- Under cross-validation only. A fit's pooled row follows when its last fold is in.
CREATE TABLE stored_folds (
    setup_id VARCHAR NOT NULL,
    fit_id BIGINT NOT NULL,
    fold INTEGER NOT NULL,
    correct INTEGER,
    incorrect INTEGER,
    score DOUBLE,
    mean_score DOUBLE,
    loss DOUBLE,
    tally DOUBLE[] NOT NULL,
    converged BOOLEAN NOT NULL,
    seconds DOUBLE NOT NULL,
    finished_at TIMESTAMPTZ NOT NULL
);

-- For each scored instance in order, the index from 0 of its predicted label in stored_data.
-- A regression has its numbers instead.
CREATE TABLE stored_predictions (
    setup_id VARCHAR NOT NULL,
    fit_id BIGINT NOT NULL,
    predicted SMALLINT[],
    numbers DOUBLE[]
);

-- Each place in a search at which it asked for a fit. The fit itself may be yet to come.
CREATE TABLE stored_trials (
    run_id VARCHAR NOT NULL,
    setup_id VARCHAR NOT NULL,
    split VARCHAR NOT NULL,
    phase VARCHAR NOT NULL,
    round INTEGER,
    feature_set VARCHAR,
    action VARCHAR,
    features INTEGER,
    predicted BOOLEAN NOT NULL,
    fit_id BIGINT NOT NULL
);

-- The trials that a search went on from. A set may be dropped and added any number of times.
CREATE TABLE stored_steps (
    run_id VARCHAR NOT NULL,
    phase VARCHAR NOT NULL,
    round INTEGER,
    feature_set VARCHAR,
    action VARCHAR,
    sets_used INTEGER NOT NULL,
    fit_id BIGINT NOT NULL
);

-- Each set's final rank.
CREATE TABLE stored_removals (
    run_id VARCHAR NOT NULL,
    round INTEGER,
    feature_set VARCHAR NOT NULL,
    rank INTEGER NOT NULL,
    decided_by VARCHAR NOT NULL,
    tied_with VARCHAR[] NOT NULL
);

-- The result of recursive feature elimination.
CREATE TABLE stored_survivors (
    run_id VARCHAR NOT NULL,
    size INTEGER NOT NULL,
    features VARCHAR[] NOT NULL
);

CREATE TABLE stored_survivor_shares (
    run_id VARCHAR NOT NULL,
    grouping VARCHAR NOT NULL,
    feature_set VARCHAR NOT NULL,
    distinct_features INTEGER NOT NULL,
    survivors INTEGER NOT NULL
);

-- How a run ended. A failure is deleted when the run is tried again.
CREATE TABLE stored_outcomes (
    run_id VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    reason VARCHAR,
    ended_at TIMESTAMPTZ NOT NULL
);

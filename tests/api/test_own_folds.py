"""Splitters, named folds and time order: scikit-learn's scores, and checks that respect them."""

import numpy as np
import polars as pl
import pytest
from sklearn import model_selection as ms
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import GaussianNB

from commands import CHECKED, run_inline
from prepablate import AblationError, AblationSelector, Study
from prepablate_engine.analysis.checks import checks_of
from prepablate_engine.data.shuffles import draw_donors
from prepablate_engine.planning.study import plan_datasets, plan_request
from prepablate_engine.settings import Inputs, Method, Request
from python_helpers import ablate_inline
from table_helpers import read, write

ROWS = 120
DRAW = np.random.default_rng(0)
X = DRAW.normal(size=(ROWS, 2))
Y = (X[:, 0] + DRAW.normal(size=ROWS) > 0).astype(int)
GROUPS = DRAW.integers(15, size=ROWS)
TABLE = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "label": Y})
SPLITTERS = [
    ms.GroupKFold(3),
    ms.LeaveOneGroupOut(),
    ms.GroupShuffleSplit(4, random_state=0),
    ms.ShuffleSplit(3, train_size=0.5, test_size=0.3, random_state=0),
    ms.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
    ms.TimeSeriesSplit(4, gap=3, max_train_size=40),
    ms.TimeSeriesSplit(12),
    ms.PredefinedSplit(np.where(GROUPS < 5, 0, -1)),
]


def groups_for(splitter):
    return GROUPS if "Group" in type(splitter).__name__ else None


def fold_scores(study):
    query = "SELECT accuracy FROM folds WHERE phase = 'reference' AND study = ? ORDER BY fold"
    return study.sql(query, [study.name])["accuracy"].to_list()


@pytest.mark.parametrize("splitter", SPLITTERS[2:6] + SPLITTERS[7:], ids=lambda s: type(s).__name__)
def test_scores_are_those_of_cross_val_score(tmp_path, splitter):
    groups = groups_for(splitter)
    study = ablate_inline(tmp_path, X, Y, GaussianNB(), cv=splitter, groups=groups, encode=False)
    splits = list(splitter.split(X, Y, groups))
    if len(splits) > 1:
        assert fold_scores(study) == pytest.approx(
            ms.cross_val_score(GaussianNB(), X, Y, cv=splits)
        )
    gold = np.concatenate([Y[test] for _, test in splits])
    predicted = np.concatenate([GaussianNB().fit(X[a], Y[a]).predict(X[b]) for a, b in splits])
    reference = study.fits.filter(phase="reference")
    assert reference["score"][0] == pytest.approx(balanced_accuracy_score(gold, predicted))
    query = (
        "SELECT count(*), count(*) FILTER (is_correct) FROM predictions WHERE phase = 'reference'"
    )
    assert study.sql(query).row(0) == (len(gold), (gold == predicted).sum())


def checks_for(dataset, splits=None, **method):
    request = Request(Inputs(), Method(**method))
    plan = plan_datasets(request, [dataset], evaluation=False, splits=splits)
    [setup] = checks_of(plan.runs)[0].setups
    return setup


@pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda each: type(each).__name__)
def test_the_checks_keep_to_the_users_folds(tmp_path, splitter):
    groups = groups_for(splitter)
    splits = [(train, np.sort(test)) for train, test in splitter.split(X, Y, groups)]
    setup = checks_for(read(tmp_path / "t.csv", TABLE), splits)
    scoring = [name for name in setup.splits if name.startswith("part")]
    assert scoring
    for name in scoring:
        choosing = setup.splits[name.replace("part", "not")]
        assert not np.isin(np.concatenate(sum(choosing.rows, ())), setup.splits[name].scored).any()
    for train, test in (rows for s in (setup.selection, *setup.splits.values()) for rows in s.rows):
        if isinstance(splitter, ms.TimeSeriesSplit):
            assert train.max() + splitter.gap < test.min()
        elif groups is not None or isinstance(splitter, ms.PredefinedSplit):
            assert not np.isin(GROUPS[train], GROUPS[test]).any()
    donors = draw_donors(setup.data.units, setup.selection.parts(ROWS), np.random.default_rng(0))
    assert (donors != np.arange(ROWS)).mean() > 0.5
    for rows in (rows for pair in setup.selection.rows for rows in pair):
        assert set(donors[rows]) <= set(rows)


def test_rows_without_a_label_do_not_move_the_splits(tmp_path):
    splits = list(ms.KFold(3).split(X))
    y = np.where(np.arange(ROWS) % 10, Y, np.nan)
    study = ablate_inline(tmp_path, X, y, GaussianNB(), cv=iter(splits), encode=False)
    labelled = [(train[train % 10 > 0], test[test % 10 > 0]) for train, test in splits]
    assert fold_scores(study) == pytest.approx(ms.cross_val_score(GaussianNB(), X, Y, cv=labelled))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": [([0, 1, 2], [2, 3])]}, "trains on 1 of its test rows"),
        ({"cv": [([0, 1], [ROWS])]}, "must hold positions"),
        ({"cv": []}, "gives no split"),
        ({"cv": ms.GroupKFold()}, "groups"),
        ({"cv": ms.KFold(), "repeats": 2}, "`repeats`: your own folds"),
        ({"cv": ms.KFold(), "holdout": 0.2}, "`holdout`: a share"),
        ({"time": GROUPS, "groups": GROUPS}, "by time or by groups"),
        ({"time": ["soon"] * ROWS}, "must hold dates or numbers"),
        ({"time": np.where(GROUPS, GROUPS, np.nan)}, "has no time"),
    ],
)
def test_folds_that_cannot_be_used_are_refused(tmp_path, options, message):
    with pytest.raises(AblationError, match=message):
        ablate_inline(tmp_path, X, Y, **options)


@pytest.mark.parametrize(
    ("option", "column", "splitter"),
    [
        ("--folds-from", GROUPS - 1, ms.PredefinedSplit(GROUPS - 1)),
        ("--time-column", np.datetime64("2024-01-01") + np.arange(ROWS), ms.TimeSeriesSplit()),
    ],
)
def test_a_column_of_a_file_settles_the_folds(tmp_path, option, column, splitter):
    path = write(
        tmp_path / "t.csv", TABLE.with_columns(own=column).sample(ROWS, shuffle=True, seed=0)
    )
    store, learner = tmp_path / "s.duckdb", "sklearn.naive_bayes.GaussianNB"
    run_inline("run", path, option, "own", "--learner", learner, "--store", store)
    study = Study(store=store)
    assert fold_scores(study) == pytest.approx(ms.cross_val_score(GaussianNB(), X, Y, cv=splitter))
    assert sorted(study.ranking["feature_set"]) == ["a", "b"]


@pytest.mark.parametrize("seed", range(5))
def test_no_fit_trains_on_a_moment_that_it_scores_or_a_later_one(tmp_path, seed):
    month = np.random.default_rng(seed).integers(1, 13, size=ROWS)
    table = TABLE.with_columns(month=pl.Series([f"2024-{each}" for each in month]))
    setup = checks_for(read(tmp_path / "t.csv", table, time_column="month"))
    held = checks_for(read(tmp_path / "t.csv", table, time_column="month"), holdout_fraction=0.2)
    assert len(setup.splits) > 2 and 0.2 <= len(held.data.holdout) / ROWS < 0.35
    for split in setup.selection, *setup.splits.values(), held.selection, held.data.final:
        assert all(month[train].max() < month[test].min() for train, test in split.rows)


def test_scored_files_must_come_after_the_training_rows(tmp_path):
    table = TABLE.with_row_index("day")
    train, test = write(tmp_path / "a.csv", table[60:]), write(tmp_path / "b.csv", table[:60])
    assert plan_request(Request(Inputs((test,), (train,), time_column="day"))).runs
    done = run_inline("run", train, "--eval", test, "--time-column", "day", status=(1, 2))
    assert "the future would be trained on" in done.stderr


def test_a_shuffle_of_a_series_keeps_neighbours_together():
    moments, draw = np.random.default_rng(0).permutation(100), np.random.default_rng(0)
    donors = draw_donors(np.arange(100), [np.arange(100)], draw, moments)
    assert (donors != np.arange(100)).mean() > 0.9
    assert abs(np.diff(moments[donors][moments.argsort()])).max() == 1


def test_in_a_series_the_sensor_is_needed_and_random_walks_are_not(tmp_path):
    draw = np.random.default_rng(0)
    label = (draw.random(400) < 0.06).cumsum() % 2
    table = pl.DataFrame(draw.normal(size=(400, 2)).cumsum(axis=0)).with_columns(
        date=np.datetime64("2024-01-01") + np.arange(400),
        sensor=1.5 * label + draw.normal(size=400),
        label=label,
    )
    store = tmp_path / "s.duckdb"
    done = run_inline("run", write(tmp_path / "t.csv", table), "--store", store, CHECKED)
    assert "5 folds in time order" in done.output
    query = "SELECT feature_set, verdict FROM verdicts WHERE verdict <> 'no evidence'"
    assert Study(store=store).sql(query).rows() == [("sensor", "needed")]


def test_a_selector_passes_groups_to_its_splitter():
    selector = AblationSelector(GaussianNB(), n_sets=1, cv=ms.GroupKFold(3)).fit(X, Y, GROUPS)
    assert selector.support_.tolist() == [True, False]

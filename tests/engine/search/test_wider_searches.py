"""Floating, exhaustive and Shapley searches, against mlxtend and brute force on scikit-learn."""

import os
from itertools import combinations, permutations
from math import factorial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from mlxtend.feature_selection import ExhaustiveFeatureSelector, SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import NearestCentroid

import oracle
from commands import rows, run_inline, started, wait_for, write_study
from odd_learners import hanging
from prepablate import AblationError, AblationSelector
from prepablate_engine.search.shapley import weights_of_one_size
from python_helpers import ablate_inline

FOLDS = StratifiedKFold(2, shuffle=True, random_state=0)


def entangled(columns, seed=0):
    """Columns that overlap, so that the best subsets do not lie within each other."""
    draw = np.random.default_rng(seed)
    y = np.arange(120) % 2
    X = draw.normal(size=(120, columns)) @ draw.normal(size=(columns, columns))
    return X + np.outer(y, draw.normal(size=columns) * 1.5), y


def searched(folder, X, y, strategy, **options):
    settings = {"strategy": strategy, "metric": "accuracy", "encode": False} | options
    return ablate_inline(folder, X, y, NearestCentroid(), **settings)


def scores_by_size(study):
    return dict(study.path.select("sets_used", "score").iter_rows())


def test_exhaustive_search_equals_mlxtends(tmp_path):
    X, y = entangled(6)
    study = searched(tmp_path, X, y, "exhaustive")
    theirs = ExhaustiveFeatureSelector(NearestCentroid(), 1, 6, print_progress=False, cv=FOLDS)
    expected = {
        tuple(f"x{at}" for at in each["feature_idx"]): each["avg_score"]
        for each in theirs.fit(X, y).subsets_.values()
    }
    tried = study.sql("SELECT feature_sets, score FROM subsets").iter_rows()
    assert {tuple(sets): score for sets, score in tried} == pytest.approx(expected)
    for size, sets, score in study.path.select("sets_used", "feature_sets", "score").iter_rows():
        best = max(score for subset, score in expected.items() if len(subset) == size)
        assert score == pytest.approx(best) == expected[tuple(sets)]
    assert sorted(scores_by_size(study)) == [1, 2, 3, 4, 5, 6]


def test_floating_search_is_nowhere_worse_than_mlxtends_and_beats_backward(tmp_path):
    X, y = entangled(7, seed=5)
    study = searched(tmp_path, X, y, "floating")
    theirs = SequentialFeatureSelector(NearestCentroid(), 1, forward=False, floating=True, cv=FOLDS)
    ours, backward = scores_by_size(study), scores_by_size(searched(tmp_path, X, y, "backward"))
    for size, subset in theirs.fit(X, y).subsets_.items():
        assert ours[size] >= subset["avg_score"] - 1e-12
    assert any(ours[size] > backward[size] for size in ours)
    assert study.runs["fits_done"].item() == study.runs["fits_total"].item()
    [(size, sets)] = study.recommendations.select("sets_used", "feature_sets").iter_rows()
    assert sorted(sets) == study.path.filter(sets_used=size)["feature_sets"].item().to_list()


def test_the_selector_takes_its_subset_from_the_path():
    X, y = entangled(6)
    options = {"strategy": "exhaustive", "metric": "accuracy", "cv": 2, "encode": False}
    selector = AblationSelector(NearestCentroid(), n_sets=2, **options).fit(X, y)
    theirs = ExhaustiveFeatureSelector(NearestCentroid(), 2, 2, print_progress=False, cv=FOLDS)
    assert tuple(selector.get_support(indices=True)) == theirs.fit(X, y).best_idx_
    assert selector.path_["sets_used"].to_list() == [6, 2, 1]


@pytest.mark.parametrize(
    ("strategy", "sizes", "fits"), [("backward", [5, 4, 3], 15), ("forward", [5, 1, 2, 3], 18)]
)
def test_a_search_that_stops_early_is_the_start_of_the_whole(tmp_path, strategy, sizes, fits):
    X, y = entangled(5)
    short = searched(tmp_path, X, y, strategy, stop_at=3)
    whole = searched(tmp_path, X, y, strategy)
    assert short.path["sets_used"].to_list() == sizes
    columns = ["feature_sets", "score"]
    assert short.path.select(columns).equals(whole.path.select(columns).head(len(sizes)))
    assert short.runs["fits_done"].item() == fits
    assert set(short.ranking["feature_set"][:3]) == set(short.path["feature_sets"][-1])
    assert short.ranking["mean_rank"].to_list() == [1, 2, 3, 4, 5]


def test_too_many_subsets_are_refused_before_any_fit(tmp_path):
    with pytest.raises(AblationError, match=r"limit of 70,000 fits.*stop_at\W* 4"):
        searched(tmp_path, *entangled(30), "exhaustive")
    assert not (tmp_path / "store.duckdb").exists()


def test_shapley_values_equal_the_mean_gain_over_all_orders(tmp_path):
    store = tmp_path / "store.duckdb"
    inputs = write_study(tmp_path, finders=4, extractors=1)
    run_inline("run", *inputs, "--by", "wfr", "--strategy", "shapley", "--store", store)
    sets, pooled = ["f0", "f1", "f2", "f3"], []
    for dataset in "alpha", "beta":
        train, test = (
            oracle.read_instances(tmp_path / f"{part}/{dataset}.feats")
            for part in ("train", "test")
        )
        labels = sorted(instance.labels[0] for instance in train)
        guesses = {frozenset(): [max(labels, key=labels.count)] * len(test)}
        for subset in (frozenset(c) for n in (1, 2, 3, 4) for c in combinations(sets, n)):
            guesses[subset], _ = oracle.predict(train, test, subset, "wfr")
        hits = {s: np.equal(own, [i.labels[0] for i in test]) * 1.0 for s, own in guesses.items()}
        gains = np.zeros((len(sets), len(test)))
        for order in permutations(sets):
            for at, name in enumerate(order):
                step = hits[frozenset(order[: at + 1])] - hits[frozenset(order[:at])]
                gains[sets.index(name)] += step / factorial(len(sets))
        found = rows(store, "FROM shapley WHERE dataset = ? ORDER BY feature_set", dataset)
        assert [row["value"] for row in found] == pytest.approx(gains.mean(axis=1))
        # Student's quantile for 40 instances.
        margins = 2.02269 * gains.std(axis=1, ddof=1) / len(test) ** 0.5
        assert [r["value_high"] - r["value"] for r in found] == pytest.approx(margins, rel=1e-4)
        assert {row["sampling_error"] for row in found} == {0}
        pooled.append(gains.mean(axis=1))
    whole = rows(store, "FROM shapley WHERE dataset IS NULL ORDER BY feature_set")
    assert [row["value"] for row in whole] == pytest.approx(np.mean(pooled, axis=0))

    run_inline("run", *inputs, "--by", "wfr", "--store", store)
    ranking = pl.read_csv(run_inline("report", "--format", "csv", "--store", store).stdout_bytes)
    assert ranking.sort("feature_set")["shapley"].to_list() == [row["value"] for row in whole]


def test_sampled_values_sum_to_the_whole_gain_and_twins_share_theirs(tmp_path):
    X, y = entangled(12)
    X[:, 0] += 5 * y
    study = ablate_inline(tmp_path, np.column_stack([X, X[:, 0]]), y, strategy="shapley")
    values = study.sql("FROM shapley WHERE dataset IS NULL")
    gain = study.sql("SELECT reference_score - majority_score FROM baselines")[0, 0]
    assert values["value"].sum() == pytest.approx(gain)
    twins = values.filter(pl.col("feature_set").is_in(["x0", "x12"]))
    assert 0 < twins["sampling_error"].max() < twins["value"].min() / 10
    assert np.ptp(twins["value"].to_numpy()) < 4 * twins["sampling_error"].max()
    assert study.runs["fits_done"].item() < 2100
    by_value = values.sort("value", descending=True)["feature_set"]
    assert study.ranking["feature_set"].equals(by_value)


def test_a_sample_of_subsets_is_unbiased():
    members = np.array([[at in c for at in range(5)] for c in combinations(range(5), 2)])
    scores = np.random.default_rng(0).random(len(members))
    samples = map(list, combinations(range(len(members)), 3))
    mean = np.mean([weights_of_one_size(members[s]) @ scores[s] for s in samples], axis=0)
    assert mean == pytest.approx(weights_of_one_size(members) @ scores)


@pytest.mark.parametrize("strategy", ["floating", "exhaustive", "shapley"])
def test_each_resumes_after_a_kill_to_the_uninterrupted_result(tmp_path, strategy):
    X, y = entangled(5)
    pl.DataFrame(X).with_columns(y=y).write_csv(tmp_path / "t.csv")
    learner = ["--learner", "odd_learners.Cued", "--param", f"folder={tmp_path}"]
    command = ["run", tmp_path / "t.csv", "--label", "y", "--cv", 2, "--strategy", strategy]
    command += [*learner, "--param", "width=2" if strategy == "floating" else "width=3"]
    killed, whole = tmp_path / "killed.duckdb", tmp_path / "whole.duckdb"
    environment = os.environ | {"PYTHONPATH": str(Path(oracle.__file__).parent)}
    (tmp_path / "hang").touch()
    with started(*command, "--jobs", 1, "--store", killed, env=environment) as process:
        wait_for(lambda: hanging(tmp_path) and len(rows(killed, "FROM fits")) > 11, seconds=60)
        process.kill()
        process.wait()
    (tmp_path / "hang").unlink()
    assert rows(killed, "SELECT status FROM studies") == [{"status": "interrupted"}]
    run_inline("resume", "--store", killed)
    run_inline(*command, "--store", whole)
    for query in [
        "SELECT phase, round, feature_set, feature_sets, score FROM subsets",
        "SELECT sets_used, feature_sets, score FROM path",
        "SELECT feature_set, rank FROM removals",
        "SELECT feature_set, value, value_high FROM shapley",
    ]:
        assert rows(killed, f"{query} ORDER BY ALL") == rows(whole, f"{query} ORDER BY ALL")

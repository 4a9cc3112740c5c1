"""`score`, `compare`, and what `status` says of each study."""

import json
import shutil

import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import NearestCentroid

import oracle
from commands import feature_lines, rows, run_inline, write_study
from prepablate import Study
from prepablate_engine.search.subset_names import resolve_subsets
from prepablate_store.errors import SettingError
from python_helpers import ablate_inline, folds_of, pooled_score


@pytest.fixture(scope="module")
def two_studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    inputs = write_study(folder, ["alpha"], finders=3, extractors=2)
    (folder / "held").mkdir()
    lines = feature_lines(30, seed=9, prefix="held", finders=3, extractors=2)
    (folder / "held/alpha.feats").write_text("".join(lines))
    common = [*inputs, "--holdout", folder / "held", "--by", "wfr", "--store", folder / "s.duckdb"]
    run_inline("run", *common, "--name", "stiff", "--C", 30)
    run_inline("run", *common, "--name", "plain")
    return folder


@pytest.fixture
def store(two_studies, tmp_path):
    return shutil.copy(two_studies / "s.duckdb", tmp_path)


def margin_of(gains):
    """Student's, as if one more instance had gone each way."""
    variance = np.var(gains, ddof=1) / len(gains) + 2 / len(gains) ** 2
    return stats.t.ppf(0.975, len(gains) - 1) * variance**0.5


def test_subsets_score_as_in_scikit_learn_and_leave_the_ablation_in_sight(two_studies, store):
    before = len(rows(store, "FROM stored_fits"))
    said = run_inline("score", "--subset", "F0, f2", "--subset", "f1", "--store", store).stdout
    assert "Subsets against all sets" in said
    train = oracle.read_instances(two_studies / "train/alpha.feats")
    scores = rows(store, "FROM subset_scores WHERE dataset IS NULL")
    assert len(scores) == 4
    for row in scores:
        test = oracle.read_instances(two_studies / ("test", "held")[row["holdout"]] / "alpha.feats")
        own, whole = (
            np.equal(oracle.predict(train, test, sets, "wfr")[0], [i.labels[0] for i in test]) * 1
            for sets in (row["feature_sets"], ["f0", "f1", "f2"])
        )
        assert (row["score"], row["reference_score"]) == (own.mean(), whole.mean())
        assert row["difference_high"] - row["difference"] == pytest.approx(margin_of(own - whole))
    # The ablation had both subsets on its evaluation instances, so at most the holdout is new.
    assert len(rows(store, "FROM stored_fits")) <= before + 2
    assert Study(store=store).name == "plain"
    run_inline("score", "--subset", "F0, f2", "--subset", "f1", "--store", store)
    run_inline("score", "--subset", "f*", "--store", store)
    names = {row["study"] for row in rows(store, "FROM studies")}
    assert names == {"plain", "stiff", "plain-subsets", "plain-subsets-2"}


def test_names_are_read_as_typed():
    sets = {"column": ["age", "height, cm", "lab_a", "lab_b"], "prefix": ["age", "lab"]}
    assert resolve_subsets(["height, cm,lab_*"], sets, None) == (
        "column",
        {"height, cm, lab_*": ["height, cm", "lab_a", "lab_b"]},
    )
    for given, message in [
        ("agee", "Did you mean 'age'"),
        ("age", "column and prefix each have"),
        ("lab,lab_a", "just one of"),
        (" , ", "name the sets"),
    ]:
        with pytest.raises(SettingError, match=message):
            resolve_subsets([given], sets, None)


def test_two_studies_are_compared_instance_by_instance(store):
    found = Study("plain", store).compare("stiff")
    assert found.settings.rows() == [("C", "0.01", "30")]
    query = "SELECT is_correct FROM predictions WHERE phase = 'reference' AND study = ?"
    query += " AND holdout = ? ORDER BY position"
    assert found.scores["holdout"].to_list() == [False, True]
    for score in found.scores.iter_rows(named=True):
        plain, stiff = (
            np.array([row["is_correct"] for row in rows(store, query, name, score["holdout"])]) * 1
            for name in ("plain", "stiff")
        )
        assert score["difference"] == pytest.approx(stiff.mean() - plain.mean())
        margin = score["difference"] - score["difference_low"]
        assert margin == pytest.approx(margin_of(stiff - plain))
    ranks = dict(Study("stiff", store).ranking.select("feature_set", "mean_rank").iter_rows())
    assert dict(found.sets.select("feature_set", "second_rank").iter_rows()) == ranks
    assert (
        "Settings that differ" in run_inline("compare", "plain", "stiff", "--store", store).stdout
    )


def test_status_gives_each_studys_score_and_what_sets_it_apart(store):
    status = json.loads(run_inline("status", "--format", "json", "--store", store).stdout)
    shown = {each["study"]: (each["score"], each["set_apart_by"]) for each in status["studies"]}
    scores = {row["study"]: row["score"] for row in rows(store, "FROM path WHERE step = 0")}
    assert shown == {"plain": (scores["plain"], "C 0.01"), "stiff": (scores["stiff"], "C 30")}
    assert f"{scores['stiff']:.4f} accuracy" in run_inline("status", "--store", store).stdout


def test_data_from_python_is_scored_and_paired_only_where_its_rows_are_the_same(tmp_path):
    draw = np.random.default_rng(0)
    y = draw.integers(2, size=80)
    X = draw.normal(size=(80, 3)) + np.outer(y, [1, 0.5, 0])
    options = {"encode": False, "strategy": "loo"}
    study = ablate_inline(tmp_path, X, y, NearestCentroid(), **options)
    expected = pooled_score(NearestCentroid(), X[:, [0, 2]], y, folds_of(study))
    assert study.score(["x0", "x2"])["score"].item() == pytest.approx(expected)

    fewer = ablate_inline(tmp_path, X[:60], y[:60], NearestCentroid(), **options)
    assert study.compare(fewer).scores["instances"].to_list() == [60]
    others = ablate_inline(tmp_path, X[::-1], y[::-1], NearestCentroid(), **options)
    assert study.compare(others).scores.is_empty()
    said = run_inline("compare", study.name, others.name, "--store", study.store).stdout
    assert "cannot be paired" in said

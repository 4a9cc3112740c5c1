"""`--C auto`, and `--sets` for feature files, against scikit-learn."""

import json

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import oracle
from commands import rows, run_inline, write_study
from python_helpers import ablate_inline


def test_C_is_chosen_on_training_rows_and_stored_as_a_number(tmp_path):
    draw = np.random.default_rng(0)
    y = np.arange(160) % 2
    # Only a loosely held fit can take the large shared noise out of two columns' difference.
    X = 40 * draw.normal(size=(160, 1)) + draw.normal(size=(160, 2)) / 3 + np.outer(y, [1, 0])
    train, folds = (X[:100], y[:100]), StratifiedKFold(5, shuffle=True, random_state=0)

    def correct(C):
        model = make_pipeline(StandardScaler(), LinearSVC(C=C, tol=1e-10))
        return (cross_val_predict(model, *train, cv=folds) == train[1]).sum()

    expected = max([1, 0.1, 10, 0.01, 100, 0.001], key=correct)
    assert expected != 1
    for labels in y[100:], 1 - y[100:]:
        options = {"C": "auto", "metric": "accuracy", "cv": None, "evaluation": (X[100:], labels)}
        study = ablate_inline(tmp_path, *train, **options)
        query = "SELECT settings, notes FROM studies JOIN datasets USING (study) WHERE study = ?"
        [stored] = rows(study.store, query, study.name)
        assert json.loads(stored["settings"])["method"]["C"] == expected
        assert stored["notes"][-1].startswith(f"C = {expected:g} was chosen")


def test_a_file_of_sets_groups_finders_and_extractors(tmp_path):
    store, sets = tmp_path / "store.duckdb", tmp_path / "sets.toml"
    command = ["run", *write_study(tmp_path, ["alpha"]), "--sets", sets, "--store", store]
    sets.write_text('left = ["f0", "f1:*"]\none = "f2:e0"')
    run_inline(*command)
    train, test = (oracle.read_instances(tmp_path / p / "alpha.feats") for p in ("train", "test"))
    left = {f"f{finder}:e{extractor}" for finder in (0, 1) for extractor in range(3)}
    expected = {"left": left, "one": {"f2:e0"}, "(other)": {"f2:e1", "f2:e2"}}
    alone = rows(store, "FROM fits WHERE phase = 'only'")
    assert len(alone) == len(expected)
    for fit in alone:
        correct, mean_score = oracle.score([(train, test)], expected[fit["feature_set"]], "combo")
        assert (fit["correct"], fit["mean_score"]) == (correct, pytest.approx(mean_score, abs=1e-7))
    sets.write_text('left = ["f9"]')
    assert "'f9:*' matches no" in run_inline(*command, status=1).stderr

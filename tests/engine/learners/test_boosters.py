"""XGBoost, LightGBM and CatBoost score as in a script that gives them categories and gaps."""

import numpy as np
import pandas as pd
import pytest

from commands import run_inline
from prepablate import Study
from python_helpers import ablate_inline, folds_of, pooled_score, score_of

BOOSTERS = {
    "lightgbm.LGBMClassifier": {"n_estimators": 4, "n_jobs": 1, "min_data_per_group": 5},
    "xgboost.XGBClassifier": {"n_estimators": 4, "n_jobs": 1, "enable_categorical": True},
    "catboost.CatBoostClassifier": {"n_estimators": 4, "thread_count": 1, "random_state": 0},
}


@pytest.fixture
def shops():
    draw = np.random.default_rng(0)
    shop, dose = draw.integers(12, size=240), draw.normal(size=240).round(2)
    y = (shop % 2 + dose + draw.normal(size=240) > 0.5).astype(int)
    X = pd.DataFrame({"dose [mg]": dose, "shop": [f"s{n:02}" for n in shop], "same": 1.5})
    X.loc[(y == 1) & (draw.random(240) < 0.2), "dose [mg]"] = np.nan
    X.loc[::17, "shop"] = None
    return X, y


@pytest.mark.parametrize("source", ["frame", "file"])
@pytest.mark.parametrize("path", BOOSTERS)
def test_categories_and_gaps_come_as_they_are(tmp_path, monkeypatch, capfd, shops, path, source):
    monkeypatch.chdir(tmp_path)
    library, name = path.split(".")
    booster, params, (X, y) = getattr(pytest.importorskip(library), name), BOOSTERS[path], shops
    if source == "frame":
        study = ablate_inline(tmp_path, X, y, booster(**params), strategy="loo", quick=True)
    else:
        X.assign(label=y).to_csv("shops.csv", index=False)
        options = [f"--param={name}={value}" for name, value in params.items()]
        run_inline("run", "shops.csv", "--learner", path, *options, "--strategy=loo", "--cv=2")
        study = Study()
    assert "Info" not in capfd.readouterr().out
    assert not (tmp_path / "catboost_info").exists()

    X, fitting = X.set_axis(["dose", "shop", "same"], axis=1), {}
    if library == "catboost":
        X, fitting = X.fillna({"shop": "(missing)"}), {"cat_features": ["shop"]}
    X = X.astype({"shop": "category"})
    for columns, fit in (X, ["reference"]), (X[["shop"]], ["only", "shop"]):
        expected = pooled_score(booster(**params), columns, y, folds_of(study), params=fitting)
        assert score_of(study, *fit) == pytest.approx(expected)


def test_catboost_may_name_its_categories_itself(tmp_path, shops):
    catboost, (X, y) = pytest.importorskip("catboost"), shops
    model = catboost.CatBoostClassifier(n_estimators=4, thread_count=1, cat_features=["shop"])
    study = ablate_inline(tmp_path, X.fillna({"shop": ""}), y, model, strategy="loo", quick=True)
    assert score_of(study, "only", "shop") > 0.55
    assert score_of(study, "only", "same") == 0.5

"""Arguments of `ablate` that bear on each other."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from prepablate import AblationError
from python_helpers import ablate_inline

X = pl.DataFrame(np.random.default_rng(0).integers(4, size=(60, 3)), ["a", "b", "c"])
y = np.where(X["a"] > 1, "yes", "no")


@pytest.mark.parametrize("mask", [[False, False, True], np.array([False, False, True])])
def test_booleans_are_a_mask_and_not_the_positions_0_and_1(mask, tmp_path):
    study = ablate_inline(tmp_path, X, y, ignore=mask)
    assert study.ranking["feature_set"].to_list() == ["a", "b"]


@pytest.mark.parametrize(
    ("values", "learner"),
    [(X, make_pipeline(LogisticRegression())), (csr_array(X.to_numpy()), None)],
)
def test_columns_that_are_not_encoded_cannot_be_made_categories(values, learner, tmp_path):
    with pytest.raises(AblationError, match="`categorical`: it says how to encode"):
        ablate_inline(tmp_path, values, y, learner, categorical=[0])


def test_a_model_predicts_labels_as_training_spells_them(tmp_path):
    evaluation = X[:20], np.char.upper(y[:20])
    study = ablate_inline(tmp_path, X, y, evaluation=evaluation, cv=None)
    assert set(study.model().predict(X)) == {"yes", "no"}


def test_a_column_as_text_shares_no_fit_with_the_same_as_categories(tmp_path):
    remarks = pl.Series([f"{label} w{n} again" for n, label in enumerate(y)])
    table = X.select("b", remark=remarks)
    as_text, as_categories = (
        ablate_inline(tmp_path, table, y, **{setting: "remark"}).path["score"][0]
        for setting in ("text", "categorical")
    )
    assert as_text == 1
    assert as_categories < 0.8


def test_a_pipeline_may_be_given_columns_of_lists(tmp_path):
    table = X.with_columns(tags=pl.Series([["new", str(n % 2)] for n in range(60)]))
    learner = make_pipeline(make_column_transformer(("passthrough", ["a"])), LogisticRegression())
    study = ablate_inline(tmp_path, table, y, learner, keep=None, ignore=None)
    assert study.ranking["feature_set"][0] == "a"

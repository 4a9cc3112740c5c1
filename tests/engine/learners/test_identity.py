"""Changed code, or a changed configuration, never reuses old fits."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from commands import rows, run_here
from prepablate import ablate
from prepablate_engine.learners.identity import identity
from python_helpers import ablate_inline, folds_of, pooled_score, score_of
from table_helpers import patients, write

HELPER = """
from functools import cache
FACTOR = {factor}
def scale(x): return x * FACTOR
@cache
def cached(): return {factor}
"""


@pytest.fixture
def identity_of(tmp_path, monkeypatch):
    """Loads the user's modules anew, as the next command would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "own_package").mkdir()

    def identity_of(top, body, factor, comment=""):
        for helper in "own_helper.py", "own_package/helper.py":
            (tmp_path / helper).write_text(comment + HELPER.format(factor=factor))
        model = f"{top}\nclass Model:\n    def fit(self, x):\n        {body}\n"
        (tmp_path / "own_package/model.py").write_text(model)
        importlib.invalidate_caches()
        try:
            return identity(importlib.import_module("own_package.model").Model())
        finally:
            for name in [name for name in sys.modules if name.startswith("own_")]:
                del sys.modules[name]

    return identity_of


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("from own_helper import scale", "scale(x)"),
        ("from own_helper import cached", "cached()"),
        ("import own_helper", "own_helper.scale(x)"),
        ("import own_helper as h", "[h.FACTOR for _ in x]"),
        ("import own_helper", "getattr(own_helper, self.name)(x)"),
        ("import own_package.helper", "own_package.helper.FACTOR"),
        ("", "import own_helper; own_helper.FACTOR"),
        ("", "from own_package.helper import FACTOR"),
        ("", "from . import helper; helper.FACTOR"),
        ("", "from .helper import scale"),
        ("import importlib", "importlib.import_module('own_helper').FACTOR"),
    ],
)
def test_an_edit_to_a_module_that_the_classifier_uses_changes_its_identity(identity_of, top, body):
    before = identity_of(top, body, factor=1)
    assert identity_of(top, body, factor=1, comment="# This changes nothing.\n") == before
    assert identity_of(top, body, factor=2) != before


LAZY_MODEL = """
class Model:
    def fit(self, X, y):
        pass

    def predict(self, X):
        import lazy_answer
        return [lazy_answer.LABEL] * len(X)
"""


def test_workers_get_a_lazily_imported_module_as_it_is_now(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "lazy_model.py").write_text(LAZY_MODEL)
    table = write(tmp_path / "t.csv", patients().select("age", label="outcome"))
    for label in "sick", "well":
        (tmp_path / "lazy_answer.py").write_text(f"LABEL = {label!r}")
        run_here("run", table, "--learner", "lazy_model.Model", "--jobs", 1, "--name", label)
    query = "SELECT DISTINCT study, predicted FROM predictions ORDER BY study"
    predicted = [tuple(row.values()) for row in rows(tmp_path / "prepablate.duckdb", query)]
    assert predicted == [("sick", "sick"), ("well", "well")]


def test_scikit_learns_configuration_reaches_real_workers_and_the_identity(tmp_path):
    draw = np.random.default_rng(0)
    X = pd.DataFrame(draw.normal(size=(60, 2)), columns=["a", "b"])
    y = X["a"] > 0
    # The second step finds the name only if the first gives a frame.
    pick = make_column_transformer(("passthrough", ["a"]))
    model = make_pipeline(SimpleImputer(), pick, GaussianNB())
    plain = ablate_inline(tmp_path, X, y, GaussianNB())
    with config_context(transform_output="pandas"):
        assert ablate_inline(tmp_path, X, y, GaussianNB()).name != plain.name
        study = ablate(X, y, model, cv=2, jobs=1, store=plain.store, verbose=False)
        assert score_of(study) == pytest.approx(pooled_score(model, X, y, folds_of(study)))
    assert score_of(study, "only", "b") <= 0.5

"""A study as `print` and a notebook show it."""

import sys
from types import SimpleNamespace
from unittest.mock import Mock
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from prepablate import ablate
from prepablate.notebook import progress_bar
from prepablate_engine.runner.inline import InlineExecutor

NAME = "<script>$a$\x1b"


@pytest.fixture
def study_of(tmp_path, monkeypatch):
    monkeypatch.setattr("prepablate.ablation.open_executor", lambda *_: InlineExecutor())
    signal, noise = np.random.default_rng(0).normal(size=(2, 150))
    X, y = pl.DataFrame({NAME: signal, "noise": noise}), signal + np.sin(range(150)) > 0
    return lambda **options: ablate(X, y, cv=3, store=tmp_path / "s", verbose=False, **options)


def test_a_study_shows_its_answer_and_names_stay_text(study_of):
    study = study_of(quick=False)
    kept = study.recommendations.row(0, named=True)
    assert (kept["dataset"], kept["feature_sets"]) == (None, [NAME])
    assert study.verdicts["verdict"].to_list() == ["needed", "no evidence"]
    assert str(study).splitlines()[1].startswith(r"Needed: “<script>$a$\x1b”.")
    page = ElementTree.fromstring(study._repr_html_().replace("\x1b", ""))
    assert page.find("p/b").text == "<script>$a$"
    assert page.find(".//script") is None
    alone = [float(each.find("circle").get("cx")) for each in page.iter("svg")]
    assert alone[0] > alone[1]


def test_a_quick_study_says_how_to_get_the_rest(study_of):
    study = study_of(quick=True, strategy="forward")
    assert study.verdicts.is_empty()
    assert "again without `quick`" in " ".join(str(study).split())
    assert "Mean rank" in study._repr_html_()


def test_only_a_notebook_gets_a_progress_bar(monkeypatch):
    with progress_bar(wanted=True) as bar:
        assert bar is None
    ipython = Mock(get_ipython=lambda: SimpleNamespace(kernel=None))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    with progress_bar(wanted=True) as bar:
        bar(0.5, "a < b")
    shown, cleared = (call.args[0] for call in ipython.display.display().update.call_args_list)
    assert shown["text/html"] == '<progress value="0.500"></progress> a &lt; b'
    assert "text/html" not in cleared

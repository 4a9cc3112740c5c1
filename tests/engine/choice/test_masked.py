"""`choice check` and `choice evaluate` with a real pretrained model."""

import json
import sys

import numpy as np
import pytest
from treebanks import write_treebank

from commands import rows, run_here, run_inline
from prepablate_engine.choice.masked import MaskedModel
from prepablate_engine.choice.masked_checking import uses_in
from prepablate_engine.choice.prepositions import KNOWN_PREPOSITIONS
from prepablate_engine.features.embeddings.model import Marked

ESSAY = """A day out

I am very interested about history. It all depends
of the weather, but we hope to go with Dr. Smith (in June).
"""


def test_prepositions_are_found_by_their_spelling(tmp_path):
    text = "In a built-in 'on' mode, e.g. at\u00a0www.to.org/for, it's over.  To Mr. Li, INTO it"
    (path := tmp_path / "essay.txt").write_text(f"\ufeff{text}\r\n")
    uses = list(uses_in(path))
    words = [use.place.text[slice(*use.place.spans[0])] for use in uses]
    assert words == ["In", "on", "at", "over", "To", "INTO"]
    assert all(text[use.column - 1 :].startswith(w) for use, w in zip(uses, words, strict=True))
    assert uses[-1].place.text == "To Mr. Li, INTO it"


def test_without_the_extra_the_message_says_how_to_install_it(tmp_path, monkeypatch):
    (path := tmp_path / "essay.txt").write_text(ESSAY)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert 'pip install ".[lm]"' in run_here("choice", "check", path, status=1).stderr


def test_errors_are_flagged_at_their_places(small_model, tmp_path):
    (path := tmp_path / "essay.txt").write_text(ESSAY)
    done = run_here(
        "choice", "check", path, "--pretrained", small_model, "--all", "--format", "json"
    )
    uses = json.loads(done.stdout)
    assert [use["written"] for use in uses] == ["about", "of", "to", "with", "in"]
    flags = [
        (u["line"], u["column"], u["suggestions"][0]["preposition"]) for u in uses if u["flagged"]
    ]
    assert flags == [(3, 22, "in"), (4, 1, "on")]
    assert sum(each["probability"] for each in uses[0]["suggestions"]) == pytest.approx(1)
    assert "Not checked: missing or needless prepositions" in done.stderr


def test_probabilities_are_those_of_the_library(small_model):
    import transformers

    places = [
        Marked("A longer one , with a [MASK] sat by us", ((33, 35),)),
        Marked("Go at it", ((3, 5),)),
    ]
    found = MaskedModel(small_model).probabilities(places)
    fill = transformers.pipeline("fill-mask", small_model)
    expected = fill("Go [MASK] it", targets=list(KNOWN_PREPOSITIONS), top_k=99)
    chance_of = {each["token_str"]: each["score"] for each in expected}
    np.testing.assert_allclose(found[1], [chance_of[w] for w in KNOWN_PREPOSITIONS], rtol=0.3)


def test_it_is_scored_beside_the_other_detectors(small_model, wordnet, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    corpus, store = write_treebank(tmp_path / "train.conllu", 5), tmp_path / "store.duckdb"
    options = "--tables", "detection", "--prepositions", "on", "--pretrained", small_model
    printed = run_inline("choice", "evaluate", corpus, *options, "--store", store).stdout
    assert "Pretrained" in printed
    [found] = rows(store, "FROM choice_detection WHERE detector = 'pretrained'")
    cases = rows(store, "FROM choice_cases WHERE study = ?", found["study"])
    right = [((c["pretrained"] == "on") != (c["written"] == "on")) == c["is_error"] for c in cases]
    assert found["accuracy"] == pytest.approx(np.mean(right))
    assert found["accuracy"] > 0.7

    # Other hardware may round its way to other picks.
    monkeypatch.setattr(MaskedModel, "cached_probabilities", lambda _, at: np.ones((len(at), 2)))
    run_inline("choice", "evaluate", corpus, *options, "--store", store)
    assert rows(store, "FROM choice_detection WHERE detector = 'pretrained'") == [found]

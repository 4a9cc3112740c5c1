import os

from commands import prepablate, rows
from prepablate_engine.demo import FEATURES
from prepablate_engine.demo.regenerate import regenerate
from prepablate_engine.files.opening import read_bytes


def test_the_bundled_features_are_those_of_the_sentences(wordnet, parser, tmp_path):
    regenerate(tmp_path)
    bundled, fresh = (
        {file.name: read_bytes(file).splitlines() for file in folder.iterdir()}
        for folder in (FEATURES, tmp_path)
    )
    assert bundled.keys() == fresh.keys()
    pairs = [pair for name in bundled for pair in zip(bundled[name], fresh[name], strict=True)]
    # spaCy's arithmetic differs a little between machines, which can change the odd parse.
    assert sum(old != new for old, new in pairs) <= 3


def test_the_bundle_is_under_a_megabyte():
    assert sum(file.stat().st_size for file in FEATURES.iterdir()) < 1_000_000


def test_the_demo_runs_to_its_results_without_spacy(tmp_path):
    (tmp_path / "spacy.py").write_text("raise ImportError")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = prepablate("demo", "--by", "wfr", "--jobs", 1, cwd=tmp_path, env=environment)

    assert "model-written, model-labelled" in done.stderr
    assert "hr" in done.stdout.split()
    store = tmp_path / "prepablate.duckdb"
    assert rows(store, "SELECT status FROM runs") == [{"status": "finished"}] * 5
    references = rows(store, "SELECT correct, incorrect FROM fits WHERE phase = 'reference'")
    assert sum(fit["correct"] + fit["incorrect"] for fit in references) == 350
    # Guessing would get a fifth.
    assert sum(fit["correct"] for fit in references) > 175

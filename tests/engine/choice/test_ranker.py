import json
import re
from pathlib import Path

import numpy as np
import pytest
from treebanks import simple, write_treebank

from commands import run_here
from prepablate_engine.choice.assessment import assess_unseen
from prepablate_engine.choice.cases import read_cases
from prepablate_engine.choice.corpus import corpus_files
from prepablate_engine.choice.model_file import load_model, save_model
from prepablate_engine.choice.thresholds import choose_threshold
from prepablate_engine.choice.training import choose_prepositions, train
from prepablate_engine.features.lexicons.wordnet import WordNet

GLOSSES = ['trust; "she relied on him"; "he relied on her"', "a cup of tea; a pot of tea"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, wordnet):
    """It holds corpus.conllu and model.npz."""
    folder = tmp_path_factory.mktemp("ranker")
    corpus = write_treebank(folder / "corpus.conllu", documents=10, sentences=60)
    train_here(corpus, "--model", folder / "model.npz")
    return folder


def train_here(*arguments, status=0):
    """With a few glosses, since WordNet's take seconds to learn from."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WordNet, "glosses", lambda _: GLOSSES)
        return run_here("choice", "train", *arguments, status=status)


def check(path, folder, *options, status=0):
    return run_here(
        "choice", "check", path, "--model", folder / "model.npz", *options, status=status
    )


def records(path, folder, *options):
    return json.loads(check(path, folder, "--format", "json", *options).stdout)


def test_a_wrong_preposition_is_flagged_and_an_unknown_one_never(folder, tmp_path):
    path = tmp_path / "essay.conllu"
    path.write_text("".join(simple("relied", word, "plan") for word in ("on", "With", "beneath")))
    right, wrong, unknown = records(path, folder, "--all")
    assert [each["flagged"] for each in (right, wrong, unknown)] == [False, True, False]
    assert records(path, folder) == [wrong]
    assert (wrong["written"], wrong["sentence"]) == ("with", "They relied [With] the plan.")
    assert path.read_text().split("\n")[wrong["line"] - 1][wrong["column"] - 1 :].startswith("With")
    assert wrong["suggestions"] == right["suggestions"]
    assert wrong["suggestions"][0] == {"preposition": "on", "probability": right["probability"]}
    probabilities = [each["probability"] for each in wrong["suggestions"]]
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1)
    assert unknown["probability"] is None
    assert records(path, folder, "--threshold", 1) == [wrong]
    assert records(path, folder, "--threshold", 0) == []


def test_plain_text_is_shown_with_its_place_and_steers_no_terminal(folder, tmp_path, parser):
    (path := tmp_path / "essay.txt").write_text("Notes\n\n  They relied with the plan \x1b[2J.\n")
    done = check(path, folder, "--threshold", 0.1)
    heading, sentence = done.stdout.splitlines()
    assert re.match(r'.*essay.txt:3:15: "with" is doubtful \(.*%\)\. Alternatives: on ', heading)
    assert "relied [with] the plan" in sentence
    assert "\x1b" not in done.stdout
    assert "Flagged 1 of 1 preposition." in done.stderr

    path.write_text("")
    assert records(path, folder, "--all") == []


def test_plain_text_trains_and_scores_a_model_of_two_prepositions(tmp_path, wordnet, parser):
    for name, things in ("a", "plan idea river"), ("b", "story map dog"), ("dev", "boat key"):
        lines = [
            f"{subject} {verb} the {thing}.\n"
            for subject in ("We", "They")
            for verb in ("relied on", "agreed with")
            for thing in things.split()
        ]
        (tmp_path / f"{name}.txt").write_text("".join(lines))
    texts, model = [tmp_path / "a.txt", tmp_path / "b.txt"], tmp_path / "model.npz"
    done = train_here(*texts, "--eval", tmp_path / "dev.txt", "--model", model)
    assert re.search(r"Evaluation +8 +100.0%", done.stdout)
    assert "too small" in done.stdout
    assert load_model(model).prepositions == ["on", "with"]


def test_a_long_training_says_what_it_is_doing(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("prepablate_engine.runner.waiting.PATIENCE_SECONDS", 0)
    said = train_here(folder / "corpus.conllu", "--model", tmp_path / "model.npz").stderr
    assert "Reading 1 file..." in said and "Training on 600 prepositions" in said


def test_a_saved_model_gives_the_same_probabilities(folder, tmp_path, wordnet):
    cases = read_cases([folder / "corpus.conllu"], wordnet)
    ranker = train(cases, choose_prepositions(cases, []), GLOSSES).ranker
    save_model(ranker, tmp_path / "any.name")
    for loaded in map(load_model, [tmp_path / "any.name", folder / "model.npz"]):
        assert loaded.thresholds == ranker.thresholds
        assert np.array_equal(loaded.probabilities(cases), ranker.probabilities(cases))


def test_a_model_from_the_first_release_gives_the_probabilities_that_it_gave(tmp_path, wordnet):
    """Version 0.1.0 trained it as the fixture `folder` does."""
    (tmp_path / "model.npz").write_bytes(Path(__file__).with_name("model-0.1.0.npz").read_bytes())
    path = tmp_path / "essay.conllu"
    path.write_text("".join(simple("relied", word, "plan") for word in ("on", "with")))
    right, wrong = records(path, tmp_path, "--all")
    assert (right["probability"], right["flagged"]) == (pytest.approx(0.990067, abs=1e-5), False)
    assert (wrong["probability"], wrong["flagged"]) == (pytest.approx(0.002447, abs=1e-5), True)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_damaged_model_is_refused_and_runs_no_code(folder, tmp_path):
    model, corpus, sprung = tmp_path / "model.npz", folder / "corpus.conllu", tmp_path / "sprung"
    with np.load(folder / "model.npz") as archive:
        arrays = dict(archive)
    for mixing in np.array([Trap(sprung)]), arrays["mixing"][1:], arrays["mixing"] * np.nan:
        np.savez(model, **arrays | {"mixing": mixing})
        assert "damaged" in check(corpus, tmp_path, status=1).stderr
    assert not sprung.exists()
    model.write_bytes((folder / "model.npz").read_bytes()[:-100])
    assert "damaged" in check(corpus, tmp_path, status=1).stderr


def test_training_refuses_what_would_lose_data_or_mislead(folder, tmp_path):
    corpus, model = folder / "corpus.conllu", ["--model", tmp_path / "model.npz"]
    (tiny := tmp_path / "tiny.conllu").write_text(simple("relied", "on", "plan"))
    for arguments, cause in [
        ([corpus, "--model", tiny], "is not a model"),
        ([corpus, "--eval", corpus, *model], "is a leak"),
        ([corpus, "--prepositions", "on,under", *model], "has 0 of 'under'"),
        ([tiny, *model], "needs two prepositions"),
    ]:
        assert cause in train_here(*arguments, status=1).stderr
    assert list(tmp_path.iterdir()) == [tiny]
    assert tiny.read_text() == simple("relied", "on", "plan")


def test_a_threshold_keeps_its_precision_on_new_cases():
    draw = np.random.default_rng(0)
    probabilities = draw.dirichlet([0.3] * 9, 40_000)
    written = (probabilities.cumsum(axis=1) < draw.random((40_000, 1))).sum(axis=1)
    threshold = choose_threshold(probabilities[:20_000], written[:20_000], 0.8)
    is_error = draw.random(40_000) < 0.1
    shown = (written + is_error * draw.integers(1, 9, 40_000)) % 9
    flagged = probabilities[np.arange(40_000), shown] < threshold
    assert is_error[20_000:][flagged[20_000:]].mean() == pytest.approx(0.8, abs=0.05)
    assert choose_threshold(probabilities[:10], written[:10], 0.8) == 0


def test_on_gum_it_ranks_well_is_calibrated_and_flags_precisely(shared, wordnet):
    cases, unseen = (
        read_cases(corpus_files([shared / "data/gum" / part]), wordnet) for part in ("train", "dev")
    )
    trained = train(cases, choose_prepositions(cases, []), wordnet.glosses())
    assessment = assess_unseen(trained, unseen, None, wordnet)
    assert assessment.cases == 2523
    assert assessment.first >= 0.7 > assessment.trigram
    assert assessment.confidence == pytest.approx(assessment.first, abs=0.02)
    assert assessment.precision >= 0.8
    assert assessment.recall >= 0.25

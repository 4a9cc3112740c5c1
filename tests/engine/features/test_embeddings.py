"""`--embeddings`, on a real pretrained model and on a tiny one with random weights."""

import json
import os
import random
import shutil

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from commands import CHECKED, prepablate, rows, run_here, run_inline
from prepablate_engine.features.embeddings import hub
from prepablate_engine.features.embeddings.datasets import INTERCEPT_FEATURE, SQUARED_LENGTH
from prepablate_engine.features.embeddings.embedder import Embedder, unbracketed
from prepablate_engine.features.embeddings.model import LanguageModel, Marked
from prepablate_engine.settings import Request
from prepablate_store.errors import UserError
from prepablate_tui.app.launch.preview import preview

OBJECTS = {
    "time": ["monday", "friday", "sunday", "tuesday", "thursday", "saturday"],
    "place": ["tables", "roofs", "shelves", "floors", "chairs", "beds"],
}
RULES = "--finders", "wl", "--extractors", "w"


@pytest.fixture(autouse=True)
def own_cache(small_model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def tiny(small_model, tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    transformers.set_seed(0)
    config = transformers.DistilBertConfig(dim=64, hidden_dim=64, n_layers=3, n_heads=2)
    transformers.DistilBertModel(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(small_model).save_pretrained(folder)
    return folder


def write_corpus(path, verbs):
    """Only the word after the preposition tells its sense, and `RULES` do not read that."""
    draw, text = random.Random(0), ""
    for sense, verb, noun in ((s, v, n) for s in OBJECTS for v in verbs for n in OBJECTS[s]):
        words = [(draw.choice(["We", "They"]), "PRP", 2, "nsubj"), (verb, "VBD", 0, "root")]
        words += [("on", "IN", 4, "case"), (noun, "NN", 2, "obl")]
        for place, (form, tag, head, relation) in enumerate(words, 1):
            misc = f"Sense={sense}" if form == "on" else "_"
            text += f"{place}\t{form}\t{form}\t_\t{tag}\t_\t{head}\t{relation}\t_\t{misc}\n"
        text += "\n"
    path.write_text(text)
    return path


@pytest.fixture
def corpora(tmp_path):
    train = write_corpus(tmp_path / "train.conllu", ["slept", "worked", "played", "sat"])
    return train, write_corpus(tmp_path / "test.conllu", ["danced", "painted"])


def run(corpora, model, store, *more, status=0):
    options = "--label", "Sense", *RULES, "--by", "wfr", "--embeddings", model, "--store", store
    return run_inline("run", corpora[0], "--eval", corpora[1], *options, *more, status=status)


def extract(corpus, out, *more):
    run_here("extract", corpus, "--label", "Sense", *RULES, "--out", out, *more)
    return out


def predictions(file, model, *more):
    done = run_here("predict", file, "--model", model, "--format", "json", *more)
    return [row["label"] for row in json.loads(done.stdout)]


def test_a_study_finds_that_the_vectors_are_needed(small_model, corpora, tmp_path):
    store, model = tmp_path / "store.duckdb", tmp_path / "model.npz"
    run(corpora, small_model, store, CHECKED)
    verdicts = rows(store, "SELECT feature_set, verdict FROM verdicts")
    assert [each["feature_set"] for each in verdicts if each["verdict"] == "needed"] == ["lm"]
    assert "lm:lm:vector[" in run_here("explain", "on", "lm", "--store", store).stdout
    run_here("train", "--model", model, "--store", store)
    assert predictions(corpora[1], model) == ["time"] * 12 + ["place"] * 12


def test_a_vector_is_the_mean_over_its_tokens_and_the_top_layers(small_model):
    import transformers

    sentences = ["It lay [underneath] a [sic] rug.", None, "Go [out] now [of] it", "[On] we go"]
    marked = unbracketed(sentences, "underneath_out_of")
    assert marked[0] == Marked("It lay underneath a [sic] rug.", ((7, 17),))
    [found] = Embedder(small_model).vectors([marked])
    tokenizer = transformers.AutoTokenizer.from_pretrained(small_model)
    network = transformers.AutoModel.from_pretrained(small_model).requires_grad_(False)
    for row, tokens in (0, [3]), (2, [2, 4]), (3, [1]):
        inputs = tokenizer(marked[row].text, return_tensors="pt")
        layers = network(**inputs, output_hidden_states=True).hidden_states
        expected = np.mean([layer[0, tokens].numpy() for layer in layers[5:]], axis=(0, 1))
        assert np.linalg.norm(found[row] - expected) < 0.03 * np.linalg.norm(expected)
    assert np.isnan(found[1]).all()


def test_a_mark_far_into_a_long_sentence_is_kept(tiny):
    model = LanguageModel(hub.find_model(str(tiny), "embeddings"))
    [batch] = model.batches(unbracketed(["so " * 900 + "[on] it " + "so " * 900], "on"))
    assert model.tokenizer.decode(batch.inputs["input_ids"][batch.is_marked]) == "on"


def test_extracted_vectors_score_as_in_scikit_learn(tiny, corpora, tmp_path):
    folders = [extract(each, tmp_path / each.stem, "--embeddings", tiny) for each in corpora]
    store = tmp_path / "store.duckdb"
    run_inline("run", folders[0], "--eval", folders[1], "--store", store)
    sets = rows(store, "SELECT DISTINCT grouping, feature_set FROM removals")
    assert {"grouping": "combo", "feature_set": "lm:lm"} in sets
    lines = [(each / "on.feats").read_text().splitlines() for each in folders]
    fields = [[line.split("\x18") for line in part] for part in lines]
    words = [[{each[2]: 1} for each in part] for part in fields]
    vectors = [
        pl.read_parquet(each / "on.vectors.parquet")["vector"].to_numpy() for each in folders
    ]
    scaler, coder = StandardScaler().fit(vectors[0]), DictVectorizer(sparse=False).fit(words[0])
    train, test = (
        np.hstack([coder.transform(own), scaler.transform(each) * (SQUARED_LENGTH / 64) ** 0.5])
        for own, each in zip(words, vectors, strict=True)
    )
    svm = LinearSVC(C=0.01, intercept_scaling=INTERCEPT_FEATURE, tol=1e-10, max_iter=10**6)
    svm.fit(train, [each[1] for each in fields[0]])
    scores = rows(store, "SELECT mean_score FROM fits WHERE phase = 'reference'")
    expected = abs(svm.decision_function(test)).mean()
    assert [each["mean_score"] for each in scores] == pytest.approx([expected] * 3, abs=1e-5)

    run_here("train", "--all-sets", "--model", tmp_path / "model.npz", "--store", store)
    from_sentences = predictions(corpora[1], tmp_path / "model.npz")
    assert from_sentences == svm.predict(test).tolist()
    assert predictions(folders[1], tmp_path / "model.npz") == from_sentences
    run_inline("rfe", folders[0], "--eval", folders[1], "--store", store)

    extract(corpora[1], folders[1])
    done = run_inline("run", folders[0], "--eval", folders[1], "--store", store, status=1)
    assert "on.vectors.parquet: it is missing" in done.stderr


def test_an_interrupted_extraction_goes_on(tiny, monkeypatch):
    sentences, lengths = [Marked("on " + "it " * n, ((0, 2),)) for n in range(90)], []
    run_batch = LanguageModel.run

    def stopping_once(model, batch, **options):
        lengths.append(len(batch.places))
        if len(lengths) == 2:
            raise KeyboardInterrupt
        return run_batch(model, batch, **options)

    monkeypatch.setattr(LanguageModel, "run", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        Embedder(str(tiny)).vectors([sentences])
    [first], [again] = (Embedder(str(tiny)).vectors([sentences]) for _ in range(2))
    assert sum(lengths) - lengths[1] == 90
    assert (first == again).all()


def test_a_study_is_the_same_when_its_vectors_come_back_otherwise(
    tiny, corpora, own_cache, tmp_path, monkeypatch
):
    store, computed = tmp_path / "store.duckdb", Embedder._computed
    run(corpora, tiny, store)
    fits = rows(store, "FROM fits ORDER BY ALL")
    shutil.rmtree(own_cache)
    monkeypatch.setattr(
        Embedder, "_computed", lambda *given: ((at, v * 1.001) for at, v in computed(*given))
    )
    run(corpora, shutil.copytree(tiny, tmp_path / "moved" / tiny.name), store)
    assert rows(store, "FROM fits ORDER BY ALL") == fits


def test_a_model_predicts_only_with_the_vectors_that_it_learned_from(
    tiny, small_model, corpora, tmp_path
):
    store, model = tmp_path / "store.duckdb", tmp_path / "model.npz"
    run(corpora, tiny, store, "--learner", "random-forest", "--param", "n_estimators=5")
    run_here("train", "--all-sets", "--model", model, "--store", store)
    assert len(predictions(corpora[1], model)) == 24
    done = run_here("predict", corpora[1], "--model", model, "--embeddings", small_model, status=1)
    assert "not those that the model was trained with" in done.stderr


def test_only_the_user_starts_a_download(small_model, corpora, tmp_path, monkeypatch):
    store, model = tmp_path / "store.duckdb", tmp_path / "model.npz"
    run(corpora, small_model, store)
    train = "train", "--all-sets", "--model", model, "--store", store
    run_here(*train)
    folder, downloads = hub.find_model(small_model, "embeddings").folder, []
    monkeypatch.setattr(hub, "_on_disk", lambda *_: None)
    monkeypatch.setattr(hub, "_download", lambda name, _: downloads.append(name) or folder)
    run_here(*train)
    assert downloads.pop() == small_model

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "someone else"))
    for command in train, ("predict", corpora[1], "--model", model):
        assert "To download it" in run_here(*command, status=1).stderr
    [study] = rows(store, "SELECT settings FROM stored_studies")
    assert "may have to download" in preview(Request.from_json(study["settings"]), str).notes[-1]
    assert not downloads
    assert len(predictions(corpora[1], model, "--allow-code")) == 24


def test_a_model_runs_no_code_of_its_own_and_no_pickle(tiny, tmp_path):
    folder, sprung = shutil.copytree(tiny, tmp_path / "model"), tmp_path / "sprung"
    (folder / "own.py").write_text(f"open({str(sprung)!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="needs code of its own"):
        LanguageModel(hub.find_model(str(folder), "embeddings"))
    assert not sprung.exists()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="Weights in a pickle"):
        hub.find_model(str(folder), "embeddings")


def test_offline_there_is_a_clear_error(corpora, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    done = prepablate("choice", "check", corpora[0], env=offline, status=1)
    assert "is not on this machine, and could not be downloaded" in done.stderr


def test_vectors_that_would_be_of_nothing_or_of_the_label_are_refused(tiny, corpora, tmp_path):
    corpora[0].write_text(corpora[0].read_text().replace("=time", "=on"))
    assert "the label is the marked word" in run(corpora, tiny, tmp_path / "s", status=1).stderr
    features = extract(corpora[1], tmp_path / "features")
    (features / "on.sentences.tsv").unlink()
    done = run_inline("run", features, "--embeddings", tiny, "--store", tmp_path / "s", status=1)
    assert "on has no sentences" in done.stderr

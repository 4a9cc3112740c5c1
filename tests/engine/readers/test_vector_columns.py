"""Users' own vectors: list columns in Parquet, JSON Lines and frames."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from commands import CHECKED, rows, run_here, run_inline
from prepablate import ablate
from prepablate_engine.data.encoding import Encoding
from prepablate_engine.data.values import encode
from prepablate_store.errors import UserError
from table_helpers import members, read, write

TRAIN, TEST = np.arange(60), np.arange(60, 90)
formats = pytest.mark.parametrize("suffix", ["parquet", "jsonl"])


def reviews(width=70):
    """The vector `meaning` tells the label, and `noise` does not."""
    draw = np.random.default_rng(0)
    happy = draw.random(90) < 0.5
    return pl.DataFrame(
        {
            "meaning": (draw.normal(size=(90, width)) + happy[:, None] / 2) * 30 + 100,
            "shop": draw.choice(list("abc"), 90),
            "noise": draw.normal(size=(90, 3)),
            "label": np.where(happy, "happy", "sad"),
        }
    ).with_columns(pl.col("meaning").arr.to_list())


def with_cell(table, row, cell):
    cells = table["meaning"].to_list()
    cells[row] = cell
    return table.with_columns(meaning=pl.Series(cells, dtype=pl.List(pl.Float64)))


def content(table, suffix):
    return table if suffix == "parquet" else "\n".join(map(json.dumps, table.to_dicts()))


def columns_of(dataset, name):
    encoded = encode(dataset.values, TRAIN, TEST)
    own = np.flatnonzero(encoded.source == dataset.columns.index_of(name))
    parts = (part[:, own] for part in (encoded.train, encoded.test))
    return np.vstack([part.toarray() if hasattr(part, "toarray") else part for part in parts])


@formats
def test_a_vector_is_one_set_and_is_standardised_on_training_rows(suffix, tmp_path):
    table = reviews()
    dataset = read(tmp_path / f"data.{suffix}", content(table, suffix), label="label")
    assert list(members(dataset, "column")) == ["meaning", "noise", "shop"]
    vectors = np.array(table["meaning"].to_list())
    expected = StandardScaler().fit(vectors[TRAIN]).transform(vectors)
    np.testing.assert_allclose(columns_of(dataset, "meaning"), expected, atol=1e-12)


@formats
@pytest.mark.parametrize("gap", [None, [], [None] * 70])
def test_a_missing_vector_is_the_mean_and_an_indicator(suffix, gap, tmp_path):
    table = with_cell(with_cell(reviews(), 0, gap), 70, gap)
    dataset = read(tmp_path / f"data.{suffix}", content(table, suffix), label="label")
    found = columns_of(dataset, "meaning")
    assert found[[0, 70]].tolist() == [[0] * 70 + [1]] * 2
    np.testing.assert_allclose(found[1:60].std(axis=0), [1] * 70 + [0])


@formats
@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ([1.0, 2.0], "has the length 2, and others 70"),
        ([1.0] * 69 + [None], "has nan as its number 70"),
        ([float("inf")] * 70, "has inf as its number 1"),
    ],
)
def test_a_faulty_vector_is_named_with_its_line(suffix, cell, cause, tmp_path):
    path, faulty = tmp_path / f"data.{suffix}", content(with_cell(reviews(), 4, cell), suffix)
    with pytest.raises(UserError, match=f"5: the vector 'meaning' {cause}"):
        read(path, faulty, label="label")
    assert "meaning" not in read(path, faulty, label="label", ignore=("meaning",)).columns


def test_json_lines_may_hold_nothing_but_a_vector(tmp_path):
    lines = [json.dumps({"x": [row, row % 3], "y": row % 2}) for row in range(90)]
    dataset = read(tmp_path / "data.jsonl", "\n".join(lines))
    assert encode(dataset.values, TRAIN, TEST).names == ["x[0]", "x[1]"]
    with pytest.raises(UserError, match="91: the feature 'x' is a vector elsewhere"):
        read(tmp_path / "data.jsonl", "\n".join([*lines, '{"x": 1, "y": 0}']))


def test_vectors_keep_their_places_among_many_categories():
    frame = reviews(4).select("noise", pl.row_index().cast(str), pl.col("meaning").list.to_array(4))
    encoding = Encoding.from_json(
        json.loads(json.dumps(Encoding.fit(frame, np.arange(90)).to_json()))
    )
    assert encoding.sparse
    found = encoding.apply(frame, np.arange(90)).toarray()
    np.testing.assert_allclose(found[:, :3], StandardScaler().fit_transform(frame["noise"]))
    np.testing.assert_allclose(found[:, -4:], StandardScaler().fit_transform(frame["meaning"]))
    assert (found[:, 3:-4].sum(axis=1) == 1).all()


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_frames_score_as_scikit_learn_does(library, tmp_path):
    table = reviews(80).drop("shop", "noise")
    vectors, y = np.array(table["meaning"].to_list()), table["label"].to_numpy()
    parts = [table.select("meaning")[part] for part in (TRAIN, TEST)]
    if library == "pandas":
        pd = pytest.importorskip("pandas")
        parts = [pd.DataFrame({"meaning": list(vectors[part])}) for part in (TRAIN, TEST)]
    store = tmp_path / "store.duckdb"
    ablate(
        parts[0], y[TRAIN], evaluation=(parts[1], y[TEST]), metric="accuracy", store=store, jobs=1
    )
    scaled = StandardScaler().fit(vectors[TRAIN]).transform(vectors)
    svm = LinearSVC(tol=1e-10, max_iter=10**6).fit(scaled[TRAIN], y[TRAIN])
    [fit] = rows(store, "SELECT mean_score FROM fits WHERE phase = 'reference'")
    assert fit["mean_score"] == pytest.approx(abs(svm.decision_function(scaled[TEST])).mean())


@pytest.mark.parametrize(("suffix", "learner"), [("parquet", "svm"), ("jsonl", "logistic")])
def test_verdicts_find_the_vector_that_matters(suffix, learner, tmp_path):
    path, store = tmp_path / f"data.{suffix}", tmp_path / "store.duckdb"
    read(path, content(reviews(), suffix), label="label")
    options = "--label", "label", "--learner", learner, "--cv", 3, "--store", store
    run_inline("run", path, *options, CHECKED)
    needed = rows(store, "SELECT feature_set FROM verdicts WHERE verdict = 'needed'")
    assert needed == [{"feature_set": "meaning"}]


@formats
def test_a_trained_model_predicts_as_its_study_did(suffix, tmp_path):
    table, store, model = with_cell(reviews(), 70, None), tmp_path / "s.duckdb", tmp_path / "m.npz"
    train = write(tmp_path / f"train.{suffix}", content(table[TRAIN], suffix))
    test = write(tmp_path / f"test.{suffix}", content(table[TEST], suffix))
    run_inline("run", train, "--eval", test, "--label", "label", "--store", store)
    run_here("train", "--all-sets", "--model", model, "--store", store)
    found = json.loads(run_here("predict", test, "--model", model, "--format", "json").stdout)
    query = "SELECT predicted FROM predictions WHERE phase = 'reference' ORDER BY position"
    assert [each["label"] for each in found] == [each["predicted"] for each in rows(store, query)]
    short = write(tmp_path / f"short.{suffix}", content(reviews(5), suffix))
    assert "has the length 5" in run_here("predict", short, "--model", model, status=1).stderr


def test_new_json_lines_without_the_models_vector_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors = [[row % 2, row % 7] for row in range(40)]
    pl.DataFrame({"x": vectors, "label": [0, 1] * 20}).write_ndjson("train.jsonl")
    pl.DataFrame({"misnamed": vectors}).write_ndjson("new.jsonl")
    run_inline("run", "train.jsonl", "--strategy", "loo", "--cv", 2)
    run_inline("train", "--model", "model.npz")
    refused = run_inline("predict", "new.jsonl", "--model", "model.npz", status=1)
    assert "the model needs the vector 'x'" in refused.stderr

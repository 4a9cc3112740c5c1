import json

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from prepablate_engine.data import encoding
from prepablate_engine.data.containers import with_donors
from prepablate_engine.data.encoding import Encoding, encode_frame

TRAIN, TEST = np.arange(150), np.arange(150, 200)


def mixed_frame(category_count=3):
    draw = np.random.default_rng(0)
    words = pl.Series([f"w{n}" for n in draw.integers(category_count, size=200)])
    return pl.DataFrame(
        {
            "^a.*$": pl.Series(draw.normal(5, 3, 200)).scatter([1, 2, 190], None),
            "*": words.scatter([4, 195], None).scatter(199, "unseen"),
            "constant": np.full(200, 0.1),
            "gap in testing": pl.Series(draw.integers(9, size=200)).scatter(160, None),
        }
    )


def dense(values):
    return values if isinstance(values, np.ndarray) else values.toarray()


@pytest.mark.parametrize("standardise", [True, False])
@pytest.mark.parametrize("category_count", [3, 150])
def test_encoding_equals_the_obvious_pipeline(monkeypatch, category_count, standardise):
    monkeypatch.setattr(encoding, "BLOCK_CELLS", 90)
    frame = mixed_frame(category_count)
    encoded = encode_frame(frame, TRAIN, TEST, standardise=standardise)
    numbers = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True),
        StandardScaler(with_mean=standardise, with_std=standardise),
    )
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    obvious = make_column_transformer((numbers, [0]), (categories, [1]), (numbers, [2, 3]))
    table = np.array(frame.rows(), dtype=object)
    obvious.fit(table[TRAIN])
    assert isinstance(encoded.train, np.ndarray) == (category_count == 3)
    for ours, rows in (encoded.train, TRAIN), (encoded.test, TEST):
        np.testing.assert_allclose(dense(ours), obvious.transform(table[rows]), atol=1e-12)
    assert encoded.source.tolist() == [0, 0, *[1] * (len(encoded.names) - 4), 2, 3]
    assert (encoded.names[1], encoded.names[-3]) == ("^a.*$=(missing)", "*=(missing)")


def test_gaps_can_stay_in_place():
    frame = mixed_frame()[:, [0, 3]]
    encoded = encode_frame(frame, TRAIN, TEST, keep_gaps=True)
    scaler = StandardScaler().fit(frame.to_numpy()[TRAIN])
    np.testing.assert_allclose(encoded.test, scaler.transform(frame.to_numpy()[TEST]))


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_the_unit_of_a_column_changes_nothing(scale):
    frame = mixed_frame()[:, [0, 2, 3]]
    scaled = encode_frame(frame * scale, TRAIN, TEST).test
    np.testing.assert_allclose(scaled, encode_frame(frame, TRAIN, TEST).test, atol=1e-12)


def test_a_column_that_is_empty_in_training_gives_zeros():
    frame = pl.DataFrame({"late": [None, None, 4.0, None]})
    encoded = encode_frame(frame, np.arange(2), np.arange(2, 4))
    assert encoded.train.tolist() == encoded.test.tolist() == [[0], [0]]


@pytest.mark.parametrize("category_count", [3, 150])
def test_a_saved_encoding_gives_new_rows_the_same_numbers(category_count):
    frame = mixed_frame(category_count)
    saved = json.dumps(Encoding.fit(frame, TRAIN).to_json(), allow_nan=False)
    again = Encoding.from_json(json.loads(saved)).apply(frame[TEST], np.arange(len(TEST)))
    assert dense(again).tolist() == dense(encode_frame(frame, TRAIN, TEST).test).tolist()


def test_a_shuffle_of_sparse_columns_moves_their_gaps_and_no_others():
    table = np.array([[np.nan, 1, 0], [2, np.nan, 5], [0, 3, 6]])
    shuffled = with_donors(csr_array(table), [1], np.array([2, 0, 1]))
    np.testing.assert_array_equal(shuffled.toarray(), [[np.nan, 3, 0], [2, 1, 5], [0, np.nan, 6]])

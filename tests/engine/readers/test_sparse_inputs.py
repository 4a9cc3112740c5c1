import io
import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction import DictVectorizer

from prepablate_store.errors import UserError
from table_helpers import labels, members, read, read_all, write

FEATURES = [
    {"pos": "NN", "pos2": "VB", "length": 3, "word=the": 1, "title": True},
    {"pos": "JJ", "length": 0.5, "word=a": 1, "suffix": ["ed", "d"], "title": False},
]


def json_lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def test_svmlight_files_read_as_scikit_learn_wrote_them(tmp_path):
    X = sparse.random_array((40, 12), density=0.4, rng=0, format="csr")
    y, groups, file = np.arange(40) % 2 * 2 - 1, np.arange(40) // 4, io.BytesIO()
    dump_svmlight_file(X.toarray(), y, file, zero_based=False, query_id=groups, comment="made up")
    sets = write(tmp_path / "sets.toml", 'low = ["1-9"]\nhigh = [10, 11]')
    dataset = read(tmp_path / "t.svm", file.getvalue(), sets=sets, fold_column="qid")
    np.testing.assert_allclose(dataset.values.toarray(), X.toarray())
    assert dataset.values.has_canonical_format
    assert labels(dataset) == list(map(str, y))
    assert dataset.instances["group"].to_list() == list(map(str, groups))
    assert members(dataset, "sets") == {
        "(other)": ["12"],
        "high": ["10", "11"],
        "low": list("123456789"),
    }


def test_svmlight_zeros_and_features_that_training_lacks_are_no_features(tmp_path):
    evaluation = (write(tmp_path / "e.svm", "1.0 1:5 9:1\n"),)
    dataset = read(tmp_path / "t.svm", "+1 2:0 1:1\r\n\r\n-1\r\n", evaluation=evaluation)
    assert dataset.columns.to_list() == ["1"]
    assert dataset.values.toarray().tolist() == [[1], [0], [5]]
    assert labels(dataset) == ["1", "-1", "1"]


@pytest.mark.parametrize(
    "shape",
    [
        lambda features, label: {"id": label * 2, "label": label, "features": features},
        lambda features, label: {"y": label, "x": features},
        lambda features, label: {"label": label, "id": label * 2, **features},
    ],
)
def test_feature_dictionaries_read_as_scikit_learn_vectorises_them(tmp_path, shape):
    dataset = read(tmp_path / "t.jsonl", json_lines(*map(shape, FEATURES, "ab")))
    vectoriser = DictVectorizer(sparse=False)
    expected = vectoriser.fit_transform(FEATURES)
    order = dataset.columns.arg_sort().to_numpy()
    assert dataset.columns.sort().to_list() == vectoriser.feature_names_
    assert dataset.values.toarray()[:, order].tolist() == expected.tolist()
    assert labels(dataset) == ["a", "b"]
    sets = members(dataset, "column")
    assert (sets["pos"], sets["word"]) == (["pos=JJ", "pos=NN"], ["word=a", "word=the"])


def test_letter_case_counts_in_feature_dictionaries_and_a_note_says_so(tmp_path):
    objects = [{"label": "a", "word": "The", "pos": "DT"}, {"label": "b", "word": "the"}]
    dataset = read(tmp_path / "t.jsonl", json_lines(*objects))
    assert members(dataset, "column")["word"] == ["word=The", "word=the"]
    assert dataset.notes[-1].endswith("are kept apart: word")


def test_json_keys_can_name_datasets_and_groups(tmp_path):
    objects = [{"sense": n % 2, "word": "ab"[n // 4], "doc": n // 2, "f": n} for n in range(8)]
    keys = {"label": "sense", "dataset_column": "word", "fold_column": "doc"}
    first, second = read_all(tmp_path / "t.jsonl", json_lines(*objects), categorical=("f",), **keys)
    assert (first.name, second.name) == ("a", "b")
    assert second.columns.to_list() == ["f=4", "f=5", "f=6", "f=7"]
    assert second.instances["group"].to_list() == ["2", "2", "3", "3"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.svm", "1 1:1\n2 1:x\n", "line 2: '1:x' is not index:value"),
        ("t.svm", "1 1:1\n2 1:1 2\n", "line 2: '2' is not index:value"),
        ("t.svm", "1 1:1 1:2\n", "line 1: '1:2' repeats an index"),
        ("t.svm", "1 1:1\n 1:2\n", "line 2: .*not with a label"),
        ("t.svm", "1,2 1:1\n", "not one label"),
        ("t.svm", "1 1:nan\n", "line 1: the feature '1' is nan"),
        ("t.svm", "0.51 1:1\n0.72 1:2\n", "continuous"),
        ("t.jsonl", '{"label": "a", "f": 1}\n{"label": "b", "f"\n', "line 2: expected one JSON"),
        ("t.jsonl", '{"class": "a", "f": 1}\n', "no column 'label'"),
        ("t.jsonl", '{"label": "a", "f": {"g": 1}}\n', "line 1: the feature 'f' must be"),
        ("t.jsonl", '{"label": "a", "f": 1}\n{"label": "b", "f": "2"}\n', "line 2: .*in quotes"),
        ("t.jsonl", '{"label": "a", "f": "1.5"}\n', "line 1: .*in quotes"),
        ("t.jsonl", '{"label": "a", "f": "\\ud800"}\n', "no character"),
    ],
)
def test_mistakes_in_sparse_files(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / name, text)


def test_only_training_rows_decide_which_key_is_an_identifier(tmp_path):
    rows = [
        {"site_id": "ab"[n % 2], "id_score": n / 7, "user_id": f"u{n}", "label": n % 2}
        for n in range(20)
    ]
    evaluation = (write(tmp_path / "e.jsonl", json_lines(rows[1] | {"user_id": "new"})),)
    dataset = read(tmp_path / "t.jsonl", json_lines(*rows), evaluation=evaluation)
    assert dataset.columns.to_list() == ["id_score", "site_id=a", "site_id=b"]
    assert dataset.values.toarray()[-1].tolist() == [1 / 7, 0, 1]
    assert "left out as an identifier: user_id" in dataset.notes
    kept = read(tmp_path / "t.jsonl", json_lines(*rows), categorical=("user_id",))
    assert "user_id=u3" in kept.columns

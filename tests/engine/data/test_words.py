"""A column of free text is one set of words, as scikit-learn would count them."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from commands import run_inline
from prepablate import Study
from prepablate_engine.data.encoding import Encoding
from prepablate_engine.data.words import TEXT, WordRule, is_free_text
from python_helpers import folds_of, pooled_score, score_of
from table_helpers import write


def reviews(count=120, seed=0):
    draw = np.random.default_rng(seed)
    liked = draw.random(count) < 0.5
    filler = [f"w{n}" for n in range(80)]
    remarks = [" ".join([*draw.choice(filler, 6), "Superb!" if x else "dreadful"]) for x in liked]
    return pl.DataFrame(
        {
            "price": draw.normal(size=count),
            "remark": pl.Series(remarks).scatter([5, 6, 7], None),
            "shop": draw.choice(["north", "south"], count),
            "label": np.where(liked, "liked", "not"),
        }
    )


def prepared():
    return make_column_transformer(
        (StandardScaler(), ["price"]),
        (TfidfVectorizer(min_df=2), "remark"),
        (OneHotEncoder(), ["shop"]),
        sparse_threshold=0,
    )


def test_words_are_learned_from_training_rows_and_can_be_saved():
    table, train, test = reviews().drop("label"), np.arange(60), np.arange(60, 120)
    frame, plain = (
        table.cast({"remark": TEXT}),
        pd.DataFrame(table.fill_null("").to_dict(as_series=False)),
    )
    saved = json.dumps(Encoding.fit(frame, train).to_json())
    encoded = Encoding.from_json(json.loads(saved)).apply(frame, test)
    expected = prepared().fit(plain.iloc[train]).transform(plain.iloc[test])
    assert encoded.toarray() == pytest.approx(expected)


def test_text_in_which_no_word_recurs_says_nothing():
    frame, rows = pl.DataFrame({"text": ["one", "two", None]}).cast(TEXT), np.arange(3)
    assert not Encoding.fit(frame, rows).apply(frame, rows).any()


def test_a_study_of_text_scores_as_a_pipeline_and_predicts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = run_inline("run", write(tmp_path / "t.csv", reviews()), "--cv", 2)
    assert "free text" in done.output
    study, X = Study(), pd.read_csv("t.csv").fillna("")
    svm = LinearSVC(class_weight="balanced", dual=False, tol=1e-10)
    expected = pooled_score(make_pipeline(prepared(), svm), X, X["label"], folds_of(study))
    assert score_of(study) == pytest.approx(expected)
    assert study.ranking["feature_set"][0] == "remark"

    run_inline("train", "--model", "model.npz", "--subset", "remark")
    new = reviews(20, seed=1).drop_nulls()
    write(tmp_path / "new.csv", new.drop("label"))
    run_inline("predict", "new.csv", "--model", "model.npz", "--out", "out.csv")
    assert pl.read_csv("out.csv")["label"].to_list() == new["label"].to_list()


@pytest.mark.parametrize(
    ("name", "pattern", "expected"),
    [
        ("remark", "it came late again {}", True),
        ("review_text", "too slow {}", True),
        ("log", "PUMP FAILED TO START AFTER THE VALVE WAS CLOSED {}", True),
        ("passenger", "Braund{}, Mr. Owen Harris", False),
        ("car name", "ford gran torino sport {}", False),
        ("place", "{} Long Street, New York", False),
        ("code", "ab-cd-ef-gh-ij-{}", False),
    ],
)
def test_names_and_identifiers_are_not_free_text(name, pattern, expected):
    cells = pl.Series(name, [pattern.format(n) for n in range(50)])
    assert is_free_text(cells) == expected
    assert not is_free_text(pl.concat([cells] * 10))


def test_text_without_spaces_is_counted_by_character():
    cells = pl.Series("评论", [f"这家店的服务很{'好差'[n % 2]} ok {n}" for n in range(50)])
    assert is_free_text(cells)
    rule = WordRule.fit(cells)
    counts = rule.apply(cells).toarray()
    assert (counts[:, rule.words.index("好")] > 0).tolist() == [True, False] * 25
    assert "ok" in rule.words
    assert not is_free_text(pl.Series("客户", [f"王小{chr(0x4E00 + n)}" for n in range(50)]))

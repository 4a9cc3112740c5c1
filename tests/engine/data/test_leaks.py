"""Copied rows stay together and series are not shuffled, while ordinary tables are left alone."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from prepablate_engine.data import leaks
from prepablate_engine.data.dataset import INSTANCE_SCHEMA, Dataset
from prepablate_engine.data.folds import assign_folds
from prepablate_engine.settings import Method
from prepablate_store.errors import UserError
from table_helpers import read


def ready_to_split(dataset):
    return leaks.ready_to_split(dataset, Method(cv=5))[0]


def dataset(values, labels, groups=None, *, sparse=False):
    columns = {
        "identifier": np.arange(len(labels)),
        "labels": [[str(label)] for label in labels],
        "role": "train",
        "group": groups,
        "sentence": None,
    }
    instances = pl.DataFrame(columns).cast({name: INSTANCE_SCHEMA[name] for name in columns})
    values = csr_array(values) if sparse else pl.DataFrame(values)
    return Dataset("d", "sparse" if sparse else "table", instances, values, pl.Series(), {})


@pytest.fixture
def draw():
    return np.random.default_rng(0)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("shape", ["doubled", "oversampled", "one copy", "categories"])
def test_copies_share_a_fold(draw, shape, sparse):
    values, labels = draw.normal(size=(100, 6)), draw.integers(2, size=100)
    if shape == "categories":
        values = draw.integers(1, 11, size=(100, 6))
    copied = {"oversampled": [*range(5)] * 15, "one copy": [7]}.get(shape, range(100))
    source = draw.permutation([*range(100), *copied])
    ready = ready_to_split(dataset(values[source], labels[source], sparse=sparse))
    folds = assign_folds(ready.instances, 5, 0)
    assert len(set(zip(source, folds, strict=True))) == 100
    assert ready.instances["group"].drop_nulls().n_unique() == len(set(copied))
    assert ready.notes[-1].endswith(f": {len(copied)}")


@pytest.mark.parametrize("shape", ["few", "many", "one-hot", "redundant", "skewed"])
@pytest.mark.parametrize("noisy", [False, True])
def test_rows_that_are_equal_by_chance_stay_independent(draw, shape, noisy):
    codes = draw.integers(4, size=(1000, 3))
    values = {
        "few": codes,
        "many": draw.integers(3, size=(1000, 10)),
        "one-hot": np.eye(4)[codes].reshape(1000, -1),
        "redundant": np.hstack([codes, codes + 1, 2 * codes, draw.integers(2, size=(1000, 1))]),
        "skewed": draw.poisson(0.1, size=(1000, 30)),
    }[shape]
    plain = dataset(values, draw.integers(2, size=1000) if noisy else values[:, 0] > 0)
    assert ready_to_split(plain) is plain


def test_groups_that_share_a_copy_become_one(draw):
    source, groups = [*range(59), 0], np.arange(60) // 3
    values, labels = draw.normal(size=(60, 6)), np.arange(60) % 2
    ready = ready_to_split(dataset(values[source], labels[source], groups))
    assert ready.instances["group"].to_list() == [str(group % 19) for group in groups]
    with pytest.raises(UserError, match="Instance 30 of '10' is a copy of instance 0 of '0'"):
        chained = np.arange(60) % 30
        chained[31:] = draw.permutation(chained[31:])
        ready_to_split(dataset(values[chained], labels[chained], groups))


def test_instances_of_a_corpus_are_copies_if_their_sentences_are():
    corpus = replace(dataset(np.ones((40, 1)), [0, 1] * 20, sparse=True), kind="features")
    assert ready_to_split(corpus) is corpus
    doubled = corpus.instances.with_columns(sentence=pl.format("[in] {}", pl.row_index() % 20))
    groups = ready_to_split(replace(corpus, instances=doubled)).instances["group"]
    assert groups.to_list() == [f"copies of row {row}" for row in range(1, 21)] * 2


def test_documents_may_share_a_stock_phrase_but_a_copied_one_joins_its_source():
    corpus = dataset(np.ones((40, 1)), [0, 1] * 20, np.arange(40) // 10, sparse=True)
    sentences = [f"[in] {row % 30}" if row % 5 else "Thanks [for] that" for row in range(40)]
    sentences[30:] = sentences[:10]
    instances = corpus.instances.with_columns(sentence=pl.Series(sentences))
    ready = ready_to_split(replace(corpus, kind="features", instances=instances))
    assert ready.instances["group"].to_list() == list(map(str, np.repeat([0, 1, 2, 0], 10)))


def days(draw, count=400):
    """A label that lasts for weeks, a random walk that has nothing to do with it, and noise."""
    return pl.DataFrame(
        {
            "date": np.datetime64("2021-01-01") + np.arange(count),
            "walk": draw.normal(size=count).cumsum(),
            "noise": draw.normal(size=count),
            "label": (draw.random(count) < 0.04).cumsum() % 2,
        }
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.drop("walk").reverse(),
        lambda table: table.with_columns(date=pl.concat([table["date"][:100]] * 4)),
        lambda table: table.drop("walk").with_columns(date=pl.row_index() * 9),
    ],
)
def test_a_series_with_dates_trains_on_the_past(tmp_path, draw, change):
    table = read(tmp_path / "days.csv", change(days(draw)))
    ready, splits = leaks.ready_to_split(table, Method(cv=5))
    dates = table.values["date"]
    assert [dates[train].max() < dates[test].min() for train, test in splits] == [True] * 5
    assert "in time order (by 'date')" in ready.notes[-1]


def test_a_series_without_dates_is_refused(tmp_path, draw):
    with pytest.raises(UserError, match=r"'walk' drifts.* come in runs.* --time-column"):
        ready_to_split(read(tmp_path / "days.csv", days(draw).drop("date")))


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.sort("label", "date"),
        lambda table: table.drop("walk").with_columns(pl.col("label").sort()),
        lambda table: table.with_columns(pl.col("label").shuffle(0)),
        lambda table: table.with_columns(label=pl.col("noise") > 0).sort("noise"),
        lambda table: table.with_columns(label=pl.col("noise").abs() > 1).sort("noise"),
        lambda table: table.drop("walk").sort(pl.row_index() % 2, "label", "date"),
    ],
)
def test_other_orders_are_harmless(tmp_path, draw, change):
    table = read(tmp_path / "days.csv", change(days(draw)))
    assert ready_to_split(table) is table


def test_periods_as_groups_are_a_remedy(tmp_path, draw):
    table = days(draw).with_columns(month=pl.col("date").dt.strftime("%Y-%m"))
    by_month = read(tmp_path / "days.csv", table, fold_column="month")
    assert ready_to_split(by_month) is by_month


@pytest.mark.parametrize(
    ("name", "label"),
    [("mpg", "origin"), ("mpg", "cylinders"), ("penguins", "island"), ("titanic", "survived")],
)
def test_public_tables_are_left_alone(tmp_path, shared, name, label):
    text = (shared / f"data/tables/{name}.csv").read_bytes()
    table = read(tmp_path / "public.csv", text, label=label)
    assert ready_to_split(table) is table


@pytest.mark.parametrize("rows", [100, 300])
@pytest.mark.parametrize("noise", [0.02, 0.3])
def test_a_table_may_be_sorted_by_a_measurement_that_others_follow(draw, rows, noise):
    size = np.sort(draw.normal(size=rows))
    values = np.column_stack([size, size[:, None] + noise * draw.normal(size=(rows, 20))])
    table = dataset(values, size + 0.3 * draw.normal(size=rows) > 0)
    assert ready_to_split(table) is table


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_rows_of_a_repeated_identifier_share_a_fold(tmp_path, draw, shuffled):
    patients = np.repeat(np.arange(24), 10)
    patients = draw.permutation(patients) if shuffled else patients
    table = pl.DataFrame(
        {
            "visit_id": np.arange(240),
            "patient_id": patients,
            "height": draw.normal(size=24)[patients] + draw.normal(size=240) / 100,
            "label": draw.integers(2, size=24)[patients],
        }
    )
    ready = ready_to_split(read(tmp_path / "t.csv", table))
    assert ready.instances["group"].to_list() == [f"patient_id {each}" for each in patients]
    assert "subject" not in ready.instances

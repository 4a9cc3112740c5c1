"""What is guessed about a table is right, or reading stops and names the cause."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest

from prepablate_engine.planning.reading import read_datasets
from prepablate_engine.planning.study import plan_request
from prepablate_engine.settings import Inputs, Request
from prepablate_store.errors import UserError
from table_helpers import labels, patients, read, workbook, write


def labelled(counts):
    names = [name for name, count in counts.items() for _ in range(count)]
    return pl.DataFrame({"x": np.random.default_rng(0).normal(size=len(names)), "label": names})


@pytest.mark.parametrize("label", ["5", "0", None])
def test_no_row_of_data_is_skipped_or_taken_for_a_header(tmp_path, label):
    rows = "".join(f"{2 + n // 11 * 2},{120 + n},{n}.5,{n % 2}\n" for n in range(30))
    with pytest.raises(UserError, match="line 1: this row looks like data"):
        read(tmp_path / "t.csv", rows, label=label)


@pytest.mark.parametrize(
    ("top", "label"),
    [("0,1,2", "2"), ("400.5,401.5,kind", "kind"), ("Exported,2024,\nx,y,spam", "spam")],
)
def test_numbers_and_labels_may_be_names(tmp_path, top, label):
    kinds = ["2", "1"] if label == "2" else ["spam", "ham"]
    rows = "".join(f"{n}.5,{n % 7},{kinds[n % 2]}\n" for n in range(30))
    assert len(read(tmp_path / "t.csv", f"{top}\n{rows}", label=label).instances) == 30


@pytest.mark.parametrize(
    ("names", "settings", "gaps"),
    [
        (["male", "female", "NA"], {}, 9),
        (["1", "0", "?"], {}, 9),
        (["male", "female", "NA"], {"categorical": ("label",)}, 0),
        (["EU", "APAC", "NA"], {}, 0),
        (["mild", "severe", "none"], {}, 0),
    ],
)
def test_the_mark_of_a_gap_is_no_label(tmp_path, names, settings, gaps):
    dataset = read(tmp_path / "t.csv", labelled(dict.fromkeys(names, 9)), **settings)
    assert (dataset.dropped.get("no label", 0), len(dataset.instances)) == (gaps, 27 - gaps)


@pytest.mark.parametrize(
    ("counts", "strays"),
    [
        ({"yes": 300, "no": 699, "maybe": 1}, ["maybe"]),
        ({"yes": 9, "no": 989, "y": 1, "unsure": 2}, ["unsure", "y"]),
        ({"yes": 3, "no": 297}, []),
        ({"a": 6, "b": 7, "c": 1}, []),
        ({f"sense{rank}": 400 // rank for rank in range(1, 100)}, []),
    ],
)
def test_stray_labels_are_left_out_but_a_long_tail_is_kept(tmp_path, counts, strays):
    dataset = read(tmp_path / "t.csv", labelled(counts))
    assert dataset.dropped == {
        f"the label {name}, too rare to learn or score": counts[name] for name in strays
    }
    assert set(labels(dataset)) == counts.keys() - set(strays)


def test_a_scored_label_is_a_stray_only_if_it_is_rare_there_too(tmp_path):
    scored = labelled({"yes": 40, "no": 40, "maybe": 20, "odd": 1}).with_columns(pl.col("x") + 1)
    training = labelled({"yes": 50, "no": 50, "maybe": 1})
    dataset = read(tmp_path / "t.csv", training, holdout=(write(tmp_path / "h.csv", scored),))
    assert set(labels(dataset)[:100]) == {"yes", "no"}
    assert set(labels(dataset)[100:]) == {"yes", "no", "maybe"}


def test_scored_labels_take_the_spelling_of_training_or_are_refused(tmp_path):
    def plan(*spellings):
        scored = labelled(dict.fromkeys(spellings, 30)).with_columns(pl.col("x") + 1)
        train = write(tmp_path / "t.csv", labelled({"<=50K": 20, ">50K": 20}))
        return plan_request(Request(Inputs((train,), (write(tmp_path / "e.csv", scored),))))

    assert set(labels(plan("<=50K.", ">50k.").datasets[0].dataset)) == {"<=50K", ">50K"}
    with pytest.raises(UserError, match="60 of the 60 scored instances have a label that training"):
        plan("low", "high")


def test_what_pandas_saved_is_read_as_pandas_meant_it(tmp_path):
    months = pl.Series(range(600, 660)).ext.to(pl.Extension("pandas.period", pl.Int64))
    table = pl.DataFrame({"zip": [10, 20, 30] * 20, "month": months, "visit": 1, "label": "a"})
    columns = [{"field_name": "zip", "pandas_type": "categorical"}]
    saved = {"pandas": json.dumps({"index_columns": ["visit"], "columns": columns})}
    table.write_parquet(path := tmp_path / "t.parquet", metadata=saved)
    assert read(path, path.read_bytes()).values.schema == {"zip": pl.String, "month": pl.Float64}


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "index"])
def test_the_index_of_joined_frames_is_no_feature(tmp_path, name):
    index = pl.Series(name, [*range(40), *range(20)])
    table = labelled({"a": 40, "b": 20}).insert_column(0, index)
    assert read(tmp_path / "t.csv", table).columns.to_list() == ["x"]


def test_consecutive_numbers_may_be_measurements(tmp_path):
    columns = {"year": range(1960, 2020), "weight": range(50, 110), "subject": range(101, 161)}
    table = pl.DataFrame({**columns, "label": ["a", "b"] * 30})
    assert read(tmp_path / "t.csv", table).columns.to_list() == ["year", "weight"]


def test_a_column_that_renames_the_labels_is_named(tmp_path):
    table = patients().with_columns(fit=pl.col("outcome") == "well")
    notes = read(tmp_path / "t.csv", table, label="outcome").notes
    assert [note.split()[0] for note in notes if "renames the labels" in note] == ["fit"]


def test_a_hidden_sheet_is_passed_over(tmp_path):
    workbook(tmp_path / "all.xlsx", [["old", "label"], [1, "a"]], [["new", "label"], [2, "b"]])
    with zipfile.ZipFile(tmp_path / "all.xlsx") as old:
        parts = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name, part in parts.items():
            new.writestr(name, part.replace(b'name="S1"', b'name="S1" state="hidden"'))
    assert read(tmp_path / "t.xlsx", (tmp_path / "t.xlsx").read_bytes()).columns[0] == "new"


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_the_parts_in_a_folder_are_one_table(tmp_path, suffix):
    (folder := tmp_path / f"visits.{suffix}").mkdir()
    (folder / "_SUCCESS").touch()
    for number, part in enumerate([patients()[:25], patients()[:0], patients()[25:]]):
        write(folder / f"part-0000{number}-c000.{suffix}", part)
    for paths in [folder], sorted(folder.iterdir()):
        [dataset] = read_datasets(Inputs(tuple(map(str, paths)), label="outcome"))
        assert dataset.name == "visits"
        assert dataset.values["age"].to_list() == patients()["age"].to_list()


def test_libsvm_files_need_no_suffix(tmp_path):
    assert read(tmp_path / "heart", "+1 1:0.5 3:-1 \n-1 2:1\n").kind == "sparse"


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("t.svm", "1 sid:5 1:1\n", {}, "line 1: 'sid:5' is about the row"),
        ("t.csv", "x,ill\n1,no\n2,yes\n3,yes\n", {"label": "yes"}, "no column 'yes'"),
        ("t.csv", "1,a,no\n2,b,yes\n3,a,no\n", {"label": "ill"}, "line 1: .* has no header"),
        ("t.arff", "@relation r\n", {"label": "class"}, "expected lines of @attribute"),
        ("t.parquet", pl.DataFrame({"x": [1], "label": [["a"]]}), {}, "'label' holds List"),
        ("t.csv", "x,g,label\n1,a,y\n2,,n\n", {"fold_column": "g"}, "line 3: .* has no group"),
    ],
    ids=["cost", "value", "header", "arff", "list", "group"],
)
def test_what_is_not_read_gets_its_true_cause(tmp_path, name, content, settings, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / name, content, **settings)

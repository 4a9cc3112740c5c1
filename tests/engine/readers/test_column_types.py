"""Training rows settle a column's type, and later rows are read by it."""

import json
from dataclasses import asdict

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from prepablate_engine.data.column_types import ColumnType
from prepablate_engine.readers.new_tables import read_new_table, typed_columns
from prepablate_store.errors import UserError
from table_helpers import read, write


def read_new_rows(path, types):
    return typed_columns(read_new_table(path, types), types)


def with_holdout(tmp_path, training, scored, suffix="csv"):
    holdout = write(tmp_path / f"h.{suffix}", pl.DataFrame({"c": scored, "other": 2, "label": "a"}))
    table = pl.DataFrame({"c": training * 4, "other": 1, "label": "a"})
    return read(tmp_path / "t.csv", table, holdout=(holdout,))


@pytest.mark.parametrize(
    ("training", "scored", "expected"),
    [
        (["397", "821"], ["05", "NA"], [5, None]),
        (["1.234,5", "0,25"], ["1.250", "2"], [1250, 2]),
        (["1,234.5", "2"], ["1,250"], [1250]),
        (["70 kg", "80 kg"], ["90", "60 kg"], [90, 60]),
        (["31/01/1970", "01/02/1970"], ["02/01/1970"], [1]),
        (["31/01/1970", "01/02/1970"], ["1970-01-03"], [2]),
        (["1", "2", "3+", "4+"], ["1", "2.50"], ["1", "2.50"]),
        (["007", "010"], ["7", "010"], ["7", "010"]),
        (["yes", "no"], ["Yes", "Yes", "no.", "maybe"], ["yes", "yes", "no", "maybe"]),
    ],
)
def test_scored_and_new_rows_are_read_as_training_rows_were(tmp_path, training, scored, expected):
    dataset = with_holdout(tmp_path, training, scored)
    assert dataset.values["c"][dataset.rows("holdout")].to_list() == expected
    alone = read(tmp_path / "t.csv", (tmp_path / "t.csv").read_bytes())
    assert_frame_equal(dataset.values[dataset.rows("train")], alone.values)
    saved = json.dumps([asdict(each) for each in alone.column_types])
    again = read_new_rows(tmp_path / "h.csv", [ColumnType(**each) for each in json.loads(saved)])
    assert_frame_equal(again, dataset.values[dataset.rows("holdout")])


def test_numbered_categories_are_the_same_in_new_rows(tmp_path):
    dataset = read(tmp_path / "t.csv", "site_id,label\n1.0,a\nNA,b\n2.0,a\n")
    again = read_new_rows(tmp_path / "t.csv", dataset.column_types)
    assert again["site_id"].to_list() == dataset.values["site_id"].to_list() == ["1", None, "2"]


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [("1 2", "1.0", "1"), ("1.0 2.0", "1", "1"), ("1 1.0", "1.0", "1.0")],
)
def test_named_categories_of_whole_numbers_may_gain_a_zero(tmp_path, training, new, expected):
    lines = "".join(f"{cell},a\n" for cell in training.split())
    dataset = read(tmp_path / "t.csv", f"c,label\n{lines}", categorical=("c",))
    (tmp_path / "new.csv").write_text(f"c,label\n{new},a\n")
    assert read_new_rows(tmp_path / "new.csv", dataset.column_types)["c"].to_list() == [expected]
    assert expected in dataset.values["c"]


def test_stored_numbers_are_not_read_in_the_style_of_the_training_text(tmp_path):
    dataset = with_holdout(tmp_path, ["1.234,5", "0,25"], [1.125], "parquet")
    assert dataset.values["c"][-1] == 1.125


@pytest.mark.parametrize(
    ("training", "scored", "message"),
    [
        (["1", "2"], ["3", "many"], r"h\.csv, line 3: .*'many' is not a number"),
        (["70 kg", "80 kg"], ["150 lb"], "'150 lb' is not a number"),
        (["1", "2"], ["1,234"], "may have thousands or decimals"),
    ],
)
def test_a_scored_cell_that_does_not_suit_is_refused(tmp_path, training, scored, message):
    with pytest.raises(UserError, match=message):
        with_holdout(tmp_path, training, scored)


def test_one_leading_zero_makes_codes_only_of_cells_of_one_length(tmp_path):
    table = pl.DataFrame(
        {
            "dose": ["05", *(str(7 * n) for n in range(59))],
            "zip": ["02134", *(str(90000 + n % 9) for n in range(59))],
            "label": "a",
        }
    )
    assert read(tmp_path / "t.csv", table).values.dtypes == [pl.Float64, pl.String]

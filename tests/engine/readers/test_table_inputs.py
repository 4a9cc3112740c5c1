import gzip
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from prepablate_engine.planning.reading import read_datasets
from prepablate_engine.settings import Inputs
from prepablate_store.errors import UserError
from table_helpers import labels, members, patients, read, read_all, workbook, write

TABLE = patients()
CLEAN = TABLE.write_csv()
SEMICOLONS = TABLE.write_csv(separator=";")
HEADER, BODY = CLEAN.split("\n", 1)


def column(tmp_path, cells, **inputs):
    """How a column of these cells is read."""
    table = pl.DataFrame({"c": cells * 6, "other": 1, "label": ["a", "b"] * 3 * len(cells)})
    return read(tmp_path / "t.csv", table, **inputs).values["c"].to_list()[: len(cells)]


def test_the_notes_say_how_each_column_was_read(tmp_path):
    dataset = read(tmp_path / "t.csv", CLEAN, label="outcome")
    assert dataset.notes == [
        "labels, from outcome: sick, well",
        "numbers, standardised: age, lab_iron, lab_salt",
        "categories, an indicator for each value: city (3), smoker (2)",
        "missing numbers take the training median, and an indicator: lab_salt",
        "left out as an identifier: patient_id",
    ]
    assert_frame_equal(dataset.values, TABLE.drop("patient_id", "outcome"), check_dtypes=False)
    assert dataset.instances["identifier"].to_list() == TABLE["patient_id"].to_list()


SAME_TABLE = {
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": TABLE.write_csv(separator="\t"),
    "quoted.txt": TABLE.write_csv(separator="\t", quote_style="always"),
    "windows.CSV": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "titled.csv": f"Outcome study\nlabel,outcome\n\n{CLEAN},,,,,,\n   \n",
    "spaced.csv": SEMICOLONS.replace(";", " ; "),
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "european.csv": TABLE.write_csv(separator=";", decimal_comma=True),
    "missing.csv": TABLE.write_csv(null_value="N/A"),
    "decomposed.csv": CLEAN.replace("ü", "u\u0308", 3),
    "slips.csv": CLEAN.replace(",well", ",Well.", 1).replace(",yes", ",YES", 1),
    "joined.csv": CLEAN.replace("\nP0030", f"\n{HEADER}\nP0030"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "typed.parquet": TABLE,
}


@pytest.mark.parametrize("name", [*SAME_TABLE, "book.xlsx"])
def test_a_table_is_the_same_however_it_was_saved(tmp_path, name):
    content = SAME_TABLE.get(name)
    if content is None:
        content = workbook(tmp_path / name, [["Notes"]], [["Title"], TABLE.columns, *TABLE.rows()])
    clean = read(tmp_path / "clean.csv", CLEAN, label="outcome")
    saved = read(tmp_path / name, content, label="Outcome ")
    assert_frame_equal(saved.values, clean.values)
    assert_frame_equal(saved.instances, clean.instances)


def test_a_workbook_keeps_small_numbers_and_codes(tmp_path):
    rows = [["p", "zip", "label"], [1.234e-12, "007", 1], [0.5, "010", 2]]
    dataset = read(tmp_path / "t.xlsx", workbook(tmp_path / "t.xlsx", rows))
    assert dataset.values.rows() == [(1.234e-12, "007"), (0.5, "010")]
    assert labels(dataset) == ["1", "2"]
    vast = workbook(tmp_path / "t.xlsx", rows, dimension='<dimension ref="A1:XFD1048576"/>')
    with pytest.raises(UserError, match="reaches to XFD1048576"):
        read(tmp_path / "t.xlsx", vast)


def test_stored_text_may_be_numbers_but_stored_digits_and_categories_are_codes(tmp_path):
    table = pl.DataFrame(
        {
            "power": ["130", " 95", "?", ""],
            "zip": ["90210", "10001", "10001", None],
            "dose": pl.Series(["0.5", "1.5", "0.5", "0.5"], dtype=pl.Categorical),
            "label": ["a", "b", "a", "b"],
        }
    )
    values = read(tmp_path / "t.parquet", table).values
    assert values["power"].to_list() == [130, 95, None, None]
    assert values.dtypes == [pl.Float64, pl.String, pl.String]


def test_labels_stay_as_they_are(tmp_path):
    given = ["x", "X", "None", "007", "7", "pv", "null", "two words", "1.10", "1.1"]
    text = "n,label\n" + "".join(f"1,{label}\n" for label in [*given, "", "Skip"])
    dataset = read(tmp_path / "t.csv", text, drop_labels=("skip",))
    assert labels(dataset) == given
    assert dataset.dropped == {"no label": 1, "the label Skip": 1}


def test_quotation_marks_between_tabs_are_text(tmp_path):
    dataset = read(tmp_path / "t.tsv", 'token\tlabel\n"\ta\nword\tb\n"\ta\n')
    assert dataset.values["token"].to_list() == ['"', "word", '"']


JAN_31 = float((date(2024, 1, 31) - date(1970, 1, 1)).days)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "?"], [1234.5, 12, None]),
        (["1.234,5", "0,25"], [1234.5, 0.25]),
        (["1 234,5", "$3", "4 %", "\u22121"], [1234.5, 3, 4, -1]),
        (["(1,234.50)", "-$3", "$4"], [-1234.5, -3, 4]),
        (["70.5 kg", "80 kg", "90"], [70.5, 80, 90]),
        (["5 kg", "5 lb"], ["5 kg", "5 lb"]),
        (["06:00", "6:00 PM"], [0.25, 0.75]),
        (["1/31/2024 12:00 AM", "1/31/2024 6:00:00 PM"], [JAN_31, JAN_31 + 0.75]),
        (["1e3", "NaN", "#DIV/0!"], [1000, None, None]),
        (["01234", "90210"], ["01234", "90210"]),
        (["1", "2", "3", "4", "5+"], ["1", "2", "3", "4", "5+"]),
        (["xxxx", "xxxx", "xxxx", "Xxxx"], ["xxxx", "xxxx", "xxxx", "Xxxx"]),
        (["NA", "EU"], ["NA", "EU"]),
        (["2024-01-31", "2024-01-31 12:00"], [JAN_31, JAN_31 + 0.5]),
        (["31/01/2024", "01/02/2024"], [JAN_31, JAN_31 + 1]),
        (["1/31/24", "2/1/24"], [JAN_31, JAN_31 + 1]),
        (["31 Jan 2024", "1 February 2024"], [JAN_31, JAN_31 + 1]),
        (["2024-01-31T01:00:00+01:00", "2024-01-31T12:00:00Z"], [JAN_31, JAN_31 + 0.5]),
    ],
)
def test_cells_are_read_as_people_write_them(tmp_path, cells, expected):
    assert column(tmp_path, cells) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12", "1,234"], "line 3: .*'1,234' may have thousands or decimals"),
        (["01/02/2024", "03/04/2024"], "line 2: .*may be day or month first"),
        (["1.5", "2", "3", "4", "5", "<0.1"], "line 7: .*'<0.1' is not a number"),
        ([f"{n}.5" for n in range(30)] + ["<0.5"] * 20, "line 32: .*'<0.5' is not a number"),
        ([f"{n}.5" for n in range(30)] + ["ND"] * 20, "line 32: .*'ND' is not a number"),
        ([f"{n} {unit}" for n in range(20) for unit in ("g", "kg")], "'0 g' is not a number"),
        (["1", "inf"], "line 3: .*too large"),
    ],
)
def test_doubtful_cells_are_refused_unless_they_are_categories(tmp_path, cells, message):
    with pytest.raises(UserError, match=message):
        column(tmp_path, cells)
    assert column(tmp_path, cells, categorical=("c",)) == cells


def test_short_units_and_packed_dates_are_read_but_seats_are_not(tmp_path):
    assert column(tmp_path, ["1.5m", "2m", "0.25m"]) == [1.5, 2, 0.25]
    assert column(tmp_path, ["02JAN1970", "01FEB1970"]) == [1, 31]
    seats = [f"{row}{place}" for row in range(1, 20) for place in "AB"] * 2
    assert column(tmp_path, seats) == seats


def test_labels_in_two_common_spellings_are_refused(tmp_path):
    table = pl.DataFrame({"x": 1.5, "label": ["sick", "SICK", "well"] * 10})
    with pytest.raises(UserError, match="'SICK' and 'sick' are both common"):
        read(tmp_path / "t.csv", table)
    assert (
        read(tmp_path / "t.csv", table, categorical=("label",)).instances["labels"].n_unique() == 3
    )


def test_identifiers_are_left_out_and_measurements_are_not(tmp_path):
    count = 60
    table = pl.DataFrame(
        {
            "": range(0, 3 * count, 3),
            "visit": range(count),
            "subjectId": [7000 + n // 3 for n in range(count)],
            "name": [f"n{n}" for n in range(count)],
            "site_id": [n % 3 for n in range(count)],
            "lipid": [n * n for n in range(count)],
            "label": ["a", "b"] * (count // 2),
        }
    )
    dataset = read(tmp_path / "t.csv", table)
    assert dataset.values.schema == {"site_id": pl.String, "lipid": pl.Float64}
    assert dataset.instances["subject"].n_unique() == count // 3
    sets = write(tmp_path / "sets.toml", 'time = ["visit"]')
    assert "visit" in read(tmp_path / "t.csv", table, sets=sets).columns


TAGS = "pos,pos2,pos_left,Pos2_left,w [kg],label\n1,2,3,4,5,a\n2,3,4,5,6,b\n"


def test_a_set_takes_only_the_columns_that_it_names(tmp_path):
    sets = write(tmp_path / "sets.toml", '[sets]\npos = ["pos", "pos_*"]\nw = "w [kg]"')
    dataset = read(tmp_path / "t.csv", TAGS, sets=sets, by=("sets", "prefix"), ignore=("*2_left",))
    assert members(dataset, "sets") == {
        "pos": ["pos", "pos_left"],
        "pos2": ["pos2"],
        "w": ["w [kg]"],
    }
    assert members(dataset, "prefix")["pos"] == ["pos", "pos_left"]
    assert list(read(tmp_path / "t.csv", TAGS, sets=sets).groupings) == ["sets"]
    assert list(read(tmp_path / "t.csv", TAGS).groupings) == ["column"]


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ('a = ["pos_lfet"]', "no column 'pos_lfet'. Did you mean 'pos_left'"),
        ('a = ["lemma*"]', r"the pattern 'lemma\*' matches no column"),
        ('a = ["pos*"]\nb = ["pos2"]', "'pos2' is in two sets, 'a' and 'b'"),
        ('a = ["label"]', "is given as --label"),
        ('pos = ["pos2"]', "'pos' is in no set, but a set has its name"),
        ("a = [pos]", "sets.toml: .*line 1"),
        ("a = []", "must list columns"),
    ],
)
def test_mistakes_in_sets(tmp_path, sets, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / "t.csv", TAGS, sets=write(tmp_path / "sets.toml", sets))


@pytest.mark.parametrize(
    ("text", "inputs", "message"),
    [
        (CLEAN, {"label": "outcom"}, "no column 'outcom'. Did you mean 'outcome'"),
        (CLEAN, {"label": None}, "Name the labels with --label"),
        (CLEAN, {"label": "lab_iron", "task": "classification"}, "the label is continuous"),
        (CLEAN, {"label": "age", "task": "classification"}, "the label is continuous"),
        (CLEAN, {"label": "patient_id"}, "a label of its own"),
        (CLEAN, {"ignore": ("citty",)}, "--ignore: .*Did you mean 'city'"),
        (CLEAN, {"ignore": ("*",)}, "no column to learn from"),
        (CLEAN, {"fold_column": "patient"}, "--fold-column: .*Did you mean 'patient_id'"),
        (CLEAN, {"by": ("wfr",)}, "has column, prefix, sets"),
        (CLEAN, {"by": ("sets",)}, "needs --sets"),
        (CLEAN.replace("city", "age"), {}, "line 1: two columns are named 'age'"),
        (CLEAN + "P1,30", {}, "line 62: the row has 2 cells"),
        (CLEAN + "P1,30,1,1,Paris, FR,no,well", {}, "line 62: .*quote any cell"),
        (CLEAN + 'P1,30,1,1,"Paris,no,well', {}, "line 62: a quotation mark"),
        (CLEAN + "Total,30,1,1,,,", {}, "line 62: .*totals"),
        (HEADER, {}, "no rows"),
        (CLEAN.encode("latin-1"), {}, "not UTF-8"),
    ],
    ids=lambda value: "" if len(value) > 50 else None,
)
def test_mistakes_in_tables(tmp_path, text, inputs, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / "t.csv", text, **{"label": "outcome"} | inputs)


def test_a_column_splits_a_table_into_datasets(tmp_path):
    datasets = read_all(tmp_path / "t.csv", CLEAN, label="outcome", dataset_column="city")
    assert [dataset.name for dataset in datasets] == ["New York", "Paris, FR", "Zürich"]
    for dataset in datasets:
        assert dataset.values["age"].to_list() == TABLE.filter(city=dataset.name)["age"].to_list()
    inputs = Inputs((str(tmp_path / "t.csv"),), label="outcome", dataset_column="city")
    [again] = read_datasets(inputs, {"Zürich"})
    assert_frame_equal(again.instances, datasets[2].instances)


def test_evaluation_columns_are_matched_by_name_and_leaks_are_refused(tmp_path):
    def with_evaluation(training, table):
        evaluation = (write(tmp_path / "e.parquet", table),)
        return read(tmp_path / "t.csv", training, label="outcome", evaluation=evaluation)

    fresh = patients(20, seed=1)
    dataset = with_evaluation(TABLE, fresh.select(reversed(fresh.columns)))
    assert dataset.values["age"][dataset.rows("evaluation")].to_list() == fresh["age"].to_list()
    with pytest.raises(UserError, match=r"e\.parquet: it lacks a column.*'age'"):
        with_evaluation(TABLE, fresh.drop("age"))
    with pytest.raises(UserError, match=r"line 21: .*leak"):
        with_evaluation(TABLE, pl.concat([fresh, TABLE[5]]))
    with pytest.raises(UserError, match="leak"):
        with_evaluation(TABLE.drop("patient_id"), TABLE.reverse())


def test_a_number_to_drop_is_found_with_a_closing_zero_and_a_miss_is_told(tmp_path):
    text = "x,label\n" + "".join(f"{n % 7},{n / 4}\n" for n in range(30)) + "1,-999.0\n"
    dataset = read(tmp_path / "t.csv", text, drop_labels=("-999", "unknown"))
    assert dataset.dropped == {"the label -999.0": 1}
    assert sum("no row has the label 'unknown'" in note for note in dataset.notes) == 1


def test_a_holdout_file_needs_no_column_of_folds(tmp_path):
    holdout = (write(tmp_path / "h.csv", "x,label\n0.25,a\n"),)
    text = "x,part,label\n" + "".join(f"{n}.5,{n % 3},{'ab'[n % 2]}\n" for n in range(12))
    dataset = read(tmp_path / "t.csv", text, folds_from="part", holdout=holdout)
    assert dataset.instances["fold"].to_list() == [*"012" * 4, None]

"""Tables with no header, ARFF files and old workbooks give what the same CSV file gives."""

import io
import random

import polars as pl
import pytest
import xlwt
from polars.testing import assert_frame_equal
from scipy.io.arff import loadarff

from prepablate_store.errors import UserError
from table_helpers import labels, patients, read, workbook

TABLE = patients().drop("patient_id")


def old_workbook(rows):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for line, row in enumerate(rows):
        for place, value in enumerate(row):
            sheet.write(line, place, value)
    book.save(file)
    return file.getvalue()


def as_arff(table):
    def kind(column):
        if column.dtype.is_numeric():
            return "INTEGER"
        return "{" + ", ".join(f"'{value}'" for value in column.unique().sort()) + "}"

    declared = "".join(f"@ATTRIBUTE\t'{column.name}'\t{kind(column)}\n" for column in table)
    rows = table.write_csv(include_header=False, null_value="?", quote_style="non_numeric")
    return f"% About it\n@relation two words\n\n{declared}@DATA\n% Rows\n{rows}"


@pytest.fixture
def clean(tmp_path):
    return read(tmp_path / "clean.csv", TABLE, label="outcome")


@pytest.mark.parametrize("form", ["plain", "titled", "decimal commas", "tabs", "xlsx", "xls"])
def test_without_a_header_columns_are_numbered(tmp_path, clean, form):
    def text(**options):
        return TABLE.write_csv(include_header=False, **options)

    suffix, content = {
        "plain": ("data", text()),
        "titled": ("csv", "|1x3 Cross validator\n\n" + text()),
        "decimal commas": ("csv", text(separator=";", decimal_comma=True)),
        "tabs": ("txt", text(separator="\t")),
        "xlsx": ("xlsx", workbook(tmp_path / "t.xlsx", [["Patients"], *TABLE.rows()])),
        "xls": ("xls", old_workbook(TABLE.rows())),
    }[form]
    dataset = read(tmp_path / f"t.{suffix}", content, label="6")
    assert dataset.values.columns == list("12345")
    assert dataset.values.rows() == clean.values.rows()
    assert labels(dataset) == labels(clean)
    assert "no header" in dataset.notes[0]


@pytest.mark.parametrize("label", ["1", "4"])
def test_no_row_is_lost_for_looking_like_the_numbers_of_columns(tmp_path, label):
    rows = "".join(f"{n % 2},{n + 2},{n % 5},{4 * (n % 2)}\n" for n in range(30)) + "1,2,3,4\n"
    assert len(read(tmp_path / "t.csv", rows, label=label).instances) == 31


def test_a_header_of_numbers_is_still_a_header(tmp_path, clean):
    numbered = TABLE.rename(dict(zip(TABLE.columns, "012345", strict=True)))
    assert labels(read(tmp_path / "t.csv", numbered, label="5")) == labels(clean)


@pytest.mark.parametrize("suffix", ["xls", "arff"])
def test_the_same_table_in_another_format(tmp_path, clean, suffix):
    content = as_arff(TABLE) if suffix == "arff" else old_workbook([TABLE.columns, *TABLE.rows()])
    dataset = read(tmp_path / f"t.{suffix}", content, label="outcome")
    assert_frame_equal(dataset.values, clean.values)
    assert labels(dataset) == labels(clean)


def test_arff_types_and_sparse_rows(tmp_path):
    text = (
        '@relation r\n@attribute n numeric\n@attribute seen date "yyyy-MM-dd"\n'
        "@attribute grade{1,2}\n@attribute label {no,yes}\n@data\n"
        "{0 2.5, 1 1970-01-02, 3 yes}\n{1 1970-01-03, 2 2}\n"
    )
    dataset = read(tmp_path / "t.arff", text)
    assert dataset.values.rows() == [(2.5, 1, "1"), (0, 2, "2")]
    assert labels(dataset) == ["yes", "no"]


@pytest.mark.parametrize(
    ("kind", "row", "message"),
    [
        ("real", "1,maybe", "line 6: .* does not list"),
        ("real", "one,no", "line 6: .* is numeric"),
        ("real", "1,no,3", "line 6: expected 2 values"),
        ("real", "1,no,{5}", "line 6: the row ends with a weight"),
        ("relational", "1,no", "line 2: the type must be"),
        ("{" + "a," * 60 + "b c}", "a,no", "line 2: the type must be"),
    ],
)
def test_a_faulty_arff_file_is_refused_at_its_line(tmp_path, kind, row, message):
    text = f"@relation r\n@attribute x {kind}\n@attribute label {{no,yes}}\n@data\n\n{row}\n"
    with pytest.raises(UserError, match=message):
        read(tmp_path / "t.arff", text)


@pytest.mark.parametrize("suffix", ["xls", "arff"])
def test_a_file_that_was_cut_short_is_read_or_refused(tmp_path, suffix):
    table, draw, refused = TABLE.head(8), random.Random(0), 0
    whole = (
        as_arff(table).encode()
        if suffix == "arff"
        else old_workbook([table.columns, *table.rows()])
    )
    for _ in range(30):
        try:
            read(tmp_path / f"t.{suffix}", whole[: draw.randrange(len(whole))], label="outcome")
        except UserError:
            refused += 1
    assert refused


def test_german_credit_is_read_as_scipy_reads_it(tmp_path, shared):
    path = shared / "data/tables/credit-g.arff"
    expected = pl.DataFrame(loadarff(path)[0].tolist(), orient="row").cast({pl.Binary: pl.String})
    dataset = read(tmp_path / "credit.arff", path.read_bytes(), label="class")
    assert dataset.values.rows() == expected[:, :-1].rows()
    assert labels(dataset) == expected[:, -1].to_list()

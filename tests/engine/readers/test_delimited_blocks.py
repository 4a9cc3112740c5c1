"""A file read in many blocks, held against the standard library's reader."""

import csv
import io
import random

import pytest

from prepablate_engine import machine
from prepablate_engine.files import delimited
from prepablate_engine.files.header import find_header
from prepablate_engine.files.table import read_table
from prepablate_store.errors import UserError
from table_helpers import patients, read, write


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 40)
    monkeypatch.setattr(delimited, "CHARACTERS_A_COLUMN", 0)


def table_of(path, text):
    write(path, text)
    return read_table(find_header(path, [["label"]]), lambda name: True)


@pytest.mark.parametrize("separator", ",;|")
def test_cells_and_their_lines_survive_any_cut_into_blocks(tmp_path, separator):
    draw = random.Random(separator)
    for _ in range(12):
        alphabet = draw.sample('b ,;|\n"', 3)
        rows = [[f"a{''.join(draw.choices(alphabet, k=3))}z" for _ in "123"] for _ in range(12)]
        file, lines = io.StringIO("A title\n" * 7), []
        file.seek(0, io.SEEK_END)
        writer = csv.writer(file, delimiter=separator, quoting=draw.choice([0, csv.QUOTE_ALL]))
        for row in [["x", "y", "label"], *rows]:
            lines.append(file.getvalue().count("\n") + 1)
            writer.writerow(row)
            file.write("\n" * draw.randrange(2))
        table = table_of(tmp_path / "t.csv", file.getvalue())
        assert list(map(list, zip(*table.columns, strict=True))) == rows
        assert table.lines.to_list() == lines[1:]


def test_a_column_that_turns_out_to_be_text_keeps_its_spelling(tmp_path):
    table = table_of(tmp_path / "t.csv", "x,y,label\n" + "1.50,NA,a\n" * 20 + "high,2,b\n")
    assert table.columns[0].to_list() == ["1.50"] * 20 + ["high"]
    assert table.columns[1].to_list() == [None] * 20 + [2]


def test_quotation_marks_as_people_type_them(tmp_path):
    table = table_of(tmp_path / "t.csv", 'x,label\n5" disk, "a, b"\n"" , "c" \n')
    assert [column.to_list() for column in table.columns] == [['5" disk', None], ["a, b", "c"]]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b"1\n", "has 1 cell"),
        (b"1,a,b\n", "has 3 cells"),
        (b'1,"a\n' + b"2,b\n" * 30, "quotation mark"),
        (b'1,"a"b\n', "quotation mark"),
        (b"1,\xe9\n", "not UTF-8"),
    ],
)
def test_a_late_fault_names_its_line(tmp_path, last, message):
    with pytest.raises(UserError, match=f"line 122: .*{message}"):
        table_of(tmp_path / "t.csv", b"x,label\n" + b'1,"a\nb"\n' * 60 + last)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.svm"])
def test_a_file_that_cannot_fit_is_refused_before_it_is_read(tmp_path, monkeypatch, name):
    monkeypatch.setattr(machine, "usable_memory", lambda: 10_000)
    content = "1 1:1\n" * 99 if name == "t.svm" else patients().rename({"outcome": "label"})
    with pytest.raises(UserError, match=f"Reading .*{name} needs about"):
        read(tmp_path / name, content)

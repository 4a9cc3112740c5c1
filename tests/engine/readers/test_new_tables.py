"""The quick way of reading new rows gives just what the careful one does."""

import random

from prepablate_engine.data.column_types import ColumnType
from prepablate_engine.readers import new_tables
from prepablate_store.errors import InputError

TYPES = [ColumnType("age", "numbers", (".", ",")), ColumnType("city", "categories")]
NUMBERS = ["1", "2.5", "-3e2", "", "007", " 4", "4 ", "NA", "nan", "+1", "1_0", "0x1", "inf", "."]
TEXTS = ["Oslo", " Oslo ", "", "7", "Total", '"a,b"', "a,b", "é", "#c", "\u00a0"]


def outcome(path):
    try:
        table = new_tables.read_new_table(path, TYPES)
        return new_tables.typed_columns(table, TYPES).rows(), table.lines.to_list()
    except InputError as error:
        return str(error)


def test_both_ways_agree(tmp_path, monkeypatch):
    draw, path = random.Random(0), tmp_path / "new.csv"
    for _ in range(150):
        lines = [f"{draw.choice(TEXTS)},{draw.choice(NUMBERS)}" for _ in range(draw.randint(0, 3))]
        lines += draw.choice([[], [], [], [""], ["city,age"], ["Oslo"], ["Oslo", "a,1,2"]])
        path.write_text(draw.choice(["\n", "\r\n"]).join(["city,age", *lines]), newline="")
        quick = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(new_tables, "_read_if_plain", lambda *_: None)
            assert outcome(path) == quick, lines

"""Seeded nonsense. A file is read or refused, and what is read is what was written."""

import csv
import io
import json
import random
from datetime import date

import polars as pl
import pytest

from prepablate_engine.planning.study import plan_request
from prepablate_engine.settings import Inputs, Request
from prepablate_store.errors import UserError
from table_helpers import labels, patients, read, workbook, write

PIECES = [b'"', b",", b"\n", b"\t", b"\0", b"\xff", b":", b"{", b"]", b"-", b"1e999", b" ", b""]
CELLS = [
    *("", "NA", "1", "007", "1.5", "1,234", "inf", "nan", "(1)", "5 kg", "9" * 30, "\u0663"),
    *("12:30", "99:99", "2024-01-31", "0000-00-00", "1/2/3", "total", "id", "line", "a=b"),
    *("*", "^a$", "\0", "\n", '"', " ", "\\", "(missing)"),
]
JSON_VALUES = [None, True, 0, 2.5, 10**400, [], ["a"], [1], {"a": 1}]


def mangled(content, draw):
    content = bytearray(content)
    for _ in range(draw.randint(1, 4)):
        at = draw.randrange(len(content))
        content[at : at + draw.choice([0, 1, 1, 9])] = draw.choice(PIECES)
    return bytes(content)


def is_accepted(inputs):
    try:
        plan = plan_request(Request(inputs))
    except UserError:
        return False
    for data in plan.datasets:
        assert data.dataset.values.shape == (len(data.dataset.instances), len(data.dataset.columns))
    return True


def delimited(rows, separator, **dialect):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "svm", "jsonl", "toml"])
def test_mangled_files(tmp_path, suffix):
    path, table = tmp_path / f"t.{suffix}", patients().head(4).rename({"outcome": "label"})
    table.write_parquet(path)
    samples = {
        "parquet": path.read_bytes(),
        "csv": table.with_columns(seen=date(2024, 1, 31)).write_csv().encode(),
        "tsv": table.write_csv(separator="\t").encode(),
        "xlsx": workbook(path, [table.columns, *table.rows()]),
        "svm": b"+1 qid:1 1:0.5 3:2 # one\n-1 qid:2 2:1e3\n",
        "jsonl": table.write_ndjson().encode(),
        "toml": b'labs = ["lab_[a-z]*"] # two\nperson = ["age", "smok?r"]\n',
    }
    inputs = Inputs((str(path),))
    if suffix == "toml":
        inputs = Inputs((write(tmp_path / "t.csv", table),), sets=str(path))
    draw, accepted = random.Random(0), set()
    for _ in range(50):
        write(path, mangled(samples[suffix], draw))
        accepted.add(is_accepted(inputs))
    assert False in accepted


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_well_formed_files_of_awkward_names_and_values(tmp_path, suffix):
    path, draw, accepted = tmp_path / f"t.{suffix}", random.Random(0), set()
    values = CELLS + JSON_VALUES * (suffix == "jsonl")
    for _ in range(30):
        header = [*draw.sample(CELLS, 3), "label"]
        pools = [*(draw.sample(values, draw.randint(1, 3)) for _ in range(3)), ["a", "b"]]
        rows = [list(map(draw.choice, pools)) for _ in range(12)]
        if suffix == "jsonl":
            write(path, "\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows))
        elif suffix == "csv":
            write(path, delimited([header, *rows], ","))
        else:
            write(path, pl.DataFrame(rows, header, orient="row"))
        options = [{}, {"fold_column": header[0]}, {"categorical": (header[0],)}]
        accepted.add(is_accepted(Inputs((str(path),), **draw.choice(options))))
    assert accepted == {True, False}


@pytest.mark.parametrize("separator", ",\t;|")
def test_text_comes_back_however_it_was_quoted(tmp_path, separator):
    draw = random.Random(0)

    def text(alphabet):
        return "".join(draw.choices(alphabet, k=draw.randint(1, 4))).strip() or "a"

    for _ in range(15):
        alphabet = draw.sample("ab ,;|\t\n\"'\\", 4)
        rows = [[text(alphabet), text(alphabet)] for _ in range(5)]
        quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        content = delimited([["^un.*$", "label"], *rows], separator, quoting=quoting)
        dataset = read(tmp_path / "t.csv", content, categorical=("^un.*$",))
        assert list(map(list, zip(dataset.values[:, 0], labels(dataset), strict=True))) == rows

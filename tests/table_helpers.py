"""Small tables, and studies of them that run in this process."""

import subprocess
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import polars as pl

from prepablate import Study
from prepablate_engine.planning.reading import read_datasets
from prepablate_engine.planning.study import plan_request
from prepablate_engine.runner.engine import Engine
from prepablate_engine.runner.inline import InlineExecutor
from prepablate_engine.runner.preparation import PlannedOrder
from prepablate_engine.settings import Inputs, Method, Request
from prepablate_store.ownership import Ownership
from prepablate_store.store import Store


def patients(count=60, seed=0):
    """Made-up patients, whose outcome depends on age and smoking."""
    draw = np.random.default_rng(seed)
    age, smoker = draw.integers(20, 80, count), draw.random(count) < 0.4
    risk = (age - 50) / 10 + 2 * smoker + draw.normal(size=count)
    return pl.DataFrame(
        {
            "patient_id": [f"P{seed}{number:03}" for number in range(count)],
            "age": age,
            "lab_iron": draw.uniform(900, 9000, count).round(2),
            "lab_salt": pl.Series(draw.normal(size=count).round(3)).scatter([3, 8], None),
            "city": draw.choice(["Zürich", "New York", "Paris, FR"], count),
            "smoker": np.where(smoker, "yes", "no"),
            "outcome": np.where(risk > 1, "sick", "well"),
        }
    )


def write(path, content):
    if isinstance(content, pl.DataFrame):
        content.write_parquet(path) if path.suffix == ".parquet" else content.write_csv(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def workbook(path, *sheets, dimension=""):
    """The least that makes an xlsx file."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"

    def relationships(kind, targets):
        each = (f'<Relationship Id="r{n}" Type="{links}/{kind}" Target="{t}"/>' for n, t in targets)
        return f"<Relationships>{''.join(each)}</Relationships>"

    numbers = range(1, len(sheets) + 1)
    listed = "".join(f'<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", relationships("officeDocument", [(1, "xl/workbook.xml")]))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook {main} xmlns:r="{links}"><sheets>{listed}</sheets></workbook>',
        )
        targets = [(n, f"worksheets/{n}.xml") for n in numbers]
        book.writestr("xl/_rels/workbook.xml.rels", relationships("worksheet", targets))
        for number, rows in enumerate(sheets, 1):
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            sheet = f"<worksheet {main}>{dimension}<sheetData>{data}</sheetData></worksheet>"
            book.writestr(f"xl/worksheets/{number}.xml", sheet)
    return path.read_bytes()


def read_all(path, content, **inputs):
    return list(read_datasets(Inputs((write(path, content),), **inputs)))


def read(path, content, **inputs):
    [dataset] = read_all(path, content, **inputs)
    return dataset


def labels(dataset):
    return dataset.instances["labels"].list.first().to_list()


def members(dataset, by):
    grouping = dataset.groupings[by]
    return {
        name: dataset.columns.filter(grouping.set_of_column == place).to_list()
        for place, name in enumerate(grouping.sets)
    }


def run_plan(plan, path):
    plan = replace(plan, request=replace(plan.request, quick=True))
    store, studies = Store(path), []
    with Ownership.acquire(store.path) as ownership:
        Engine(store, ownership, InlineExecutor()).run(PlannedOrder.of(plan), studies.extend)
    return Study(studies[0], path)


def run_table(folder, table, inputs, **method):
    request = Request(Inputs((write(folder / "data.csv", table),), **inputs), Method(**method))
    return run_plan(plan_request(request), folder / "store.duckdb")


def cued_study(folder, width):
    """The arguments of `run` for five sets of one column each, fitted by `odd_learners.Cued`."""
    table = patients().with_columns(
        smoker=(pl.col("smoker") == "yes").cast(int), city=pl.row_index() % 3
    )
    return [
        *(write(folder / "table.csv", table), "--label", "outcome", "--cv", 2),
        *("--learner", "odd_learners.Cued", "--param", f"folder={folder}"),
        *("--param", f"width={width}"),
    ]


@contextmanager
def started(*command, **options):
    """A process, by default in this folder, which is killed at the end if it is still there."""
    options = {"cwd": Path(__file__).parent, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()

"""The speed and the calibration of trained models, for docs/models.md. Times are CPU seconds.

python benchmarks/models.py table
python benchmarks/models.py calibration ../shared/data/tables/telco.csv Churn
python benchmarks/models.py senses ../shared/data/semeval senses.npz
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from measuring import PREPABLATE, cpu_seconds
from prepablate import Study
from prepablate_engine.features.corpora.semeval import read_semeval

PARSE = """
import spacy, sys
for _ in spacy.load("en_core_web_sm").pipe(open(sys.argv[1]).read().splitlines(), batch_size=32):
    pass
"""
QUICK = "--strategy", "loo", "--quick", "--jobs", 1, "--plain"


def command(*arguments: object) -> None:
    """Unlike `measure`, this spends no CPU time of its own on watching memory."""
    subprocess.run([PREPABLATE, *map(str, arguments)], check=True, capture_output=True)


def timed(work: Callable[[], object]) -> float:
    start = cpu_seconds()
    work()
    return cpu_seconds() - start


def compare(title: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    own, other = timed(ours), timed(theirs)
    print(f"{title}: {own:.2f} s against {other:.2f} s, a ratio of {own / other:.2f}", flush=True)


def made_up(rows: int, numbers: int, categories: int) -> pd.DataFrame:
    draw = np.random.default_rng(rows)
    frame = pd.DataFrame(draw.normal(size=(rows, numbers)).round(4)).add_prefix("number")
    for number in range(categories):
        frame[f"category{number}"] = draw.choice([f"value {n}" for n in range(12)], rows)
    return frame.assign(label=np.where(frame["number0"] + draw.normal(size=rows) > 0, "a", "b"))


def table(folder: Path, numbers: int, categories: int) -> None:
    """A million rows, against the scikit-learn pipeline that gives the same labels."""
    old, new = made_up(5000, numbers, categories), made_up(1_000_000, numbers, categories)
    store, model, path = folder / f"{categories}.duckdb", folder / "model.npz", folder / "new.csv"
    old.to_csv(folder / "old.csv", index=False)
    pl.DataFrame({name: new[name].tolist() for name in new if name != "label"}).write_csv(path)
    command("run", folder / "old.csv", *QUICK, "--store", store)
    command("train", "--model", model, "--store", store)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), old.columns[:numbers]),
        (OneHotEncoder(handle_unknown="ignore"), old.columns[numbers:-1]),
    )
    theirs = make_pipeline(columns, LinearSVC(class_weight="balanced")).fit(old, old["label"])
    ours, title = Study(store=store).model(), f"{numbers} numbers and {categories} categories"
    compare(f"{title}, in memory", lambda: ours.predict(new), lambda: theirs.predict(new))
    compare(
        f"{title}, from CSV to CSV (ours with start-up and probabilities)",
        lambda: command("predict", path, "--model", model, "--out", folder / "out.csv"),
        lambda: pd.Series(theirs.predict(pd.read_csv(path))).to_csv(folder / "out.csv"),
    )


def report_calibration(path: Path) -> None:
    """The expected calibration error, over ten bins with equally many instances."""
    rows = pl.read_csv(path, infer_schema=False).drop_nulls(["label", "gold"])
    said = rows["probability"].cast(pl.Float64).to_numpy()
    right = np.array([a == b or a in b.split() for a, b in rows.select("label", "gold").rows()])
    bins = np.array_split(said.argsort(), 10)
    error = np.mean([abs(said[each].mean() - right[each].mean()) for each in bins])
    print(f"{len(rows):,} instances: {right.mean():.4f} right, {said.mean():.4f} said", end=", ")
    print(f"calibration error {error:.4f}", flush=True)


def calibration(folder: Path, path: Path, label: str, learner: str) -> None:
    rows = pl.read_csv(path, infer_schema=False).sample(fraction=1, shuffle=True, seed=0)
    rows.head(len(rows) // 2).write_csv(folder / "old.csv")
    rows.slice(len(rows) // 2).write_csv(folder / "new.csv")
    store, model = ("--store", folder / "store.duckdb"), ("--model", folder / "model.npz")
    command("run", folder / "old.csv", "--label", label, "--learner", learner, *QUICK, *store)
    command("train", *model, *store)
    command("predict", folder / "new.csv", *model, "--out", folder / "out.csv")
    report_calibration(folder / "out.csv")


def senses(folder: Path, semeval: Path, model: Path) -> None:
    """The test set is tagged as plain text, in which the model must find the prepositions too."""
    files = [*sorted(semeval.glob("test/*.xml")), *sorted(semeval.glob("train/*.xml"))]
    uses = list(islice(chain.from_iterable(map(read_semeval, files)), 10_000))
    text, out = folder / "text.txt", folder / "out.csv"
    text.write_text(
        "".join(f"{' '.join((u.before + u.marked + u.after).split())}\n\n" for u in uses)
    )
    compare(
        "10,000 sentences, against spaCy alone",
        lambda: command("predict", text, "--model", model, "--out", out),
        lambda: subprocess.run([sys.executable, "-c", PARSE, text], check=True),
    )
    tested = sum(1 for file in semeval.glob("test/*.xml") for _ in read_semeval(file))
    marked = pl.DataFrame(
        {
            "line": 2 * number + 1,
            "column": len(" ".join(f"{use.before}|".split())),
            "gold": " ".join(use.senses),
        }
        for number, use in enumerate(uses[:tested])
        if use.senses and use.marked
    )
    found = marked.join(pl.read_csv(out, schema_overrides={"label": pl.String}), ["line", "column"])
    print(f"Found {len(found):,} of the test set's {len(marked):,} prepositions.")
    found.write_csv(out)
    report_calibration(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["table", "calibration", "senses"])
    parser.add_argument("inputs", nargs="*")
    parser.add_argument("--learner", default="svm")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        if options.what == "table":
            table(Path(name), 10, 5)
            table(Path(name), 15, 0)
        elif options.what == "calibration":
            calibration(Path(name), Path(options.inputs[0]), options.inputs[1], options.learner)
        else:
            senses(Path(name), *map(Path, options.inputs))


if __name__ == "__main__":
    main()

"""Made-up data in shapes unlike the prepositions', beside the baseline with the same settings.

python benchmarks/shapes.py [SHAPE...]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from ablation import compare
from prepablate_engine.features.writer import SEPARATOR


def words(folder: Path, *, rows: int, sets: int, labels: int, per_set: int) -> list[object]:
    """Each set draws Zipfian words, and now and then one that goes with the label."""
    rng = np.random.default_rng(0)
    telling = rng.random(sets) ** 2 * min(0.4, 12 / (sets * per_set))
    for name, count in ("train", rows), ("test", rows // 4):
        y = rng.choice(labels, count, p=(odds := 1 / np.arange(2, labels + 2)) / odds.sum())
        drawn = rng.zipf(1.3, (count, sets, per_set)) % 20_000
        is_telling = rng.random(drawn.shape) < telling[:, None]
        drawn = np.where(is_telling, (drawn % 50) * labels + y[:, None, None], drawn)
        with (folder / f"{name}.feats").open("w") as file:
            for row, (label, values) in enumerate(zip(y, drawn.tolist(), strict=True)):
                features = [f"w:s{s}:{word}" for s, own in enumerate(values) for word in own]
                print(f"{name}{row}", f"c{label}", *features, "", sep=SEPARATOR, file=file)
    return [folder / "train.feats", "--eval", folder / "test.feats", "--by", "fer"]


def table(folder: Path, *, rows: int, columns: int) -> list[object]:
    """Correlated columns, and a noisy linear label."""
    rng = np.random.default_rng(0)
    mixing = np.eye(columns) + rng.normal(size=(columns, columns)) / columns**0.5 / 2
    weights = rng.normal(size=columns) * rng.random(columns) ** 2
    for name, count in ("train", rows), ("test", rows // 4):
        values = rng.normal(size=(count, columns)) @ mixing
        label = np.where(values @ weights + rng.logistic(size=count) > 0, "yes", "no")
        pl.DataFrame(values).with_columns(label=label).write_parquet(folder / f"{name}.parquet")
    return [folder / "train.parquet", "--eval", folder / "test.parquet", "--label", "label"]


SHAPES = {
    "many-instances": lambda at: words(at, rows=30_000, sets=12, labels=6, per_set=10),
    "tall-table": lambda at: table(at, rows=200_000, columns=40),
    "many-sets": lambda at: words(at, rows=400, sets=500, labels=4, per_set=2),
    "many-labels": lambda at: words(at, rows=3000, sets=12, labels=100, per_set=12),
    "weak-penalty": lambda at: [*words(at, rows=1500, sets=30, labels=6, per_set=8), "--C", 1],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"of {', '.join(SHAPES)}")
    parser.add_argument("--runs", type=int, default=3, help="our time is the median of this many")
    options = parser.parse_args()
    for name in options.shapes or SHAPES:
        print(name, flush=True)
        with TemporaryDirectory() as scratch:
            # One baseline fit of the tall table takes most of a minute.
            samples = 3 if name == "tall-table" else 16
            compare(SHAPES[name](Path(scratch)), samples=samples, runs=options.runs)


if __name__ == "__main__":
    main()

"""Inputs whose right answers are known."""

import random

import numpy as np
import polars as pl

from commands import feature_lines

AWKWARD = "=a_b%&<i>#${\\}~^|*[1]--é漢"
FIELD = "\x18"


def write_mixed(folder, *, shuffle_holdout=False):
    """Feature files with a set that one dataset lacks, second labels, and things to leave out."""
    for name, count in {"alpha": 60, "beta": 45, "gamma": 50, "lonely": 20}.items():
        for part in "train", "test", "held":
            made = feature_lines(count, seed=name + part, extractors=2, prefix=part)
            instances = [line.split(FIELD) for line in made]
            for number, fields in enumerate(instances):
                fields[2:] = [
                    field.replace("f1:", f"{AWKWARD}:")
                    for field in fields[2:]
                    if not (name == "gamma" and field.startswith("f2:"))
                ]
                if name == "lonely" and (part == "train" or number % 4):
                    fields[1] = "sense0"
                elif name == "beta" and part == "train" and number < 3:
                    fields[1] = "pv"
                elif name == "alpha" and number % 10 == 0 and fields[1] != "sense1":
                    fields[1] += " sense1"
            if shuffle_holdout and part == "held":
                labels = random.Random(0).sample([f[1] for f in instances], len(instances))
                instances = [[f[0], new, *f[2:]] for f, new in zip(instances, labels, strict=True)]
            (folder / part).mkdir(parents=True, exist_ok=True)
            text = "".join(map(FIELD.join, instances))
            (folder / part / f"{name}.feats").write_text(text, encoding="utf-8")
    return [folder / "train", "--eval", folder / "test", "--holdout", folder / "held"]


def write_planted(path, seed=0, rows=600):
    """A table with one needed column, two noisy copies of another, and noise."""
    draw = np.random.default_rng(seed)
    needed, copied = draw.normal(size=(2, rows))
    pl.DataFrame(
        {
            "needed": needed,
            "copy1": copied + draw.normal(0, 0.25, rows),
            "copy2": copied + draw.normal(0, 0.25, rows),
            **{f"noise{k}": draw.normal(size=rows) for k in range(3)},
            "colour": draw.choice(["red", "green", "blue"], rows),
            "patient": [f"p{row // 3}" for row in range(rows)],
            "outcome": np.where(
                1.3 * needed + copied + draw.normal(0, 0.3, rows) > 0.4, "ill", "well"
            ),
        }
    ).write_csv(path)
    return [path, "--label", "outcome", "--fold-column", "patient"]


def write_noise(path, datasets, rows, columns=4):
    draw = np.random.default_rng(1)
    pl.DataFrame(
        {
            **{f"noise{k}": draw.normal(size=datasets * rows) for k in range(columns)},
            "seed": np.repeat([f"seed{k}" for k in range(datasets)], rows),
            "side": np.resize(["heads", "tails"], datasets * rows),
        }
    ).write_csv(path)
    return [path, "--label", "side", "--dataset-column", "seed"]

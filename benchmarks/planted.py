"""Made-up tables whose answer is known.

Sets are named for the verdict that they should get: `signal`, `twin` or `noise`, and a number.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

WEIGHTS = [1.2, 1.2, 0.7, 0.7, 0.45, 1, 1]


@dataclass
class Planted:
    X: object
    y: np.ndarray
    options: dict = field(default_factory=dict)
    """Further arguments of `ablate`."""


def _labels(draw, causes, intercept=0.0):
    return draw.random(len(causes)) < 1 / (1 + np.exp(-intercept - causes @ WEIGHTS))


def _banded(values, bands):
    edges = np.quantile(values, np.linspace(0, 1, bands + 1)[1:-1])
    return pd.Series(np.digitize(values, edges)).map("band {}".format)


def _columns(draw, causes, noise):
    rows = len(causes)
    columns = {f"signal{j}": causes[:, j] for j in range(5)}
    for place, j in enumerate((5, 5, 6, 6)):
        columns[f"twin{place}"] = causes[:, j] + 0.1 * draw.normal(size=rows)
    return pd.DataFrame(columns | {f"noise{j}": draw.normal(size=rows) for j in range(noise)})


def numbers(draw, rows=500, noise=11):
    """Five informative columns, two pairs of informative twins, and noise."""
    causes = draw.normal(size=(rows, 7))
    return Planted(_columns(draw, causes, noise), _labels(draw, causes))


def mixed(draw):
    """The same, with some columns of each kind cut into categories of 2 to 25 values."""
    table = numbers(draw)
    sizes = {"signal0": 12, "signal2": 4, "twin2": 6, "twin3": 6}
    for name, bands in (sizes | {"noise0": 2, "noise1": 5, "noise2": 12, "noise3": 25}).items():
        table.X[name] = _banded(table.X[name], bands)
    return table


def pure_noise(draw):
    table = mixed(draw)
    table.X.columns = [f"noise{j}" for j in range(table.X.shape[1])]
    return Planted(table.X, draw.permutation(table.y))


def rare_labels(draw):
    """About one row in twenty is positive."""
    causes = draw.normal(size=(500, 7))
    return Planted(_columns(draw, causes, 11), _labels(draw, causes, intercept=-5))


def unequal_groups(draw):
    """Sixty groups of 1 to 60 rows. Labels go by group, and columns more or less so."""
    sizes = np.clip(draw.lognormal(1.6, 1, 60).round().astype(int), 1, 60)
    group = np.repeat(np.arange(60), sizes)
    of_group = np.linspace(0, 1, 12)
    X = of_group * draw.normal(size=(60, 12))[group]
    X += (1 - of_group) * draw.normal(size=X.shape)
    y = draw.normal(size=60)[group] + 0.3 * draw.normal(size=len(group)) > 0
    return Planted(pd.DataFrame(X).add_prefix("noise"), y, {"groups": group})


def sparse_sets(draw):
    """Bags of words from vocabularies of 3 to 2,000. Two of them know the label."""
    y, blocks, sets = draw.integers(3, size=500), [], {}
    vocabularies = {"signal0": 30, "signal1": 300}
    for name, size in (vocabularies | {f"noise{n}": n for n in (3, 10, 50, 200, 2000)}).items():
        words = (size * draw.random((500, 1 + size // 200 + 2)) ** 3).astype(int)
        if name in vocabularies:
            words[:, 0] = np.where(draw.random(500) < 0.4, size - 1 - y, words[:, 0])
        rows = np.repeat(np.arange(500), words.shape[1])
        first = sum(block.shape[1] for block in blocks)
        blocks.append(sparse.csr_array((np.ones(words.size), (rows, words.ravel())), (500, size)))
        sets[name] = list(range(first, first + size))
    return Planted(sparse.hstack(blocks, format="csr"), y, {"sets": sets})


def tree(draw):
    """For a single decision tree, whose every fit differs by chance."""
    table = numbers(draw, noise=5)
    return Planted(table.X, table.y, {"estimator": "tree", "cv": 3})


def _walks(draw):
    return pd.DataFrame(draw.normal(size=(400, 4)).cumsum(axis=0)).add_prefix("noise")


def series(draw):
    """A label that lasts for weeks, a sensor that follows it, and random walks that do not."""
    y = (draw.random(400) < 0.06).cumsum() % 2
    X = _walks(draw).assign(signal0=1.5 * y + draw.normal(size=400))
    return Planted(X, y, {"time": np.arange(400)})


def walks(draw):
    """The label is a band of one more random walk, and the date is among the columns."""
    y = (draw.normal(size=400).cumsum() // 8 % 2).astype(int)
    X = _walks(draw).assign(noise4=pd.date_range("2024-01-01", periods=400))
    return Planted(X, y, {"time": np.arange(400)})


def spurious_regression(draw):
    """The target is itself a random walk."""
    return Planted(_walks(draw), draw.normal(size=400).cumsum(), {"time": np.arange(400)})


SHAPES = {
    shape.__name__: shape
    for shape in (
        *(numbers, mixed, pure_noise, rare_labels, unequal_groups, sparse_sets, tree),
        *(series, walks, spurious_regression),
    )
}

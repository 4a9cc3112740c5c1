"""On made-up tables of every shape, the columns that decide the label are ranked first."""

import numpy as np
import pandas as pd
import pytest

from python_helpers import ablate_inline


def planted(seed, shares):
    """Labels in the given `shares` follow from `number` and `kind`. All else is noise."""
    draw = np.random.default_rng(seed)
    count = max(600, int(40 / min(shares)))
    number, kind = draw.normal(size=count), draw.integers(4, size=count)
    risk = number + 1.5 * (kind % 2) + draw.normal(size=count) / 5
    y = np.searchsorted(np.quantile(risk, np.cumsum(shares)[:-1]), risk)

    def measured(values):
        values = (values + draw.uniform(-9, 9)) * 10.0 ** draw.choice([-8, -3, 0, 4, 7])
        return np.where(draw.random(count) < draw.choice([0, 0.1]), np.nan, values)

    columns = {
        "number": measured(number),
        "kind": np.array(["a", "b", "c", "d"])[kind],
        "other_kind": draw.choice(["x", "y", "z"], count),
        **{f"noise{n}": measured(draw.normal(size=count)) for n in range(2)},
    }
    X = pd.DataFrame({name: columns[name] for name in draw.permutation(list(columns))})
    return X, y, draw.integers(count // 5, size=count) if seed % 2 else None


SHARES = [
    *([1 - positives, positives] for positives in (0.01, 0.05, 0.2, 0.5)),
    [0.8, 0.15, 0.05],
    [0.4, 0.3, 0.1, 0.1, 0.1],
    [0.1] * 10,
]
LEARNERS = ["logistic", "tree", "knn", "naive-bayes", "ridge", "lda", "svc"]


@pytest.mark.parametrize("seed", range(len(SHARES)))
@pytest.mark.parametrize("default", [True, False])
def test_the_planted_columns_come_first(tmp_path, seed, default):
    X, y, groups = planted(seed + 11 * default, SHARES[seed])
    study = ablate_inline(tmp_path, X, y, None if default else LEARNERS[seed], groups=groups, cv=3)
    assert set(study.ranking["feature_set"][:2]) == {"number", "kind"}

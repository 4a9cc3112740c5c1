import numpy as np
import polars as pl
import pytest
from scipy import sparse

from prepablate import ablate


@pytest.mark.parametrize("seed", range(3))
def test_a_set_with_nearly_as_many_columns_as_there_are_rows_is_needed(seed, tmp_path):
    draw = np.random.default_rng(seed)
    ill = draw.random(90) < 0.5
    table = pl.DataFrame(
        {
            "genes": draw.normal(size=(90, 60)) + 0.45 * ill[:, None],
            "clinic": draw.normal(size=(90, 4)),
            "age": draw.normal(size=90),
        }
    )
    study = ablate(table, ill, quick=False, jobs=1, store=tmp_path / "s.duckdb", verbose=False)
    verdicts = dict(study.sql("SELECT feature_set, verdict FROM verdicts").rows())
    assert verdicts == {"genes": "needed", "clinic": "no evidence", "age": "no evidence"}


def test_wide_noise_that_only_curbs_overfitting_has_no_evidence(tmp_path):
    draw = np.random.default_rng(0)
    y = draw.integers(3, size=300)
    widths = {"topic": 200, "few": 5, "some": 100, "many": 1500}
    blocks = [draw.random((300, width)) < min(0.3, 8 / width) for width in widths.values()]
    blocks[0][np.arange(300), y] |= draw.random(300) < 0.5
    ends = np.cumsum([0, *widths.values()])
    sets = {name: list(range(ends[at], ends[at + 1])) for at, name in enumerate(widths)}
    X = sparse.csr_array(np.hstack(blocks).astype(float))
    study = ablate(X, y, sets=sets, quick=False, jobs=1, store=tmp_path / "s.duckdb", verbose=False)
    found = study.sql("SELECT feature_set FROM verdicts WHERE verdict != 'no evidence'")
    assert found.rows() == [("topic",)]

import numpy as np
import polars as pl
import pytest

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

"""The shared data's known results, through the real command."""

import csv

import pytest

from commands import prepablate, rows, wait_for
from prepablate_engine.runner.detached import launch_detached
from prepablate_engine.runner.orders import Workers
from prepablate_engine.settings import Inputs, Method, Request


def expected(shared, name):
    with (shared / "expected" / name).open() as file:
        return list(csv.DictReader(file))


def test_every_removal_is_reproduced(shared, tmp_path):
    wanted = expected(shared, "removals.csv")
    features, store = shared / "data/features", tmp_path / "store.duckdb"
    train = [features / f"train/{name}.feats.zst" for name in {row["dataset"] for row in wanted}]
    prepablate("run", *train, "--eval", features / "test", "--store", store)
    found = {
        (row["dataset"], row["grouping"], row["feature_set"]): row
        for row in rows(store, "FROM removals WHERE decided_by != 'empty'")
    }
    assert len(found) == len(wanted)
    for row in wanted:
        ours = found[row["dataset"], row["grouping"], row["feature_set"]]
        assert ours["decided_by"] == row["decided_by"]
        for column in "round", "rank", "correct", "only_correct", "mean_score":
            assert ours[column] == (
                pytest.approx(float(row[column]), abs=1e-6) if row[column] else None
            )


def test_every_reference_fit_is_reproduced(shared, tmp_path):
    features, store = shared / "data/features", tmp_path / "store.duckdb"
    inputs = Inputs((str(features / "train"),), (str(features / "test"),), by=("wfr",))
    # With no subset listed, this strategy makes the reference fit alone.
    launch_detached(store, Request(inputs, Method(strategy="subsets")), Workers(), print)
    wait_for(lambda: rows(store, "FROM studies WHERE status = 'finished'"), seconds=400)
    found = rows(
        store,
        "SELECT dataset, train_instances, eval_instances, len(labels) AS labels, "
        "distinct_features, occurrences, correct, mean_score "
        "FROM fits JOIN datasets USING (study, dataset) ORDER BY dataset",
    )
    wanted = [
        {
            key: text if key == "dataset" else pytest.approx(float(text), abs=1e-6)
            for key, text in row.items()
        }
        for row in expected(shared, "reference.csv")
    ]
    assert found == wanted
    assert rows(store, "SELECT dataset, reason FROM runs WHERE status = 'skipped' ORDER BY 1") == [
        {"dataset": name, "reason": "one training label"} for name in ("as", "beside")
    ]

"""A model's probabilities, against the chances that its data were drawn with."""

import json

import numpy as np
import polars as pl
from scipy.special import expit

from commands import run_inline


def test_probabilities_are_those_of_the_weighted_instances(tmp_path, monkeypatch):
    """The sample has as many cases as controls, and each control stands for nine."""
    monkeypatch.chdir(tmp_path)
    is_case = np.arange(1200) % 2 == 0
    dose, noise = np.random.default_rng(0).normal(size=(2, len(is_case)))
    columns = {"dose": dose + 2 * is_case, "noise": noise, "people": np.where(is_case, 1, 9)}
    pl.DataFrame(columns | {"label": np.where(is_case, "case", "control")}).write_csv("train.csv")
    doses = np.array([0.5, 1.0, 1.5, 3.0])
    pl.DataFrame({"dose": doses}).write_csv("new.csv")
    options = "--label", "label", "--weight-column", "people", "--cv", 3, "--jobs", 1
    run_inline("run", "train.csv", *options)
    run_inline("train", "--model", "model.npz", "--subset", "dose")
    said = run_inline("predict", "new.csv", "--model", "model.npz", "--format", "json").stdout
    of_case = [
        row["probability"] if row["label"] == "case" else 1 - row["probability"]
        for row in json.loads(said)
    ]
    np.testing.assert_allclose(of_case, expit(2 * doses - 2 - np.log(9)), atol=0.05)

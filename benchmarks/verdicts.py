"""How often the verdicts are right on planted tables, and how true the expected score is.

    python benchmarks/verdicts.py --seeds 200 --peers 30
    python benchmarks/verdicts.py --seeds 50 --only expected

The peers need `pip install boruta hidimstat`. They give no verdicts, so a set that they find counts
as rightly judged. Times are CPU seconds on one thread.
"""

import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import click
import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import planted
from prepablate import ablate
from prepablate_engine.runner.inline import InlineExecutor

RIGHT = {"signal": "needed", "twin": "replaceable"}
FOUND, NOT_FOUND = "found", "no evidence"


def study(table: planted.Planted) -> tuple[dict[str, str], dict]:
    """Each set's verdict, and the recommendation. Fits are made here, so that all time counts."""
    with (
        TemporaryDirectory() as folder,
        mock.patch("prepablate.ablation.open_executor", lambda *_: InlineExecutor()),
    ):
        store = Path(folder, "store.duckdb")
        done = ablate(table.X, table.y, store=store, verbose=False, **table.options)
        [kept] = done.sql("FROM recommendations WHERE dataset IS NULL").to_dicts()
        return dict(done.sql("SELECT feature_set, verdict FROM verdicts").rows()), kept


def prepablate(table: planted.Planted) -> dict[str, str]:
    return study(table)[0]


def boruta(table: planted.Planted) -> dict[str, str]:
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(max_depth=5, class_weight="balanced")
    selector = BorutaPy(forest, n_estimators="auto", random_state=0)
    return _found(table, selector.fit(table.X.to_numpy(), table.y).support_)


def hidimstat(table: planted.Planted) -> dict[str, str]:
    """Conditional feature importance, Bonferroni-corrected."""
    from hidimstat import CFICV
    from sklearn.linear_model import LogisticRegression, RidgeCV
    from sklearn.metrics import log_loss
    from sklearn.model_selection import KFold

    folds = KFold(5, shuffle=True, random_state=0)
    test = CFICV(
        LogisticRegression(),
        folds,
        imputation_model_continuous=RidgeCV(),
        method="predict_proba",
        loss=log_loss,
        random_state=0,
    )
    with mock.patch("hidimstat.base_perturbation.tqdm", lambda items, **_: items):
        test.fit_importance(table.X.to_numpy(), table.y.astype(int))
    return _found(table, test.pvalues_ * table.X.shape[1] < 0.05)


def _found(table: planted.Planted, found: np.ndarray) -> dict[str, str]:
    return dict(zip(table.X.columns, np.where(found, FOUND, NOT_FOUND), strict=True))


def score_verdicts(shape: str, method, seeds: range) -> None:
    rows, started = [], time.process_time()
    for seed in seeds:
        verdicts = method(planted.SHAPES[shape](np.random.default_rng(seed)))
        rows += [(seed, name.rstrip("0123456789"), verdict) for name, verdict in verdicts.items()]
    seconds = (time.process_time() - started) / len(seeds)
    sets = pd.DataFrame(rows, columns=["seed", "kind", "verdict"])
    figures = [
        f"{kind}s {right} {own.verdict.isin([right, FOUND]).mean():.0%}"
        for kind, right in RIGHT.items()
        if len(own := sets[sets.kind == kind])
    ]
    false = (sets.kind == "noise") & (sets.verdict != NOT_FOUND)
    twins_needed = (sets.kind == "twin") & (sets.verdict == "needed")
    figures += [
        f"{what} in {sets[wrong].seed.nunique()} of {len(seeds)} tables"
        for what, wrong in (("noise found", false), ("a twin needed", twins_needed))
    ]
    print(f"{shape}, {method.__name__}: {', '.join(figures)}; {seconds:.1f} s each", flush=True)


def score_expectations(seeds: range) -> None:
    """On 150 rows of 35 columns, against the recommended subset's score on 20,000 more."""
    errors, covered, on_noise = [], [], []
    for seed in seeds:
        draw = np.random.default_rng(seed)
        table, fresh = (planted.numbers(draw, rows, noise=26) for rows in (150, 20_000))
        _, kept = study(table)
        true = 0.5
        if columns := kept["feature_sets"]:
            model = make_pipeline(StandardScaler(), LinearSVC(class_weight="balanced"))
            predicted = model.fit(table.X[columns], table.y).predict(fresh.X[columns])
            true = balanced_accuracy_score(fresh.y, predicted)
        errors.append(kept["expected_score"] - true)
        covered.append(kept["expected_low"] <= true <= kept["expected_high"])
        noise = planted.Planted(table.X, draw.permutation(table.y))
        on_noise.append(study(noise)[1]["expected_score"])
    print(
        f"expected minus true score: mean {np.mean(errors):+.3f}, deviation {np.std(errors):.3f}; "
        f"the interval has it in {np.mean(covered):.0%}; on noise {np.mean(on_noise):.3f}"
    )


@click.command(help=__doc__)
@click.option("--seeds", default=200)
@click.option("--first-seed", default=0)
@click.option("--only", multiple=True, type=click.Choice([*planted.SHAPES, "expected"]))
@click.option("--peers", default=0, help="How many tables of numbers the peers get.")
def main(seeds: int, first_seed: int, only: tuple[str, ...], peers: int) -> None:
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for method in (boruta, hidimstat) if peers else ():
            score_verdicts("numbers", method, range(first_seed, first_seed + peers))
        for shape in only or [*planted.SHAPES, "expected"]:
            if shape == "expected":
                score_expectations(range(first_seed, first_seed + seeds))
            else:
                score_verdicts(shape, prepablate, range(first_seed, first_seed + seeds))


if __name__ == "__main__":
    main()

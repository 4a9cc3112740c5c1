"""Running the real command, and making small inputs for it."""

import json
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest import mock

import pytest
from click.testing import CliRunner

from prepablate_store.store import Store
from prepablate_tui import cli

PREPABLATE = [sys.executable, "-m", "prepablate_tui"]


CHECKED = object()
"""Among a command's arguments, lets the checks follow the ranking, as they do for users."""


def words(arguments):
    """Most tests are about the ranking, and would only be slowed by the checks after it."""
    quick = ["--quick"] * (arguments[:1] in [("run",), ("demo",)] and CHECKED not in arguments)
    return [str(each) for each in (*arguments, *quick) if each is not CHECKED]


def prepablate(*arguments, status=0, **options):
    """Run the command to its end, and check its exit status and that it shows no traceback."""
    done = subprocess.run(
        [*PREPABLATE, *words(arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


@contextmanager
def started(*arguments, program=PREPABLATE, **options):
    """The command, running. It is killed if it outlasts the block."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*program, *words(arguments)], **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def rows(store, query, *parameters):
    """A query's rows as dictionaries, with or without a live engine."""
    return Store(store).read(lambda reader: reader.rows(query, parameters))


def user_rows(store, query):
    return json.loads(prepablate("sql", query, "--format", "json", "--store", store).stdout)


def wait_for(condition, seconds=120):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def feature_lines(count, *, seed=0, finders=3, extractors=3, labels=3, prefix="i"):
    """Made-up instances whose earlier sets say more about the label than their later ones."""
    draw = random.Random(seed)
    sets = [f"f{f}:e{e}" for f in range(finders) for e in range(extractors)]
    for number in range(count):
        label = draw.randrange(labels)
        features = {
            f"{name}:{label if draw.random() < 0.5 / (1 + place) else 'n'}{draw.randrange(6)}"
            for place, name in enumerate(sets)
            for _ in range(3)
        }
        yield "\x18".join([f"{prefix}{number}", f"sense{label}", *sorted(features), "\n"])


def write_study(folder, datasets=("alpha", "beta"), train=80, test=40, **shape):
    """Write feature files under `folder`, and return the arguments of `run` that read them."""
    for seed, name in enumerate(datasets):
        for part, count in ("train", train), ("test", test):
            (folder / part).mkdir(parents=True, exist_ok=True)
            lines = feature_lines(count, seed=f"{seed}{part}", prefix=part, **shape)
            (folder / part / f"{name}.feats").write_text("".join(lines))
    return [folder / "train", "--eval", folder / "test"]


def results(store):
    """All that a study concludes, in a form that two stores can be compared in."""
    queries = [
        "SELECT dataset, grouping, repeat, phase, round, feature_set, correct, incorrect, "
        "mean_score, score FROM fits",
        "SELECT dataset, grouping, repeat, rank, feature_set, decided_by, tied_with, "
        "holdout_accuracy FROM removals",
        "SELECT dataset, grouping, repeat, phase, round, feature_set, fold, correct FROM folds",
        "SELECT dataset, grouping, repeat, phase, round, feature_set, holdout, "
        "list(predicted ORDER BY position, predicted) AS predicted, "
        "list(predicted_target::FLOAT ORDER BY position, predicted_target) FROM predictions "
        "GROUP BY ALL",
        "SELECT features FROM stored_survivors",
    ]
    tables = Store(store).read(lambda r: [r.rows(f"{query} ORDER BY ALL") for query in queries])
    return tables, [fit.pop(key) for fit in tables[0] for key in ("mean_score", "score")]


def assert_same_results(store, other):
    (exact, mean_scores), (other_exact, other_mean_scores) = results(store), results(other)
    assert exact[0]
    assert exact == other_exact
    assert mean_scores == pytest.approx(other_mean_scores, abs=1e-7)


def run_here(*arguments, status=0):
    """Like `prepablate`, but in this process, which saves loading the libraries again."""
    done = CliRunner().invoke(cli.prepablate, words(arguments), catch_exceptions=False)
    assert done.exit_code in (status if isinstance(status, tuple) else [status]), done.stderr
    return done


def run_inline(*arguments, status=0):
    """Like `run_here`, and the fits are made in this process too."""
    from prepablate_engine.runner.inline import InlineExecutor

    with mock.patch("prepablate_engine.runner.launch.open_executor", lambda *_: InlineExecutor()):
        return run_here(*arguments, status=status)

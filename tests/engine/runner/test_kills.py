"""SIGKILL at seeded moments, over every kind of study. `--kills 200` makes it a long trial."""

import random
import sys
import time
from functools import cache
from pathlib import Path

import psutil
import pytest
from watching import assert_nothing_twice, family, have_ended, stored_fits

from commands import assert_same_results, rows, run_inline, started, wait_for, write_study
from engine.choice.treebanks import write_treebank
from prepablate_engine.demo import FEATURES
from prepablate_store.lock import recorded_owner
from prepablate_store.store import Store

STANDING = "SELECT study, status FROM studies ORDER BY study"
# Small studies end within a few commits, unless the engine commits and checkpoints all the time.
EAGER_ENGINE = [
    sys.executable,
    "-c",
    "from prepablate_engine.runner import committer; from prepablate_tui.cli import main; "
    "committer.COMMIT_SECONDS = 0.002; committer.CHECKPOINT_SECONDS = 0; main()",
]


def features(folder):
    return write_study(folder, train=50, test=30)


def table(folder):
    draw = random.Random(0)
    lines = ["outcome,a_1,a_2,b_1,c_1,colour"]
    for _ in range(60):
        label = draw.randrange(3)
        numbers = [f"{draw.gauss(label / (1 + place), 1):.3f}" for place in range(4)]
        lines.append(",".join([f"class{label}", *numbers, draw.choice(["red", "green"])]))
    (folder / "table.csv").write_text("\n".join(lines))
    return [folder / "table.csv", "--label", "outcome", "--cv", 3, "--by", "column,prefix"]


def measurements(folder):
    draw = random.Random(0)
    lines = ["price,weight,a,twin,b,c"]
    for _ in range(60):
        a, b, c = (round(draw.gauss(0, 1), 3) for _ in range(3))
        price = f"{1e6 * (2 * a + b + draw.gauss(0, 1)):.1f}"
        lines.append(",".join(map(str, [price, draw.randint(1, 3), a, a, b, c])))
    (folder / "table.csv").write_text("\n".join(lines))
    return [folder / "table.csv", "--label", "price", "--weight-column", "weight"]


STUDIES = {
    "regression": lambda folder: ["run", *measurements(folder), "--holdout", 0.2],
    "backward": lambda folder: ["run", *features(folder)],
    "folds": lambda folder: [
        *["run", features(folder)[0], "--by", "wfr"],
        *["--cv", 3, "--repeats", 2, "--holdout", 0.2],
    ],
    "rfe": lambda folder: ["rfe", features(folder)[0], "--cv", 3, "--holdout", 0.2],
    "table": lambda folder: ["run", *table(folder), "--holdout", 0.2],
    "time": lambda folder: ["run", *table(folder), "--time-column", "c_1", "--holdout", 0.2],
    "own folds": lambda folder: ["run", *table(folder)[:3], "--folds-from", "colour"],
    "forward": lambda folder: ["run", *features(folder), "--strategy", "forward"],
    "loo": lambda folder: ["run", *features(folder), "--strategy", "loo", "--metric", "f1_macro"],
    "estimator": lambda folder: ["run", *table(folder), "--learner", "tree", "--keep", "colour"],
    "demo": lambda folder: ["run", FEATURES / "by.feats.zst", "--by", "wfr", "--cv", 2],
    "choice": lambda folder: [
        *["choice", "evaluate", write_treebank(folder / "corpus.conllu", 4, 25, noise=0.2)],
        *["--cv", 2, "--repeats", 1, "--prepositions", "of,on"],
    ],
}


def footprint(path):
    try:
        return (status := path.stat()).st_size, status.st_mtime_ns
    except FileNotFoundError:
        return None


def changes(path, times):
    seen = [footprint(path)]

    def has_come(_engine):
        if (now := footprint(path)) != seen[-1]:
            seen.append(now)
        return len(seen) > times

    return has_come


def after(seconds):
    """Of the engine's processor time, so that a busy machine does not move the moment."""
    return lambda engine: sum(psutil.Process(engine.pid).cpu_times()[:2]) > seconds


MOMENTS = {
    "commit": lambda store, draw: changes(Path(f"{store}.wal"), draw.randint(1, 14)),
    "creation": lambda store, draw: lambda _: any(store.parent.glob(".prepablate-*/draft*")),
    "checkpoint": lambda store, draw: changes(store, draw.randint(2, 5)),
    "any": lambda store, draw: after(draw.uniform(0, 1.6)),
    "resume": lambda store, draw: changes(Path(f"{store}.wal"), draw.randint(1, 6)),
}


def pytest_generate_tests(metafunc):
    # The moments move on by one with each pass through the studies, so that every pair comes.
    cases = [
        (seed, [*STUDIES][place], [*MOMENTS][(place + passes) % len(MOMENTS)])
        for seed in range(metafunc.config.getoption("kills"))
        for passes, place in [divmod(seed, len(STUDIES))]
    ]
    if "kind" in metafunc.fixturenames:
        metafunc.parametrize(("seed", "kind", "moment"), cases)
    else:
        metafunc.parametrize("seed", range(len(cases) // 4))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    @cache
    def study(kind):
        folder = tmp_path_factory.mktemp(kind)
        command = STUDIES[kind](folder)
        run_inline(*command, "--store", folder / "uninterrupted.duckdb")
        return command, folder / "uninterrupted.duckdb"

    return study


def kill(command, store, has_come, draw):
    """Return the fits that were shown before the kill, and whether the engine lived to get it."""
    shown, looked_at = set(), 0
    jobs = draw.choice([1, 1, 2])
    with started(*command, "--store", store, "--jobs", jobs, program=EAGER_ENGINE) as engine:
        while engine.poll() is None and not has_come(engine):
            # Nothing is written before the lock is taken, so there is no hurry until then.
            is_owned = (owner := recorded_owner(store)) and owner.pid == engine.pid
            time.sleep(0.003 if is_owned else 0.05)
            if is_owned and time.monotonic() - looked_at > 0.3 and Store(store).engine():
                shown, looked_at = stored_fits(store), time.monotonic()
        time.sleep(draw.choice([0, 0, draw.uniform(0, 0.02)]))
        processes = family(engine.pid)
    wait_for(lambda: have_ended(processes), 30)
    assert engine.returncode in (0, -9)
    return shown, engine.returncode == -9


def test_a_killed_study_resumes_to_the_same_results(
    study, tmp_path, request, record_property, seed, kind, moment
):
    if kind == "choice":
        request.getfixturevalue("wordnet")
    command, uninterrupted = study(kind)
    draw, store = random.Random(seed), tmp_path / "store.duckdb"

    def going_on():
        is_stored = store.exists() and rows(store, "FROM studies")
        return ["resume"] if is_stored and draw.random() < 0.7 else command

    shown = set()
    if moment == "resume":
        kill(command, store, changes(Path(f"{store}.wal"), 4), draw)
        shown = stored_fits(store)
    shown_last, killed = kill(going_on(), store, MOMENTS[moment](store, draw), draw)
    kept = stored_fits(store)
    assert shown | shown_last <= kept
    record_property("killed", killed)
    record_property("fits kept", f"{len(kept)} of {len(stored_fits(uninterrupted))}")

    run_inline(*going_on(), "--store", store)
    assert kept <= stored_fits(store)
    assert_nothing_twice(store)
    assert_same_results(store, uninterrupted)
    assert rows(store, STANDING) == rows(uninterrupted, STANDING)
    assert list(tmp_path.iterdir()) == [store]


def test_a_kill_during_the_upgrade_leaves_a_whole_store(
    released, tmp_path, tmp_path_factory, record_property, seed
):
    draw, store = random.Random(seed), released(tmp_path)
    command = ["run", *write_study(tmp_path_factory.mktemp("new"), ["new"]), "--by", "wfr"]
    before = stored_fits(store)
    delay, began = draw.uniform(0, 0.8), []

    def is_well_under_way(engine):
        if not began and any(tmp_path.glob(".prepablate-*")):
            began.append(sum(psutil.Process(engine.pid).cpu_times()[:2]))
        return began and after(began[0] + delay)(engine)

    kill(command, store, is_well_under_way, draw)
    record_property("format left", rows(store, "FROM stored_format")[0]["version"])
    assert before <= stored_fits(store)
    run_inline(*command, "--store", store)
    assert before < stored_fits(store)
    assert_nothing_twice(store)
    assert list(tmp_path.iterdir()) == [store]

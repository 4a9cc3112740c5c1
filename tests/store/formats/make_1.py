"""Write the example of format 1, with a study of every kind. Run it in a checkout of ed75ca4:

PYTHONPATH=tests:tests/choice python THIS_FILE 1.duckdb.zst
"""

import sys
import tempfile
from itertools import count
from pathlib import Path
from unittest import mock

import duckdb
import numpy as np
from backports import zstd
from treebanks import write_treebank

from commands import run_inline, write_study
from prepablate import ablate
from prepablate_engine.runner.scheduler import Scheduler

TABLE = "a,b,c,label\n" + "".join(
    f"{n % 7},{n * n % 11},{n * 0.37 % 1:.3f},{'xy'[n % 7 > 4]}\n" for n in range(60)
)


def interrupt_after(steps, *arguments):
    taken, step = count(), Scheduler.step

    def counted_step(scheduler, seconds):
        if next(taken) == steps:
            raise KeyboardInterrupt
        step(scheduler, seconds)

    with mock.patch.object(Scheduler, "step", counted_step):
        run_inline(*arguments, status=130)


def write_studies(folder):
    store = ["--store", folder / "store.duckdb"]
    train, _, test = write_study(folder, train=40, test=20, finders=2, extractors=2)
    folded = [train, "--cv", 2, "--holdout", test, *store]
    scored = [train, "--eval", test, "--by", "combo", *store]
    run_inline("run", *folded, "--name", "ablation")
    run_inline("rfe", *folded, "--name", "elimination")
    run_inline("run", *scored, "--strategy", "forward", "--name", "forward")
    run_inline("run", *scored, "--strategy", "loo", "--keep", "f1:e0", "--name", "loo")
    corpus = write_treebank(folder / "train.conllu", noise=0.2)
    run_inline(
        "choice", "evaluate", corpus, "--cv", 2, "--repeats", 1, "--prepositions", "of", *store
    )
    X = np.random.default_rng(0).normal(size=(40, 3))
    ablate(X, X[:, 0] > 0.5, metric="f1_macro", name="python", store=store[1], jobs=1)
    interrupt_after(7, "run", train, "--by", "combo", "--cv", 3, "--name", "interrupted", *store)
    (folder / "table.csv").write_text(TABLE)
    interrupt_after(8, "run", folder / "table.csv", "--name", "table", *store)


def main():
    with tempfile.TemporaryDirectory() as name:
        write_studies(Path(name))
        # Tests write the inputs again, and put their own folder in the place of this word.
        with duckdb.connect(f"{name}/store.duckdb") as connection:
            for table, column in ("studies", "settings"), ("study_datasets", "request"):
                change = f"UPDATE stored_{table} SET {column} = replace({column}, ?, 'FOLDER')"
                connection.execute(change, [name])
        run_inline("snapshot", f"{name}/snapshot.duckdb", "--store", f"{name}/store.duckdb")
        packed = zstd.compress(Path(name, "snapshot.duckdb").read_bytes(), level=19)
    Path(sys.argv[1]).write_bytes(packed)


if __name__ == "__main__":
    main()

"""The whole `prepablate run` command beside the baseline: seconds, ratio and peak memory.

python benchmarks/ablation.py features/train/over.feats.zst --eval features/test --by combo

Arguments that are not listed here are those of `prepablate run`. In a study of several runs, each
run's seconds are its fits' share of the whole command.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from baseline import baseline_seconds
from measuring import measure
from prepablate_engine.planning.study import plan_request
from prepablate_tui.commands.options import request_from
from prepablate_tui.commands.run import run

OF_RUN = "WHERE dataset = ? AND grouping = ? AND repeat = ?"
SUBSETS = f"SELECT feature_sets FROM subsets {OF_RUN} ORDER BY round NULLS FIRST, feature_set"


def compare(arguments: Sequence[object], jobs: Sequence[int] = (1,), samples: int = 16) -> None:
    arguments = list(map(str, arguments))
    plan = plan_request(request_from(run.make_context("run", list(arguments)).params))
    runs = [each for each in plan.runs if not each.skip_reason]
    with TemporaryDirectory() as scratch:
        stores = [Path(scratch, f"{number}.duckdb") for number in range(len(jobs))]
        measured = [
            measure("run", *arguments, "--jobs", count, "--store", store)
            for count, store in zip(jobs, stores, strict=True)
        ]
        with duckdb.connect(stores[0], read_only=True) as results:
            [(all_fitting,)] = results.sql("SELECT sum(seconds) FROM fits").fetchall()
            baseline = 0.0
            for each in runs:
                key = [each.data.dataset.name, each.grouping_name, each.repeat]
                fitted = results.execute(SUBSETS, key).fetchall()
                subsets = each.setup.masks([each.space.subset(sets) for (sets,) in fitted])
                theirs = baseline_seconds(each.setup, subsets, samples)
                baseline += theirs
                query = results.execute(f"SELECT sum(seconds) FROM fits {OF_RUN}", key)
                ours = measured[0].seconds * query.fetchall()[0][0] / all_fitting
                if len(runs) > 1:
                    title = f"{key[0]} {key[1]}, {len(each.data.train):,} instances"
                    print(_line(title, ours, theirs), flush=True)
    fits = sum(each.fits_total for each in runs)
    for count, each in zip(jobs, measured, strict=True):
        line = _line(f"{fits:,} fits, --jobs {count}", each.seconds, baseline)
        print(f"{line}  peak {each.peak_mib:,.0f} MiB", flush=True)


def _line(title: str, ours: float, theirs: float) -> str:
    return f"{title:36} {ours:7.1f} s  baseline {theirs:9,.1f} s  ratio {theirs / ours:6.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--jobs", type=int, action="append", help="repeat it to compare; 1 if none")
    parser.add_argument("--samples", type=int, default=16, help="baseline fits timed in each run")
    options, arguments = parser.parse_known_args()
    compare(arguments, options.jobs or [1], options.samples)


if __name__ == "__main__":
    main()

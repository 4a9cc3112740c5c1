"""The whole `prepablate run --quick` command beside the baseline: seconds, ratio and peak memory.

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
from measuring import median_run
from prepablate_engine.planning.study import plan_request
from prepablate_tui.commands.options import request_from
from prepablate_tui.commands.run import run

OF_RUN = "WHERE dataset = ? AND grouping = ? AND repeat = ?"
SUBSETS = f"SELECT feature_sets FROM subsets {OF_RUN} ORDER BY round NULLS FIRST, feature_set"


def compare(arguments: Sequence[object], jobs: int = 1, samples: int = 16, runs: int = 3) -> None:
    arguments = [*map(str, arguments), "--quick"]
    plan = plan_request(request_from(run.make_context("run", list(arguments)).params))
    planned = [each for each in plan.runs if not each.skip_reason]
    with TemporaryDirectory() as scratch:
        measured, store = median_run(["run", *arguments, "--jobs", jobs], Path(scratch), runs)
        with duckdb.connect(store, read_only=True) as results:
            [(all_fitting,)] = results.sql("SELECT sum(seconds) FROM fits").fetchall()
            baseline = 0.0
            for each in planned:
                key = [each.data.dataset.name, each.grouping_name, each.repeat]
                fitted = results.execute(SUBSETS, key).fetchall()
                subsets = each.setup.masks([each.space.subset(sets) for (sets,) in fitted])
                theirs = baseline_seconds(each.setup, subsets, samples)
                baseline += theirs
                query = results.execute(f"SELECT sum(seconds) FROM fits {OF_RUN}", key)
                ours = measured.seconds * query.fetchall()[0][0] / all_fitting
                if len(planned) > 1:
                    title = f"{key[0]} {key[1]}, {len(each.data.train):,} instances"
                    print(_line(title, ours, theirs), flush=True)
    fits = sum(each.fits_total for each in planned)
    line = _line(f"{fits:,} fits, --jobs {jobs}", measured.seconds, baseline)
    print(f"{line}  peak {measured.peak_mib:,.0f} MiB", flush=True)


def _line(title: str, ours: float, theirs: float) -> str:
    return f"{title:36} {ours:7.1f} s  baseline {theirs:9,.1f} s  ratio {theirs / ours:6.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3, help="our time is the median of this many")
    parser.add_argument("--samples", type=int, default=16, help="baseline fits timed in each run")
    options, arguments = parser.parse_known_args()
    compare(arguments, options.jobs, options.samples, options.runs)


if __name__ == "__main__":
    main()

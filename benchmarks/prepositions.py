"""The paper's studies beside the baseline, on one core, and what a second job and the checks cost.

    python benchmarks/prepositions.py features [--only ROW]... [--runs 1]

FEATURES is a folder with SemEval-2007's feature files in train/ and test/.
"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ablation import compare
from measuring import RUNS, median_run

FIVE = "of", "at", "with", "over", "for"
ROWS = "five-by-wfr", "five-by-fer", "two-jobs", "demo", "all-by-combo", "checks"


def study(features: Path, by: str, names: Sequence[str] = ()) -> list[object]:
    files = [path for name in names for path in (features / "train").glob(f"{name}.feats*")]
    return [*(files or [features / "train"]), "--eval", features / "test", "--by", by]


def seconds(runs: int, *arguments: object) -> float:
    with TemporaryDirectory() as scratch:
        return median_run(arguments, Path(scratch), runs)[0].seconds


@click.command(help=__doc__)
@click.argument("features", type=Path)
@click.option("--only", multiple=True, type=click.Choice(ROWS))
@RUNS
def main(features: Path, only: tuple[str, ...], runs: int) -> None:
    whole = study(features, "combo")
    for row in only or ROWS:
        print(row, flush=True)
        if row.startswith("five"):
            compare(study(features, row.removeprefix("five-by-"), FIVE), runs=runs)
        elif row == "all-by-combo":
            compare(whole, runs=runs, samples=6)
        elif row == "two-jobs":
            arguments = "run", *study(features, "combo", ["of"]), "--quick", "--jobs"
            one, two = (seconds(runs, *arguments, jobs) for jobs in (1, 2))
            print(f"one job {one:.1f} s, two {two:.1f} s, ratio {one / two:.2f}")
        elif row == "demo":
            print(f"{seconds(runs, 'demo'):.1f} s")
        else:
            quick, checked = (seconds(runs, "run", *whole, *flag) for flag in (["--quick"], []))
            print(f"quick {quick:.0f} s, checked {checked:.0f} s, ratio {checked / quick:.2f}")


if __name__ == "__main__":
    main()

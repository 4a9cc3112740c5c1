"""The runs behind one ranking."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from prepablate_store.reads.evidence import RankedRun


@dataclass(frozen=True)
class RankedTogether:
    study: str
    dataset: str | None
    """`None` for all the datasets together."""
    runs: list[RankedRun]
    """Of one grouping."""

    @property
    def key(self) -> tuple[str, str | None, str]:
        """The first fields of every summary record."""
        return self.study, self.dataset, self.runs[0].grouping

    @property
    def sets(self) -> list[str]:
        """Those that some run ranks, by name."""
        return sorted({name for run in self.runs for name in run.sets})


def rankings(study: str, runs: Sequence[RankedRun]) -> Iterator[RankedTogether]:
    """For each grouping: the table of all its datasets, then that of each."""
    for _, of_grouping in groupby(runs, lambda run: run.grouping):
        yield (whole := RankedTogether(study, None, list(of_grouping)))
        for dataset, of_dataset in groupby(whole.runs, lambda run: run.dataset):
            yield RankedTogether(study, dataset, list(of_dataset))

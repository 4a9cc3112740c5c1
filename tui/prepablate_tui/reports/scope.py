"""The part of a study that a report is about."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

from prepablate_engine.settings import Method, Request
from prepablate_store.errors import UserError
from prepablate_store.reader import Reader
from prepablate_store.reads.studies import Run, Study, find_study, list_runs

NAMES_LISTED = 12


@dataclass(frozen=True)
class Scope:
    reader: Reader
    study: Study
    method: Method
    runs: list[Run]
    """Those of the chosen groupings and dataset, whatever their status."""
    groupings: list[str]
    """The coarsest first."""
    dataset: str | None
    """`None` for all of them."""

    @classmethod
    def of(cls, reader: Reader, name: str | None, by: Sequence[str], dataset: str | None) -> Self:
        study = find_study(reader, name)
        runs = list_runs(reader, study.study)
        by_size = sorted(runs, key=lambda run: (-run.sets, run.grouping))
        groupings = list(dict.fromkeys(run.grouping for run in by_size))[::-1]
        for grouping in by:
            require_known(grouping, groupings, "grouping", study.study)
        groupings = [grouping for grouping in groupings if grouping in by or not by]
        if dataset is not None:
            require_known(dataset, {run.dataset for run in runs}, "dataset", study.study)
        runs = [r for r in runs if r.grouping in groupings and dataset in (None, r.dataset)]
        return cls(
            reader, study, Request.from_json(study.settings).method, runs, groupings, dataset
        )

    def finished(self, grouping: str) -> list[Run]:
        return [run for run in self.runs if (run.grouping, run.status) == (grouping, "finished")]


def require_known(name: str, known: Collection[str], noun: str, study: str) -> None:
    if name not in known:
        near = get_close_matches(name, known, 1) if len(known) > NAMES_LISTED else []
        hint = f"Did you mean {near[0]!r}?" if near else f"It has: {listed(sorted(known))}."
        raise UserError(f"The study {study!r} has no {noun} named {name!r}. {hint}")


def listed(names: Sequence[str], most: int = NAMES_LISTED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

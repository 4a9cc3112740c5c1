"""What the results screen asks of the store."""

from dataclasses import dataclass

from prepablate_engine.analysis.scope import Scope
from prepablate_store.reader import Reader
from prepablate_store.reads.live import SetStanding, set_standings
from prepablate_tui.reports.build import build_report, table_names
from prepablate_tui.reports.model import Report, Section

HEAT_MAP = "heat map"
"""In place of the report's grid, since it is shaded and can show other measures."""


@dataclass(frozen=True)
class Overview:
    """What there is to choose from."""

    tables: list[str]
    groupings: list[str]
    datasets: list[str]
    standings: dict[tuple[str | None, str], list[SetStanding]]
    """By grouping and set."""

    @classmethod
    def read(cls, reader: Reader, study: str) -> "Overview":
        scope = Scope.of(reader, study, (), None)
        tables = [HEAT_MAP if key == "grid" else key for key in table_names(scope)]
        standings: dict[tuple[str | None, str], list[SetStanding]] = {}
        if "ranking" in tables:
            for each in set_standings(reader, study):
                standings.setdefault((each.grouping, each.feature_set), []).append(each)
        datasets = list(dict.fromkeys(run.dataset for run in scope.runs))
        return cls(tables, scope.groupings, datasets, standings)


class Findings:
    """One state of a study. Each table is read when it is first wanted, and only once."""

    def __init__(self, study: str) -> None:
        self.study = study
        self._overview: Overview | None = None
        self._reports: dict[tuple[str, str | None], Report] = {}

    def read(self, reader: Reader, table: str, dataset: str | None) -> "Shown":
        """An unknown `table` stands for the study's first."""
        overview = self._overview = self._overview or Overview.read(reader, self.study)
        table = table if table in overview.tables else overview.tables[0]
        key = report_table(table), dataset
        if key not in self._reports:
            # A ranking has its curve drawn below it.
            tables = [key[0], *["curve"] * (key[0] == "ranking")]
            self._reports[key] = build_report(reader, self.study, (), dataset, tables)
        return Shown(overview, table, self._reports[key])


@dataclass(frozen=True)
class Shown:
    overview: Overview
    table: str
    report: Report

    @property
    def sections(self) -> list[Section]:
        return self.report.tables(report_table(self.table))

    def curve(self, grouping: str | None) -> Section | None:
        curves = self.report.tables("curve")
        return next((each for each in curves if each.grouping == grouping and each.rows), None)


def report_table(table: str) -> str:
    return "ranking" if table == HEAT_MAP else table

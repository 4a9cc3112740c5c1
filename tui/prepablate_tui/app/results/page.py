"""A study's results: the tables of its report, one at a time."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Input, Static

from prepablate_engine.wording import counted, grouping_title
from prepablate_store.reads.studies import LIVE, Study
from prepablate_tui.app.dialogs import Pick
from prepablate_tui.app.page import NO_STUDY, RESUME, Page
from prepablate_tui.app.results import heat, panes
from prepablate_tui.app.results.close_up import CloseUp
from prepablate_tui.app.results.export import export_dialog
from prepablate_tui.app.results.reading import HEAT_MAP, Findings, Shown
from prepablate_tui.app.results.sheet import Sheet, plain_sheet
from prepablate_tui.app.text import MUTED, dotted, line
from prepablate_tui.app.widgets.strip import ChoiceStrip
from prepablate_tui.app.widgets.table import TablePane
from prepablate_tui.reports.build import ALL, build_report
from prepablate_tui.reports.model import Report, Row, Section

TITLES = {
    "verdicts": "Answer",
    "redundancy": "Stand-ins",
    "recommendation": "Per run",
    "path": "Rounds",
}
# The tables that are shown as grids, each with the column that runs along.
GRIDS = {"ranks": "dataset", "costs": "round"}
LEAST_ROWS = 13
LINES_AROUND_ROWS = 9
EVERY_DATASET = "All datasets"
# The tables of a live study are computed by its engine, which has better things to do.
REREAD_SECONDS = 5


class ResultsPage(Page):
    HELP = """
The answer and the tables of [b]prepablate report[/]. The pane below a table has the values that \
did not fit in it, and says how to read it.
"""
    TERMS = {
        "Verdict": "needed, replaceable by other sets, or no evidence, which is not no use",
        "Could add": "The most that a set without evidence could add to the metric",
        "Mean rank": "Over datasets; 1 is the set needed most. ─●─ draws its 95% interval",
        "Without it": "The metric with only this set left out",
        "Alone": "The metric with only this set",
        "Stand-ins": "Sets that can replace this one, so that it may leave early though useful",
    }
    AUTO_FOCUS = "#sheet"
    BINDINGS = [
        Binding("v,right_square_bracket", "table(1)", "View", tooltip="Next table; V goes back"),
        Binding("V,left_square_bracket", "table(-1)", show=False),
        Binding("g", "grouping", "By", tooltip="Next grouping"),
        Binding("d", "dataset", "Dataset", tooltip="Show one dataset, or all together"),
        Binding("m", "measure", "Shade", tooltip="Shade the heat map by another measure"),
        Binding("s", "sort", "Sort", tooltip="Sort by the cursor's column; or click its title"),
        Binding("slash", "filter", "Filter", tooltip="Keep the rows that hold some text"),
        Binding("escape", "back", "Back"),
        Binding(
            "enter",
            "explain",
            "Open",
            priority=True,
            tooltip="Go to the set's ranks by dataset, and from there to its explanation",
        ),
        Binding("e", "export", "Export", tooltip="Save the table, or the whole report as a page"),
        RESUME,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.shown: Shown | None = None
        self._findings: Findings | None = None
        self._stamp: tuple[object, ...] = ()
        self._read_at = 0.0
        self._dataset: str | None = None
        self._opened = ""
        """The table that the user chose. Until then it is the first, which verdicts become."""
        self._measure = 0
        self._section = Section("", "")
        self._sheet = Sheet("", (), ())
        self._view: tuple[object, ...] = ()
        self._tables, self._groupings = ChoiceStrip("tables"), ChoiceStrip("groupings")
        self._table: TablePane[object] = TablePane("sheet", cells=True)
        self._filter = Input(id="filter", placeholder="Type to filter the rows", compact=True)
        self._standings = panes.StandingsPane()
        self._curve, self._small_curve = panes.CurvePane("curve"), panes.CurvePane("small-curve")

    def compose_body(self) -> ComposeResult:
        yield Static(line(NO_STUDY, MUTED), id="welcome")
        yield Horizontal(self._tables, self._groupings, id="choosers")
        yield VerticalScroll(Static(id="answer-text"), id="answer", classes="pane")
        yield self._filter
        yield Horizontal(self._table, self._standings, self._curve, id="body")
        notes = VerticalScroll(Static(id="note-text"), id="notes", classes="pane")
        yield Horizontal(notes, self._small_curve, id="lower")

    def show_studies(self) -> None:
        self.set_class(self.app.study is None, "-empty")
        if (study := self.app.study) is None:
            self._stamp = ()
            self.ask(None)
        elif (stamp := _stamp(study, self.app.studies)) != self._stamp:
            if stamp[:1] != self._stamp[:1]:
                self._start_afresh()
            elif self._can_wait():
                return
            self._stamp, self._read_at = stamp, time.monotonic()
            self._findings = Findings(study.study)
            self._read()

    def _can_wait(self) -> bool:
        """While the study runs, another change is sure to come."""
        running = self.app.study is not None and self.app.study.status == "running"
        return running and time.monotonic() - self._read_at < REREAD_SECONDS

    def _start_afresh(self) -> None:
        self.shown, self._dataset, self._view, self._opened = None, None, (), ""
        self._tables.show({}, "")
        self._groupings.show({}, "")
        self._filter.value, self._filter.display = "", False
        self._table.show((), (), "Reading the results…")
        self._table.border_title = self._table.border_subtitle = None
        self.remove_class("-answer", "-standings", "-curve", "-small-curve")
        self.write("#note-text", line(""))
        self._table.focus()

    def _read(self) -> None:
        if self._findings:
            self.ask(partial(self._findings.read, table=self._opened, dataset=self._dataset))

    def show_answer(self, answer: Shown) -> None:
        if self.shown and (answer.table, id(answer.report)) == (
            self.shown.table,
            id(self.shown.report),
        ):
            return
        self.shown = answer
        overview = answer.overview
        one_dataset = self._dataset is not None or len(overview.datasets) == 1
        # Costs are those of one dataset, and ranks compare several.
        needless = "ranks" if one_dataset else "costs"
        keys = [key for key in overview.tables if key != needless or key == answer.table]
        self._tables.show({key: TITLES.get(key, key.capitalize()) for key in keys}, answer.table)
        self._draw()
        self.refresh_bindings()

    def _draw(self) -> None:
        if (shown := self.shown) is None:
            return
        self._section = section = self._choose_section(shown)
        self._sheet = sheet = self._lay_out(shown.table, section)
        wanted = self._filter.value.casefold()
        rows = (
            [row for row in sheet.rows if wanted in sheet.words(row).casefold()]
            if wanted
            else sheet.rows
        )
        if (view := (shown.table, section.title)) != self._view:
            self._view = view
            self._table.reset()
        self._table.show(sheet.columns, rows, "Nothing matches." if sheet.rows else "No rows.")
        self._table.border_title = dotted(self._dataset, sheet.title)
        count = f"{len(rows):,} of " * bool(wanted) + counted(len(sheet.rows), "row")
        self._table.border_subtitle = dotted(sheet.legend, count)
        several = self._dataset is None and len(shown.overview.datasets) > 1
        ranking, curve = section.key == "ranking", shown.curve(section.grouping)
        of_sets = section.key in ("verdicts", "ranking")
        self.set_class(of_sets and several and bool(section.rows), "-standings")
        self.set_class(section is curve, "-curve")
        self.set_class(ranking and curve is not None, "-small-curve")
        if ranking and curve:
            self._small_curve.draw(curve, None)
        self._draw_answer(shown, section.grouping)
        self._describe()

    def _draw_answer(self, shown: Shown, grouping: str | None) -> None:
        """Above the first table."""
        answers = [each for each in shown.report.answers if each.grouping in (grouping, None)]
        self.set_class(bool(answers) and shown.table == shown.overview.tables[0], "-answer")
        self.set_class(shown.table == "verdicts", "-verdicts")
        by = f"by {grouping_title(grouping)}" if grouping else None
        self.query_one("#answer").border_title = dotted("Answer", by)
        self.write("#answer-text", panes.answer(answers), layout=True)

    def _choose_section(self, shown: Shown) -> Section:
        """That of the chosen grouping, where the table has one for each."""
        sections = {each.grouping or each.title: each for each in shown.sections}
        if shown.table == HEAT_MAP:
            sections = {"combo": sections["combo"]}
        chosen = self._groupings.chosen
        key = chosen if chosen in sections else next(iter(sections), "")
        # The choice outlasts a table that offers none.
        offered = {each: each for each in sections} if len(sections) > 1 else {}
        self._groupings.show(offered, key if offered else chosen)
        return sections.get(key) or Section(shown.table, TITLES.get(shown.table, shown.table))

    def _lay_out(self, table: str, section: Section) -> Sheet:
        if section.rows and table == HEAT_MAP:
            measures = heat.measures(section)
            return heat.pair_sheet(section, measures[self._measure % len(measures)])
        if section.rows and table in GRIDS:
            return heat.set_sheet(section, GRIDS[table])
        return plain_sheet(section)

    @property
    def _subject(self) -> Row | None:
        row = self._table.current
        return None if row is None else self._sheet.subject(row, self._table.column)

    @on(TablePane.Moved, "#sheet")
    @on(TablePane.Refitted, "#sheet")
    def _describe(self) -> None:
        if (shown := self.shown) is None:
            return
        subject, section = self._subject, self._section
        # The room that a short ranking leaves goes to its curve.
        left = self.size.height - max(len(self._sheet.rows), LEAST_ROWS) - LINES_AROUND_ROWS
        shares = self.has_class("-small-curve", "-wide", "-tall") and not self.has_class("-answer")
        self.query_one("#lower").styles.min_height = max(left, 0) if shares else None
        if self.has_class("-standings"):
            name = subject["feature_set"] if subject else ""
            self._standings.draw(name, shown.overview.standings.get((section.grouping, name), ()))
        if self.has_class("-curve"):
            self._curve.draw(section, subject)
        whole = {column.key for column in self._table.columns_in_sight()}
        self.query_one("#notes").border_title = panes.heading(subject) or "Notes"
        self.write(
            "#note-text",
            panes.notes(self._sheet.key, shown.report, section, subject, whole),
            layout=True,
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if (shown := self.shown) is None or self.app.study is None:
            return False
        allowed = {
            "grouping": bool(self._groupings.titles),
            "dataset": len(shown.overview.datasets) > 1,
            "measure": shown.table == HEAT_MAP,
            "back": self._filter.display or not self._table.has_focus,
            "explain": not self._filter.has_focus
            and bool(self._subject and self._subject.get("feature_set")),
        }
        return allowed.get(action, True)

    def action_table(self, step: int) -> None:
        self._open_table(self._tables.neighbour(step))

    @on(ChoiceStrip.Clicked, "#tables")
    def _table_clicked(self, message: ChoiceStrip.Clicked) -> None:
        self._open_table(message.key)

    def _open_table(self, key: str) -> None:
        self._opened = key
        self._tables.show(self._tables.titles, key)
        self._filter.value, self._filter.display = "", False
        self._table.focus()
        self._read()

    def action_grouping(self) -> None:
        self._groupings.chosen = self._groupings.neighbour(1)
        self._draw()

    @on(ChoiceStrip.Clicked, "#groupings")
    def _grouping_clicked(self, message: ChoiceStrip.Clicked) -> None:
        self._groupings.chosen = message.key
        self._draw()

    def action_dataset(self) -> None:
        datasets = self.shown.overview.datasets if self.shown else []

        def choose(index: int | None) -> None:
            if index is not None:
                self._dataset = datasets[index - 1] if index else None
                self._table.focus()
                self._read()

        self.app.push_screen(Pick("Dataset", [EVERY_DATASET, *datasets]), choose)

    def action_measure(self) -> None:
        self._measure += 1
        self._draw()

    def action_sort(self) -> None:
        self._table.sort()

    def action_filter(self) -> None:
        self._filter.display = True
        self._filter.focus()

    def action_back(self) -> None:
        if self._table.has_focus or self._filter.has_focus:
            self._filter.value, self._filter.display = "", False
        self._table.focus()
        self.refresh_bindings()

    def on_input_changed(self) -> None:
        self._draw()

    def on_input_submitted(self) -> None:
        self._table.focus()

    @on(TablePane.Selected)
    def action_explain(self) -> None:
        subject, shown, study = self._subject, self.shown, self.app.study
        if not (shown and study and subject and subject.get("feature_set")):
            return
        datasets = shown.overview.datasets
        dataset = subject.get("dataset") or self._dataset or (len(datasets) == 1 and datasets[0])
        if self._standings.has_focus and self._standings.current:
            dataset = self._standings.current.dataset
        if dataset and "ranking" in shown.overview.tables:
            where = study.study, dataset, self._section.grouping
            self.app.push_screen(CloseUp(self.app.store, *where, subject["feature_set"]))
        elif self.has_class("-standings"):
            # A narrow screen shows the pane only while it is in use.
            self.add_class("-drilling")
            self._standings.focus()

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if event.widget is self._standings and self.app.screen is self:
            self.remove_class("-drilling")

    def action_export(self) -> None:
        if not (self.shown and (study := self.app.study)):
            return
        store, dataset = self.app.store, self._dataset
        section = self._sheet.exported or self._section
        table = replace(self.shown.report, sections=[section])

        def report(path: Path) -> Report:
            if path.suffix.lower() != ".html":
                return table
            return store.read(lambda reader: build_report(reader, study.study, (), dataset, [ALL]))

        name = [study.study, dataset, section.key, section.grouping]
        self.app.push_screen(export_dialog(name, report, "the whole report, with its figures"))


def _stamp(study: Study, studies: list[Study]) -> tuple[object, ...]:
    """First which study it is, then whatever changes with results. Some draw on other studies."""
    states = [
        (each.study, each.status, each.runs_ended, None if each.status in LIVE else each.fits_done)
        for each in studies
    ]
    return (study.study, study.created_at), states

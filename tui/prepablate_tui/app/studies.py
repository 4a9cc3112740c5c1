"""The list of studies."""

from collections.abc import Mapping
from functools import partial

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from prepablate_engine.analysis.differences import distinctions
from prepablate_engine.runner.following import watched
from prepablate_engine.runner.orders import Workers
from prepablate_engine.runner.pace import Watched
from prepablate_engine.wording import counted
from prepablate_store.errors import UserError
from prepablate_store.reader import Reader, Row
from prepablate_store.reads.comparison import all_set_scores
from prepablate_store.reads.studies import LIVE, Study, study_sets
from prepablate_tui.app import text
from prepablate_tui.app.background import in_thread
from prepablate_tui.app.dialogs import Answer, Ask, Pick
from prepablate_tui.app.models.dialogs import Predict, Train
from prepablate_tui.app.page import RESUME, STOP, Page
from prepablate_tui.app.preferences import Preferences
from prepablate_tui.app.study_facts import study_facts
from prepablate_tui.app.text import MUTED, line
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.app.widgets.table import TablePane

AGE_SECONDS = 30

WELCOME = """\
[b]Which sets of features does your classifier need?[/]

This store has no study yet.

  [b $primary]n[/]  Launch one on your own files
  [b $primary]D[/]  Run the demo: five prepositions, nothing to download
  [b $primary]?[/]  See the keys

[$text-muted]From a shell:
  prepablate run features/train --eval features/test
  prepablate run patients.csv --label outcome[/]"""


def _progress(study: Study) -> Content:
    share = study.fits_done / study.fits_total if study.fits_total else 0
    return text.progress_bar(share, 14, study.status) + f" {text.percent(share):>4}"


def _columns(scores: Mapping[str, Row], apart: Mapping[str, str]) -> list[PaneColumn[Study]]:
    def score(study: Study) -> float | None:
        return scores.get(study.study, {}).get("score")

    differences: PaneColumn[Study] = PaneColumn(
        "Set apart by", lambda s: apart[s.study], spare=2, elastic=True
    )
    return [
        PaneColumn("Study", lambda s: line(s.study, "bold"), order=lambda s: s.study, elastic=True),
        PaneColumn("Status", lambda s: text.status_word(s.status), order=lambda s: s.status),
        PaneColumn("Progress", _progress, spare=1),
        PaneColumn("Score", lambda s: text.score(score(s)), right=True, order=score),
        *[differences] * any(apart.values()),
        PaneColumn("Fits", lambda s: f"{s.fits_done:,}/{s.fits_total:,}", right=True, spare=3),
        PaneColumn("Runs", lambda s: f"{s.runs_ended}/{s.runs}", right=True, spare=5),
        PaneColumn("Datasets", lambda s: f"{s.datasets:,}", right=True, spare=7),
        PaneColumn("Strategy", lambda s: s.strategy, spare=6),
        PaneColumn(
            "Created",
            lambda s: line(text.age(s.created_at), MUTED),
            order=lambda s: s.created_at,
            spare=4,
        ),
    ]


def _about(reader: Reader, study: str) -> tuple[list[Watched], dict[str, Row]]:
    return watched(reader, study), all_set_scores(reader)


class StudiesPage(Page):
    HELP = """
A [b]study[/] is the runs that were launched together; a [b]run[/] is one dataset under one \
grouping.

One engine works on a store at a time. A study launched meanwhile is [b]queued[/], and stopping \
ends the queue too. A study is [b]interrupted[/] if its engine was stopped or died; resuming \
repeats no stored fit.
"""
    TERMS = {
        "Score": "The study's own metric with all sets, on its folds or evaluation data.",
        "Set apart by": "Its settings that most studies of the same input do not share.",
    }
    BINDINGS = [
        Binding("enter", "open", "Open", priority=True, tooltip="Watch it, or see its results"),
        Binding("n", "app.go('launch')", "New"),
        Binding("D", "demo", "Demo"),
        Binding("m", "train", "Train", tooltip="Train a model on the recommended subset"),
        Binding("p", "predict", "Predict", tooltip="Label new data with a trained model"),
        Binding("s", "score", "Score", tooltip="Score subsets of your own choice"),
        Binding("c", "compare", "Compare", tooltip="Compare it with another study"),
        RESUME,
        STOP,
        Binding("d,delete", "delete", "Delete", tooltip="Delete it, after asking"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._table: TablePane[Study] = TablePane("studies", key=lambda study: study.study)
        self._described: str | None = None
        self._scores: Mapping[str, Row] = {}

    def compose_body(self) -> ComposeResult:
        yield Static(WELCOME, id="welcome")
        yield self._table
        with VerticalScroll(id="about", classes="pane"):
            yield Static(id="facts")

    def on_mount(self) -> None:
        self._table.border_title = line(f"Studies in {self.app.store.path.name}")
        self.set_interval(AGE_SECONDS, self._table.refresh)

    def show_studies(self) -> None:
        study = self.app.study
        self.set_class(study is None, "-empty")
        self._show_table()
        if study:
            self._table.point_at(lambda each: each.study == study.study)
            if self.focused is None:
                self._table.focus()
            if study.study != self._described:
                self._described = study.study
                self.ask(partial(_about, study=study.study))

    def _show_table(self) -> None:
        self._table.show(_columns(self._scores, distinctions(self.app.studies)), self.app.studies)

    def show_answer(self, answer: tuple[list[Watched], dict[str, Row]]) -> None:
        jobs, self._scores = answer
        self._show_table()
        if jobs and (study := self.app.study):
            self.query_one("#about").border_title = line(study.study)
            self.write("#facts", study_facts(study, jobs, self.app.failure), layout=True)

    def on_table_pane_moved(self) -> None:
        if study := self._table.current:
            self.app.choose(study.study)
            self.refresh_bindings()

    def on_table_pane_selected(self) -> None:
        self.action_open()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        study = self.app.study
        allowed = {
            "open": study is not None,
            "demo": study is None,
            "score": study is not None,
            "compare": len(self.app.studies) > 1,
            "train": study is not None,
            "predict": study is not None,
            "delete": study is not None and study.status not in LIVE,
        }
        return allowed.get(action, True)

    def action_open(self) -> None:
        self.app.open_study()

    def action_train(self) -> None:
        if study := self.app.study:
            self.app.push_screen(Train(study.study))

    def action_predict(self) -> None:
        if study := self.app.study:
            self.app.push_screen(Predict(study.study))

    @work(exclusive=True, group="demo")
    async def action_demo(self) -> None:
        from prepablate_tui.commands.demo import demo_request

        self.app.tell("Starting the demo. Its sentences are model-written and model-labelled.")
        try:
            await self.app.submit(demo_request(), Workers())
        except UserError as error:
            self.app.tell(error, "error")

    @work(group="score")
    async def action_score(self) -> None:
        from prepablate_tui.app.choose_subsets import ChooseSubsets

        if (study := self.app.study) is None:
            return
        store, ask = self.app.store, self.app.push_screen_wait
        name = str(study.part) if study.only_scores else study.study
        try:
            sets = await in_thread(partial(store.read, partial(study_sets, study=name)))
            if not (groupings := list(sets)):
                raise UserError(f"The study {name!r} has no sets to choose from.")
            if (at := await ask(Pick("Sets by", groupings)) if groupings[1:] else 0) is None:
                return
            if order := await ask(ChooseSubsets(name, groupings[at], sets[groupings[at]])):
                await self.app.submit(order, Workers(Preferences.load().jobs.get(str(store.path))))
        except UserError as error:
            self.app.tell(error, "error")

    @work(group="compare")
    async def action_compare(self) -> None:
        from prepablate_tui.app.comparing import comparison_dialog

        if (study := self.app.study) is None:
            return
        others = [each.study for each in self.app.studies if each.study != study.study]
        at = await self.app.push_screen_wait(Pick(f"Compare {study.study} with", others))
        if at is not None:
            self.app.push_screen(comparison_dialog(self.app.store, study.study, others[at]))

    @work(group="delete")
    async def action_delete(self) -> None:
        if (study := self.app.study) is None:
            return
        question = Ask(
            f"Delete {study.study}?",
            f"Its {counted(study.fits_done, 'fit')} will be gone for good, except those that "
            "another study shares. Your input files are not touched.",
            Answer("n", "No, keep it"),
            Answer("y", "Yes, delete it"),
        )
        if await self.app.push_screen_wait(question) == "y":
            try:
                await in_thread(partial(self.app.store.delete_study, study.study))
            except UserError as error:
                self.app.tell(error, "error")
            else:
                self.app.tell(f"Deleted {study.study}.")

"""The live view: a study's runs, and one of them round by round."""

import time

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.geometry import clamp
from textual.widgets import Static

from prepablate_engine.runner.pace import Pace
from prepablate_engine.search import RANKING_STRATEGIES
from prepablate_tui.app.live.board import Board, Watch, run_key
from prepablate_tui.app.live.headlines import checks_headline, run_headline, study_headline
from prepablate_tui.app.live.panes import (
    CandidatesPane,
    PathPane,
    RemovalsPane,
    RunsPane,
    StepsPane,
)
from prepablate_tui.app.page import NO_STUDY, RESUME, STOP, Page
from prepablate_tui.app.text import MUTED, line
from prepablate_tui.app.widgets.table import TablePane


class LivePage(Page):
    HELP = """
Each round fits the classifier once without each remaining set, and removes the set that is \
missed least. The last one left has rank 1.

The first rule that leaves one candidate decides: the best [b]accuracy[/] without it, the worst \
[b]only accuracy[/], the lowest [b]mean score[/], the first [b]name[/]. On data other than \
the paper's, the lowest held-out [b]loss[/] comes second, and there is no mean score.

[b]Selection accuracy[/] is measured on the instances that choose the removals, so it flatters. \
After the ranking, the [b]checks[/] tell which sets matter, which to keep and what that will \
score. The study's bar and its time left count them too, and weight each fit by the size of its \
dataset.
"""
    TERMS = {
        "Without": "The run's metric without the set; ! marks a fit that did not converge",
        "Change": "The same, less the reference, which is the fit with all sets",
        "Only": "The metric with this set alone",
        "Size": "Its distinct features in training",
        "▶  =": "The set that would go now, and those that tie with it",
    }
    AUTO_FOCUS = "#runs"
    BINDINGS = [
        Binding(
            "left,h",
            "turn(-1)",
            "Rounds",
            key_display="←→",
            tooltip="Open an earlier or a later round; so does moving among the removals",
        ),
        Binding("right,l", "turn(1)", show=False),
        Binding("f,escape", "follow", "Follow", tooltip="Follow the active run and round again"),
        RESUME,
        STOP,
        Binding("z", "app.zoom", "Zoom"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.board: Board | None = None
        self._watch: Watch | None = None
        self._pace = Pace()
        self._runs, self._candidates, self._steps = RunsPane(), CandidatesPane(), StepsPane()
        self._removals, self._path = RemovalsPane(), PathPane()

    def compose_body(self) -> ComposeResult:
        yield Static(line(NO_STUDY, MUTED), id="welcome")
        yield Static(id="study-line", classes="headline")
        yield Static(id="run-line", classes="headline")
        yield Horizontal(self._runs, self._candidates, self._steps, id="upper")
        yield Horizontal(self._removals, self._path, id="lower")

    def show_studies(self) -> None:
        study = self.app.study
        self.set_class(study is None, "-empty")
        if study and (self._watch is None or self._watch.study != study.study):
            self._pace, self.board = Pace(), None
            self._look(Watch(study.study))
            self.refresh_bindings()

    def _look(self, watch: Watch) -> None:
        was_following = self._watch and self._watch.following
        self._watch = watch
        self.ask(watch)
        if watch.following != was_following:
            self.refresh_bindings()

    def show_answer(self, answer: Board | None) -> None:
        if answer is None:
            return
        if self.board is None or run_key(self.board.run) != run_key(answer.run):
            for table in self._candidates, self._removals, self._steps:
                table.reset()
        self.board = answer
        if answer.delays:
            self._pace = Pace()
        self._pace.note(answer.jobs, time.monotonic())
        if advice := self._pace.advice(answer.jobs):
            self.app.tell(advice, "warning", seconds=30)
        self._draw()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def _draw(self) -> None:
        board, study, watch = self.board, self.app.study, self._watch
        if not (board and study and watch):
            return
        self.write("#study-line", study_headline(study, board, self._pace, self.size.width))
        checks = checks_headline(board) if watch.following else None
        self.write("#run-line", checks or run_headline(board, self.size.width))
        self.set_class(not board.ranks_sets, "-unranked")
        has_plot = board.ranks_sets or board.strategy.has_path
        self.set_class(not has_plot, "-subsets")
        self._runs.draw(board, following=watch.following)
        if board.ranks_sets:
            self._candidates.draw(board)
            self._removals.draw(board)
        else:
            self._steps.draw(board)
        if has_plot:
            self._path.draw(board)

    @on(TablePane.Moved, "#runs")
    def _open_run(self) -> None:
        if run := self._runs.current:
            self._look(Watch(run.study, run_key(run), following=False))

    @on(TablePane.Moved, "#removals")
    @on(TablePane.Selected, "#removals")
    def _open_removal(self) -> None:
        if (removal := self._removals.current) and self.board:
            self._open_round(removal.round or self.board.rounds)

    @on(TablePane.Moved, "#candidates")
    def _hold_round(self) -> None:
        if self.board and self._watch and self._watch.round is None:
            self._open_round(self.board.detail.round)

    def _open_round(self, number: int) -> None:
        if self.board:
            run = self.board.run
            self._look(Watch(run.study, run_key(run), following=False, round=number))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {
            "follow": self._watch is not None and not self._watch.following,
            "turn": self.app.study is not None and self.app.study.strategy in RANKING_STRATEGIES,
        }
        return allowed.get(action, True)

    def action_turn(self, step: int) -> None:
        if self.board and self.board.ranks_sets and self._watch:
            detail = self.board.detail
            number = clamp((self._watch.round or detail.round) + step, 1, detail.latest_round)
            self._candidates.reset()
            self._removals.point_at(lambda removal: removal.round == number)
            self._open_round(number)

    def action_follow(self) -> None:
        if self._watch:
            self.board = None
            self._look(Watch(self._watch.study, self._watch.run))

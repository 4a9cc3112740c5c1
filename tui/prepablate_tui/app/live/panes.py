"""The four panes of the live view. Each draws itself from a `Board`."""

import math
from typing import Any

from textual.content import Content

from prepablate_engine.runner.pace import share_done
from prepablate_engine.wording import counted, listed
from prepablate_store.reads.live import Removal, Step
from prepablate_store.reads.studies import Run
from prepablate_tui.app import text
from prepablate_tui.app.live.board import Board, Contender, run_key
from prepablate_tui.app.text import MUTED, line
from prepablate_tui.app.widgets.columns import PaneColumn
from prepablate_tui.app.widgets.plot import Chart, Plot, Series
from prepablate_tui.app.widgets.table import TablePane


def rule_name(rule: str, metric: str) -> str:
    """The first two rules are named for accuracy, but use the run's metric."""
    return rule.replace("_", " ").replace(
        "accuracy", "accuracy" if metric == "accuracy" else "score"
    )


def _names(board: Board) -> list[PaneColumn[Any]]:
    """The column of plain names, if the sets have any."""

    def name(row: Contender | Removal) -> Content:
        code = row.name if isinstance(row, Contender) else row.feature_set
        return line(board.descriptions.get(code, ""), MUTED)

    return [PaneColumn("Name", name, spare=3, elastic=True)] if board.descriptions else []


class RunsPane(TablePane[Run]):
    def __init__(self) -> None:
        super().__init__("runs", key=run_key)
        self.border_title = "Runs"

    def draw(self, board: Board, *, following: bool) -> None:
        repeated = any(run.repeat > 1 for run in board.runs)
        longest = 20 if self.size.width > 40 else 9

        def name(run: Run) -> Content:
            dataset = line(run.dataset).truncate(longest, ellipsis=True)
            grouping = run.grouping + (f" #{run.repeat}" if repeated else "")
            return Content(" ").join([text.status_mark(run.status), dataset, line(grouping, MUTED)])

        def done(run: Run) -> str:
            return text.percent(share_done(run)) if run.fits_total else "-"

        columns: list[PaneColumn[Run]] = [
            PaneColumn("  Dataset", name, elastic=True),
            PaneColumn("", lambda run: text.progress_bar(share_done(run), 16, run.status), spare=1),
            PaneColumn("Done", done, right=True),
        ]
        self.show(columns, board.runs)
        if self.current and run_key(self.current) != run_key(board.run):
            self.point_at(lambda run: run_key(run) == run_key(board.run))
        ended = sum(run.status in ("finished", "skipped", "failed") for run in board.runs)
        self.border_title = f"Runs {ended}/{len(board.runs)}"
        self.border_subtitle = "following" if following and board.run.status == "running" else None


class CandidatesPane(TablePane[Contender]):
    def __init__(self) -> None:
        super().__init__("candidates", key=lambda contender: contender.name)
        self.border_title = "Candidates"

    def draw(self, board: Board) -> None:
        decision, run = board.decision, board.run

        def name(contender: Contender) -> Content:
            if decision and contender.name == decision.feature_set:
                return line(f"▶ {contender.name}", "bold $accent")
            tied = decision is not None and contender.name in decision.tied_with
            return line(f"{'=' if tied else ' '} {contender.name}", "" if contender.fit else MUTED)

        def score(contender: Contender) -> Content:
            if contender.fit is None:
                return line("…", MUTED)
            return line("" if contender.fit.converged else "! ", "$warning") + text.score(
                contender.score
            )

        paper = board.detail.paper_ties

        def tie_breaker(contender: Contender) -> Content:
            fit = contender.fit
            return text.score((fit.mean_score if paper else fit.loss) if fit else None, MUTED)

        columns: list[PaneColumn[Contender]] = [
            PaneColumn("  Set", name, order=lambda c: c.name, elastic=True),
            PaneColumn("With" if board.adding else "Without", score, True, lambda c: c.score),
            PaneColumn(
                "Change", lambda c: text.change(board.change(c.score)), True, lambda c: c.score
            ),
            PaneColumn("Only", lambda c: text.score(c.only_score), True, lambda c: c.only_score),
            PaneColumn("Mean score" if paper else "Loss", tie_breaker, right=True, spare=4),
            PaneColumn(
                "Size",
                lambda c: f"{c.set.distinct_features:,}",
                True,
                lambda c: c.set.distinct_features,
                1,
            ),
            *_names(board),
        ]
        trouble = f"This run {'was ' * (run.status == 'skipped')}{run.status}: {run.reason}"
        self.show(columns, [] if run.reason else board.contenders, trouble)
        self.border_title = f"Candidates in round {board.detail.round}"
        self.border_subtitle = None if run.reason else _verdict(board)


def _verdict(board: Board) -> Content | None:
    if (decision := board.decision) is None:
        return None
    verb = board.strategy.outcome[board.decided] if board.strategy.nested else "scores best"
    rule = rule_name(decision.decided_by, board.run.metric)
    return line(f"{decision.feature_set} {verb}, by {rule}", "$accent")


class RemovalsPane(TablePane[Removal]):
    def __init__(self) -> None:
        super().__init__("removals", key=lambda removal: removal.feature_set)
        self.border_title = "Removals"

    def draw(self, board: Board) -> None:
        fits = board.fits_by_set("round")

        def selection(removal: Removal) -> Content:
            known = board.steps if board.strategy.has_path else fits
            step = known.get(removal.feature_set)
            return text.score(step.score if step else None)

        def holdout(removal: Removal) -> Content:
            step = board.steps.get(removal.feature_set)
            return text.score(step.holdout_score if step else None, "$secondary")

        def rule(removal: Removal) -> Content:
            style = "" if removal.decided_by == "accuracy" else MUTED
            return line(rule_name(removal.decided_by, board.run.metric), style)

        def ties(removal: Removal) -> Content:
            return line(listed(removal.tied_with, 2), MUTED)

        has_holdout = board.strategy.nested and any(
            step.holdout_score is not None for step in board.steps.values() if step.round
        )
        columns: list[PaneColumn[Removal]] = [
            PaneColumn("Rank", lambda removal: str(removal.rank), right=True),
            PaneColumn("Set", lambda removal: removal.feature_set, elastic=True),
            *[PaneColumn("Selection", selection, right=True, spare=1)] * board.strategy.nested,
            *([PaneColumn("Holdout", holdout, right=True, spare=2)] if has_holdout else []),
            PaneColumn("Decided by", rule),
            PaneColumn("Tied with", ties, spare=4, elastic=True),
            *_names(board),
        ]
        self.show(columns, board.detail.removals, "Nothing is ranked yet.")
        self.border_title = f"{board.strategy.decision.capitalize()}s"
        self.border_subtitle = f"{len(board.detail.removals)} of {counted(board.run.sets, 'set')}"


class StepsPane(TablePane[Step]):
    """In place of candidates and removals, for the strategies that rank no sets."""

    def __init__(self) -> None:
        super().__init__("steps", key=lambda step: (step.round, step.feature_set))

    def draw(self, board: Board) -> None:
        run, steps = board.run, board.detail.steps
        rfe = board.strategy.on_single_features

        def name(step: Step) -> str:
            return str(step.round or 0) if rfe else step.feature_set or "all sets"

        columns: list[PaneColumn[Step]] = [
            PaneColumn("Step" if rfe else "Subset", name, elastic=True),
            PaneColumn("Features", lambda step: f"{step.size:,}", True, lambda step: step.size, 1),
            PaneColumn(
                "Selection" if rfe else "Score",
                lambda step: text.score(step.score),
                True,
                lambda step: step.score,
            ),
            PaneColumn("Change", lambda step: text.change(board.change(step.score)), right=True),
        ]
        if any(step.holdout_score is not None for step in steps):
            columns.append(PaneColumn("Holdout", lambda s: text.score(s.holdout_score), right=True))
        self.show(columns, steps, f"{run.status}: {run.reason}" if run.reason else "No fit yet.")
        self.border_title = "Elimination steps" if rfe else "Subsets"


class PathPane(Plot):
    def __init__(self) -> None:
        super().__init__("path")

    def draw(self, board: Board) -> None:
        metric = text.metric_name(board.run.metric)
        self.border_title = line(f"Selection {metric} by {board.strategy.plotted_by}")
        self.show(_path_chart(board) if board.strategy.has_path else _loo_chart(board))


def _path_chart(board: Board) -> Chart:
    rfe, sets = board.strategy.on_single_features, board.run.sets
    steps = sorted(board.detail.steps, key=lambda step: step.size)
    forward = board.strategy.action == "add"
    if forward and board.run.status != "finished":
        steps = [step for step in steps if step.round]

    def x(step: Step) -> float:
        return math.log2(max(step.size, 1)) if rfe else step.size

    selection = [(x(step), step.score) for step in steps if step.score is not None]
    holdout = [(x(step), step.holdout_score) for step in steps if step.holdout_score is not None]
    series = [
        Series("selection", selection, "$primary"),
        Series("holdout", holdout, "$secondary", dashed=True),
    ]
    if rfe:
        widest = math.ceil(max(map(x, steps), default=1))
        return Chart(widest, 0, series, board.reference, x_label=lambda power: f"{2**power:,}")
    opened = (
        (x(s), s.score) for s in steps if s.round == board.detail.round and s.score is not None
    )
    left, right = (1, sets) if forward else (sets, 1)
    return Chart(left, right, series, board.reference, next(opened, None))


def _loo_chart(board: Board) -> Chart:
    scores = [contender.score for contender in board.contenders if contender.score is not None]
    points = [(board.run.sets - place, score) for place, score in enumerate(scores)]
    return Chart(
        board.run.sets, 1, [Series("without the set", points, "$primary")], board.reference
    )

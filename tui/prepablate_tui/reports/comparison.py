"""The report on two studies."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

from prepablate_engine.analysis.comparison import PairedScore, SetMove, compare
from prepablate_engine.analysis.scope import Scope
from prepablate_engine.metrics import metric_named
from prepablate_engine.wording import counted, grouping_title, joined, quoted
from prepablate_store.reader import Reader
from prepablate_store.reads.comparison import all_set_scores
from prepablate_store.store import Store
from prepablate_tui.reports.model import (
    CHANGE,
    COUNT,
    FIGURE,
    RANK,
    SCORE,
    Kind,
    Report,
    ReportColumn,
    Section,
    with_interval,
)

PLACES = Kind(lambda places: f"{places:+z.1f}".removesuffix(".0"))
UNPAIRED = (
    "The scores cannot be paired: the finished runs of the two have no scored instances with the "
    "same identifiers and labels."
)


def comparison_in(store: Store, first: str, second: str) -> Report:
    return store.read(lambda reader: comparison_report(reader, first, second))


def comparison_report(reader: Reader, first: str, second: str) -> Report:
    scopes = [Scope.of(reader, name, (), None) for name in (first, second)]
    found = compare(*scopes)
    notes = [_finding(score, first, second) for score in found.scores] or [UNPAIRED]
    notes += _own_results(scopes, is_paired=bool(found.scores))
    sections = [_score_section(found.scores, first, second)] if found.scores else []
    sections.append(_settings_section(found.settings, first, second))
    for grouping, moves in groupby(found.sets, lambda move: move.grouping):
        sections.append(_moves_section(grouping, list(moves), first, second))
    if not found.sets:
        notes.append("They rank the sets of no grouping in common.")
    return Report(f"{first} against {second}", notes, sections)


def _finding(score: PairedScore, first: str, second: str) -> str:
    low, high = score.difference_low, score.difference_high
    where = counted(score.instances, "holdout instance" if score.holdout else "instance")
    opening = f"With all sets, on the {where} that both score,"
    measure = metric_named(score.metric).title
    if low is None or high is None:
        return f"{opening} the difference in {measure} has no interval, so it may be chance."
    if low <= 0 <= high:
        return f"{opening} no difference in {measure} is shown."
    better = second if score.difference > 0 else first
    lead = FIGURE.text(abs(score.difference))
    return f"{opening} {quoted(better)} is better by {lead} in {measure}."


def _own_results(scopes: Sequence[Scope], *, is_paired: bool) -> Iterator[str]:
    own = all_set_scores(scopes[0].reader)
    for scope in scopes:
        study, name = scope.study, quoted(scope.study.study)
        if study.status != "finished":
            yield f"Only the finished runs of {name} count: it is {study.status}."
        if not is_paired and study.study in own:
            score = FIGURE.text(own[study.study]["score"])
            yield f"On its own instances, {name} has {scope.measure} {score} with all sets."


def _score_section(scores: Sequence[PairedScore], first: str, second: str) -> Section:
    rows = [
        with_interval(asdict(score), "difference")
        | {"scored_on": "holdout" if score.holdout else "folds or evaluation data"}
        | {"metric": metric_named(score.metric).title}
        for score in scores
    ]
    columns = [
        ReportColumn("scored_on", "Scored on"),
        ReportColumn("metric", "Metric", detail=1),
        ReportColumn("instances", "Instances", COUNT, detail=2),
        ReportColumn("first", first, SCORE),
        ReportColumn("second", second, SCORE),
        ReportColumn("difference", "Difference", CHANGE),
        ReportColumn("difference_interval", "95% CI", CHANGE, interval=True),
    ]
    section = Section("scores", "Scores with all sets", columns, rows)
    return section if metric_named(scores[0].metric).is_share else section.in_units()


def _settings_section(settings: Sequence[tuple[str, str, str]], first: str, second: str) -> Section:
    titles = {"setting": "Setting", "first": first, "second": second}
    rows = [dict(zip(titles, row, strict=True)) for row in settings]
    columns = [ReportColumn(key, title) for key, title in titles.items()]
    notes = [] if rows else ["None does, so any difference comes from the data."]
    return Section("settings", "Settings that differ", columns, rows, notes)


def _moves_section(grouping: str, moves: list[SetMove], first: str, second: str) -> Section:
    moved = [move for move in moves if move.verdict_moved or move.places_gained != 0]
    moved.sort(key=lambda move: (not move.verdict_moved, -abs(move.places_gained or len(moves))))
    rows = [asdict(move) | {"places_gained": move.places_gained} for move in moved]
    columns = [
        ReportColumn("feature_set", "Set"),
        ReportColumn("first_rank", "First rank", RANK),
        ReportColumn("second_rank", "Second rank", RANK),
        ReportColumn("places_gained", "Places gained", PLACES, detail=1),
        ReportColumn("first_verdict", "First verdict"),
        ReportColumn("second_verdict", "Second verdict"),
    ]
    notes = [
        f"First is {quoted(first)} and second is {quoted(second)}. "
        f"{len(moves) - len(moved):,} of {counted(len(moves), 'set')} stayed as they were."
    ]
    if any(move.first_verdict and move.second_verdict for move in moves):
        changed = [quoted(move.feature_set) for move in moved if move.verdict_moved]
        notes.append(f"The verdict changed for {joined(changed) or 'no set'}.")
    title = f"Sets that moved, by {grouping_title(grouping)}"
    return Section("moves", title, columns, rows, notes, grouping).without_empty_columns()

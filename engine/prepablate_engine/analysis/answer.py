"""A study's answer in sentences: which sets matter, which to keep, and what that will score."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import counted, grouping_title, joined, quoted, significant
from prepablate_store.errors import mention
from prepablate_store.reader import Row
from prepablate_store.reads.studies import LIVE

MOST_NAMED = 6
MOST_KEPT_NAMED = 15
MOST_DESCRIBED = 4
MOST_STAND_IN_CLAUSES = 3
TOP_OF_THE_RANKING = 3
USUAL_DECIMALS, MOST_DECIMALS = 3, 6
LARGEST_IN_FULL = 1e9


@dataclass(frozen=True)
class Answer:
    grouping: str | None
    """`None` for what is said of the whole study."""
    heading: str
    """Empty where there is only one grouping, or none."""
    paragraphs: Sequence[str]
    """Names in them are `quoted`."""


def answers(scope: Scope) -> list[Answer]:
    """One for each grouping that has results, and then what is still missing and how to get it."""
    found = []
    for grouping in scope.groupings:
        if verdicts := scope.rows("verdicts", grouping):
            paragraphs = _from_checks(scope, grouping, verdicts)
        else:
            paragraphs = _from_ranking(scope, grouping)
        heading = f"By {grouping_title(grouping)}" if len(scope.groupings) > 1 else ""
        found.append(Answer(grouping, heading, [*paragraphs]))
    found.append(Answer(None, "", [*_what_is_missing(scope)]))
    return [answer for answer in found if answer.paragraphs]


def as_lines(found: Sequence[Answer]) -> list[str]:
    """For a medium without headings."""
    headed = ([each.heading and f"{each.heading}:", *each.paragraphs] for each in found)
    return [line for lines in headed for line in lines if line]


def _from_checks(scope: Scope, grouping: str, verdicts: Sequence[Row]) -> Iterator[str]:
    [subset] = scope.rows("kept_subset", grouping)
    pinned = [row["feature_set"] for row in scope.rows("pinned", grouping)]
    names = _Names(verdicts)
    needed, replaceable, unproven = (
        [row for row in verdicts if row["verdict"] == verdict]
        for verdict in ("needed", "replaceable", "no evidence")
    )
    if leaks := [row for row in verdicts if row["likely_leak"]]:
        yield _leak(leaks, names, scope.measure)
    if needed:
        loss = f"The other sets do not fully make up for losing {_any_of(needed)}."
        yield f"Needed: {names.of(needed)}. {loss}"
    elif replaceable:
        yield "No single set was shown to be needed when all the others are there."
    if replaceable:
        yield _replaceable(replaceable, names)
    if unproven:
        yield _no_evidence(unproven, names, scope.measure, subset["checked_instances"])
    yield " ".join(_what_to_keep(subset["feature_sets"], verdicts, pinned, names))
    yield " ".join(_expectation(subset, scope.measure, len(verdicts), pinned=bool(pinned)))


class _Names:
    """Lists sets. A code gets its plain name when it is first met in a short list."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.total = len(rows)
        self._unexplained = {row["feature_set"]: row["description"] for row in rows}

    def of(self, rows: Sequence[Row]) -> str:
        return self.listed([row["feature_set"] for row in rows])

    def listed(self, names: Sequence[str], most: int = MOST_NAMED) -> str:
        def worded(name: str) -> str:
            description = len(names) <= MOST_DESCRIBED and self._unexplained.pop(name, None)
            return f"{quoted(name)} ({description})" if description else quoted(name)

        return joined([worded(name) for name in names], most)


def _any_of(rows: Sequence[Row]) -> str:
    return {1: "it", 2: "either"}.get(len(rows), "any of them")


def _leak(leaks: Sequence[Row], names: _Names, measure: str) -> str:
    verb = "predicts" if len(leaks) == 1 else "each predict"
    least = min(row["only_score"] for row in leaks)
    return (
        f"Likely leak: {names.of(leaks)} {verb} the label almost perfectly alone ({measure} "
        f"{least:.3f}{' or more' * (len(leaks) > 1)}). If {_any_of(leaks)} is not known before the "
        "label is, leave it out and run again, since all that follows rests on it."
    )


def _replaceable(rows: Sequence[Row], names: _Names) -> str:
    text = f"Useful but replaceable: {names.of(rows)}."
    if not (clauses := _stand_in_clauses(rows)):
        return f"{text} No one set was found to stand in for {_any_of(rows)}."
    more = "; the table has the rest" * (len(clauses) > MOST_STAND_IN_CLAUSES)
    return f"{text} {'; '.join(clauses[:MOST_STAND_IN_CLAUSES])}{more}."


def _stand_in_clauses(rows: Sequence[Row]) -> list[str]:
    """One for each set that covers for others, with twins told once and as twins."""
    covered: dict[str, list[str]] = {}
    for row in rows:
        for stand_in in row["stand_ins"]:
            covered.setdefault(stand_in, []).append(row["feature_set"])
    mutual, one_way, told = [], [], set()
    for name, others in sorted(covered.items(), key=lambda each: -len(each[1])):
        twins = [other for other in others if name in covered.get(other, ())]
        if untold := [twin for twin in twins if twin not in told]:
            group = [name, *untold]
            if all(a in covered[b] and b in covered[a] for a, b in combinations(group, 2)):
                told.update(group)
                subject = joined([*map(quoted, group)], MOST_NAMED)
                whom = "one another" if untold[1:] else "each other"
                mutual.append(f"{subject} can stand in for {whom}")
            else:
                told.add(name)
                objects = joined([*map(quoted, untold)], MOST_NAMED)
                mutual.append(f"{quoted(name)} can stand in for {objects}, and each of them for it")
        if rest := [quoted(other) for other in others if other not in twins]:
            one_way.append(f"{quoted(name)} can stand in for {joined(rest, MOST_DESCRIBED)}")
    return mutual + one_way


def _no_evidence(rows: Sequence[Row], names: _Names, measure: str, instances: int) -> str:
    which = "any set" if len(rows) == names.total > 1 else names.of(rows)
    most = max(row["worth_at_most"] for row in rows)
    them, one = ("them", "any one") if rows[1:] else ("it", "it")
    return (
        f"No evidence for {which}. That does not show {them} to be useless: on "
        f"{counted(instances, 'instance')}, {one} could add as much as "
        f"{_to_decimals(most, _decimals(most))} to the {measure} of the others and go unnoticed."
    )


def _what_to_keep(
    kept: Sequence[str], verdicts: Sequence[Row], pinned: Sequence[str], names: _Names
) -> Iterator[str]:
    beside = f"the pinned {names.listed(pinned)}" if pinned else ""
    if not kept:
        yield (
            f"Keep only {beside}: adding other sets did not do clearly better."
            if pinned
            else "There is nothing to recommend: no subset did clearly better than having no sets."
        )
        return
    beside = beside and f", beside {beside}"
    if len(kept) == len(verdicts) > 1:
        yield f"Keep all {len(kept):,} sets{beside}."
    else:
        which = names.listed(kept, MOST_KEPT_NAMED)
        yield f"Keep {len(kept):,} of the {counted(len(verdicts), 'set')}{beside}: {which}."
    if slight := [row for row in verdicts if row["verdict"] == "needed" and not row["kept"]]:
        verb = "are needed, but add" if slight[1:] else "is needed, but adds"
        yield f"{names.of(slight)} {verb} too little to earn a place."
    if unproven := [row for row in verdicts if row["verdict"] == "no evidence" and row["kept"]]:
        verb = "are" if unproven[1:] else "is"
        yield f"{names.of(unproven)} {verb} kept for raising the score, which may be luck."


def _expectation(subset: Row, measure: str, sets: int, *, pinned: bool) -> Iterator[str]:
    if subset["expected_score"] is None:
        yield "There is too little data to tell how well that will do on new instances."
        return
    decimals = _decimals((subset["expected_high"] - subset["expected_low"]) / 2)

    def figure(key: str, sign: str = "") -> str:
        return _to_decimals(subset[key], decimals, sign)

    expected = (
        f"{measure} {figure('expected_score')} "
        f"(95% interval {figure('expected_low')} to {figure('expected_high')})"
    )
    chance = subset["expected_majority_score"] is not None and figure("expected_majority_score")
    if not chance:
        yield f"Expect {expected}."
    elif not (subset["feature_sets"] or pinned):
        # Each outer fold made a choice of its own, and may have kept some sets.
        yield f"Choosing sets in this way gets {expected}, and chance gets {chance}."
    else:
        unclear = subset["expected_low"] <= subset["expected_majority_score"]
        relation = "which is not clearly above the" if unclear else "against"
        yield f"Expect {expected}, {relation} {chance} {'of' if unclear else 'by'} chance."
    if len(subset["feature_sets"]) < sets:
        yield (
            f"All sets get {figure('expected_reference_score')}, so keeping fewer changes it by "
            f"{figure('difference', '+')} "
            f"({figure('difference_low', '+')} to {figure('difference_high', '+')})."
        )
    yield (
        f"These figures are from {subset['expected_from']}: "
        f"{counted(subset['expected_instances'], 'instance')}, each scored by a choice that it had "
        "no part in."
    )


def _to_decimals(value: float, decimals: int, sign: str = "") -> str:
    if decimals > MOST_DECIMALS or abs(value) > LARGEST_IN_FULL:
        return significant(value, sign)
    return f"{value:{sign}z,.{decimals}f}"


def _decimals(margin: float) -> int:
    """As many as show two digits of `margin`, whatever the metric's scale."""
    if not 0 < margin < math.inf:
        return USUAL_DECIMALS
    return max(1 - math.floor(math.log10(margin)), 0)


def _from_ranking(scope: Scope, grouping: str) -> Iterator[str]:
    if not (scope.strategy.ranks_sets and (ranking := scope.rows("ranking", grouping))):
        return
    first = _Names(ranking).of(ranking[:TOP_OF_THE_RANKING])
    so_far = " so far" * any(run.status not in ("finished", "skipped") for run in scope.runs)
    yield f"The ranking of {counted(len(ranking), 'set')}{so_far} begins with {first}."
    for row in scope.rows("baselines", grouping):
        full, chance, held = (
            row[key] is not None and scope.metric.text(row[key], USUAL_DECIMALS)
            for key in ("reference_score", "majority_score", "holdout_score")
        )
        yield (
            f"All sets together get {scope.measure} {full}"
            + (f", against {chance} by chance." if chance else ".")
            + (f" On the holdout they get {held}." if held else "")
        )


def _what_is_missing(scope: Scope) -> Iterator[str]:
    missing = "which sets matter, which to keep and what that will score"
    if not (scope.strategy.ranks_sets and scope.finished_datasets):
        return
    if not scope.checks:
        yield (
            f"A ranking alone does not tell {missing}. To add the checks that do, run the study "
            f"again without {mention('quick')}. No fit is made twice."
        )
    elif not scope.is_whole_study:
        yield f"For {missing}, see the report on all the datasets together."
        return
    for checks in scope.checks:
        if checks.status == "failed":
            yield f"The checks by {grouping_title(checks.grouping)} failed: {checks.reason}"
    statuses = {checks.status for checks in scope.checks}
    if statuses & set(LIVE):
        yield f"The checks that tell {missing} have yet to end."
    elif "interrupted" in statuses:
        yield f"The checks that tell {missing} wait for the study to resume."

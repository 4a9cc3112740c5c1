"""The ranking of a grouping's sets, with all that is known of how sure it is."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import counted, grouping_title
from prepablate_tui.reports.model import (
    CHANGE,
    COUNT,
    DECIMAL,
    FEW_NAMES,
    P_VALUE,
    RANK,
    SCORE,
    SHARE,
    ReportColumn,
    Row,
    Section,
    interval_of,
)

FEW_DATASETS = 10
# Only in these do features occur or not. A column of a table is in every row.
OF_SENTENCES = ("wfr", "fer", "combo")
RULE_NAMES = {
    "only_accuracy": "the score alone",
    "mean_score": "mean score",
    "loss": "held-out loss",
    "name": "name alone",
}

ACCURACY_COLUMNS = [
    ReportColumn("loo", "Without it", SCORE, detail=3),
    ReportColumn("loo_change", "Change without it", CHANGE),
    ReportColumn("oo", "Alone", SCORE),
]
SCORE_KEYS = ["loo_score", "loo_score_change", "oo_score"]


def ranking_section(scope: Scope, grouping: str) -> Section:
    tests = _by_set(scope.rows("loo_tests", grouping))
    intervals = _by_set(scope.rows("rank_intervals", grouping))
    ranking = _by_set(scope.rows("ranking", grouping))
    verdicts = _by_set(scope.rows("verdicts", grouping))
    stand_ins: dict[str, list[str]] = {name: [] for name in ranking}
    for pair in scope.rows("redundancy", grouping):
        stand_ins[pair["feature_set"]].append(pair["stand_in"])
        stand_ins[pair["stand_in"]].append(pair["feature_set"])
    rows = [
        {
            **tests.get(name, {}),
            **row,
            "verdict": verdicts.get(name, {}).get("verdict"),
            "rank": interval_of(intervals.get(name), "rank"),
            "repeat": interval_of(intervals.get(name), "repeat"),
            "tested_change": tests.get(name, {}).get("change"),
            "change": interval_of(tests.get(name), "change"),
            "stand_ins": sorted(stand_ins[name], key=lambda other: ranking[other]["mean_rank"]),
        }
        for name, row in ranking.items()
    ]
    columns, extra = _columns(scope, grouping)
    notes = [*_baseline(scope, grouping), *_rules(scope, grouping), *_agreement(scope, grouping)]
    if not rows:
        notes = ["No run of this grouping has finished."]
    title = f"Ranking by {grouping_title(grouping)}"
    section = Section("ranking", title, columns, rows, notes, grouping, extra)
    return section.without_empty_columns() if rows else section


def _by_set(rows: list[dict[str, Any]]) -> dict[str, Row]:
    return {row["feature_set"]: row for row in rows}


def _columns(scope: Scope, grouping: str) -> tuple[list[ReportColumn], list[ReportColumn]]:
    """Those to show, and those for CSV alone."""
    extra = [ReportColumn("p_holm", "p (Holm)", P_VALUE), ReportColumn("p_value", "p", P_VALUE)]
    loo, loo_change, oo = ACCURACY_COLUMNS
    if not scope.is_plain_accuracy:
        extra += [] if scope.is_regression else ACCURACY_COLUMNS
        loo, loo_change, oo = (
            replace(column, key=key)
            for column, key in zip(ACCURACY_COLUMNS, SCORE_KEYS, strict=True)
        )
    several = len(scope.finished_datasets) > 1
    is_mean = several or scope.method.repeats > 1
    columns = [
        ReportColumn("feature_set", "Set"),
        ReportColumn("mean_rank", "Mean rank", DECIMAL)
        if is_mean
        else ReportColumn("mean_rank", "Rank", RANK),
        ReportColumn("rank", "Rank 95% CI", DECIMAL, interval=True, detail=1),
        ReportColumn("repeat", "In repeats", DECIMAL if several else RANK, interval=True, detail=1),
        loo,
        loo_change,
        *(
            [ReportColumn("tested_change", "Tested change", CHANGE)]
            if _tests_another(scope)
            else []
        ),
        ReportColumn("change", "Change 95% CI", CHANGE, interval=True, detail=3),
        oo,
        ReportColumn("occurrences", "Occurrences", COUNT, detail=4),
        ReportColumn("proportion", "Proportion", SHARE, detail=4),
        ReportColumn("datasets", "Datasets", COUNT, detail=4),
        ReportColumn("stand_ins", "Stand-ins", FEW_NAMES),
        ReportColumn("verdict", "Verdict"),
        ReportColumn("description", "Description", detail=2),
    ]
    unshown = set() if several else {"datasets"}
    if grouping not in OF_SENTENCES:
        unshown |= {"occurrences", "proportion"}
    if scope.rows("verdicts", grouping):
        # A verdict rests on a stronger test, and these could seem to contradict it.
        unshown |= {"tested_change", "change", "stand_ins"}
    shown = [column for column in columns if column.key not in unshown]
    return shown, [*(column for column in columns if column.key in unshown), *extra]


def _tests_another(scope: Scope) -> bool:
    return not scope.metric.sums_merits


def ranking_legend(scope: Scope) -> list[str]:
    """How to read the rankings of all groupings."""
    legend = f"Rank 1 is {scope.strategy.first_rank}. "
    if scope.strategy.action == "drop":
        legend += f"Without it is the {scope.measure} with all sets but that one. "
    legend += f"Alone is the {scope.measure} with only that set."
    if not scope.rows("verdicts"):
        if _tests_another(scope) and scope.rows("loo_tests"):
            tested = "R²" if scope.is_regression else "balanced accuracy"
            legend += f" The tested change and its interval are in {tested}."
        if scope.rows("redundancy"):
            legend += " A set with stand-ins can leave early for no fault of its own."
    if scope.method.repeats > 1:
        legend += " Repeats use the same instances, so a steady rank is no evidence for a set."
    return [legend]


def _baseline(scope: Scope, grouping: str) -> Iterator[str]:
    for row in scope.rows("baselines", grouping):
        yield baseline_note(scope, row, "All sets")
        # A dataset that is too small to study would be right for free, with any classifier or none.
        least = max(scope.method.min_instances, 2)
        studied = {d["dataset"] for d in scope.rows("datasets") if d["train_instances"] >= least}
        one_label = {
            run.dataset: run
            for run in scope.runs
            if (run.grouping, run.reason) == (grouping, "one training label")
            and run.instances
            and run.dataset in studied
        }
        if one_label:
            correct = sum(run.majority_correct or 0 for run in one_label.values())
            instances = row["instances"] + sum(run.instances for run in one_label.values())
            accuracy = (row["reference_accuracy"] * row["instances"] + correct) / instances
            yield (
                f"With the {counted(len(one_label), 'one-label dataset')} counted in, "
                f"selection accuracy is {accuracy:.4f} on {instances:,} instances."
            )


def baseline_note(scope: Scope, row: Row, subject: str) -> str:
    """From a row of the view `baselines`."""
    text = scope.metric.text
    note = f"{subject}: selection {scope.measure} {text(row['reference_score'])}"
    if scope.measure != "accuracy" and not scope.is_regression:
        note += f" (accuracy {row['reference_accuracy']:.4f})"
    note += f" on {counted(row['instances'], 'instance')}"
    if row["datasets"] > 1:
        note += f" of {row['datasets']:,} datasets"
    if row["holdout_score"] is not None:
        note += f"; holdout {scope.measure} {text(row['holdout_score'])}"
        note += f" on {row['holdout_instances']:,}"
    if row["majority_score"] is None:
        return f"{note}."
    return f"{note}. {scope.baseline.capitalize()} gets {text(row['majority_score'])}."


def _rules(scope: Scope, grouping: str) -> Iterator[str]:
    if rules := scope.rows("deciding_rules", grouping):
        steps = scope.strategy.decision
        shares = ", ".join(
            f"{RULE_NAMES.get(rule['decided_by'], scope.measure)} {rule['share']:.0%}"
            for rule in rules
        )
        yield f"What decided the {counted(sum(r['removals'] for r in rules), steps)}: {shares}."


def _agreement(scope: Scope, grouping: str) -> Iterator[str]:
    for row in scope.rows("agreement", grouping):
        if row["kendall_w"] is not None:
            verdict = "more" if row["kendall_p"] < 0.05 else "no more"
            p = f"= {P_VALUE.text(row['kendall_p'])}".replace("= <", "< ")
            yield (
                f"The datasets agree {verdict} than by chance: "
                f"Kendall's W = {row['kendall_w']:.2f}, p {p}."
            )
            if (datasets := len(scope.finished_datasets)) < FEW_DATASETS:
                yield f"With only {datasets} datasets, the intervals of the ranks are rough."
        if row["size_correlation"] is not None and grouping in OF_SENTENCES:
            yield (
                f"Correlation of rank with occurrences: {row['size_correlation']:+z.2f} "
                "(negative if large sets rank high)."
            )

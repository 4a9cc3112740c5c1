"""The tables of an ablation beside its ranking."""

from collections.abc import Sequence
from statistics import fmean, median

from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import grouping_title, joined, quoted
from prepablate_store.reads.results import last_costs
from prepablate_tui.reports.model import (
    CHANGE,
    COUNT,
    FEW_NAMES,
    NAMES,
    RANK,
    SCORE,
    TEXT,
    Kind,
    ReportColumn,
    Row,
    Section,
)

LAST_SETS = 30
EVIDENCE = {"cost_jump": "the cost jumps", "same_predictions": "they predict alike"}

STAND_IN_LEGEND = (
    "Cost is the {measure} lost by removing one of the two, before and after the other went. "
    "Kappa compares their predictions when each is alone."
)
OPTIMISM = (
    "Selection {measure} is optimistic, since the same instances made the choice. It is not what "
    "a subset will score on new data."
)
OWN_SUBSETS = (
    "Each is the smallest on its run's path within one standard error of the best. They show how "
    "runs differ, and are not the one subset that the checks recommend for the study."
)
# The first two rules are named for accuracy, but use the study's metric.
RULE = Kind(lambda rule: rule.replace("accuracy", "score"), numeric=False)


def run_columns(scope: Scope) -> list[ReportColumn]:
    repeat = [ReportColumn("repeat", "Repeat", COUNT)] if scope.method.repeats > 1 else []
    return [ReportColumn("dataset", "Dataset"), *repeat]


def score_columns(scope: Scope) -> list[ReportColumn]:
    """The study's metric on the instances that decide, and on the holdout."""
    suffix = "accuracy" if scope.is_plain_accuracy else "score"
    return [
        ReportColumn(f"{part.lower()}_{suffix}", f"{part} {scope.measure}", SCORE)
        for part in ("Selection", "Holdout")
    ]


def redundancy_section(scope: Scope, grouping: str) -> Section:
    ranks = {row["feature_set"]: row["mean_rank"] for row in scope.rows("ranking", grouping)}
    pairs = scope.rows("redundancy", grouping)
    pairs.sort(key=lambda pair: (ranks[pair["feature_set"]], ranks[pair["stand_in"]]))
    rows = [pair | {"evidence": [EVIDENCE[each] for each in pair["evidence"]]} for pair in pairs]
    columns = [
        ReportColumn("feature_set", "Set"),
        ReportColumn("stand_in", "Stand-in"),
        ReportColumn("cost_before", "Cost before", CHANGE),
        ReportColumn("cost_after", "Cost after", CHANGE),
        ReportColumn("kappa", "Kappa", SCORE),
        ReportColumn("evidence", "Evidence", NAMES, detail=1),
    ]
    title = f"Sets that stand in for each other, by {grouping_title(grouping)}"
    notes = [STAND_IN_LEGEND.format(measure=scope.measure)] if rows else []
    return Section("redundancy", title, columns, rows, notes, grouping)


def recommendation_section(scope: Scope, grouping: str) -> Section:
    rows = scope.rows("recommendations", grouping)
    columns = [
        *run_columns(scope),
        ReportColumn("sets_used", "Sets", COUNT),
        *score_columns(scope),
        ReportColumn("reference_holdout_score", "Holdout, all sets", SCORE, detail=1),
        ReportColumn("best_score", "Best selection", SCORE, detail=1),
        ReportColumn("standard_error", "SE", SCORE, detail=1),
        ReportColumn("feature_sets", "Subset", NAMES),
    ]
    title = f"Each run's own small subset, by {grouping_title(grouping)}"
    made = [row for row in rows if row["sets_used"]]
    notes = [*[OWN_SUBSETS] * bool(made), *_overall(scope, made), *_doubts(rows, scope.baseline)]
    return Section("recommendation", title, columns, made, notes, grouping).without_empty_columns()


def _overall(scope: Scope, rows: Sequence[Row]) -> list[str]:
    if len(rows) < 2:
        return []
    note = f"The median size is {median(row['sets_used'] for row in rows):g}."
    if held := [row for row in rows if row["holdout_score"] is not None]:
        instances = {row["dataset"]: row["holdout_instances"] for row in scope.rows("datasets")}
        weights = [instances[row["dataset"]] for row in held]
        reduced, full = (
            fmean([row[key] for row in held], weights)
            for key in ("holdout_score", "reference_holdout_score")
        )
        datasets = {row["dataset"] for row in held}
        note += (
            f" On the {sum(instances[name] for name in datasets):,} holdout instances of these "
            f"{len(datasets):,} datasets, each with its own subset, {scope.measure} is "
            f"{scope.metric.text(reduced)}, against {scope.metric.text(full)} with all sets."
        )
    return [note]


def _doubts(rows: Sequence[Row], baseline: str) -> list[str]:
    doubts: dict[str, dict[str, None]] = {}
    for row in rows:
        if row["reason"]:
            doubt = f"There is no subset where {row['reason']}"
        elif (
            row["majority_score"] is not None
            and row["reference_score"] < row["majority_score"] + 2 * row["standard_error"]
        ):
            doubt = (
                f"The subset may be chance where all sets together beat {baseline} "
                "by under two standard errors"
            )
        else:
            continue
        doubts.setdefault(doubt, {})[row["dataset"]] = None
    return [f"{doubt}: {joined([*map(quoted, names)])}." for doubt, names in doubts.items()]


def curve_section(scope: Scope, grouping: str) -> Section:
    columns = [ReportColumn("size", "Sets", COUNT), *score_columns(scope)]
    rows = scope.rows("curves", grouping) if scope.strategy.has_path else []
    title = f"The path by {grouping_title(grouping)}" + ", pooled over datasets" * (
        len(scope.finished_datasets) > 1
    )
    return Section("curve", title, columns, rows, [], grouping).without_empty_columns()


def path_section(scope: Scope, grouping: str) -> Section:
    """Of unfinished runs too."""
    decisions = {
        (row["run_id"], row["round"]): row
        for row in scope.rows("removals", grouping)
        if row["round"]
    }
    rows = [
        decisions.get((step["run_id"], step["round"]), {})
        | step
        | {"selection_accuracy": step["accuracy"], "selection_score": step["score"]}
        for step in scope.rows("path", grouping)
    ]
    columns = [
        *run_columns(scope),
        ReportColumn("round", "Round", COUNT),
        ReportColumn("feature_set", "Added" if scope.strategy.action == "add" else "Removed"),
        ReportColumn("sets_used", "Sets", COUNT),
        *score_columns(scope),
        ReportColumn("decided_by", "Decided by", TEXT if scope.is_plain_accuracy else RULE),
        ReportColumn("tied_with", "Tied with", FEW_NAMES, detail=1),
    ]
    title = f"Each run's rounds, by {grouping_title(grouping)}"
    if not scope.strategy.nested:
        columns = [column for column in columns if column.key not in ("round", "feature_set")]
        columns.append(ReportColumn("feature_sets", "Subset", NAMES))
        title = f"The best subset of each size, by {grouping_title(grouping)}"
    return Section("path", title, columns, rows, [], grouping).without_empty_columns()


def ranks_section(scope: Scope, grouping: str) -> Section:
    columns = [
        ReportColumn("dataset", "Dataset"),
        ReportColumn("feature_set", "Set"),
        ReportColumn("mean_rank", "Rank", RANK),
    ]
    rows = scope.rows("dataset_ranking", grouping)
    return Section(
        "ranks",
        f"Ranks in each dataset, by {grouping_title(grouping)}",
        columns,
        rows,
        [],
        grouping,
    )


def costs_section(scope: Scope, grouping: str) -> Section:
    """Only for one dataset."""
    rows = []
    if len(datasets := scope.finished_datasets) == 1 and scope.strategy.has_path:
        costs = last_costs(scope.reader, scope.study.study, datasets[0], LAST_SETS)
        rows = [row for row in costs if row["grouping"] == grouping]
    columns = [
        ReportColumn("round", "Round", COUNT),
        ReportColumn("feature_set", "Set"),
        ReportColumn("cost", "Cost", CHANGE),
    ]
    title = f"What each removal would cost in {scope.measure}, by {grouping_title(grouping)}"
    return Section("costs", title, columns, rows, [], grouping)

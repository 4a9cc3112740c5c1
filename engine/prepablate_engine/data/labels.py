"""Labels as files spell them, and labels with which no score would mean anything."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from prepablate_engine.data.dataset import ROLES, Dataset
from prepablate_engine.files.names import folded, some
from prepablate_engine.files.spellings import respellings, usual_spellings
from prepablate_store.errors import SettingError, UserError, mention

# More labels than this that look like measurements are taken for a continuous variable.
MANY_LABELS = 20
# With fewer rows, a label is absent from some of the usual five folds.
RARE = 5
PLENTIFUL = 20
MAX_STRAY_SHARE = 0.05
WHOLE_WITH_ZEROS = r"^(-?[0-9]+)\.0+$"
# How programs write a gap. People use words such as `none` and `missing` as real labels.
_GAPS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "\\N", "?")
# Beside these, a gap's spelling is a label: North America, or a tag for punctuation.
_COMPANIONS = {
    "NA": r"^(EU|EUR|EMEA|APAC|ASIA|LATAM|SA|AS|AF|OC|ZA)$",
    "?": r"^[.,!:]$",
}


def without_gap_marks(cells: pl.Series, training_rows: int) -> tuple[pl.Series, list[str]]:
    """Labels or groups with R's `NA` and the like made empty, and the marks that were found."""
    known = cells.head(training_rows).unique()
    marks = [
        mark
        for mark in sorted(cells.filter(cells.is_in(_GAPS)).unique())
        if mark not in _COMPANIONS or not known.str.contains(_COMPANIONS[mark]).any()
    ]
    return cells.replace(marks, None) if marks else cells, marks


def as_in_training(
    labels: pl.Series, training_rows: int, *, typed: bool
) -> tuple[pl.Series, list[str]]:
    """Each label as the training rows, which come first, usually spell it; and notes on that.

    Only labels that were `typed` by a person have slips within the training rows.
    """
    # `1.0` is the label `1`, unless it stands among such as `1.5`. And `007` is not `7`.
    if labels.head(training_rows).unique().str.contains(r"^-?[0-9]+(\.0+)?$").all():
        labels = labels.str.replace(WHOLE_WITH_ZEROS, "$1")
    training, scored = labels.head(training_rows), labels.slice(training_rows)
    usual, notes = usual_spellings(training, "the labels") if typed else ([], [])
    _refuse_rival_spellings(usual)
    slips = respellings(training, usual)
    known = usual or sorted(training.drop_nulls().unique())
    for label, spelling in respellings(scored, known, codes=True).items():
        if label not in slips:
            slips[label] = spelling
            notes.append(f"in the scored labels, read {label!r} as training's {spelling!r}")
    return labels.replace(slips) if slips else labels, notes


def _refuse_rival_spellings(usual: Sequence[str]) -> None:
    """If `yes` and `YES` are both common, either guess could spoil every score."""
    for place, label in enumerate(usual):
        if rivals := respellings(pl.Series([label]), usual[:place]):
            raise UserError(
                f"The labels {rivals[label]!r} and {label!r} are both common. If they are one "
                f"label, spell it one way. If not, name its column with {mention('categorical')}."
            )


def labels_named(names: Collection[str], labels: pl.Series) -> list[str]:
    """Letter case and a closing `.0` count only where a label is spelled just as it was named."""

    def loosely(label: str) -> str:
        return re.sub(WHOLE_WITH_ZEROS, r"\1", folded(label))

    known = labels.drop_nulls().unique().to_list() if names else []
    loose = {loosely(name) for name in names if name not in known}
    return [label for label in known if label in names or loosely(label) in loose]


def as_in_a_script(names: Sequence[str], given: Mapping[str, Any] | None) -> NDArray[Any]:
    """Labels as the user `given` them in Python or, from a file, as pandas would have read them."""
    if given:
        return np.array([given[name] for name in names])
    if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in names):
        return np.array(list(map(int, names)))
    return np.array(names)


def stray_labels(counts: dict[str, int]) -> list[str]:
    """Of labels with these numbers of rows, the rare ones, if they stand out from all the rest.

    Each would weigh as much in a balanced score as a label with thousands of rows, and none can be
    learned. In a long tail, or in small data, rare labels belong to the task and are no strays.
    """
    rare = {label: count for label, count in counts.items() if count < RARE}
    others = sorted(count for count in counts.values() if count >= RARE)
    stand_out = (
        len(others) > 1
        and others[len(others) // 2] >= PLENTIFUL
        and others[0] >= 3 * max(rare.values(), default=0)
        and sum(rare.values()) <= MAX_STRAY_SHARE * sum(counts.values())
    )
    return sorted(rare) if stand_out else []


def are_strays(rows: pl.DataFrame) -> pl.Series:
    """For one dataset's rows, with `role` and `label`. No scored row decides on a training row."""
    tally = rows.group_by("role", "label").len().rows()
    counts = {role: {label: n for its, label, n in tally if its == role} for role in ROLES}
    unlearned = stray_labels(counts["train"])
    learned = counts["train"].keys() - unlearned
    strays = pl.lit(False)
    for role in ROLES:
        names = [label for label in stray_labels(counts[role]) if label not in learned]
        strays |= (pl.col("role") == role) & pl.col("label").is_in(
            pl.Series(names, dtype=pl.String).implode()
        )
    return rows.select(strays).to_series()


def rare_labels_note(training: pl.Series) -> list[str]:
    counts = training.value_counts(name="rows")
    rare = counts.filter(pl.col("rows") < RARE).to_series().sort().to_list()
    if not rare or len(training) < PLENTIFUL:
        return []
    return [
        f"labels with under {RARE} training rows, which weigh as much as any in a balanced score: "
        f"{some(rare)}; {mention('drop_labels')} would leave them out"
    ]


def refuse_unknown_labels(datasets: Iterable[Dataset]) -> None:
    """Refuse if training lacks most scored labels: in all the datasets, or in a sizeable one."""
    unknown_total = scored_total = 0
    cause = ""
    for dataset in datasets:
        labels, trained = dataset.instances["labels"], dataset.instances["role"] == "train"
        if trained.all() or not trained.any() or dataset.is_regression:
            continue
        known, scored = labels.filter(trained).list.first().unique(), labels.filter(~trained)
        unknown = scored.filter(~scored.list.eval(pl.element().is_in(known.implode())).list.any())
        unknown_total, scored_total = unknown_total + len(unknown), scored_total + len(scored)
        if 2 * len(unknown) > len(scored):
            cause = (
                f"In {dataset.name}, {len(unknown):,} of the {len(scored):,} scored instances have "
                f"a label that training lacks: {some(sorted(unknown.list.first().unique()))}. "
                f"Training has {some(sorted(known))}. Spell the labels alike in both."
            )
            if min(len(scored), int(trained.sum())) >= PLENTIFUL:
                raise UserError(cause)
    if 2 * unknown_total > scored_total:
        raise UserError(cause)


def refuse_continuous(labels: pl.Series) -> None:
    distinct = labels.unique().sort()
    numbers = distinct.str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
    numeric = len(numbers) >= 0.9 * len(distinct) and not distinct.str.contains("^0[0-9]").any()
    many, rows_a_label = len(distinct) > MANY_LABELS, len(labels) / len(distinct)
    found = f"{len(distinct):,} values in {len(labels):,} rows, such as {distinct[0][:40]}"
    if numeric and (
        (many or rows_a_label < 2) if (numbers % 1 != 0).any() else (many and rows_a_label < 5)
    ):
        raise SettingError(
            "label",
            f"the label is continuous ({found}), and the settings ask for classes. Cut it into "
            f"bands or, for a regression, leave out what only a classifier takes, such as "
            f"{mention('C')}",
        )
    if many and rows_a_label < 1.1:
        raise SettingError("label", f"nearly every row has a label of its own ({found})")

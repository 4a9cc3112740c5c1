"""Values that were typed in more than one way."""

import polars as pl

from prepablate_engine.inputs.names import folded

# With more values than this, a column is a vocabulary, in which `The` need not be `the`.
MAX_KEYWORDS = 30
SHORT_WORDS = ("no", "ok")


def tidy(text: pl.Expr) -> pl.Expr:
    """Without the differences that nobody can see. Empty text is missing."""
    stripped = text.str.replace_all("\u00a0", " ", literal=True).str.strip_chars()
    return pl.when(stripped != "").then(stripped.str.normalize("NFC"))


def merge_stray_spellings(values: pl.Series, what: str) -> tuple[pl.Series, list[str]]:
    """Read an occasional `Yes` or `yes.` as the usual `yes`, and say so.

    Codes of one or two letters, such as the genotypes `Bb` and `BB`, are taken as they are.
    """
    counts = values.drop_nulls().alias("value").value_counts()
    if counts.height > MAX_KEYWORDS:
        return values, []
    usual: dict[str, tuple[str, int]] = {}
    strays, notes = {}, []
    for value, count in sorted(counts.iter_rows(), key=lambda row: (-row[1], row[0])):
        word = folded(value).removesuffix(".")
        spelling, usual_count = usual.setdefault(word, (value, count))
        if spelling == value or (len(word) <= 2 and word not in SHORT_WORDS):
            continue
        if 2 * count <= usual_count:
            strays[value] = spelling
            notes.append(f"in {what}, read {value!r} as {spelling!r} ({count:,} of them)")
        else:
            notes.append(f"in {what}, {value!r} and {spelling!r} are both common, and kept apart")
    return values.replace(strays) if strays else values, notes

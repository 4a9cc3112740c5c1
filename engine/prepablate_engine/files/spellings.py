"""Values that were typed in more than one way."""

import re

import polars as pl

from prepablate_engine.files.names import folded

# With more values than this, a column is a vocabulary, in which `The` need not be `the`.
MAX_KEYWORDS = 30
CASED_CODE = r"(?!no|ok).{0,2}|[xd\W]+"


def tidied(text: pl.Series) -> pl.Series:
    """Without the differences that nobody can see. Empty text is missing."""
    # Most tables are plain numbers, and finding that out is faster than tidying them.
    if text.str.contains("[^!-~]").any():
        text = text.str.replace_all("[\0\u00a0]", " ").str.strip_chars().str.normalize("NFC")
    return text.replace("", None)


def merge_stray_spellings(values: pl.Series, what: str) -> tuple[pl.Series, list[str]]:
    """Read an occasional `Yes` or `yes.` as the usual `yes`, and say so.

    Codes, such as the genotypes `Bb` and `BB` or the word shapes `Xxx` and `xxx`, are left alone.
    """
    counts = values.drop_nulls().alias("value").value_counts()
    if counts.height > MAX_KEYWORDS:
        return values, []
    usual: dict[str, tuple[str, int]] = {}
    strays, notes = {}, []
    for value, count in sorted(counts.iter_rows(), key=lambda row: (-row[1], row[0])):
        word = folded(value).removesuffix(".")
        spelling, usual_count = usual.setdefault(word, (value, count))
        if spelling == value or re.fullmatch(CASED_CODE, word):
            continue
        if 2 * count <= usual_count:
            strays[value] = spelling
            notes.append(f"in {what}, read {value!r} as {spelling!r} ({count:,} of them)")
        else:
            notes.append(f"in {what}, {value!r} and {spelling!r} are both common, and kept apart")
    return values.replace(strays) if strays else values, notes

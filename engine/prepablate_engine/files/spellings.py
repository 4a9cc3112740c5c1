"""Values that were typed in more than one way."""

import re
from collections.abc import Sequence

import polars as pl

from prepablate_engine.files.names import folded

# These mean a gap in a column of numbers or dates. Among categories, each is one like any other.
GAP_SPELLINGS = (
    r"(?i)^(n/?a|n\.a\.|<na>|-?nan|nat|null|none|missing|\\n|[?.\u2013\u2014]|-+"
    r"|#(n/a|div/0!|value!|ref!|name\?|num!|null!))$"
)
# With more values than this, a column is a vocabulary, in which `The` need not be `the`.
MAX_KEYWORDS = 30
# Values in which letter case may matter: those of two characters, and word shapes such as `Xxd`.
CASED_CODE = r"(?!no|ok).{0,2}|[xd\W]+"


def tidied(text: pl.Series) -> pl.Series:
    """Without the differences that nobody can see. Empty text is missing."""
    # Few cells need it, and finding those is faster than tidying all.
    if len(places := text.str.contains("^ | $|[^ -~]").arg_true()):
        spaced = text.gather(places).str.replace_all("[\0\u00a0]", " ")
        text = text.clone().scatter(places, spaced.str.strip_chars().str.normalize("NFC"))
    return text.replace("", None) if (text == "").any() else text


def usual_spellings(values: pl.Series, what: str) -> tuple[list[str], list[str]]:
    """The values, most common first, but for an occasional `Yes` or `yes.` beside `yes`; and notes.

    Codes, such as the genotypes `Bb` and `BB` or the word shapes `Xxx` and `xxx`, all stay.
    A vocabulary has no usual spellings.
    """
    if any(part.drop_nulls().n_unique() > MAX_KEYWORDS for part in (values.head(1000), values)):
        return [], []
    counts = values.drop_nulls().alias("value").value_counts()
    commonest: dict[str, tuple[str, int]] = {}
    kept, notes = [], []
    for value, count in sorted(counts.iter_rows(), key=lambda row: (-row[1], row[0])):
        plain = _without_slips(value)
        spelling, usual_count = commonest.setdefault(plain, (value, count))
        if spelling != value and not re.fullmatch(CASED_CODE, plain):
            if 2 * count <= usual_count:
                notes.append(f"in {what}, read {value!r} as {spelling!r} ({count:,} of them)")
                continue
            notes.append(f"in {what}, {value!r} and {spelling!r} are both common, and kept apart")
        kept.append(value)
    return kept, notes


def respellings(values: pl.Series, usual: Sequence[str], *, codes: bool = False) -> dict[str, str]:
    """For values that are spelled nearly as a `usual` one is, that spelling. Of `codes` too."""
    spelling = {_without_slips(value): value for value in reversed(usual)}
    others = set(values.drop_nulls().unique()).difference(usual) if usual else set()
    return {
        value: spelling[plain]
        for value in sorted(others)
        if (plain := _without_slips(value)) in spelling
        if codes or not re.fullmatch(CASED_CODE, plain)
    }


def _without_slips(value: str) -> str:
    """The same whatever its letter case, and with or without a closing full stop."""
    return folded(value).removesuffix(".")

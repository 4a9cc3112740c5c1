"""A table of sentences and senses, with each sentence's preposition marked."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from prepablate_engine.features.corpora.columns import Names, find_header, read_columns
from prepablate_engine.features.corpora.instance import Unparsed, plain_name, senses_in
from prepablate_engine.files.limits import MAX_SENTENCE_CHARACTERS
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError

_OPTIONAL: Names = {
    "identifier": ("id", "identifier", "instance"),
    "document": ("document", "doc", "group"),
    "preposition": ("preposition", "prep"),
}
# The least ambiguous first, so that <head> can mark a sentence that has brackets of its own.
_MARKS = [
    re.compile(
        f"{re.escape(opening)}(\\s*[\\w'\u2019][\\w'\u2019 -]{{0,60}}){re.escape(closing)}", re.I
    )
    for opening, closing in map(
        str.split, ("<head> </head>", "[[ ]]", "** **", "[ ]", "{ }", "* *")
    )
]
_ROWS_SAMPLED = 20


def read_sentence_table(
    path: Path, label: str | None, fold_column: str | None = None
) -> Iterator[Unparsed]:
    # A sense typed in another letter case is the same sense, and takes its first spelling.
    spellings: dict[str, str] = {}
    grouped = {"fold": (fold_column.strip().lower(),)} if fold_column else {}
    for line, row in read_columns(path, {**_required(label), **grouped}, _OPTIONAL):
        if grouped and not row["fold"]:
            raise InputError(path, f"the column {fold_column!r} is empty; fill it in", line)
        text = row["sentence"]
        if len(text) > MAX_SENTENCE_CHARACTERS:
            raise InputError(path, f"over {MAX_SENTENCE_CHARACTERS:,} characters", line)
        marks = _marks(text)
        if len(marks) != 1:
            found = f"{len(marks)} words are marked" if marks else "no preposition is marked"
            raise InputError(path, f"{found}; mark one, as [over] or <head>over</head>", line)
        mark = marks[0]
        yield Unparsed(
            identifier=row["identifier"] or f"{path.stem}-{line}",
            preposition=plain_name(row["preposition"] or mark[1]),
            senses=tuple(spellings.setdefault(s.casefold(), s) for s in senses_in(row["sense"])),
            before=text[: mark.start()],
            marked=mark[1].strip(),
            after=text[mark.end() :],
            document=row.get("fold") or row["document"],
        )


def holds_sentences(path: Path, inputs: Inputs) -> bool:
    """Whether most of a table's sentences are marked, or it has nothing but sentences and senses."""
    required = _required(inputs.label)
    try:
        if (header := find_header(path, required, _OPTIONAL)) is None:
            return False
        rows = islice(read_columns(path, required, _OPTIONAL), _ROWS_SAMPLED)
        marked = [bool(_marks(row["sentence"])) for _, row in rows]
    except InputError:
        # The reader of data tables takes more formats, and explains those that it does not.
        return False
    nothing_else = sum(map(bool, header.names)) == len(header.place_of_column)
    if nothing_else:
        return any(marked) or "sense" in header.names
    return 2 * sum(marked) > len(marked)


def _required(label: str | None) -> Names:
    return {
        "sentence": ("sentence", "text", "context"),
        "sense": (label.strip().lower(),) if label else ("sense", "senses", "label"),
    }


def _marks(text: str) -> list[re.Match[str]]:
    return next((found for mark in _MARKS if (found := list(mark.finditer(text)))), [])

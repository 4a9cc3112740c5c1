"""A table of sentences and senses, with each sentence's preposition marked."""

import re
from collections.abc import Iterator
from pathlib import Path

from prepablate_engine.features.corpora.instance import Unparsed, plain_name, senses_in
from prepablate_engine.files.header import find_header
from prepablate_engine.files.limits import MAX_SENTENCE_CHARACTERS
from prepablate_engine.files.named_columns import ColumnNames, read_columns
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError

_OPTIONAL: ColumnNames = {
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


def read_sentence_table(
    path: Path, label: str | None, fold_column: str | None = None, *, needs_senses: bool = True
) -> Iterator[Unparsed]:
    # A sense typed in another letter case is the same sense, and takes its first spelling.
    spellings: dict[str, str] = {}
    grouped = {"fold": (fold_column,)} if fold_column else {}
    required, optional = {**_required(label), **grouped}, dict(_OPTIONAL)
    if not needs_senses:
        optional["sense"] = required.pop("sense")
    for line, row in read_columns(path, required, optional):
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
    """Whether most of a table's sentences are marked, or it has only sentences and senses."""
    required = _required(inputs.label)
    try:
        header = find_header(path, list(required.values()))
    except InputError:
        # The reader of data tables takes more formats, and explains those that it does not.
        return False
    if (place := header.place(required["sentence"])) is None or not header.has(required.values()):
        return False
    marked = [bool(_marks("".join(cells[place : place + 1]))) for cells in header.rows_below]
    known = {header.place(names) for names in {**_OPTIONAL, **required}.values()} - {None}
    if len(header.names) == len(known):
        return any(marked) or header.place(["sense"]) is not None
    return 2 * sum(marked) > len(marked)


def _required(label: str | None) -> ColumnNames:
    return {
        "sentence": ("sentence", "text", "context"),
        "sense": (label,) if label else ("sense", "senses", "label"),
    }


def _marks(text: str) -> list[re.Match[str]]:
    return next((found for mark in _MARKS if (found := list(mark.finditer(text)))), [])

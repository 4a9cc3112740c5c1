"""A table of sentences and senses, with each sentence's preposition marked."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from prepablate_engine.features.corpora.columns import Names, find_header, read_columns
from prepablate_engine.features.corpora.instance import Unparsed, plain_name, senses_in
from prepablate_engine.files.limits import MAX_SENTENCE_CHARACTERS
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


def read_sentence_table(path: Path, label: str | None) -> Iterator[Unparsed]:
    # A sense typed in another letter case is the same sense, and takes its first spelling.
    spellings: dict[str, str] = {}
    for line, row in read_columns(path, _required(label), _OPTIONAL):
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
            document=row["document"],
        )


def holds_sentences(path: Path, label: str | None) -> bool:
    """Whether a table has a column of mostly marked sentences, or nothing else to learn from."""
    header = find_header(path, _required(label), _OPTIONAL)
    if header is None:
        return False
    if sum(map(bool, header.names)) == len(header.place_of_column):
        return True
    rows = islice(read_columns(path, _required(label), _OPTIONAL), _ROWS_SAMPLED)
    marked = [bool(_marks(row["sentence"])) for _, row in rows]
    return 2 * sum(marked) > len(marked)


def _required(label: str | None) -> Names:
    return {
        "sentence": ("sentence", "text", "context"),
        "sense": (label.strip().lower(),) if label else ("sense", "senses", "label"),
    }


def _marks(text: str) -> list[re.Match[str]]:
    return next((found for mark in _MARKS if (found := list(mark.finditer(text)))), [])

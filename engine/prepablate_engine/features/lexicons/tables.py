"""The two lexicons with no public source, which users supply as tables."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from prepablate_engine.features.corpora.instance import plain_name
from prepablate_engine.files.named_columns import ColumnNames, read_columns
from prepablate_store.errors import InputError


def read_verb_patterns(path: Path) -> dict[tuple[str, str], set[str]]:
    """Columns `verb`, `preposition` and, if the patterns have names, `pattern`."""
    patterns = defaultdict(set)
    required = {"verb": ["verb"], "preposition": ["preposition", "prep"]}
    for row in _full_rows(path, required, {"pattern": ["pattern"]}):
        patterns[row["verb"].lower(), plain_name(row["preposition"])].add(row["pattern"] or "true")
    return dict(patterns)


def read_noun_hypernyms(path: Path) -> dict[str, set[str]]:
    """Columns `noun` and `hypernym`, with a row for each direct hypernym of each sense."""
    hypernyms = defaultdict(set)
    for row in _full_rows(path, {"noun": ["noun"], "hypernym": ["hypernym"]}, {}):
        hypernyms[row["noun"].lower()].add("".join(row["hypernym"].split()))
    return dict(hypernyms)


def _full_rows(
    path: Path, required: ColumnNames, optional: ColumnNames
) -> Iterator[dict[str, str]]:
    for line, row in read_columns(path, required, optional):
        for column in required:
            if not row[column]:
                raise InputError(path, f"the {column} is missing", line)
        yield row

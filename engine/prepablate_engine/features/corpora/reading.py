"""Chooses a corpus file's reader by its suffix."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from prepablate_engine.features.corpora.alignment import align_parses
from prepablate_engine.features.corpora.instance import Instance, Unparsed
from prepablate_engine.features.corpora.semeval import parses_beside, read_semeval
from prepablate_engine.features.corpora.table import read_sentence_table
from prepablate_engine.features.corpora.treebank import no_labels_cause, read_treebank
from prepablate_engine.features.corpora.unparsed import parse_instances
from prepablate_engine.files.opening import format_suffix, list_folder
from prepablate_store.errors import InputError

TREEBANK_SUFFIXES = (".conllu", ".conllup", ".conllulex")
SUFFIXES = (".xml", *TREEBANK_SUFFIXES)
"""Any other file is read as a table of sentences."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_NO_CORPUS = re.compile(r"^(readme|licen[sc]e)|\.sentences\.tsv$", re.IGNORECASE)


def corpus_files(
    paths: Iterable[str | Path], kinds: Sequence[tuple[str, ...]] = (SUFFIXES, _TABLE_SUFFIXES)
) -> list[Path]:
    """Each file once. A folder gives its files of the first of these kinds that it has."""
    files = [file for path in map(Path, paths) for file in _files_at(path, kinds)]
    # A shell's `*` brings the keys and parses that lie beside XML files.
    corpora = [file for file in files if format_suffix(file) not in (".key", ".parse")]
    if files and not corpora:
        raise InputError(files[0], "name the XML file; its keys and parses are found beside it")
    return list({file.resolve(): file for file in corpora}.values())


def _files_at(path: Path, kinds: Sequence[tuple[str, ...]]) -> list[Path]:
    if not path.exists():
        raise InputError(path, "there is no such file or folder")
    if not path.is_dir():
        return [path]
    files = [file for file in list_folder(path) if not _NO_CORPUS.search(file.name)]
    for suffixes in kinds:
        if found := [file for file in files if format_suffix(file) in suffixes]:
            return found
    listed = ", ".join(chain(*kinds))
    raise InputError(path, f"this folder has no corpus file ({listed}) directly in it")


@dataclass(frozen=True)
class CorpusReader:
    label: str | None = None
    reparse: bool = False
    fold_column: str | None = None

    def instances(self, path: Path) -> Iterator[Instance]:
        if format_suffix(path) in TREEBANK_SUFFIXES:
            return read_treebank(path, self.label)
        if parses := self._parses(path):
            return align_parses(path, self._unparsed(path), parses)
        return parse_instances(self._unparsed(path))

    def prepositions(self, path: Path) -> set[str]:
        """The prepositions that a file has instances of, found without running spaCy."""
        is_treebank = format_suffix(path) in TREEBANK_SUFFIXES
        instances = self.instances(path) if is_treebank else self._unparsed(path)
        return {instance.preposition for instance in instances}

    def needs_parser(self, path: Path) -> bool:
        return format_suffix(path) not in TREEBANK_SUFFIXES and self._parses(path) is None

    def notes(self, paths: Iterable[Path]) -> list[str]:
        parsed = [self.needs_parser(path) for path in paths]
        if all(parsed):
            return ["The text was parsed with spaCy."]
        if any(parsed):
            return [f"spaCy parsed {sum(parsed)} of {len(parsed)} files, which had no parses."]
        return []

    def no_labels(self, path: Path) -> InputError:
        """The error for a corpus, starting with this file, in which nothing has a sense."""
        if format_suffix(path) == ".xml":
            cause = "no instance has a sense; put its key beside it, named like above.key"
        elif format_suffix(path) in TREEBANK_SUFFIXES:
            cause = no_labels_cause(path, self.label)
        else:
            cause = "no sentence has a sense"
        return InputError(path, cause)

    def _unparsed(self, path: Path) -> Iterator[Unparsed]:
        if format_suffix(path) == ".xml":
            return read_semeval(path)
        return read_sentence_table(path, self.label, self.fold_column)

    def _parses(self, path: Path) -> Path | None:
        return parses_beside(path) if format_suffix(path) == ".xml" and not self.reparse else None

"""Chooses a corpus file's reader by its suffix."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from prepablate_engine.corpora.instance import Instance
from prepablate_engine.corpora.semeval import parses_beside, read_semeval
from prepablate_engine.corpora.table import read_sentence_table
from prepablate_engine.corpora.treebank import no_labels_cause, read_treebank
from prepablate_engine.corpora.unparsed import parse_instances
from prepablate_store.errors import InputError

SUFFIXES = (".xml", ".conllu", ".conllulex")
"""Any other file is read as a table of sentences."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def corpus_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once. A folder gives its corpora or, if it has none, its tables."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = [path]
        if path.is_dir():
            found = _files_in(path, SUFFIXES) or _files_in(path, _TABLE_SUFFIXES)
        if not found:
            suffixes = ", ".join(SUFFIXES + _TABLE_SUFFIXES)
            raise InputError(path, f"this folder has no corpus file ({suffixes}) directly in it")
        files.update({file.resolve(): file for file in found})
    return list(files.values())


def _files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in suffixes
        and not file.name.startswith((".", "~$"))
        and not file.name.endswith(".sentences.tsv")
    )


@dataclass(frozen=True)
class CorpusReader:
    label: str | None = None
    reparse: bool = False

    def instances(self, path: Path) -> Iterator[Instance]:
        if path.suffix.lower() == ".xml":
            return read_semeval(path, reparse=self.reparse)
        if path.suffix.lower() in SUFFIXES:
            return read_treebank(path, self.label)
        return parse_instances(read_sentence_table(path, self.label))

    def needs_parser(self, path: Path) -> bool:
        if path.suffix.lower() == ".xml":
            return self.reparse or parses_beside(path) is None
        return path.suffix.lower() not in SUFFIXES

    def notes(self, paths: Iterable[Path]) -> list[str]:
        parsed = [self.needs_parser(path) for path in paths]
        share = (
            f"{sum(parsed)} of {len(parsed)} files were " if not all(parsed) else "The text was "
        )
        return [f"{share}parsed with spaCy."] if any(parsed) else []

    def no_labels(self, path: Path) -> InputError:
        """The error for a corpus, starting with this file, in which nothing has a sense."""
        if path.suffix.lower() == ".xml":
            key = path.with_suffix(".key").name
            cause = f"no instance has a sense; put its key beside it, as {key} or PREPOSITION.key"
        elif path.suffix.lower() in SUFFIXES:
            cause = no_labels_cause(path, self.label)
        else:
            cause = "no sentence has a sense"
        return InputError(path, cause)

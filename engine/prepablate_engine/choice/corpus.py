"""Corpora to learn from or to check: CoNLL-U as it is, and plain text through spaCy."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from prepablate_engine.choice.text import read_text
from prepablate_engine.features.corpora.conllu import read_conllu
from prepablate_engine.features.corpora.sentence import Sentence
from prepablate_engine.features.corpora.tags import require_penn_tags
from prepablate_engine.files.opening import format_suffix, list_folder
from prepablate_store.errors import InputError

PARSED_SUFFIXES = (".conllu", ".conllup", ".conllulex", ".conll")
TEXT_SUFFIXES = (".txt", ".text", ".md")
_NOT_CORPORA = ("readme", "license", "licence")


def corpus_files(paths: Iterable[str | Path]) -> list[Path]:
    """Each file once. A folder gives its parses or, if it has none, its text files."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(path, "there is no such file or folder")
        files += _files_in(path) if path.is_dir() else [path]
    return list({file.resolve(): file for file in files}.values())


def _files_in(folder: Path) -> list[Path]:
    files = [file for file in list_folder(folder) if not file.name.lower().startswith(_NOT_CORPORA)]
    for suffixes in PARSED_SUFFIXES, TEXT_SUFFIXES:
        if found := [file for file in files if format_suffix(file) in suffixes]:
            return found
    raise InputError(folder, "this folder has no .conllu or .txt file directly in it")


def is_parsed(path: Path) -> bool:
    return format_suffix(path) in PARSED_SUFFIXES


def read_sentences(path: Path) -> Iterator[Sentence]:
    if not is_parsed(path):
        yield from read_text(path)
        return
    for sentence in read_conllu(path):
        require_penn_tags(path, sentence)
        yield sentence

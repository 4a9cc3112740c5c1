"""Corpora to learn from or to check: CoNLL-U as it is, and plain text through spaCy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from prepablate_engine.choice.text import read_text
from prepablate_engine.features.corpora import reading
from prepablate_engine.features.corpora.conllu import read_conllu
from prepablate_engine.features.corpora.sentence import Sentence
from prepablate_engine.features.corpora.tags import require_penn_tags
from prepablate_engine.files.opening import format_suffix

PARSED_SUFFIXES = (*reading.TREEBANK_SUFFIXES, ".conll")
corpus_files = partial(reading.corpus_files, kinds=[PARSED_SUFFIXES, (".txt", ".text", ".md")])


def is_parsed(path: Path) -> bool:
    return format_suffix(path) in PARSED_SUFFIXES


def read_sentences(path: Path) -> Iterator[Sentence]:
    if not is_parsed(path):
        yield from read_text(path)
        return
    for sentence in read_conllu(path):
        require_penn_tags(path, sentence)
        yield sentence

"""Plain text as parsed sentences that know where their tokens stand in the file."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from prepablate_engine.choice.entities import NER_KEY
from prepablate_engine.features.corpora.conllu import COLUMNS
from prepablate_engine.features.corpora.parser import STRAIGHT_QUOTES, from_spacy, load_parser
from prepablate_engine.features.corpora.sentence import Sentence, Token
from prepablate_engine.features.corpora.unparsed import rules_tokenizer
from prepablate_engine.files.opening import numbered_lines
from prepablate_store.errors import InputError

if TYPE_CHECKING:
    from spacy.tokens import Span

COLUMN_KEY = "Column"
# A shorter line ended because its writer ended it, and a longer one may have been wrapped.
WRAPPED_LINE_CHARACTERS = 50
# The parser gets a long paragraph in pieces, cut at a sentence's end if one comes in time.
PIECE_WORDS, MAX_PIECE_WORDS = 400, 800
MAX_WORD_CHARACTERS = 200
_SENTENCE_END = re.compile("[.!?][\"')\\]\u2019\u201d]*$")
_ABBREVIATION = re.compile(r"\W*((\w\.)+|(Mr|Mrs|Ms|Dr|Prof|St|No|vs|cf)\.)")


class Word(NamedTuple):
    text: str
    line: int
    column: int


def read_text(path: Path, *, for_senses: bool = False) -> Iterator[Sentence]:
    """`for_senses` splits words as the rules of the sense features expect, and skips entities."""
    pieces = _pieces(path)
    # A file that cannot be read at all is refused before spaCy takes seconds to load.
    if (first := next(pieces, None)) is None:
        return
    parser = load_parser()
    tokenize = rules_tokenizer() if for_senses else parser.tokenizer
    texts = (
        (tokenize(" ".join(word.text for word in words).translate(STRAIGHT_QUOTES)), words)
        for words in chain([first], pieces)
    )
    count = 0
    for doc, words in parser.pipe(
        texts, as_tuples=True, batch_size=32, disable=["ner"] * for_senses
    ):
        starts = [0, *accumulate(len(word.text) + 1 for word in words)]
        for span in doc.sents:
            count += 1
            sentence = _sentence(span, f"{path.stem}-{count}")
            for token, parsed in zip(sentence.tokens, span, strict=True):
                at = bisect_right(starts, parsed.idx) - 1
                token.line = words[at].line
                token.misc += f"|{COLUMN_KEY}={words[at].column + parsed.idx - starts[at]}"
            yield sentence


def unparsed_sentences(path: Path) -> Iterator[list[Word]]:
    """Told apart by their punctuation alone, so no parser is needed."""
    for words in _pieces(path):
        start = 0
        for end, (word, following) in enumerate(pairwise(words), 1):
            is_stop = _SENTENCE_END.search(word.text) and not _ABBREVIATION.fullmatch(word.text)
            if is_stop and not following.text[0].islower():
                yield words[start:end]
                start = end
        yield words[start:]


def column_of(token: Token) -> int:
    """In characters, from 1. In a parse, the word follows its number and a tab."""
    return len(token.columns[0]) + 2 if token.columns else int(token.misc_value(COLUMN_KEY) or 1)


def parse_again(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """spaCy's parse of each sentence's bare words, token for token."""
    from spacy.tokens import Doc

    parser = load_parser()

    def doc(sentence: Sentence) -> Doc:
        words = [t.form.translate(STRAIGHT_QUOTES) or "_" for t in sentence.tokens]
        spaces = ["SpaceAfter=No" not in token.misc for token in sentence.tokens]
        starts: list[bool | int | None] = [index == 0 for index in range(len(words))]
        return Doc(parser.vocab, words=words, spaces=spaces, sent_starts=starts)

    docs = ((doc(sentence), sentence) for sentence in sentences)
    for parsed, sentence in parser.pipe(docs, as_tuples=True, batch_size=128):
        yield _sentence(parsed[:], sentence.identifier, sentence.document)


def _sentence(span: "Span", identifier: str, document: str = "") -> Sentence:
    sentence = from_spacy(span, identifier, document)
    for token, parsed in zip(sentence.tokens, span, strict=True):
        token.misc = f"{NER_KEY}={parsed.ent_type_ or 'O'}"
        if not parsed.whitespace_:
            token.misc += "|SpaceAfter=No"
    return sentence


def _pieces(path: Path) -> Iterator[list[Word]]:
    """The text in pieces that the parser can take apart, since no sentence spans two."""
    words: list[Word] = []
    previous = ""
    for number, line in numbered_lines(path):
        if "\0" in line:
            raise InputError(path, "this is not UTF-8 text; save it as UTF-8", number)
        if line.startswith("1\t") and line.count("\t") >= len(COLUMNS) - 1:
            raise InputError(path, "this looks like a parse; end its name in .conllu", number)
        if words and not _continues(previous, line.strip()):
            yield words
            words = []
        for match in re.finditer(r"\S+", line):
            words.append(Word(match[0][:MAX_WORD_CHARACTERS], number, match.start() + 1))
            if len(words) >= (
                PIECE_WORDS if _SENTENCE_END.search(words[-1].text) else MAX_PIECE_WORDS
            ):
                yield words
                words = []
        previous = line.strip()
    if words:
        yield words


def _continues(previous: str, line: str) -> bool:
    """Wrapped lines are joined. Headings, and sentences on lines of their own, are not."""
    if not line or _SENTENCE_END.search(previous[-8:]):
        return False
    return line[0].islower() or len(previous) >= WRAPPED_LINE_CHARACTERS

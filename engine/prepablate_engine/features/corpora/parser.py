"""Unparsed English, through spaCy."""

from functools import cache
from typing import TYPE_CHECKING

from prepablate_engine.extras import import_extra
from prepablate_engine.features.corpora.sentence import Scheme, Sentence, Token
from prepablate_store.errors import UserError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Span

MODEL = "en_core_web_sm"
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
"""For text on its way to the parser."""


@cache
def load_parser(model: str = MODEL) -> "Language":
    """A spaCy pipeline, by package name or folder. Loading takes seconds, so it is kept."""
    spacy = import_extra("spacy", "text", "Parsing text")
    try:
        return spacy.load(model)
    except OSError as error:
        raise UserError(
            f"Parsing text needs spaCy's model {model}. Run: python -m spacy download {model}"
        ) from error


def from_spacy(span: "Span", identifier: str = "", document: str = "") -> Sentence:
    """One of `doc.sents` as a sentence, in which `tokens[i]` is `span[i]`."""
    tokens = [
        Token(
            index=word.i - span.start,
            form=word.text,
            lemma=word.lemma_,
            upos=word.pos_,
            xpos=word.tag_,
            head=None if word.head.i == word.i else word.head.i - span.start,
            relation=word.dep_,
        )
        for word in span
    ]
    return Sentence(tokens, Scheme.STANFORD, identifier, span.text, document)

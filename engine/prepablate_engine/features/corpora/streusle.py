"""STREUSLE's conventions, in its `.conllulex` files and in the CoNLL-U of version 5 and later.

Both label the first token of a strong multiword expression, and name it by its lemma.
"""

import re
from pathlib import Path

from prepablate_engine.features.corpora.conllu import COLUMNS
from prepablate_engine.features.corpora.sentence import Sentence, Token
from prepablate_store.errors import InputError

LEX_COLUMNS = (
    *COLUMNS,
    *("SMWE", "LEXCAT", "LEXLEMMA", "SS", "SS2", "WMWE", "WCAT", "WLEMMA", "LEXTAG"),
)
PREPOSITION_PREFIX = "p."
NO_PREPOSITION = re.compile(r"[nv]\.[A-Za-z_]+|\?\?|`.")
"""The supersenses of nouns and verbs, and the marks of unintelligible and idiomatic uses."""
_EXPRESSION, _LEMMA = LEX_COLUMNS.index("SMWE"), LEX_COLUMNS.index("LEXLEMMA")
_GAP = re.compile(r"<([0-9]{1,4})>")

Expression = tuple[str, list[Token]]
"""A preposition's name and tokens."""


def expression_in_columns(path: Path, sentence: Sentence, first: Token) -> Expression:
    """The column SMWE has `1:1`, `1:2` and so on for the words of expression 1."""

    def number(token: Token) -> str:
        if len(token.columns) <= _LEMMA:
            raise InputError(path, f"expected {len(LEX_COLUMNS)} columns", token.line)
        return token.columns[_EXPRESSION].partition(":")[0]

    words = [first]
    if number(first) != "_":
        words = [word for word in sentence.tokens if number(word) == number(first)]
    lemma = first.columns[_LEMMA]
    return " ".join(word.form for word in words) if lemma == "_" else lemma, words


def expression_in_misc(sentence: Sentence, first: Token) -> Expression | None:
    """`MWELemma=on <1> own` leaves a gap of one token. None if `first` starts no expression."""
    if not (lemma := first.misc_value("MWELemma")):
        return None
    lemmas, words, following = [], [], sentence.tokens[first.index :]
    for piece in lemma.split():
        if gap := _GAP.fullmatch(piece):
            del following[: int(gap[1])]
        elif following:
            lemmas.append(piece)
            words.append(following.pop(0))
            # A word that was typed in pieces has one lemma.
            while following and following[0].relation == "goeswith":
                words.append(following.pop(0))
    return (" ".join(lemmas), words) if words else None

"""Parsed sentences, whichever corpus or parser they come from."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

WordClass = Literal["noun", "verb", "adj", "adv"]

WORD_CLASS_OF_TAG: dict[str, WordClass] = {
    **dict.fromkeys(("NN", "NNS", "NNP", "NNPS", "CD"), "noun"),
    **dict.fromkeys(("VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD", "AUX"), "verb"),
    **dict.fromkeys(("JJ", "JJR", "JJS"), "adj"),
    **dict.fromkeys(("RB", "RBR", "RBS", "WRB"), "adv"),
}


class Scheme(Enum):
    """How a parse attaches prepositions."""

    UNIVERSAL = "universal"
    """Universal Dependencies: a preposition depends on its complement."""
    STANFORD = "stanford"
    """A preposition heads its complement, as in the SemEval parses and spaCy's English."""


@dataclass(slots=True)
class Token:
    index: int
    """Its place in `Sentence.tokens`, from 0."""
    form: str
    lemma: str
    upos: str
    xpos: str
    """The Penn Treebank tag."""
    head: int | None
    """Its head's `index`, or None for a root."""
    relation: str
    misc: str = "_"
    """CoNLL-U's MISC column as written; see `misc_value`."""
    line: int | None = None
    """Its line in the file, from 1, if it was read from a parse."""
    columns: tuple[str, ...] = ()
    """That line's columns."""

    @property
    def word_class(self) -> WordClass | None:
        return WORD_CLASS_OF_TAG.get(self.xpos)

    @property
    def base_relation(self) -> str:
        """The relation without its subtype: `obl` for `obl:agent`."""
        return self.relation.partition(":")[0]

    def misc_value(self, key: str) -> str | None:
        for entry in self.misc.split("|"):
            name, _, value = entry.partition("=")
            if name == key:
                return value
        return None


@dataclass(slots=True)
class Sentence:
    """Heads lie within the sentence and form no cycle."""

    tokens: list[Token]
    scheme: Scheme
    identifier: str = ""
    text: str = ""
    document: str = ""
    """Empty where the corpus marks no documents."""

    def head(self, token: Token) -> Token | None:
        return None if token.head is None else self.tokens[token.head]

    def children(self, token: Token) -> list[Token]:
        return [child for child in self.tokens if child.head == token.index]

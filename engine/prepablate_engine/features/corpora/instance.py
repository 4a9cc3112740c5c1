"""One use of a preposition, as every corpus reader supplies it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from prepablate_engine.features.corpora.sentence import Sentence, Token

_CLITIC = re.compile("n['\u2019]t|['\u2019](s|m|d|re|ve|ll)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Instance:
    identifier: str
    preposition: str
    """In lower case, such as `over` or `out of`."""
    senses: tuple[str, ...]
    """Empty if the corpus gives it no sense."""
    text: str
    """The sentence, with the preposition in square brackets."""
    sentence: Sentence
    words: tuple[Token, ...]
    """The preposition's tokens: several if it is multiword, none if it was left unmarked."""


@dataclass(frozen=True, slots=True)
class Unparsed:
    """An instance as text, split around its preposition."""

    identifier: str
    preposition: str
    senses: tuple[str, ...]
    before: str
    marked: str
    after: str
    document: str = ""

    def parsed(self, sentence: Sentence, words: Sequence[Token]) -> Instance:
        sentence.document = self.document
        text = " ".join(f"{self.before}[{self.marked}]{self.after}".split())
        return Instance(
            self.identifier, self.preposition, self.senses, text, sentence, tuple(words)
        )


def plain_name(preposition: str) -> str:
    return " ".join(preposition.lower().replace("_", " ").replace("\u2019", "'").split())


def senses_in(label: str) -> tuple[str, ...]:
    """A typed label's senses. `4(2) 5(3)` and `time; place` are two, `time span` is one."""
    words = label.split()
    if all(re.fullmatch(r"\d+\(\w+\)(-\d+)?", word) for word in words):
        return tuple(words)
    return tuple("_".join(part.split()) for part in re.split("[;|]", label) if part.strip())


def marked_text(sentence: Sentence, words: Sequence[Token]) -> str:
    """A parsed sentence's text with `words` in square brackets."""
    marked = {word.index for word in words}
    pieces: list[str] = []
    for token in sentence.tokens:
        piece = token.form
        if token.index in marked:
            opening = "" if token.index - 1 in marked else "["
            closing = "" if token.index + 1 in marked else "]"
            piece = f"{opening}{piece}{closing}"
        # A treebank splits *King's* and *don't* without saying that no space came between.
        if pieces and _CLITIC.fullmatch(token.form):
            pieces[-1] = pieces[-1].rstrip()
        pieces.append(piece if "SpaceAfter=No" in token.misc else f"{piece} ")
    return "".join(pieces).rstrip()

"""What a rule is. Built-in rules and users' own are written with the same two decorators."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from prepablate_engine.features.corpora.sentence import Sentence, Token
from prepablate_engine.features.lexicons.loading import LexiconName, Lexicons

__all__ = ["Context", "Extractor", "Finder", "Token", "extractor", "finder"]


@dataclass(frozen=True, slots=True)
class Context:
    """One use of a preposition. It does not hold the sense, so no rule can leak it."""

    sentence: Sentence
    words: tuple[Token, ...]
    """The preposition's tokens, in order: one, unless it is multiword."""
    preposition: str
    """In lower case, such as `over` or `out of`."""
    lexicons: Lexicons

    @property
    def before(self) -> list[Token]:
        """The tokens left of the preposition, the nearest first."""
        return self.sentence.tokens[: self.words[0].index][::-1]

    @property
    def after(self) -> list[Token]:
        """The tokens right of the preposition, the nearest first."""
        return self.sentence.tokens[self.words[-1].index + 1 :]


Find = Callable[[Context], Iterable[Token]]
Extract = Callable[[Token, Context], Iterable[str]]


@dataclass(frozen=True)
class Finder:
    name: str
    description: str
    function: Find

    def __call__(self, context: Context) -> list[Token]:
        return list(self.function(context))


@dataclass(frozen=True)
class Extractor:
    name: str
    description: str
    function: Extract
    needs: LexiconName | None = None
    finders: tuple[str, ...] | None = None
    """The finders whose tokens it applies to; None means all."""
    by_word: bool = False
    """Its values depend only on the token's form and tag, so they are worked out once."""

    def __call__(self, token: Token, context: Context) -> Iterable[str]:
        return self.function(token, context)


def finder(name: str, description: str) -> Callable[[Find], Finder]:
    """Make a word-finding rule of a function that returns tokens."""
    return lambda function: Finder(name, description, function)


def extractor(
    name: str,
    description: str,
    *,
    needs: LexiconName | None = None,
    finders: tuple[str, ...] | None = None,
    by_word: bool = False,
) -> Callable[[Extract], Extractor]:
    """Make a feature-extraction rule of a function that returns a token's values."""
    return lambda function: Extractor(name, description, function, needs, finders, by_word)

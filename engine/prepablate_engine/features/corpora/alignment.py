"""Matches parses, which carry no identifiers, to their sentences, or says where they differ."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, zip_longest
from pathlib import Path
from unicodedata import normalize

from prepablate_engine.features.corpora.conllu import read_conllu
from prepablate_engine.features.corpora.instance import Instance, Unparsed
from prepablate_engine.features.corpora.sentence import Scheme, Sentence, Token
from prepablate_store.errors import InputError

# Parsers split words and respell quotes and brackets, so none of these is compared.
_RESPELLED = re.compile(r"""[\s`'"\u2018\u2019\u201c\u201d()\[\]{}]|-[lr][rsc]b-""")
_BETWEEN_TOKENS = "\0"


def align_parses(corpus: Path, instances: Iterable[Unparsed], parses: Path) -> Iterator[Instance]:
    """Parses follow the instances' order. An instance with an empty `<head>` has none."""
    sentences = read_conllu(parses)
    for instance in instances:
        if not instance.marked.strip():
            yield instance.parsed(Sentence([], Scheme.STANFORD), ())
        elif sentence := next(sentences, None):
            words = _match_words(instance, sentence) or _match_letters(instance, sentence, parses)
            yield instance.parsed(sentence, words)
        else:
            cause = f"the parses end before instance {instance.identifier} of {corpus.name}"
            raise InputError(parses, cause)
    if surplus := next(sentences, None):
        cause = f"this parse comes after the last instance of {corpus.name}"
        raise InputError(parses, cause, surplus.tokens[0].line)


def _match_words(instance: Unparsed, sentence: Sentence) -> list[Token] | None:
    """The preposition's tokens, in the usual case that the parse has the very same words."""
    before, marked = instance.before.split(), instance.marked.split()
    if before + marked + instance.after.split() != [token.form for token in sentence.tokens]:
        return None
    return sentence.tokens[len(before) : len(before) + len(marked)]


def _letters(text: str) -> str:
    return _RESPELLED.sub("", normalize("NFKC", text).casefold())


def _match_letters(instance: Unparsed, sentence: Sentence, parses: Path) -> list[Token]:
    tokens = sentence.tokens
    forms = _letters(_BETWEEN_TOKENS.join([token.form for token in tokens])).split(_BETWEEN_TOKENS)
    offsets = [0, *accumulate(map(len, forms))]

    def mismatch(offset: int, cause: str) -> InputError:
        token = tokens[min(bisect_right(offsets, offset), len(tokens)) - 1]
        heading = f"the parse does not match instance {instance.identifier} at {token.form!r}"
        return InputError(parses, f"{heading}: {cause}", token.line)

    before, marked = _letters(instance.before), _letters(instance.marked)
    written, parsed = before + marked + _letters(instance.after), "".join(forms)
    if written != parsed:
        text = " ".join((instance.before + instance.marked + instance.after).split())
        pairs = enumerate(zip_longest(written, parsed))
        raise mismatch(
            next(offset for offset, (a, b) in pairs if a != b), f"its sentence is {text[:200]!r}"
        )
    start, end = len(before), len(before) + len(marked)
    words = tokens[bisect_right(offsets, start) - 1 : bisect_left(offsets, end)]
    if not words or start not in offsets or end not in offsets:
        raise mismatch(start, f"the preposition {instance.marked!r} is not a whole token")
    return words

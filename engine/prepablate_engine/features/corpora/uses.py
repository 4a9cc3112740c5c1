"""Finding the uses of given prepositions in parsed sentences in which none is marked."""

from collections.abc import Iterable, Iterator

from prepablate_engine.features.corpora.instance import Instance, marked_text, plain_name
from prepablate_engine.features.corpora.sentence import Scheme, Sentence, Token

_PHRASE_RELATIONS = ("prep", "agent", "dative", "case")
_COMPLEMENT_RELATIONS = ("pobj", "pcomp")
_POSSESSIVE_TAGS = ("POS", "PRP$", "WP$")


def find_uses(sentences: Iterable[Sentence], prepositions: Iterable[str]) -> Iterator[Instance]:
    """Where several start at one word, as *out* and *out of* do, the longest is taken."""
    starting_with: dict[str, list[list[str]]] = {}
    for parts in sorted(map(str.split, prepositions), key=len, reverse=True):
        starting_with.setdefault("".join(parts[:1]), []).append(parts)
    for sentence in sentences:
        forms, end = [plain_name(token.form) for token in sentence.tokens], 0
        for start, form in enumerate(forms):
            for parts in starting_with.get(form, ()):
                words = sentence.tokens[start : start + len(parts)]
                if start < end or forms[start : start + len(parts)] != parts:
                    continue
                if any(_is_preposition(sentence, word) for word in words):
                    end, text = start + len(parts), marked_text(sentence, words)
                    identifier = f"{sentence.identifier}:{start + 1}"
                    yield Instance(identifier, " ".join(parts), (), text, sentence, tuple(words))


def _is_preposition(sentence: Sentence, token: Token) -> bool:
    """Particles, conjunctions and infinitival *to* are none. Possessives are, as in STREUSLE."""
    relation, head = token.base_relation, sentence.head(token)
    if relation in _PHRASE_RELATIONS or token.xpos in _POSSESSIVE_TAGS:
        return True
    if relation == "mark":
        # Universal Dependencies has "by running" so, and "after she was running" with a subject.
        return (
            head is not None
            and head.xpos == "VBG"
            and not any("subj" in child.relation for child in sentence.children(head))
        )
    if sentence.scheme is Scheme.UNIVERSAL:
        return token.upos == "ADP" and relation not in ("compound", "fixed", "advmod")
    return (token.xpos == "IN" and relation not in ("prt", "quantmod", "advmod")) or any(
        child.relation in _COMPLEMENT_RELATIONS for child in sentence.children(token)
    )

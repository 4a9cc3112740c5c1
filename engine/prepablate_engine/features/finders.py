"""The seven word-finding rules of Tratz and Hovy. Only `h` and `c` read the parse."""

from prepablate_engine.features.corpora.sentence import Scheme, Sentence, Token
from prepablate_engine.features.rules import Context, finder

_PRONOUN_TAGS = frozenset({"PRP", "PRP$", "WP", "WP$"})
_WHOLE_COMPLEMENT_TAGS = frozenset({"VBG", "WRB", "PRP", "WP"})
_NOUN_LIKE_WORDS = frozenset(
    "this these those that all some few each another most more less".split()  # noqa: SIM905
)


@finder("h", "governor")
def governor(context: Context) -> list[Token]:
    sentence = context.sentence
    find = _universal_governor if sentence.scheme is Scheme.UNIVERSAL else _stanford_governor
    found = (find(sentence, word) for word in context.words)
    return [token for token in found if token and token not in context.words][:1]


@finder("c", "complement")
def complement(context: Context) -> list[Token]:
    sentence = context.sentence
    find = _universal_complements if sentence.scheme is Scheme.UNIVERSAL else _stanford_complements
    # In "on top of it", the complement is that of the last word.
    for word in reversed(context.words):
        if found := find(sentence, word):
            return found
    return []


@finder("hl", "head to the left")
def head_left(context: Context) -> list[Token]:
    for token in context.before:
        if token.word_class in ("noun", "verb", "adj") or token.xpos in _PRONOUN_TAGS:
            return [token]
    return []


@finder("vl", "verb to the left")
def verb_left(context: Context) -> list[Token]:
    for token in context.before:
        if token.word_class == "verb":
            return [token]
    return []


@finder("l", "verb or head to the left")
def verb_or_head_left(context: Context) -> list[Token]:
    return head_left(context) + verb_left(context)


@finder("wl", "word to the left")
def word_left(context: Context) -> list[Token]:
    return context.before[:1]


@finder("hr", "heuristic complement")
def heuristic_complement(context: Context) -> list[Token]:
    candidate = None
    for token in context.after:
        if candidate is None:
            if token.xpos in _WHOLE_COMPLEMENT_TAGS:
                return [token]
            if token.word_class == "noun" or token.form.lower() in _NOUN_LIKE_WORDS:
                candidate = token
        elif token.xpos == "POS":
            candidate = None
        elif _continues_phrase(token, candidate):
            candidate = token
        else:
            return [candidate]
    # As in the original system, a phrase that runs to the sentence's very end is not found.
    return []


def _continues_phrase(token: Token, candidate: Token) -> bool:
    is_modifier = token.word_class == "adj" or token.xpos.startswith("RB")
    return token.xpos.startswith("NN") or (is_modifier and not candidate.xpos.startswith("NN"))


def _stanford_governor(sentence: Sentence, preposition: Token) -> Token | None:
    head = sentence.head(preposition)
    if head and preposition.relation == "mark":
        return sentence.head(head) if head.relation == "advcl" else None
    return head


def _stanford_complements(sentence: Sentence, preposition: Token) -> list[Token]:
    if preposition.relation == "mark":
        return [head] if (head := sentence.head(preposition)) else []
    return [
        child for child in sentence.children(preposition) if child.relation in ("pobj", "pcomp")
    ]


def _universal_governor(sentence: Sentence, word: Token) -> Token | None:
    preposition = _first_of_fixed(sentence, word)
    token = sentence.head(preposition)
    if preposition.base_relation not in ("case", "mark"):
        return token
    while token:
        if preposition.base_relation == "case":
            for child in sentence.children(token):
                if child.base_relation == "cop":
                    return child
        if token.base_relation != "conj":
            return sentence.head(token)
        token = sentence.head(token)
    return None


def _universal_complements(sentence: Sentence, word: Token) -> list[Token]:
    preposition = _first_of_fixed(sentence, word)
    head = sentence.head(preposition)
    return [head] if head and preposition.base_relation in ("case", "mark") else []


def _first_of_fixed(sentence: Sentence, word: Token) -> Token:
    return (word.base_relation == "fixed" and sentence.head(word)) or word

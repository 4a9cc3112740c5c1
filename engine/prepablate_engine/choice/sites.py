"""Where a sentence has a preposition, described in one way whichever scheme it was parsed in."""

from collections.abc import Iterator
from dataclasses import dataclass

from prepablate_engine.features.corpora.sentence import Scheme, Sentence, Token

# `agent` and `dative` all but name their preposition, so they become `obl` like any other.
_PHRASE_RELATIONS = ("prep", "agent", "dative")
_COMPLEMENT_RELATIONS = ("pobj", "pcomp")
_UNIVERSAL_RELATIONS = {
    **dict.fromkeys(("acomp", "attr", "oprd"), "xcomp"),
    **dict.fromkeys(("neg", "quantmod"), "advmod"),
    "ROOT": "root",
    "auxpass": "aux",
    "csubjpass": "csubj",
    "dobj": "obj",
    "intj": "discourse",
    "nn": "compound",
    "npadvmod": "obl",
    "nsubjpass": "nsubj",
    "pcomp": "advcl",
    "poss": "nmod",
    "preconj": "cc",
    "predet": "det",
    "prt": "compound",
    "relcl": "acl",
}


@dataclass(frozen=True, slots=True)
class Site:
    """A preposition in its sentence, with the two words that it links."""

    sentence: Sentence
    preposition: Token
    modified: Token | None
    complement: Token | None
    relation: str
    """The relation of the whole prepositional phrase to the word modified."""

    @property
    def written(self) -> str:
        return self.preposition.form.lower()

    @property
    def is_infinitive(self) -> bool:
        return self.preposition.xpos == "TO" and self.preposition.relation in ("mark", "aux")

    def neighbour(self, offset: int) -> Token | None:
        index = self.preposition.index + offset
        return self.sentence.tokens[index] if 0 <= index < len(self.sentence.tokens) else None

    def dependents(self, token: Token) -> list[Token]:
        """The token's children, but for the preposition."""
        return [child for child in self.sentence.children(token) if child is not self.preposition]


def find_sites(sentence: Sentence) -> Iterator[Site]:
    return (site_at(sentence, t.index) for t in sentence.tokens if is_preposition(sentence, t))


def is_preposition(sentence: Sentence, token: Token) -> bool:
    """Infinitival *to* counts, and particles and conjunctions do not."""
    if token.xpos not in ("IN", "TO") or not (head := sentence.head(token)):
        return False
    relation = token.base_relation
    return (
        relation in (_PHRASE_RELATIONS if sentence.scheme is Scheme.STANFORD else ["case"])
        or (relation in ("mark", "aux") and token.xpos == "TO")
        or (relation == "mark" and head.xpos == "VBG")
    )


def site_at(sentence: Sentence, index: int) -> Site:
    token = sentence.tokens[index]
    if token.base_relation in ("case", "mark", "aux") and (head := sentence.head(token)):
        return _headed_by_complement(sentence, token, head)
    return _headed_by_preposition(sentence, token)


def _headed_by_complement(sentence: Sentence, preposition: Token, complement: Token) -> Site:
    phrase = complement
    while phrase.base_relation == "conj" and (first := sentence.head(phrase)):
        phrase = first
    # In "she is at home", the phrase is the predicate and the copula hangs from it.
    for child in sentence.children(phrase):
        if child.relation == "cop" and child.index < preposition.index:
            return Site(sentence, preposition, child, complement, "obl")
    relation = universal_relation(sentence, phrase)
    return Site(sentence, preposition, sentence.head(phrase), complement, relation)


def _headed_by_preposition(sentence: Sentence, preposition: Token) -> Site:
    children = sentence.children(preposition)
    complement = next((c for c in children if c.relation in _COMPLEMENT_RELATIONS), None)
    modified = sentence.head(preposition)
    # In "out of town", the one preposition hangs from the other.
    if modified and modified.relation in _PHRASE_RELATIONS:
        modified = sentence.head(modified)
    relation = _modifier_relation(modified)
    if complement and complement.word_class == "verb":
        relation = "acl" if relation == "nmod" else "advcl"
    return Site(sentence, preposition, modified, complement, relation)


def _modifier_relation(modified: Token | None) -> str:
    return "obl" if modified and modified.word_class in ("verb", "adj", "adv") else "nmod"


def universal_relation(sentence: Sentence, token: Token) -> str:
    """The token's relation in Universal Dependencies, without a subtype such as `obl:agent`."""
    head = sentence.head(token)
    if token.relation in _PHRASE_RELATIONS:
        return _modifier_relation(head)
    if token.relation == "pobj" and head:
        return _modifier_relation(sentence.head(head))
    return _UNIVERSAL_RELATIONS.get(token.relation, token.base_relation)

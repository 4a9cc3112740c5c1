"""A site's features, as `category:source:value`. None of them looks at the preposition itself."""

import re
from collections.abc import Iterator, Sequence

from prepablate_engine.choice.sites import Site, universal_relation
from prepablate_engine.features.corpora.sentence import Token
from prepablate_engine.features.lexicons.wordnet import WordNet
from prepablate_engine.features.writer import one_field

WINDOW = {-2: "before", -1: "before", 1: "after", 2: "after"}
NONE = "<none>"


def paper_features(site: Site, entities: Sequence[str | None], wordnet: WordNet) -> Iterator[str]:
    """De Felice and Pulman's five categories."""
    yield f"gr:both:{site.relation}"
    for source, word in ("modified", site.modified), ("complement", site.complement):
        yield f"head:{source}:{tag(word)}"
        if word is None:
            continue
        if entity := entities[word.index]:
            yield f"ne:{source}:{entity}"
        if word.word_class in ("noun", "verb"):
            for name in sorted(wordnet.lexicographer_files(word.form, word.word_class)):
                yield f"wn:{source}:{name}"
    if site.modified:
        yield f"gr:modified:{universal_relation(site.sentence, site.modified)}"
    if site.complement:
        for child in site.dependents(site.complement):
            yield f"gr:complement:{universal_relation(site.sentence, child)}"
    for offset, source in WINDOW.items():
        yield f"window:{source}:{abs(offset)}={tag(site.neighbour(offset))}"


def lexical_features(site: Site) -> Iterator[str]:
    """The category `lex`: the two lemmas and the window's words, alone and in pairs."""
    modified, complement = lemma(site.modified), lemma(site.complement)
    words = {offset: word(site.neighbour(offset)) for offset in WINDOW}
    yield f"lex:modified:{modified}"
    yield f"lex:complement:{complement}"
    yield f"lex:both:lemmas={modified} {complement}"
    for offset, source in WINDOW.items():
        yield f"lex:{source}:{abs(offset)}={words[offset]}"
    yield f"lex:before:pair={words[-2]} {words[-1]}"
    yield f"lex:after:pair={words[1]} {words[2]}"
    yield f"lex:both:words={words[-1]} {words[1]}"


def tag(token: Token | None) -> str:
    return one_field(token.xpos) if token else NONE


def word(token: Token | None) -> str:
    return folded(token.form) if token else NONE


def lemma(token: Token | None) -> str:
    return folded(token.lemma) if token and token.lemma != "_" else word(token)


def folded(text: str) -> str:
    """In lower case and with 0 for each digit, so that one year stands for all."""
    text = text.lower()
    return text if text.isalpha() else re.sub(r"\d", "0", one_field(text).replace("\u2019", "'"))

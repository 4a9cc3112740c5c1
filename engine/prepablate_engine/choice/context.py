"""The category `context`: pairs of features, more general words, and words further away."""

from collections.abc import Iterator
from functools import lru_cache

from prepablate_engine.choice.features import NONE, lemma, tag, word
from prepablate_engine.choice.sites import Site, universal_relation
from prepablate_engine.features.corpora.sentence import Token, WordClass
from prepablate_engine.features.lexicons.wordnet import WordNet

SEARCHED_TOKENS = 8


def context_features(site: Site, wordnet: WordNet) -> Iterator[str]:
    yield from _pairs(site, wordnet)
    yield from _dependents(site)
    yield from _nearby(site)
    for source, token in ("modified", site.modified), ("complement", site.complement):
        if token:
            yield f"context:{source}:form={word(token)}"
            yield f"context:{source}:ending={word(token)[-3:]}"
            yield f"context:{source}:stem={lemma(token)[:5]}"
            for name in _more_general(wordnet, token.lemma, token.word_class):
                yield f"context:{source}:is={name}"


def _pairs(site: Site, wordnet: WordNet) -> Iterator[str]:
    modified, complement = site.modified, site.complement
    left, right = site.neighbour(-1), site.neighbour(1)
    distance = max(-2, min(site.preposition.index - modified.index, 4)) if modified else 0
    kinds = _kind(wordnet, modified), _kind(wordnet, complement)
    yield f"context:modified:distance={distance} {tag(modified)}"
    yield f"context:modified:distance, lemma={distance == 1} {lemma(modified)}"
    yield f"context:complement:relation, lemma={site.relation} {lemma(complement)}"
    yield f"context:complement:relation, kind={site.relation} {kinds[1]}"
    yield f"context:both:tags={tag(modified)} {tag(complement)}"
    yield f"context:both:kinds={kinds[0]} {kinds[1]}"
    yield f"context:both:lemma, kind={lemma(modified)} {kinds[1]}"
    yield f"context:both:kind, lemma={kinds[0]} {lemma(complement)}"
    yield f"context:both:lemma, tag={lemma(modified)} {tag(complement)}"
    yield f"context:complement:next, lemma={word(right)} {lemma(complement)}"
    yield f"context:both:word, tag={word(left)} {tag(right)}"
    yield f"context:both:tag, word={tag(left)} {word(right)}"
    yield f"context:both:tags around={tag(left)} {tag(right)}"
    yield f"context:before:tags={tag(site.neighbour(-2))} {tag(left)}"
    yield f"context:after:tags={tag(right)} {tag(site.neighbour(2))}"
    yield "context:after:words=" + " ".join(word(site.neighbour(offset)) for offset in (1, 2, 3))


def _dependents(site: Site) -> Iterator[str]:
    for source, token in ("modified", site.modified), ("complement", site.complement):
        for child in site.dependents(token) if token else ():
            relation = universal_relation(site.sentence, child)
            if child is site.complement or relation == "punct":
                continue
            yield f"context:{source}:has={relation} {lemma(child)}"
            if source == "modified":
                yield f"context:modified:with={tag(token)} {relation}"
                if relation in ("obj", "compound", "aux", "det"):
                    yield f"context:modified:lemma with={lemma(token)} {relation}"
    if site.modified and (above := site.sentence.head(site.modified)):
        yield f"context:modified:above={lemma(above)}"


def _nearby(site: Site) -> Iterator[str]:
    """These hold even where a parser has attached the phrase wrongly."""
    tokens, index = site.sentence.tokens, site.preposition.index
    before = tokens[max(0, index - SEARCHED_TOKENS) : index][::-1]
    after = tokens[index + 1 : index + 1 + SEARCHED_TOKENS]
    for side, nearest_first in ("before", before), ("after", after):
        for prefix in "VB", "NN", "JJ", "IN":
            found = next((token for token in nearest_first if token.xpos.startswith(prefix)), None)
            yield f"context:{side}:{prefix}={lemma(found)}"
        for token in nearest_first[:4]:
            yield f"context:{side}:near={lemma(token)}"


def _kind(wordnet: WordNet, token: Token | None) -> str:
    if token is None:
        return NONE
    general = _more_general(wordnet, token.lemma, token.word_class)
    return general[0] if general and not token.xpos.startswith(("NNP", "CD")) else tag(token)


@lru_cache(maxsize=50_000)
def _more_general(wordnet: WordNet, form: str, word_class: WordClass | None) -> tuple[str, ...]:
    """The class of a word's first sense, then that sense with its derivations and hypernyms."""
    first = wordnet.synsets(form, word_class)[:1]
    related = {*first, *wordnet.derivations(first), *wordnet.ancestors(first)}
    names = {f"{synset.words[0]}.{synset.lexicographer_file}" for synset in related}
    return (*(synset.lexicographer_file for synset in first), *sorted(names))

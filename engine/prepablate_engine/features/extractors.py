"""The seventeen feature-extraction rules of Tratz and Hovy, and of Litkowski."""

import re
from collections.abc import Iterable

from prepablate_engine.features.affixes import affix_classes
from prepablate_engine.features.corpora.sentence import Token
from prepablate_engine.features.lexicons.wordnet import Synset
from prepablate_engine.features.rules import Context, extractor

_MAX_HYPERNYM_LEVELS = 15
_GLOSS_WORD = re.compile(r"\w+|^(?=.)", re.ASCII | re.MULTILINE)


@extractor("w", "word", by_word=True)
def word(token: Token, context: Context) -> Iterable[str]:
    return ["not" if token.form == "n't" else token.form]


@extractor("l", "lemma", needs="wordnet", by_word=True)
def lemma(token: Token, context: Context) -> Iterable[str]:
    if token.word_class is None:
        return [token.form]
    entry = context.lexicons.wordnet.entry(token.form, token.word_class)
    return [entry.lemma] if entry else []


@extractor("wc", "word class", by_word=True)
def word_class(token: Token, context: Context) -> Iterable[str]:
    return [token.word_class] if token.word_class else []


@extractor("pos", "part of speech", by_word=True)
def part_of_speech(token: Token, context: Context) -> Iterable[str]:
    return [token.xpos]


@extractor("c", "capitalisation", by_word=True)
def capitalisation(token: Token, context: Context) -> Iterable[str]:
    first = token.form[:1]
    return ["true"] if first.upper() == first else []


@extractor("af", "affixes", by_word=True)
def affixes(token: Token, context: Context) -> Iterable[str]:
    return affix_classes(token.form)


@extractor("ri", "rule itself", by_word=True)
def rule_itself(token: Token, context: Context) -> Iterable[str]:
    return ["rulefired"]


@extractor("ln", "lexicographer class", needs="wordnet", by_word=True)
def lexicographer_class(token: Token, context: Context) -> Iterable[str]:
    return context.lexicons.wordnet.lexicographer_files(token.form, token.word_class)


@extractor("s", "synonyms", needs="wordnet", by_word=True)
def synonyms(token: Token, context: Context) -> Iterable[str]:
    return _words(_synsets(token, context))


@extractor("as", "synonyms and derived words", needs="wordnet", by_word=True)
def all_synonyms(token: Token, context: Context) -> Iterable[str]:
    synsets = _synsets(token, context)
    return _words({*synsets, *context.lexicons.wordnet.derivations(synsets)})


@extractor("h", "direct hypernyms", needs="wordnet", by_word=True)
def direct_hypernyms(token: Token, context: Context) -> Iterable[str]:
    wordnet = context.lexicons.wordnet
    entry = wordnet.entry(token.form, token.word_class, last_piece=False)
    return _words(wordnet.hypernyms(entry.synsets)) if entry else []


@extractor("ah", "all hypernyms", needs="wordnet", by_word=True)
def all_hypernyms(token: Token, context: Context) -> Iterable[str]:
    synsets = _synsets(token, context)
    return _words(context.lexicons.wordnet.ancestors(synsets, _MAX_HYPERNYM_LEVELS))


@extractor("g", "gloss words", needs="wordnet", by_word=True)
def gloss_words(token: Token, context: Context) -> Iterable[str]:
    # As in the original system, a gloss that opens with a non-letter also gives the empty value.
    glosses = "\n".join([synset.gloss for synset in _synsets(token, context)])
    return _GLOSS_WORD.findall(glosses)


@extractor("fn", "FrameNet frames", needs="framenet", finders=("h",))
def framenet_frames(token: Token, context: Context) -> Iterable[str]:
    if token.word_class is None:
        return []
    return context.lexicons.framenet.frames(_lemma(token), token.word_class, context.preposition)


@extractor("vn", "VerbNet classes", needs="verbnet", finders=("h",))
def verbnet_classes(token: Token, context: Context) -> Iterable[str]:
    if token.word_class != "verb":
        return []
    return context.lexicons.verbnet.classes(_lemma(token), context.preposition)


@extractor("cpa", "verb patterns", needs="cpa", finders=("h",))
def verb_patterns(token: Token, context: Context) -> Iterable[str]:
    if token.word_class != "verb":
        return []
    return context.lexicons.cpa.get((_lemma(token), context.preposition), ())


@extractor("o", "Oxford hypernyms", needs="oxford", finders=("h", "hr"))
def oxford_hypernyms(token: Token, context: Context) -> Iterable[str]:
    if token.word_class != "noun":
        return []
    hypernyms = context.lexicons.oxford
    return hypernyms.get(token.form.lower()) or hypernyms.get(_lemma(token), ())


def _synsets(token: Token, context: Context) -> tuple[Synset, ...]:
    return context.lexicons.wordnet.synsets(token.form, token.word_class)


def _words(synsets: Iterable[Synset]) -> list[str]:
    return [word for synset in synsets for word in synset.words]


def _lemma(token: Token) -> str:
    """The parse's lemma, which knows that the verb *saw* is *see*; WordNet's look-up does not."""
    return (token.form if token.lemma in ("", "_") else token.lemma).lower()

"""Parses instances that came as text, keeping each preposition's marked boundaries."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, cast

from prepablate_engine.features.corpora.instance import Instance, Unparsed
from prepablate_engine.features.corpora.parser import STRAIGHT_QUOTES, from_spacy, load_parser
from prepablate_engine.features.corpora.sentence import Scheme, Sentence

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer
    from spacy.tokens import Doc


def parse_instances(instances: Iterable[Unparsed]) -> Iterator[Instance]:
    # A file that cannot be read at all is refused before spaCy takes seconds to load.
    instances = iter(instances)
    if (first := next(instances, None)) is None:
        return
    parser, instances = load_parser(), chain([first], instances)
    docs = parser.pipe(map(_doc, instances), as_tuples=True, disable=["ner"], batch_size=64)
    for doc, (instance, place) in docs:
        if not place:
            yield instance.parsed(Sentence([], Scheme.STANFORD), ())
            continue
        span = doc[place.start].sent
        sentence = from_spacy(span, instance.identifier)
        yield instance.parsed(sentence, [sentence.tokens[i - span.start] for i in place])


def _doc(instance: Unparsed) -> tuple["Doc", tuple[Unparsed, range]]:
    """The instance's tokens, then the instance and the place of its preposition among them."""
    from spacy.tokens import Doc

    before, marked, after = (
        [
            token.text
            for token in rules_tokenizer()(" ".join(part.translate(STRAIGHT_QUOTES).split()))
        ]
        for part in (instance.before, instance.marked, instance.after)
    )
    doc = Doc(load_parser().vocab, words=before + marked + after)
    place = range(len(before), len(before) + len(marked))
    for index in place[1:]:
        doc[index].is_sent_start = False
    return doc, (instance, place)


@cache
def rules_tokenizer() -> "Tokenizer":
    """spaCy's own, but leaving hyphenated words whole, as the rules expect."""
    import spacy
    from spacy.lang.char_classes import HYPHENS
    from spacy.lang.en.punctuation import TOKENIZER_INFIXES

    tokenizer = cast("Tokenizer", spacy.blank("en", vocab=load_parser().vocab).tokenizer)
    dashes = "|".join(dash for dash in HYPHENS.split("|") if dash != "-")
    infixes = [infix.replace(HYPHENS, dashes) for infix in TOKENIZER_INFIXES]
    tokenizer.infix_finditer = spacy.util.compile_infix_regex(infixes).finditer
    return tokenizer

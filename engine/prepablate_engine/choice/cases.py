"""A case is one use of a preposition, with all that learning from it needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from prepablate_engine.choice.context import context_features
from prepablate_engine.choice.corpus import is_parsed, read_sentences
from prepablate_engine.choice.entities import entity_types
from prepablate_engine.choice.features import lexical_features, paper_features, word
from prepablate_engine.choice.sites import Site, find_sites
from prepablate_engine.features.corpora.instance import marked_text
from prepablate_engine.features.corpora.sentence import Scheme
from prepablate_engine.features.lexicons.wordnet import WordNet
from prepablate_engine.features.writer import SEPARATOR, one_field
from prepablate_store.errors import InputError, UserError, mention

PASSAGE_SENTENCES = 25
NEAREST_WORDS = 4


@dataclass(frozen=True, slots=True)
class Case:
    identifier: str
    document: str
    written: str
    is_infinitive: bool
    text: str
    """The sentence, with the preposition in square brackets."""
    before: tuple[str, ...]
    """The words next to the preposition, nearest first. `after` is in that order too."""
    after: tuple[str, ...]
    modified: str
    complement: str
    scheme: Scheme
    features: str
    """With `SEPARATOR` between them, which takes a fraction of a list's memory."""
    site: Site | None
    """Kept if the sentence came as plain text, so that it can be changed and parsed again."""

    def features_in(self, categories: Iterable[str]) -> list[str]:
        prefixes = tuple(f"{category}:" for category in categories)
        return [name for name in self.features.split(SEPARATOR) if name.startswith(prefixes)]


def case_at(site: Site, wordnet: WordNet, *, keep_site: bool = False) -> Case:
    sentence = site.sentence
    features = chain(
        paper_features(site, entity_types(sentence), wordnet),
        lexical_features(site),
        context_features(site, wordnet),
    )
    return Case(
        identifier=one_field(f"{sentence.identifier}:{site.preposition.index + 1}"),
        document=one_field(sentence.document),
        written=site.written,
        is_infinitive=site.is_infinitive,
        text=one_field(marked_text(sentence, [site.preposition])),
        before=tuple(word(site.neighbour(-step)) for step in range(1, NEAREST_WORDS + 1)),
        after=tuple(word(site.neighbour(step)) for step in range(1, NEAREST_WORDS + 1)),
        modified=word(site.modified),
        complement=word(site.complement),
        scheme=sentence.scheme,
        features=SEPARATOR.join(dict.fromkeys(features)),
        site=site if keep_site else None,
    )


def read_cases(files: Sequence[Path], wordnet: WordNet) -> list[Case]:
    """Every use of a preposition, each with the document that folds must keep whole.

    A file that marks no documents is one document. If there is only one, passages take its place.
    """
    cases, passages = [], []
    for path in files:
        for number, sentence in enumerate(read_sentences(path)):
            sentence.document = sentence.document or path.name
            for site in find_sites(sentence):
                cases.append(case_at(site, wordnet, keep_site=not is_parsed(path)))
                passages.append(number // PASSAGE_SENTENCES + 1)
    if not cases:
        cause = "no preposition was found. It needs English, and in a parse the tags IN and TO"
        raise InputError(files[0] if len(files) == 1 else files[0].parent, cause)
    if len({case.document for case in cases}) > 1:
        return cases
    return [
        replace(case, document=f"{case.document}, passage {passage}")
        for case, passage in zip(cases, passages, strict=True)
    ]


def require_unseen(training: Sequence[Case], evaluation: Sequence[Case]) -> None:
    """Refuse an evaluation document that was mostly trained on. A shared quotation is no leak."""
    seen = {case.text for case in training}
    texts_of_document: dict[str, set[str]] = {}
    for case in evaluation:
        texts_of_document.setdefault(case.document, set()).add(case.text)
    for document, texts in texts_of_document.items():
        if len(texts) >= 5 and 2 * len(texts & seen) > len(texts):
            raise UserError(
                f"The document {document} is both in the training text and in "
                f"{mention('evaluation')}. Scoring "
                "what was trained on is a leak: remove one."
            )

"""Making correct text wrong, to see whether a model notices."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from prepablate_engine.choice.cases import Case, case_at
from prepablate_engine.choice.sites import Site, site_at
from prepablate_engine.choice.text import parse_again
from prepablate_engine.features.corpora.sentence import Sentence
from prepablate_engine.features.lexicons.wordnet import WordNet


def with_mistakes(
    cases: Sequence[Case], wrong_words: Mapping[int, str], wordnet: WordNet
) -> list[Case]:
    """The cases, with the preposition replaced at each place that `wrong_words` names.

    Plain text is parsed again, since a parser that had seen the right word would give it away.
    """
    changed = list(cases)
    sites = {place: site for place in wrong_words if (site := cases[place].site)}
    if sites:
        parses = parse_again(_rewritten(site, wrong_words[place]) for place, site in sites.items())
        for (place, site), sentence in zip(sites.items(), parses, strict=True):
            parsed = site_at(sentence, site.preposition.index)
            changed[place] = case_at(parsed, wordnet, keep_site=True)
    for place, wrong in wrong_words.items():
        if place not in sites:
            case = cases[place]
            marked = re.compile(re.escape(f"[{case.written}]"), re.IGNORECASE)
            text = f"[{wrong}]".join(marked.split(case.text, maxsplit=1))
            changed[place] = replace(case, written=wrong, text=text)
    return changed


def _rewritten(site: Site, wrong: str) -> Sentence:
    token = site.preposition
    tokens = list(site.sentence.tokens)
    tokens[token.index] = replace(token, form=wrong.title() if token.form.istitle() else wrong)
    return replace(site.sentence, tokens=tokens)

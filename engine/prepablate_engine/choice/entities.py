"""Named entities in one scheme: names and times, in a few coarse types.

They come from MISC: `NER=B-ORG` as taggers write it, or the brackets of `Entity=` as in GUM.
Those brackets mark every mention, so only their proper nouns and times count.
"""

import re

from prepablate_engine.features.corpora.sentence import Sentence

NER_KEY = "NER"
_TYPES = {
    **dict.fromkeys(("person", "per", "norp"), "person"),
    **dict.fromkeys(("organization", "org"), "organization"),
    **dict.fromkeys(("place", "gpe", "loc", "fac"), "place"),
    **dict.fromkeys(("time", "date"), "time"),
    "event": "event",
    **dict.fromkeys(("abstract", "animal", "object", "plant", "substance"), "thing"),
    **dict.fromkeys(("language", "law", "misc", "product", "work_of_art"), "thing"),
}
_BRACKET = re.compile(r"\(([^()]*)|\)")


def entity_types(sentence: Sentence) -> list[str | None]:
    """For each token, the type of the smallest entity that holds it."""
    types: list[str | None] = []
    open_mentions: list[str | None] = []
    for token in sentence.tokens:
        if tag := token.misc_value(NER_KEY):
            types.append(_type_among(tag))
            continue
        kind = open_mentions[-1] if open_mentions else None
        for bracket in _BRACKET.finditer(token.misc_value("Entity") or ""):
            if bracket[1] is not None:
                open_mentions.append(kind := _type_among(bracket[1]))
            elif open_mentions:
                open_mentions.pop()
        types.append(kind if kind == "time" or token.xpos.startswith("NNP") else None)
    return types


def _type_among(fields: str) -> str | None:
    return next((_TYPES[field] for field in fields.lower().split("-") if field in _TYPES), None)

"""The names that users meet: prepositions, and the two parts of `category:source:value`."""

COMMON_PREPOSITIONS = ("of", "to", "in", "for", "on", "with", "at", "from", "by")
PAPER_PREPOSITIONS = ("in", "of", "on", "to", "with")
OTHER = "other"
"""In a preposition's dataset, the label of all the rest."""
TO_WITHOUT_INFINITIVES = "to-without-infinitives"
"""The dataset of *to* from which infinitives, which are easy, are left out."""

CATEGORIES = {
    "head": "part of speech",
    "gr": "grammatical relations",
    "ne": "named-entity type",
    "wn": "WordNet classes",
    "window": "neighbouring tags",
    "lex": "words and lemmas",
    "context": "wider context",
}
PAPER_CATEGORIES = ("head", "gr", "ne", "wn", "window")
SOURCES = {
    "modified": "the word modified",
    "complement": "the complement",
    "before": "the tokens before",
    "after": "the tokens after",
    "both": "both sides together",
}


def preposition_of(dataset: str) -> str:
    return "to" if dataset == TO_WITHOUT_INFINITIVES else dataset


def describe_choice_set(grouping: str, name: str) -> str | None:
    """Such as "WordNet classes: the complement" for `wn:complement` under `combo`."""
    category, _, source = name.partition(":")
    if grouping == "combo" and category in CATEGORIES and source in SOURCES:
        return f"{CATEGORIES[category]}: {SOURCES[source]}"
    return {"wfr": CATEGORIES, "fer": SOURCES}.get(grouping, {}).get(name)

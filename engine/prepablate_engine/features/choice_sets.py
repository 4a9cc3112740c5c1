"""The two parts of `category:source:value`, as in the feature files that `choice` writes."""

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


def describe_choice_set(grouping: str, name: str) -> str | None:
    """Such as "WordNet classes: the complement" for `wn:complement` under `combo`."""
    category, _, source = name.partition(":")
    if grouping == "combo" and category in CATEGORIES and source in SOURCES:
        return f"{CATEGORIES[category]}: {SOURCES[source]}"
    return {"wfr": CATEGORIES, "fer": SOURCES}.get(grouping, {}).get(name)

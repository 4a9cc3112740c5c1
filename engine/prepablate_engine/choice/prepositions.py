"""The prepositions that are studied, and the names of their datasets."""

COMMON_PREPOSITIONS = ("of", "to", "in", "for", "on", "with", "at", "from", "by")
PAPER_PREPOSITIONS = ("in", "of", "on", "to", "with")
OTHER = "other"
"""In a preposition's dataset, the label of all the rest."""
TO_WITHOUT_INFINITIVES = "to-without-infinitives"
"""The dataset of *to* from which infinitives, which are easy, are left out."""


def preposition_of(dataset: str) -> str:
    return "to" if dataset == TO_WITHOUT_INFINITIVES else dataset

"""The prepositions that are studied, and the names of their datasets."""

COMMON_PREPOSITIONS = ("of", "to", "in", "for", "on", "with", "at", "from", "by")
KNOWN_PREPOSITIONS = (
    *COMMON_PREPOSITIONS,
    *("about", "above", "across", "after", "against", "along", "among", "around", "as", "before"),
    *("behind", "below", "beside", "between", "beyond", "during", "inside", "into", "near", "onto"),
    *("outside", "over", "since", "through", "throughout", "toward", "towards", "under", "until"),
    *("upon", "within", "without"),
)
"""Those that a pretrained model checks, and suggests."""
DEFAULT_PRETRAINED = "FacebookAI/roberta-base"
PAPER_PREPOSITIONS = ("in", "of", "on", "to", "with")
OTHER = "other"
"""In a preposition's dataset, the label of all the rest."""
TO_WITHOUT_INFINITIVES = "to-without-infinitives"
"""The dataset of *to* from which infinitives, which are easy, are left out."""


def preposition_of(dataset: str) -> str:
    return "to" if dataset == TO_WITHOUT_INFINITIVES else dataset

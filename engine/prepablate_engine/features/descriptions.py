"""Plain names for the sets that the built-in rules make."""

from prepablate_engine.choice.vocabulary import describe_choice_set
from prepablate_engine.features.registry import Registry

_BUILT_IN = Registry.load()


def describe_set(grouping: str, name: str) -> str | None:
    """Such as "heuristic complement, all hypernyms" for `hr:ah` under `combo`."""
    return _BUILT_IN.describe(grouping, name) or describe_choice_set(grouping, name)

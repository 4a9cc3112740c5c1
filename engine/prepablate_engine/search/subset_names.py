"""From the names and patterns that a user types to subsets of a study's sets."""

from collections.abc import Mapping, Sequence

from prepablate_engine.files.names import Names, some, suggestion
from prepablate_engine.wording import joined
from prepablate_store.errors import SettingError

Subsets = dict[str, list[str]]
"""The sets of each subset, by the subset's name."""


def resolve_subsets(
    given: Sequence[str | Sequence[str]], sets: Mapping[str, Sequence[str]], by: str | None
) -> tuple[str, Subsets]:
    """The one grouping that has all the sets that are named, and the subsets by their sets."""
    if by is not None and by not in sets:
        raise SettingError("by", f"the study has {joined(list(sets))}, not {by!r}")
    known = {grouping: Names(own) for grouping, own in sets.items() if by in (None, grouping)}
    every = [name for each in known.values() for name in each.names]
    patterns = [_patterns(subset, every) for subset in given]
    if not (patterns and all(patterns)):
        raise SettingError("subset", "name the sets of each subset, as in age,sex")
    wanted = [pattern for each in patterns for pattern in each]
    for pattern in wanted:
        if not any(names.match(pattern) for names in known.values()):
            advice = suggestion(pattern, every) or f" There are: {some(every)}."
            raise SettingError("subset", f"no set is named {pattern!r}.{advice}")
    fitting = [grouping for grouping, names in known.items() if all(map(names.match, wanted))]
    if not fitting:
        raise SettingError("subset", f"name sets of just one of {joined(list(known))}")
    if len(fitting) > 1:
        raise SettingError("by", f"{joined(fitting)} each have such sets, so name one")
    names = known[fitting[0]]
    return fitting[0], {
        ", ".join(each): sorted({names.names[at] for one in each for at in names.match(one)})
        for each in patterns
    }


def _patterns(subset: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """A set's own name may have commas in it, so the longest name that is known goes first."""
    if not isinstance(subset, str):
        return [str(name) for name in subset]
    parts, patterns = subset.split(","), []
    while parts:
        whole = (n for n in range(len(parts), 1, -1) if ",".join(parts[:n]).strip() in known)
        taken = next(whole, 1)
        patterns.append(",".join(parts[:taken]).strip())
        del parts[:taken]
    return [pattern for pattern in patterns if pattern]

"""Which columns are used, and how they form sets: one by one, by prefix, or as a file says."""

import json
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from prepablate_engine.data.dataset import Grouping
from prepablate_engine.files.names import Names, some
from prepablate_engine.files.opening import format_suffix, read_lines
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, SettingError, mention

GROUPINGS = ("column", "prefix", "sets")
OTHERS = "(other)"

Sets = Mapping[str, Sequence[str]]


def read_sets(path: Path) -> Sets:
    text = "\n".join(read_lines(path))
    try:
        listed = json.loads(text) if format_suffix(path) == ".json" else tomllib.loads(text)
        if isinstance(listed, dict) and list(listed) == ["sets"]:
            listed = listed["sets"] if isinstance(listed["sets"], dict) else listed
        return {name: list(map(str, members)) for name, members in checked_sets(listed).items()}
    except SettingError as error:
        raise InputError(path, error.cause) from error
    except (ValueError, RecursionError) as error:
        raise InputError(path, f'{error}. Write each set as: name = ["age", "lab_*"]') from error


def checked_sets(listed: Any) -> dict[str, list[str | int]]:
    """Each set's names, patterns and numbers, as a list."""
    if not isinstance(listed, Mapping) or not listed:
        raise SettingError("sets", 'it names no set. Write each as: name = ["age", "lab_*"]')
    sets = {}
    for name, members in listed.items():
        if isinstance(members, Mapping) and list(members) == ["columns"]:
            members = members["columns"]
        several = isinstance(members, Iterable) and not isinstance(members, str | Mapping)
        members = list(members) if several else [members]
        if not str(name).strip():
            raise SettingError("sets", "a set has no name")
        if not members or not all(isinstance(m, str) or hasattr(m, "__index__") for m in members):
            raise SettingError("sets", f"the set {name!r} must list columns or patterns")
        sets[str(name)] = members
    return sets


class ColumnRules:
    """The rules for all of a study's datasets, which need not all have the same columns."""

    def __init__(self, inputs: Inputs, sets: Sets | None = None) -> None:
        self.inputs = inputs
        self._sets = read_sets(Path(inputs.sets)) if inputs.sets else sets or {}
        self.by = inputs.by or ("sets" if self._sets else "column",)
        self._matched: set[str] = set()
        self._last_seen = Names([])
        if "sets" in self.by and not self._sets:
            raise SettingError("by", f"sets needs {mention('sets')} FILE")
        if not inputs.prefix_separator:
            raise SettingError("prefix_separator", "it cannot be empty")

    def require_own_groupings(self) -> None:
        if unknown := [name for name in self.by if name not in GROUPINGS]:
            raise SettingError("by", f"this input has {', '.join(GROUPINGS)}, not {unknown[0]!r}")

    def matching(self, patterns: Iterable[str], columns: Names) -> set[int]:
        self._last_seen = columns
        places = {pattern: columns.match(pattern) for pattern in patterns}
        self._matched.update(pattern for pattern in places if places[pattern])
        return set().union(*places.values())

    def in_sets(self, columns: Names) -> set[int]:
        """The columns that a set names in full, and not by a pattern."""
        places = (columns.find(name) for members in self._sets.values() for name in members)
        return {place for place in places if place is not None}

    def groupings(
        self, columns: Names, used: Sequence[int], *, pool_others: bool = False
    ) -> tuple[dict[str, Grouping], list[str]]:
        """The groupings of the `used` columns, and notes on them.

        A column that no set names is a set of its own or, with `pool_others`, in one with the rest.
        """
        names = [columns.names[place] for place in used]
        set_of_place = self._assign(columns)
        set_names, notes = {}, []
        if "column" in self.by:
            # In sparse data, `word=the` is one of the indicators of `word`.
            set_names["column"] = [_prefix(n, "=") for n in names] if pool_others else names
        if "prefix" in self.by:
            set_names["prefix"] = [_prefix(name, self.inputs.prefix_separator) for name in names]
        if "sets" in self.by:
            others = [columns.names[place] for place in used if place not in set_of_place]
            if not pool_others and (taken := [name for name in others if name in self._sets]):
                raise SettingError(
                    "sets",
                    f"the column {taken[0]!r} is in no set, but a set has its name. Add it to a "
                    f"set, or leave it out with {mention('ignore')}",
                )
            set_names["sets"] = [
                set_of_place.get(place, OTHERS if pool_others else name)
                for place, name in zip(used, names, strict=True)
            ]
            if others:
                fate = f"together the set {OTHERS}" if pool_others else "each a set of its own"
                notes.append(f"in no set, so {fate}: {some(others)}")
        return {name: Grouping.from_names(each) for name, each in set_names.items()}, notes

    def _assign(self, columns: Names) -> dict[int, str]:
        set_of_place: dict[int, str] = {}
        for name, members in self._sets.items():
            for place in sorted(self.matching(members, columns)):
                if (other := set_of_place.setdefault(place, name)) != name:
                    raise SettingError(
                        "sets",
                        f"the column {columns.names[place]!r} is in two sets, "
                        f"{other!r} and {name!r}",
                    )
        return set_of_place

    def require_matches(self) -> None:
        """Once every dataset has been read, refuse the patterns that none had a use for."""
        wanted = [
            ("ignore", "", self.inputs.ignore),
            ("categorical", "", self.inputs.categorical),
            ("text", "", self.inputs.text),
            *(("sets", f"in the set {name!r}, ", each) for name, each in self._sets.items()),
        ]
        for option, place, patterns in wanted:
            for pattern in patterns:
                if pattern not in self._matched:
                    raise SettingError(option, place + self._last_seen.no_match(pattern))


def _prefix(name: str, separator: str) -> str:
    return name.partition(separator)[0] or name

"""Finding columns by the names and patterns that a user types."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from unicodedata import normalize

from prepablate_engine.wording import listed

# Comparing a name with more than these, only to suggest one, takes too long.
MAX_SUGGESTIONS_TRIED = 20_000


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, spacing or the form of their accents."""
    return " ".join(normalize("NFKC", name).casefold().split())


def words_of(name: str) -> list[str]:
    """In lower case, whether they are joined as in `patient_id` or as in `patientId`."""
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def literal(name: str) -> str:
    """Polars takes a name such as `^un.*$` for a pattern. With a space after it, it is a name."""
    return f"{name} " if name.startswith("^") and name.endswith("$") else name


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to follow an error, if one of `known` is close to `name`."""
    spellings = {folded(each): each for each in islice(known, MAX_SUGGESTIONS_TRIED)}
    close = get_close_matches(folded(name), spellings, 1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def some(names: Sequence[str], most: int = 8) -> str:
    """The first few, cut short, and with line ends and terminal codes spelled out."""
    cut = (name if len(name) <= 40 else f"{name[:37]}..." for name in names)
    return listed([name if name.isprintable() else repr(name) for name in cut], most)


class Names:
    """A name or pattern must match the whole of a column's name. Case counts only if it has to."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._place = {name: place for place, name in enumerate(names)}

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(folded(name), []).append(place)
        return places

    @cached_property
    def _numbered(self) -> dict[int, int]:
        return {int(n): at for n, at in self._place.items() if re.fullmatch("[0-9]{1,18}", n)}

    def find(self, name: str) -> int | None:
        if name in self._place:
            return self._place[name]
        alike = self._folded.get(folded(name), [])
        return alike[0] if len(alike) == 1 else None

    def match(self, pattern: str) -> list[int]:
        """A name, a range of numbered columns such as `1-64`, or a shell pattern."""
        if (place := self.find(pattern)) is not None:
            return [place]
        if ends := re.fullmatch("([0-9]{1,18}) ?- ?([0-9]{1,18})", pattern):
            numbers = range(int(ends[1]), int(ends[2]) + 1)
            return [place for number, place in self._numbered.items() if number in numbers]
        if exact := fnmatch.filter(self.names, pattern):
            return [self._place[name] for name in exact]
        alike = fnmatch.filter(self._folded, folded(pattern))
        return [place for name in alike for place in self._folded[name]]

    def no_match(self, pattern: str) -> str:
        """Why `pattern` cannot be used."""
        if re.search(r"[*?\[]", pattern):
            problem = f"the pattern {pattern!r} matches no column."
        else:
            problem = f"there is no column {pattern!r}."
        return problem + (suggestion(pattern, self.names) or f" There are: {some(self.names)}.")

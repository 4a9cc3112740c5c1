"""Numbers and lists within sentences."""

import math
import re
from collections.abc import Sequence

QUOTED = re.compile(r"“([^\s“”](?:[^“”]*[^\s“”])?)”")
"""Finds what `quoted` wrote, for a medium that has a better way to set a name apart."""
_GROUPING_TITLES = {
    "wfr": "word finder (wfr)",
    "fer": "feature extractor (fer)",
    "combo": "finder and extractor (combo)",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def significant(value: float, sign: str = "") -> str:
    """To four digits, for a figure that has units and so may be of any size."""
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:{sign}.3e}" if value else "0"
    return f"{value:{sign},.{max(3 - math.floor(math.log10(abs(value))), 0)}f}"


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def joined(words: Sequence[str], most: int = 12) -> str:
    """As in "a, b and c". One word over `most` is shorter than saying that there is one more."""
    if len(words) > most + 1:
        return listed(words, most)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(name: str) -> str:
    """A dataset or a set within a sentence, where a name such as "as" would read as prose."""
    return f"“{name}”"


def grouping_title(grouping: str) -> str:
    """What follows "by"."""
    return _GROUPING_TITLES.get(grouping, grouping)


def duration(seconds: float) -> str:
    """In its two largest units."""
    minutes, seconds = divmod(max(round(seconds), 1), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"

"""FrameNet: the frames in which a word takes a preposition.

Only each lexical unit's valence patterns are read. The SemEval sentences come from FrameNet,
so a sentence's own annotation would give its sense away.
"""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from prepablate_engine.features.corpora.sentence import WordClass
from prepablate_engine.features.lexicons.folders import folder_holding, xml_elements
from prepablate_store.errors import SettingError

_NAMESPACE = "{http://framenet.icsi.berkeley.edu}"
_SUFFIX_OF_CLASS: dict[WordClass, str] = {"noun": "n", "verb": "v", "adj": "a", "adv": "adv"}
_PREPOSITIONAL_PHRASE = re.compile(r"(?:PP|PPing|PPinterrog|PPadjP)\[(.+)\]")
# Patterns of several elements only repeat those of single ones, and the sentences come last.
_AFTER_PATTERNS = {_NAMESPACE + tag for tag in ("FEGroupRealization", "valences", "subCorpus")}


class FrameNet:
    def __init__(self, path: Path) -> None:
        folder = folder_holding(path, "luIndex.xml")
        if folder is None:
            raise SettingError("framenet", f"{path} holds no FrameNet release (no luIndex.xml)")
        self._unit_folder = folder / "lu"
        self._prepositions = cache(self._read_prepositions)
        self._frame_of_unit: dict[str, dict[str, str]] = defaultdict(dict)
        for unit in xml_elements(folder / "luIndex.xml"):
            if unit.get("hasAnnotation") == "true" and unit.get("ID", "").isdecimal():
                # Some names carry a gloss: "rise_(sun).v".
                name = re.sub(r"[ _]?[(\[].*[)\]]", "", unit.get("name", "")).lower()
                self._frame_of_unit[name][unit.attrib["ID"]] = unit.get("frameName", "")

    def frames(self, lemma: str, word_class: WordClass, preposition: str) -> set[str]:
        units = self._frame_of_unit.get(f"{lemma}.{_SUFFIX_OF_CLASS[word_class]}", {})
        return {frame for unit, frame in units.items() if preposition in self._prepositions(unit)}

    def _read_prepositions(self, unit: str) -> frozenset[str]:
        found = set()
        for element in xml_elements(self._unit_folder / f"lu{unit}.xml"):
            if element.tag in _AFTER_PATTERNS:
                break
            if phrase := _PREPOSITIONAL_PHRASE.fullmatch(element.get("PT", "")):
                found.add(phrase[1].lower())
        return frozenset(found)

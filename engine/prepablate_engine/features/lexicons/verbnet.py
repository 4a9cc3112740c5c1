"""VerbNet: which of a verb's classes have a frame that names a preposition."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

from prepablate_engine.features.lexicons.folders import folder_holding, xml_elements
from prepablate_store.errors import SettingError


class VerbNet:
    def __init__(self, path: Path) -> None:
        self._classes: dict[tuple[str, str], set[str]] = defaultdict(set)
        folder = folder_holding(path, "*-*.xml")
        for file in folder.iterdir() if folder else ():
            if file.name.endswith(".xml"):
                for element in xml_elements(file):
                    if element.tag == "VNCLASS":
                        self._add(element, set())
        if not self._classes:
            raise SettingError("verbnet", f"{path} holds no VerbNet classes")

    def classes(self, verb: str, preposition: str) -> set[str]:
        return self._classes.get((verb, preposition), set())

    def _add(self, verb_class: Element, inherited: set[str]) -> None:
        """A subclass has its parent's frames as well as its own."""
        prepositions = set(inherited)
        for slot in verb_class.iterfind("FRAMES/FRAME/SYNTAX/*"):
            if slot.tag in ("PREP", "LEX"):
                names = slot.get("value", "").replace("|", " ").split()
                prepositions.update(name.strip("?").replace("_", " ") for name in names)
        for member in verb_class.iterfind("MEMBERS/MEMBER"):
            verb = member.get("name", "").lower()
            for preposition in prepositions:
                self._classes[verb, preposition].add(verb_class.get("ID", ""))
        for subclass in verb_class.iterfind("SUBCLASSES/VNSUBCLASS"):
            self._add(subclass, prepositions)

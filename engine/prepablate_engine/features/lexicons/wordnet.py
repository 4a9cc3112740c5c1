"""WordNet, read straight from its database files, and the Tratz-Hovy way of looking words up."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources.abc import Traversable
from pathlib import Path

from prepablate_engine.features.corpora.sentence import WordClass
from prepablate_engine.features.lexicons.folders import UNREADABLE, folder_holding
from prepablate_store.errors import InputError, SettingError, UserError, mention

# Debian ships no `lexnames` file. These are its names, in order of their numbers.
_LEXICOGRAPHER_FILES = """
    adj.all adj.pert adv.all noun.Tops noun.act noun.animal noun.artifact noun.attribute noun.body
    noun.cognition noun.communication noun.event noun.feeling noun.food noun.group noun.location
    noun.motive noun.object noun.person noun.phenomenon noun.plant noun.possession noun.process
    noun.quantity noun.relation noun.shape noun.state noun.substance noun.time verb.body
    verb.change verb.cognition verb.communication verb.competition verb.consumption verb.contact
    verb.creation verb.emotion verb.motion verb.perception verb.possession verb.social
    verb.stative verb.weather adj.ppl
""".split()  # noqa: SIM905

# Each inflected ending and its base's ending, in the order in which they are tried.
_ENDINGS: dict[WordClass, str] = {
    "noun": "s> ses>s xes>x zes>z ches>ch shes>sh men>man ies>y",
    "verb": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "adj": "er> est> er>e est>e",
    "adv": "",
}
_CLASS_OF_LETTER: dict[str, WordClass] = {
    "n": "noun",
    "v": "verb",
    "a": "adj",
    "s": "adj",
    "r": "adv",
}
_POSITION_MARKER = re.compile(r"\((a|p|ip)\)")
_HYPERNYM_POINTER = re.compile(r"@i? (\d{8}) (\w)")
_DERIVATION_POINTER = re.compile(r"\+ (\d{8}) (\w)")

Address = tuple[WordClass, int]
"""A synset's data file, and its offset there."""


@dataclass(slots=True, eq=False)
class Synset:
    words: tuple[str, ...]
    lexicographer_file: str
    gloss: str
    hypernyms: tuple[Address, ...]
    """Instance hypernyms count too, as *city* for *Paris*."""
    derivations: tuple[Address, ...]


@dataclass(frozen=True)
class Entry:
    lemma: str
    synsets: tuple[Synset, ...]


class WordNet:
    """Files are read when first needed, and a synset is parsed when first reached."""

    def __init__(self, folder: Traversable) -> None:
        self.folder = folder
        self._bytes = cache(self._read)
        self._index = cache(self._read_index)
        self._exceptions = cache(self._read_exceptions)
        self._synset = cache(self._read_synset)
        # Several extractors ask for the same word in turn.
        self.entry = lru_cache(maxsize=16)(self._entry)

    def _entry(
        self, form: str, word_class: WordClass | None, *, last_piece: bool = True
    ) -> Entry | None:
        """Look up an inflected form. With `last_piece`, *gas-fired* falls back on *fired*."""
        if word_class is None:
            return None
        form = "_".join(form.lower().split())
        lemma = self._lemma(form, word_class)
        if lemma is None and last_piece and (pieces := re.search("[^a-z]([a-z]+)[^a-z]*$", form)):
            lemma = self._lemma(pieces[1], word_class)
        if lemma is None:
            return None
        try:
            _, senses, *rest = self._index(word_class)[lemma].split()
            offsets = [int(offset) for offset in rest[-int(senses) :]]
        except ValueError as error:
            raise self._damaged(f"index.{word_class}") from error
        return Entry(lemma, tuple(self._synset((word_class, offset)) for offset in offsets))

    def synsets(self, form: str, word_class: WordClass | None) -> tuple[Synset, ...]:
        """Every sense of the form's entry, the most frequent first."""
        entry = self.entry(form, word_class)
        return entry.synsets if entry else ()

    def lexicographer_files(self, form: str, word_class: WordClass | None) -> set[str]:
        """The classes of all its senses, such as `noun.body`."""
        return {synset.lexicographer_file for synset in self.synsets(form, word_class)}

    def hypernyms(self, synsets: Iterable[Synset]) -> set[Synset]:
        """The synsets one level above any of these."""
        return {self._synset(address) for synset in synsets for address in synset.hypernyms}

    def ancestors(self, synsets: Iterable[Synset], levels: int = sys.maxsize) -> set[Synset]:
        """The synsets up to so many levels above any of these."""
        level, reached = set(synsets), set[Synset]()
        while levels and (level := self.hypernyms(level) - reached):
            reached |= level
            levels -= 1
        return reached

    def derivations(self, synsets: Iterable[Synset]) -> set[Synset]:
        """The synsets with a word derived from, or giving, any word of these."""
        return {self._synset(address) for synset in synsets for address in synset.derivations}

    def glosses(self) -> Iterator[str]:
        """Every synset's definition and examples."""
        for word_class in _ENDINGS:
            yield from (line.partition("| ")[2] for line in self._lines(f"data.{word_class}"))

    def _lemma(self, form: str, word_class: WordClass) -> str | None:
        index = self._index(word_class)
        return next((base for base in self._bases(form, word_class) if base in index), None)

    def _bases(self, form: str, word_class: WordClass) -> Iterator[str]:
        yield form
        if word_class != "adv" and form in (exceptions := self._exceptions(word_class)):
            yield exceptions[form]
        for rule in _ENDINGS[word_class].split():
            ending, replacement = rule.split(">")
            if form.endswith(ending):
                yield form.removesuffix(ending) + replacement

    def _read(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except UNREADABLE as error:
            raise self._damaged(name) from error

    def _lines(self, name: str) -> list[str]:
        """A file's lines without the licence, whose lines are indented."""
        lines = self._read(name).decode("latin-1").splitlines()
        return [line for line in lines if line.find(" ") > 0]

    def _read_index(self, word_class: WordClass) -> dict[str, str]:
        return dict(line.split(" ", 1) for line in self._lines(f"index.{word_class}"))

    def _read_exceptions(self, word_class: WordClass) -> dict[str, str]:
        return dict(line.split(" ")[:2] for line in self._lines(f"{word_class}.exc"))

    def _read_synset(self, address: Address) -> Synset:
        word_class, offset = address
        data = self._bytes(f"data.{word_class}")
        line = data[offset : data.find(b"\n", offset)].decode("latin-1")
        if not line.startswith(f"{offset:08} "):
            raise self._damaged(f"data.{word_class}")
        try:
            return _parse_synset(line)
        except (ValueError, LookupError) as error:
            raise self._damaged(f"data.{word_class}") from error

    def _damaged(self, name: str) -> InputError:
        return InputError(str(self.folder / name), "missing or damaged; install WordNet again")


def _parse_synset(line: str) -> Synset:
    description, _, gloss = line.partition("| ")
    _, file_number, _, word_count, rest = description.split(" ", 4)
    words_end = 2 * int(word_count, 16)
    fields = rest.split(" ", words_end)
    words = tuple(_POSITION_MARKER.sub("", " ".join(fields[:words_end:2])).split())
    return Synset(
        words,
        _LEXICOGRAPHER_FILES[int(file_number)],
        gloss.rstrip(),
        hypernyms=_addresses(_HYPERNYM_POINTER, rest),
        derivations=_addresses(_DERIVATION_POINTER, rest),
    )


def _addresses(pointer: re.Pattern[str], text: str) -> tuple[Address, ...]:
    return tuple([(_CLASS_OF_LETTER[letter], int(at)) for at, letter in pointer.findall(text)])


def find_wordnet(given: str | None = None) -> WordNet:
    """The WordNet in the folder or zip file `given`, or else the first in a usual place."""
    for place in [Path(given)] if given else _usual_places():
        if folder := folder_holding(place, "data.noun"):
            return WordNet(folder)
    if given:
        raise SettingError("wordnet", f"{given} holds no WordNet database (no data.noun)")
    raise UserError(
        "WordNet 3.0 was not found. Get it with one of:\n"
        "  sudo apt install wordnet-base\n"
        "  pip install nltk && python -m nltk.downloader wordnet\n"
        f"or name its folder with {mention('wordnet')} DIR."
    )


def _usual_places() -> Iterator[Path]:
    yield from (Path(os.environ[name]) for name in ("WNSEARCHDIR", "WNHOME") if os.getenv(name))
    yield Path("/usr/share/wordnet")
    nltk_folders = [Path(part) for part in os.getenv("NLTK_DATA", "").split(os.pathsep) if part]
    parents = [Path.home(), Path(os.getenv("APPDATA", Path.home())), Path(sys.prefix)]
    for prefix in (sys.prefix, "/usr", "/usr/local"):
        parents += [Path(prefix, "share"), Path(prefix, "lib")]
    for folder in (*nltk_folders, *(parent / "nltk_data" for parent in parents)):
        yield from (folder / "corpora" / "wordnet", folder / "corpora" / "wordnet.zip")

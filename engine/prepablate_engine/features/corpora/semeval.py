"""The XML of SemEval-2007 and The Preposition Project, with the keys and parses beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse
from xml.parsers.expat import ErrorString

from prepablate_engine.features.corpora.instance import Unparsed, plain_name
from prepablate_engine.files.limits import MAX_SENTENCE_CHARACTERS
from prepablate_engine.files.opening import format_suffix, numbered_lines, opened
from prepablate_store.errors import InputError


def parses_beside(path: Path) -> Path | None:
    return next((other for other in _beside(path, ".parse") if _stem(other) == _stem(path)), None)


@dataclass(frozen=True, slots=True)
class _KeyLine:
    senses: tuple[str, ...]
    path: Path
    line: int


def read_semeval(path: Path) -> Iterator[Unparsed]:
    """The instances, with the senses that `STEM.key` or `PREPOSITION.key` gives them."""
    answers: dict[str, _KeyLine] = {}
    prepositions: set[str] = set()
    unused: set[str] = set()
    for instance in _instances(path):
        if instance.preposition not in prepositions:
            prepositions.add(instance.preposition)
            names = {_stem(path), instance.preposition, f"{instance.preposition}.p"}
            for key in _beside(path, ".key"):
                if _stem(key) in names:
                    unused |= _read_key(key, answers)
        answer = answers.get(instance.identifier)
        unused.discard(instance.identifier)
        if answer and answer.senses and not instance.senses:
            instance = replace(instance, senses=answer.senses)
        elif answer and answer.senses and set(answer.senses) != set(instance.senses):
            cause = f"instance {instance.identifier} has another sense in {path.name}"
            raise InputError(answer.path, cause, answer.line)
        yield instance
    _refuse_unknown(path, {identifier: answers[identifier] for identifier in unused})


def _beside(path: Path, suffix: str) -> list[Path]:
    named = sorted(other for other in path.parent.iterdir() if suffix in other.name.lower())
    return [other for other in named if format_suffix(other) == suffix and other.name[0] != "."]


def _stem(path: Path) -> str:
    return plain_name(path.name.lower().rpartition(format_suffix(path))[0])


def _read_key(path: Path, answers: dict[str, _KeyLine]) -> set[str]:
    """Add a key's lines to `answers`, and return the identifiers that are new."""
    added, is_empty = set(), True
    for number, line in numbered_lines(path):
        if not (fields := line.partition("!!")[0].split()):
            continue
        is_empty = False
        # A multiword preposition takes several fields, of which the last ends in ".p".
        item_end = next((i for i, field in enumerate(fields) if field.endswith(".p")), 0)
        if len(fields) < item_end + 2:
            raise InputError(path, "expected a line like: above.p IDENTIFIER SENSE", number)
        identifier, *senses = fields[item_end + 1 :]
        if identifier not in answers:
            answers[identifier] = _KeyLine(tuple(senses), path, number)
            added.add(identifier)
        elif (earlier := answers[identifier]).senses != tuple(senses):
            place = f"{earlier.path.name}, line {earlier.line}"
            raise InputError(path, f"instance {identifier} has another sense in {place}", number)
    if is_empty:
        raise InputError(path, "the key is empty")
    return added


def _refuse_unknown(path: Path, unused: dict[str, _KeyLine]) -> None:
    """Refuse a key's line for an instance in no XML file of the folder. Files may share a key."""
    for other in _beside(path, ".xml"):
        if unused and other != path:
            for instance in _instances(other):
                unused.pop(instance.identifier, None)
    if unused:
        identifier, answer = min(unused.items(), key=lambda item: (item[1].path, item[1].line))
        raise InputError(answer.path, f"instance {identifier} is not in {path.name}", answer.line)


def _instances(path: Path) -> Iterator[Unparsed]:
    # ElementTree never fetches external entities, and expat limits the growth of internal ones.
    lexelt: Element | None = None
    place = ""
    try:
        with opened(path) as file:
            for event, element in iterparse(file, events=("start", "end")):
                if event == "start" and element.tag == "lexelt":
                    lexelt = element
                    preposition = plain_name(element.get("item", "")).removesuffix(".p")
                elif element.tag == "instance" and lexelt is not None:
                    if event == "start":
                        place = f" in or after instance {element.get('id')}"
                    else:
                        yield _instance(path, element, preposition)
                        del lexelt[:]
    except ParseError as error:
        cause = f"malformed XML{place}: {ErrorString(error.code)}"
        raise InputError(path, cause, error.position[0]) from error
    except (ValueError, LookupError) as error:  # An encoding that expat lacks.
        raise InputError(path, f"cannot be read: {error}") from error
    if not place:
        raise InputError(path, "this is not SemEval XML: it has no <instance> in a <lexelt>")


def _instance(path: Path, element: Element, preposition: str) -> Unparsed:
    identifier = element.get("id", "").strip()
    context = element.find("context")
    text = "".join((element if context is None else context).itertext())
    if not identifier:
        raise InputError(path, f"the instance {text.strip()[:60]!r} has no id")
    if context is None:
        raise InputError(path, f"instance {identifier} has no <context>")
    if len(text) > MAX_SENTENCE_CHARACTERS:
        cause = f"instance {identifier} has over {MAX_SENTENCE_CHARACTERS:,} characters"
        raise InputError(path, cause)
    heads = context.findall("head")
    if len(heads) != 1:
        raise InputError(path, f"instance {identifier} needs one <head>, but has {len(heads)}")
    before = context.text or ""
    for child in context[: list(context).index(heads[0])]:
        before += "".join(child.itertext()) + (child.tail or "")
    marked = "".join(heads[0].itertext())
    senses = [
        sense for answer in element.iter("answer") for sense in answer.get("senseid", "").split()
    ]
    after = text[len(before) + len(marked) :]
    name = preposition or plain_name(marked)
    return Unparsed(identifier, name, tuple(senses), before, marked, after)

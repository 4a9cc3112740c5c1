"""The options that say how sentences become features, for every command that takes a corpus."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import click

from prepablate_engine.settings import Extraction

Command = TypeVar("Command", bound=Callable[..., Any])

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)
_FOLDER_OR_ZIP = click.Path(exists=True, resolve_path=True)


def split_names(
    _context: click.Context, _option: click.Parameter, given: list[str]
) -> tuple[str, ...]:
    return tuple(name for names in given for name in names.replace(",", " ").split())


def _rule_names(option: str, text: str) -> Callable[[Command], Command]:
    return click.option(option, multiple=True, metavar="NAMES", callback=split_names, help=text)


def _lexicon(option: str, text: str) -> Callable[[Command], Command]:
    return click.option(option, type=_FOLDER_OR_ZIP, metavar="DIR", help=text)


def wordnet_option(command: Command) -> Command:
    text = "WordNet 3.0.  [default: WNSEARCHDIR, Debian's or NLTK's]"
    return _lexicon("--wordnet", text)(command)


def extraction_options(command: Command) -> Command:
    options = [
        _rule_names("--finders", "Word finders to use, such as h,c,hr.  [default: all]"),
        _rule_names("--extractors", "Extractors to use, such as w,l,ln.  [default: all]"),
        click.option(
            "--rules", multiple=True, type=_FILE, help="A Python file with your own rules."
        ),
        wordnet_option,
        _lexicon("--verbnet", "VerbNet's XML files, for the extractor vn."),
        _lexicon("--framenet", "A FrameNet release, for the extractor fn."),
        click.option("--cpa", type=_FILE, help="A table of verb patterns, for the extractor cpa."),
        click.option(
            "--oxford", type=_FILE, help="A table of noun hypernyms, for the extractor o."
        ),
        click.option(
            "--reparse", is_flag=True, help="Parse XML corpora with spaCy even if they have parses."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def extraction_from(options: dict[str, Any]) -> Extraction:
    """Take the values of `extraction_options` out of a command's keyword arguments."""
    return Extraction(**{field.name: options.pop(field.name) for field in fields(Extraction)})

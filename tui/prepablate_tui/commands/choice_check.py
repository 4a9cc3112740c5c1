"""`prepablate choice check`"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, fields
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prepablate_engine.choice.prepositions import DEFAULT_PRETRAINED, KNOWN_PREPOSITIONS
from prepablate_engine.runner.waiting import announced
from prepablate_engine.wording import counted
from prepablate_store.errors import SettingError, mention
from prepablate_tui.commands.choice_options import (
    CORPUS,
    pretrained_option,
)
from prepablate_tui.commands.options import format_option, wordnet_option
from prepablate_tui.terminal import printable, say

if TYPE_CHECKING:
    from prepablate_engine.choice.checking import CheckedUse

SHOWN_SUGGESTIONS = 3
Checker = tuple[Callable[[Path], Iterator["CheckedUse"]], str]
"""What checks a file, and what to add to the summary."""


@click.command(short_help="Find the doubtful prepositions in a text.")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=CORPUS)
@click.option(
    "--model",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A model from `choice train`, in the place of a pretrained one.",
)
@pretrained_option(
    "A masked language model: a folder, or a name on the Hugging Face hub.  "
    f"[default: {DEFAULT_PRETRAINED}]"
)
@click.option("--all", "show_all", is_flag=True, help="Include those that are not flagged.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Flag below this probability. A higher one catches more, with more false alarms.  "
    "[default: the model's]",
)
@format_option("text", "json")
@wordnet_option
def check(
    paths: tuple[Path, ...],
    model: Path | None,
    pretrained: str | None,
    show_all: bool,
    threshold: float | None,
    format_name: str,
    wordnet: str | None,
) -> None:
    """Show each doubtful preposition in its sentence, with its place and ranked alternatives.

    A FILE is plain text or, if its name ends in .conllu, a parse. The pretrained model is
    downloaded at its first use, and then works offline. A text with no flag may have errors.

    \b
    Examples:
      prepablate choice check essay.txt
      prepablate choice check essay.conllu --model english.npz --all --format json
    """
    from prepablate_engine.choice.checking import CheckedUse
    from prepablate_engine.choice.corpus import corpus_files
    from prepablate_tui.rows import write_json

    if model and pretrained:
        raise SettingError("pretrained", f"give it or {mention('model')}, not both")
    files = corpus_files(paths)
    if model:
        check_file, caveat = _trained_checker(model, wordnet, threshold)
    else:
        check_file, caveat = _pretrained_checker(pretrained or DEFAULT_PRETRAINED, threshold)
    tally = Counter[str]()

    def shown() -> Iterator[CheckedUse]:
        for use in chain.from_iterable(map(check_file, files)):
            tally["unknown" if use.probability is None else "checked"] += 1
            tally["flagged"] += use.flagged
            if show_all or use.flagged:
                yield use

    with announced(f"Checking {counted(len(files), 'file')}", say):
        if format_name == "json":
            keys = [field.name for field in fields(CheckedUse)]
            records = (list(asdict(use).values()) for use in shown())
            # A file that cannot be read at all should leave no opening bracket behind.
            write_json(keys, chain(list(islice(records, 1)), records), sys.stdout)
        else:
            for use in shown():
                click.echo(printable(_described(use)))
    summary = f"Flagged {tally['flagged']:,} of {counted(tally['checked'], 'preposition')}."
    if tally["unknown"]:
        summary += f" The model has no class for {tally['unknown']:,} more."
    say(summary + caveat)


def _trained_checker(model: Path, wordnet: str | None, threshold: float | None) -> Checker:
    from prepablate_engine.choice.checking import check_file
    from prepablate_engine.choice.model_file import load_model
    from prepablate_engine.features.lexicons.wordnet import find_wordnet

    ranker, lexicon, caveat = load_model(model), find_wordnet(wordnet), ""
    if threshold is None and not all(ranker.thresholds.values()):
        caveat = " Its corpus was too small to set every threshold; see --threshold."
    return lambda path: check_file(path, ranker, lexicon, threshold), caveat


def _pretrained_checker(name: str, threshold: float | None) -> Checker:
    from prepablate_engine.choice.masked import MaskedModel
    from prepablate_engine.choice.masked_checking import check_file

    with announced(f"Fetching {name}", say):
        model = MaskedModel(name)
    caveat = (
        "\nNot checked: missing or needless prepositions, other grammar, and any word but "
        f"these {len(KNOWN_PREPOSITIONS)}: {', '.join(sorted(KNOWN_PREPOSITIONS))}. "
        "A wrong one that could pass for English is often missed."
    )
    return lambda path: check_file(path, model, threshold), caveat


def _described(use: "CheckedUse") -> str:
    """The first line is as compilers write it, so that editors can go to the place."""
    heading = f'{use.file}:{use.line}:{use.column}: "{use.written}"'
    if use.probability is None:
        heading += " is not checked"
    else:
        others = [each for each in use.suggestions if each.preposition != use.written]
        alternatives = ", ".join(
            f"{each.preposition} {_percent(each.probability)}"
            for each in others[:SHOWN_SUGGESTIONS]
        )
        opinion = "is doubtful" if use.flagged else "passes"
        heading += f" {opinion} ({_percent(use.probability)}). Alternatives: {alternatives}"
    return f"{heading}\n    {use.sentence}"


def _percent(probability: float) -> str:
    return "<0.1%" if probability < 0.001 else f"{probability:.1%}"

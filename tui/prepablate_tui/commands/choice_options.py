"""The options that the `choice` commands share."""

from collections.abc import Sequence
from pathlib import Path

import click

from prepablate_tui.commands.options import Decorator, folder_or_name, split_names

CORPUS = click.Path(exists=True, path_type=Path)

corpora_argument = click.argument(
    "corpora", metavar="CORPUS...", nargs=-1, required=True, type=CORPUS
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**31),
    default=0,
    metavar="N",
    help="For everything that is drawn at random.  [default: 0]",
)
counts_option = click.option(
    "--counts",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    metavar="FILE",
    help="Trigram counts for the baseline, as in 'depends on the 12'.  [default: the corpus's]",
)


def evaluation_option(text: str) -> Decorator:
    return click.option(
        "--eval", "evaluation", multiple=True, type=CORPUS, metavar="PATH", help=text
    )


def pretrained_option(text: str) -> Decorator:
    return click.option("--pretrained", type=folder_or_name, metavar="MODEL", help=text)


def names_option(option: str, default: str, among: Sequence[str] = ()) -> Decorator:
    """Names with commas between them, each kept once. Any will do, unless `among` lists them."""

    def names(_context: click.Context, _option: click.Parameter, given: list[str]) -> list[str]:
        chosen = list(dict.fromkeys(map(str.lower, split_names(given))))
        if among and (unknown := [name for name in chosen if name not in among]):
            raise click.BadParameter(f"{unknown[0]!r} is none of {', '.join(among)}.")
        return chosen

    text = f"Any of {', '.join(among)}." if among else "Such as in,on,at."
    return click.option(
        option, multiple=True, metavar="NAMES", callback=names, help=f"{text}  [default: {default}]"
    )

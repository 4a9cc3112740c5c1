"""`prepablate choice`: which preposition belongs here?"""

import click

from prepablate_tui.commands.choice_check import check
from prepablate_tui.commands.choice_experiments import evaluate, extract
from prepablate_tui.commands.choice_train import train


@click.group(
    short_help="Learn which preposition belongs, and find wrong ones.",
    commands=[extract, evaluate, train, check],
)
def choice() -> None:
    """Learn from any English text which preposition belongs in a context, and find wrong ones.

    A CORPUS is a file or a folder: CoNLL-U, or plain text, which goes through spaCy.

    \b
    Examples:
      prepablate choice check essay.txt
      prepablate choice train gum/train --model english.npz
      prepablate choice evaluate gum/train --eval gum/dev
    """

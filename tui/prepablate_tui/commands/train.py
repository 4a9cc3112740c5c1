"""`prepablate train`"""

from pathlib import Path

import click

from prepablate_tui.commands.options import store_option


@click.command(short_help="Train a model on the sets that a study recommends.")
@click.argument("study", required=False)
@click.option(
    "--model",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Where to save it.",
)
@click.option(
    "--subset",
    multiple=True,
    metavar="A,B,...",
    help="The sets to use.  [default: the recommended subset, or else all]",
)
@click.option("--all-sets", is_flag=True, help="Use every set.")
@click.option(
    "--by",
    metavar="GROUPING",
    help="Where the study has several.  [default: the one whose subset scored best]",
)
@click.option(
    "--allow-code",
    is_flag=True,
    help="Run the rule files and learner that a store from elsewhere names.",
)
@store_option
def train(
    study: str | None,
    model: Path,
    subset: tuple[str, ...],
    all_sets: bool,
    by: str | None,
    allow_code: bool,
    store: Path,
) -> None:
    """Fit the learner of STUDY, or of the newest, on all its training instances, and save it for
    `prepablate predict`. Evaluation and holdout instances are not trained on.

    \b
    Examples:
      prepablate train --model outcome.npz
      prepablate train semeval --subset h,c,hr --model senses.npz
    """
    from prepablate_engine.models.training import Wanted, train_to_file
    from prepablate_store.store import Store
    from prepablate_tui.terminal import say, waiting

    with waiting("Reading the study's data, and fitting"):
        wanted = Wanted(",".join(subset), all_sets, by)
        notes = train_to_file(Store(store), study, wanted, model, allow_code=allow_code)
    for note in notes:
        say(note)

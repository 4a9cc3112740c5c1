"""`prepablate choice train`"""

import sys
from pathlib import Path

import click

from prepablate_engine.runner.waiting import announced
from prepablate_engine.wording import counted
from prepablate_tui.commands.choice_options import (
    corpora_argument,
    counts_option,
    evaluation_option,
    names_option,
)
from prepablate_tui.commands.options import wordnet_option
from prepablate_tui.terminal import say


@click.command(short_help="Train a model that ranks prepositions.")
@corpora_argument
@click.option(
    "--model",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Where to save it.",
)
@evaluation_option("Other correct text to score the model on. It decides nothing.")
@names_option("--prepositions", "the nine most frequent")
@counts_option
@wordnet_option
def train(
    corpora: tuple[Path, ...],
    model: Path,
    evaluation: tuple[Path, ...],
    prepositions: list[str],
    counts: str | None,
    wordnet: str | None,
) -> None:
    """Train a model that gives each common preposition its probability in a context.

    It learns from the CORPUS, which should be correct English, and from WordNet's glosses.
    Probabilities and the threshold for flags are set by cross-validation on the CORPUS.

    \b
    Example:
      prepablate choice train gum/train --eval gum/dev --model english.npz
    """
    with announced("Loading the libraries", say):
        from prepablate_engine.choice import assessment, model_file, training
        from prepablate_engine.choice.cases import read_cases, require_unseen
        from prepablate_engine.choice.corpus import corpus_files
        from prepablate_engine.features.lexicons.wordnet import find_wordnet
        from prepablate_tui.reports.plain import as_table, screen_width
        from prepablate_tui.reports.ranker import ranker_report

    model_file.check_destination(model)
    lexicon = find_wordnet(wordnet)
    files, other_files = corpus_files(corpora), corpus_files(evaluation)
    with announced(f"Reading {counted(len(files) + len(other_files), 'file')}", say):
        cases = read_cases(files, lexicon)
        unseen = read_cases(other_files, lexicon) if other_files else []
    require_unseen(cases, unseen)
    chosen = training.choose_prepositions(cases, prepositions)
    with announced(f"Training on {counted(len(cases), 'preposition')} and WordNet's glosses", say):
        trained = training.train(cases, chosen, lexicon.glosses())
        model_file.save_model(trained.ranker, model)
    say(f"Wrote {model}")
    with announced("Scoring the model", say):
        assessments = {"Cross-validation": assessment.assess_folds(trained, counts)}
        if unseen:
            assessments["Evaluation"] = assessment.assess_unseen(trained, unseen, counts, lexicon)
    sys.stdout.write(as_table(ranker_report(trained.ranker, assessments), screen_width()))

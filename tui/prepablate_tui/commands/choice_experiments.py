"""`prepablate choice extract` and `evaluate`: a balanced dataset for each preposition."""

from pathlib import Path
from typing import Any

import click

from prepablate_engine.choice.experiments import TABLES, series_name, series_requests
from prepablate_engine.choice.prepositions import (
    DEFAULT_PRETRAINED,
    PAPER_PREPOSITIONS,
    TO_WITHOUT_INFINITIVES,
)
from prepablate_engine.features.choice_sets import CATEGORIES
from prepablate_engine.runner.waiting import announced
from prepablate_engine.settings import Choice, Extraction, Inputs, Method
from prepablate_engine.wording import counted
from prepablate_store.errors import SettingError
from prepablate_tui.commands.choice_options import (
    corpora_argument,
    counts_option,
    evaluation_option,
    names_option,
    pretrained_option,
    seed_option,
)
from prepablate_tui.commands.options import engine_options, wordnet_option
from prepablate_tui.terminal import printable, say


@click.command(short_help="Write a balanced feature file for each preposition.")
@corpora_argument
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the feature files.",
)
@names_option("--prepositions", "the nine most frequent")
@names_option("--categories", "all", list(CATEGORIES))
@seed_option
@wordnet_option
@click.option("--compress", is_flag=True, help="Write NAME.feats.zst.")
@click.option("--force", is_flag=True, help="Replace feature files that hold other instances.")
def extract(
    corpora: tuple[Path, ...],
    out: Path,
    prepositions: list[str],
    categories: list[str],
    seed: int,
    wordnet: str | None,
    compress: bool,
    force: bool,
) -> None:
    """Write a feature file for each preposition: all its uses, and as many of the others.

    For `run`, the grouping wfr is the categories and fer the words that they describe.

    \b
    Example:
      prepablate choice extract gum/train --out choice --categories head,gr,ne,wn,window
      prepablate run choice --by wfr --learner voted-perceptron --param degree=2
    """
    from prepablate_engine.choice.cases import read_cases
    from prepablate_engine.choice.corpus import corpus_files
    from prepablate_engine.choice.samples import export_datasets, most_frequent, require_present
    from prepablate_engine.features.lexicons.wordnet import find_wordnet
    from prepablate_engine.runner.signals import ended_by_signals

    with ended_by_signals(), announced("Extracting features", say):
        cases = read_cases(corpus_files(corpora), find_wordnet(wordnet))
        require_present(cases, prepositions)
        datasets = tuple(prepositions or most_frequent(cases))
        choice = Choice(datasets, tuple(categories or CATEGORIES), seed)
        written = export_datasets(cases, choice, out, compress=compress, force=force)
    instances = counted(written.total(), "instance")
    click.echo(printable(f"Wrote {instances} for {', '.join(written)} to {out}"))


@click.command(short_help="Repeat the paper's experiments on a corpus.")
@corpora_argument
@evaluation_option("Correct text for error detection.  [default: a fifth of the documents]")
@names_option("--tables", "all", TABLES)
@names_option("--prepositions", ", ".join(PAPER_PREPOSITIONS))
@click.option("--cv", type=int, default=10, metavar="K", show_default=True, help="Folds.")
@click.option(
    "--repeats", type=int, default=10, metavar="N", show_default=True, help="Of cross-validation."
)
@seed_option
@counts_option
@pretrained_option(f"Add this masked language model, such as {DEFAULT_PRETRAINED}, as a detector.")
@wordnet_option
@click.option(
    "--name", metavar="NAME", help="How the studies' names begin.  [default: choice and a hash]"
)
@engine_options
def evaluate(
    corpora: tuple[Path, ...],
    evaluation: tuple[Path, ...],
    tables: list[str],
    prepositions: list[str],
    cv: int,
    repeats: int,
    seed: int,
    counts: str | None,
    pretrained: str | None,
    wordnet: str | None,
    name: str | None,
    **options: Any,
) -> None:
    """Make De Felice and Pulman's tables: the voted perceptron's degree, the categories of
    features, and error detection beside a trigram baseline. A fourth adds lexical features.

    The fits belong to studies like any other, so the same command again resumes, and `report`
    exports the tables.

    \b
    Examples:
      prepablate choice evaluate gum/train --eval gum/dev
      prepablate choice evaluate essays/ --tables degree --prepositions in,on,at
    """
    from prepablate_engine.runner.orders import Series
    from prepablate_tui.starting import start

    if pretrained and tables and "detection" not in tables:
        raise SettingError("pretrained", "it adds to the table detection, which is not asked for")
    datasets = prepositions or list(PAPER_PREPOSITIONS)
    if "to" in datasets and TO_WITHOUT_INFINITIVES not in datasets:
        datasets.append(TO_WITHOUT_INFINITIVES)
    inputs = Inputs(
        train=tuple(str(path.absolute()) for path in corpora),
        evaluation=tuple(str(path.absolute()) for path in evaluation),
        extraction=Extraction(wordnet=wordnet),
        choice=Choice(tuple(datasets), (), seed, counts, pretrained),
    )
    method = Method(cv=cv, repeats=repeats, seed=seed)
    with announced("Reading the inputs", say):
        requests = series_requests(
            name or series_name(inputs, method), inputs, method, tables or TABLES
        )
    start(Series(tuple(requests)), **options)

"""`prepablate extract`: from corpora to feature files."""

import sys
from pathlib import Path
from typing import Any

import click

from prepablate_engine.declaration import built
from prepablate_engine.machine import limit_threads
from prepablate_engine.notices import notices_to
from prepablate_engine.runner.waiting import announced
from prepablate_engine.settings import Extraction
from prepablate_engine.wording import counted
from prepablate_tui.commands.options import setting_options
from prepablate_tui.terminal import printable, say


@click.command(short_help="Turn sentences into feature files.")
@click.argument(
    "corpora", metavar="CORPUS...", nargs=-1, type=click.Path(exists=True, path_type=Path)
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the feature files.  [required]",
)
@click.option(
    "--label",
    metavar="NAME",
    help="The MISC key, or the column's name or number, that holds the sense.",
)
@setting_options(Extraction)
@click.option("--list-rules", is_flag=True, help="Describe the finders and extractors, and exit.")
@click.option("--compress", is_flag=True, help="Write NAME.feats.zst, about a sixth of the size.")
@click.option("--force", is_flag=True, help="Replace feature files that hold other instances.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes to use.  [default: all cores]",
)
def extract(
    corpora: tuple[Path, ...],
    out: Path | None,
    label: str | None,
    list_rules: bool,
    compress: bool,
    force: bool,
    jobs: int | None,
    **options: Any,
) -> None:
    """Turn sense-labelled sentences into one feature file per preposition.

    A CORPUS is a file or a folder: SemEval XML with its keys and parses beside it, CoNLL-U (Plus),
    STREUSLE's .conllulex, or a table of sentence and sense with the preposition marked, as in
    "She sat [on] the wall." Text without a parse goes through spaCy.

    \b
    Examples:
      prepablate extract semeval/train --out features/train
      prepablate extract semeval/train --embeddings FacebookAI/roberta-base --out features/train
      prepablate extract corpus.conllu --label Sense --out features
      prepablate extract sentences.csv --finders h,c --extractors w,l,ln --out features
    """
    extraction = built(Extraction, options)
    if list_rules:
        _list_rules(extraction)
        return
    if not corpora or out is None:
        raise click.UsageError(f"Missing {'option --out' if corpora else 'argument CORPUS'}.")

    from prepablate_engine.features.corpora.reading import corpus_files
    from prepablate_engine.features.export import export_features
    from prepablate_engine.runner.resources import default_jobs
    from prepablate_engine.runner.signals import ended_by_signals

    if jobs:
        limit_threads(jobs)
    files = corpus_files(corpora)
    hidden = len(files) == 1 or not sys.stderr.isatty()
    bar = click.progressbar(files, label="Extracting", file=sys.stderr, hidden=hidden)
    waiting = announced(f"Extracting from {counted(len(files), 'file')}", say) if hidden else bar
    with ended_by_signals(), notices_to(say), waiting:
        summary = export_features(
            files,
            out,
            extraction,
            label=label,
            jobs=jobs or default_jobs(),
            compress=compress,
            force=force,
            on_file_done=lambda: bar.update(1),
        )
    instances = counted(summary.written.total(), "instance")
    prepositions = counted(len(summary.written), "preposition")
    click.echo(f"Wrote {instances} of {prepositions} to {printable(out)}")
    if summary.left_out:
        reasons = (f"{count:,} with {reason}" for reason, count in sorted(summary.left_out.items()))
        say(f"Left out: {', '.join(reasons)}.")
    if summary.without_features:
        say(f"Kept {summary.without_features:,} in which these rules find nothing.")
    for note in summary.notes:
        say(note)


def _list_rules(extraction: Extraction) -> None:
    from prepablate_engine.features.registry import Registry

    registry = Registry.load(extraction.rules)
    page = click.HelpFormatter()
    with page.section("Finders"):
        page.write_dl([(rule.name, rule.description) for rule in registry.finders.values()])
    with page.section("Extractors"):
        page.write_dl(
            [
                (rule.name, rule.description + (f" (--{rule.needs})" if rule.needs else ""))
                for rule in registry.extractors.values()
            ]
        )
    click.echo(printable(page.getvalue()), nl=False)

"""`prepablate predict`"""

import sys
from pathlib import Path
from typing import Any

import click

from prepablate_engine.settings import Extraction
from prepablate_tui.commands.options import setting_options

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FORMATS = ("table", "csv", "json")


@click.command(short_help="Label new data, or tag a text's prepositions, with a model.")
@click.argument(
    "paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--model", required=True, type=EXISTING_FILE, metavar="FILE", help="From `train`.")
@click.option(
    "--descriptions",
    type=EXISTING_FILE,
    metavar="FILE",
    help="A table with the columns label and description, and perhaps preposition.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="[default: table; with --out, json or csv by its suffix]",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write to this file.  [default: standard output]",
)
@click.option(
    "--allow-code",
    is_flag=True,
    help="Load the pickled estimator or rule files of a model from elsewhere, or download "
    "the pretrained model that it names.",
)
@setting_options(
    Extraction,
    only=["rules", "embeddings", "wordnet", "verbnet", "framenet", "cpa", "oxford", "reparse"],
)
def predict(
    paths: tuple[Path, ...],
    model: Path,
    descriptions: Path | None,
    format_name: str | None,
    out: Path | None,
    allow_code: bool,
    **extraction: Any,
) -> None:
    """Give each instance in the FILEs a label, and the probability that it is right.

    A table needs only the columns that the model keeps. A model of senses also takes plain text
    and CoNLL-U, and finds the prepositions itself. Where there are labels, it says the score.
    Rules and lexicons are looked for where they were in training, unless you say otherwise.

    \b
    Examples:
      prepablate predict new.csv --model outcome.npz --out labelled.csv
      prepablate predict essay.txt --model senses.npz --descriptions senses.csv
    """
    from prepablate_engine.models.descriptions import read_descriptions
    from prepablate_engine.models.model_file import load_model
    from prepablate_engine.models.prediction import check_destination, predict_files
    from prepablate_tui.frames import format_by_suffix, save_frame, write_frame
    from prepablate_tui.terminal import say, waiting

    format_name = format_name or (format_by_suffix(out) if out else "table")
    if out:
        check_destination(out)
    with waiting("Predicting"):
        loaded = load_model(model, allow_code=allow_code, embeddings=extraction["embeddings"])
        loaded = loaded.with_extraction(extraction)
        meanings = read_descriptions(descriptions) if descriptions else None
        predicted = predict_files(paths, loaded, meanings)
    if out:
        inputs = [*paths, model, *filter(None, [descriptions])]
        save_frame(predicted.rows, out, inputs, format_name)
    elif format_name == "table":
        write_frame(predicted.brief_rows, "table", sys.stdout)
    else:
        write_frame(predicted.rows, format_name, sys.stdout)
    for note in predicted.notes:
        say(note)

"""The pretrained checker's figures in docs/choice.md.

    python benchmarks/checker.py gum GUM_FOLDER/train     how its threshold was set
    python benchmarks/checker.py learners TEXT MARKS      on learners' own errors

MARKS is a tab-separated table with the columns line, column and is_error.
"""

import random
import re
import sys
from pathlib import Path

import numpy as np
import polars as pl

from prepablate_engine.choice.masked import MaskedModel
from prepablate_engine.choice.masked_checking import ODDS_IF_WRITTEN, check_file, uses_in
from prepablate_engine.choice.prepositions import DEFAULT_PRETRAINED, KNOWN_PREPOSITIONS

SAMPLE = 4000
SPOKEN = re.compile("conversation|vlog|podcast|court")


def on_correct_text(model: MaskedModel, folder: str) -> None:
    """The masked word is never seen, so one pass scores every error that could be put there."""
    files = [file for file in sorted(Path(folder).glob("*.conllu")) if not SPOKEN.search(file.name)]
    places = random.Random(0).sample([use.place for f in files for use in uses_in(f)], SAMPLE)
    words = [KNOWN_PREPOSITIONS.index(text[slice(*span)].lower()) for text, [span] in places]
    is_written = np.eye(len(KNOWN_PREPOSITIONS), dtype=bool)[words]
    chances = model.probabilities(places)
    boosted = chances * ODDS_IF_WRITTEN
    if_written = boosted / (chances.sum(axis=1, keepdims=True) - chances + boosted)
    errors = is_written.mean(axis=0) * ~is_written
    print(f"The writer's word is first for {np.mean(chances.argmax(axis=1) == words):.1%}")
    for threshold in 0.003, 0.005, 0.01, 0.02:
        flagged = if_written < threshold
        caught = errors[flagged].sum() / errors.sum()
        print(f"{threshold}: {flagged[is_written].mean():.2%} false alarms, {caught:.1%} caught")


def on_learners_text(model: MaskedModel, text: str, marks: str) -> None:
    flagged = {(u.line, u.column) for u in check_file(Path(text), model, None) if u.flagged}
    table = pl.read_csv(marks, separator="\t")
    for is_error, name in (True, "errors"), (False, "correct prepositions"):
        places = set(table.filter(is_error=is_error).select("line", "column").iter_rows())
        print(f"Flagged {len(places & flagged)} of {len(places)} {name}")


if __name__ == "__main__":
    measure = {"gum": on_correct_text, "learners": on_learners_text}[sys.argv[1]]
    measure(MaskedModel(DEFAULT_PRETRAINED), *sys.argv[2:])

"""The datasets of `choice evaluate`, read straight from corpora so that a study can resume."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from random import Random

import polars as pl

from prepablate_engine.choice.cases import Case, read_cases, require_unseen
from prepablate_engine.choice.corpus import corpus_files
from prepablate_engine.choice.masked import MaskedModel
from prepablate_engine.choice.mistakes import with_mistakes
from prepablate_engine.choice.prepositions import (
    COMMON_PREPOSITIONS,
    KNOWN_PREPOSITIONS,
    preposition_of,
)
from prepablate_engine.choice.samples import balanced, feature_row, label, require_present
from prepablate_engine.choice.trigrams import TrigramBaseline, trigram_baseline
from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.data.values import COMPUTED_DETAIL
from prepablate_engine.features.datasets import feature_dataset, row_frame
from prepablate_engine.features.embeddings.embedder import unbracketed
from prepablate_engine.features.lexicons.wordnet import WordNet, find_wordnet
from prepablate_engine.settings import Choice, Inputs
from prepablate_store.errors import UserError, mention

HELD_OUT_DOCUMENTS = 0.2

_wordnet = lru_cache(maxsize=1)(find_wordnet)


def read_datasets(
    inputs: Inputs, choice: Choice, wanted: Collection[str] | None
) -> Iterator[Dataset]:
    """A dataset for each preposition, with errors put into its evaluation text.

    If that text is the training corpus itself, some documents are held out for it.
    """
    wordnet = _wordnet(inputs.extraction.wordnet)
    training = _cases(inputs.train, wordnet)
    require_present(training, choice.datasets)
    evaluation: list[Case] = []
    if inputs.evaluation == inputs.train:
        training, evaluation = _hold_out(training, choice.seed)
    elif inputs.evaluation:
        evaluation = _cases(inputs.evaluation, wordnet)
        require_unseen(training, evaluation)
    baseline = trigram_baseline(training, choice.counts) if evaluation else None
    model = MaskedModel(choice.pretrained) if choice.pretrained else None
    for name in choice.datasets:
        if wanted is None or name in wanted:
            cases = balanced(training, name, choice.seed)
            rows = (feature_row(case, name, choice.categories) for case in cases)
            frames: dict[Role, pl.DataFrame] = {"train": row_frame(rows)}
            if baseline:
                frames["evaluation"] = _with_errors(evaluation, name, choice, baseline, wordnet)
                if model:
                    frames["evaluation"] = _with_picks(frames["evaluation"], name, model)
            yield feature_dataset(name, frames, ())


def _cases(paths: Sequence[str], wordnet: WordNet) -> list[Case]:
    files = tuple(corpus_files(paths))
    stamps = tuple((status.st_mtime_ns, status.st_size) for status in map(Path.stat, files))
    return _remembered_cases(files, stamps, wordnet)


@lru_cache(maxsize=2)
def _remembered_cases(files: Sequence[Path], _stamps: object, wordnet: WordNet) -> list[Case]:
    """Several studies read the same corpora, and parsing them is slow."""
    return read_cases(files, wordnet)


def _hold_out(cases: list[Case], seed: int) -> tuple[list[Case], list[Case]]:
    documents = sorted({case.document for case in cases})
    if len(documents) < 2:
        raise UserError(
            f"The corpus is too small to hold some of it out. Give more, or "
            f"{mention('evaluation')}."
        )
    held = set(Random(seed).sample(documents, max(1, round(HELD_OUT_DOCUMENTS * len(documents)))))
    return (
        [case for case in cases if case.document not in held],
        [case for case in cases if case.document in held],
    )


def _with_errors(
    cases: list[Case], dataset: str, choice: Choice, baseline: TrigramBaseline, wordnet: WordNet
) -> pl.DataFrame:
    """Half of the target's uses get another word, and half of the other uses get the target.

    The label says what belongs there. The view `choice_cases` shows the `details`.
    """
    cases, target = balanced(cases, dataset, choice.seed), preposition_of(dataset)
    draw = Random(f"{choice.seed} {dataset} mistakes")
    others = [word for word in COMMON_PREPOSITIONS if word != target]
    wrong_words = {}
    for own in True, False:
        places = [place for place, case in enumerate(cases) if (case.written == target) == own]
        for place in draw.sample(places, len(places) // 2):
            wrong_words[place] = draw.choice(others) if own else target
    rows, details = [], []
    for case, shown in zip(cases, with_mistakes(cases, wrong_words, wordnet), strict=True):
        row = feature_row(shown, dataset, choice.categories)
        rows.append(
            replace(
                row, identifier=case.identifier, label=label(case, dataset), group=case.document
            )
        )
        words = {"original": case.written, "written": shown.written}
        details.append(json.dumps({"target": target, **words, "trigram": baseline.pick(shown)}))
    return row_frame(rows).with_columns(details=pl.Series(details, dtype=pl.String))


def _with_picks(rows: pl.DataFrame, dataset: str, model: MaskedModel) -> pl.DataFrame:
    """Add to the `details` the preposition that a pretrained model finds the likeliest."""
    if rows.is_empty():
        return rows
    places = unbracketed(rows["sentence"].to_list(), preposition_of(dataset))
    chances = iter(model.cached_probabilities([each for each in places if each]))
    picks = (KNOWN_PREPOSITIONS[next(chances).argmax()] if each else "" for each in places)
    details = [
        json.dumps(json.loads(own) | {"model": model.origin, COMPUTED_DETAIL: pick})
        for own, pick in zip(rows["details"], picks, strict=True)
    ]
    return rows.with_columns(details=pl.Series(details))

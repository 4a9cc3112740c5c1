"""A ranker as a NumPy archive of numbers and UTF-8 text. Loading one runs no code."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from prepablate_engine.choice.glosses import gloss_queries
from prepablate_engine.choice.linear import Floats, Vocabulary
from prepablate_engine.choice.ranker import LinearModel, Ranker
from prepablate_engine.features.corpora.sentence import Scheme
from prepablate_engine.files.model_archive import ModelArchive, json_bytes

# Raise the format whenever a feature's name or meaning changes.
ARCHIVE = ModelArchive("prepablate_choice", format=1)
check_destination = ARCHIVE.check_destination


def save_model(ranker: Ranker, path: Path) -> None:
    header = {
        "prepositions": ranker.prepositions,
        "thresholds": {scheme.value: value for scheme, value in ranker.thresholds.items()},
    }
    arrays: dict[str, Any] = {"mixing": ranker.mixing}
    for name, scorer in ("corpus", ranker.corpus), ("glosses", ranker.glosses):
        arrays[f"{name}_features"] = json_bytes(scorer.vocabulary.names)
        arrays[f"{name}_weights"] = scorer.weights
    ARCHIVE.save(path, header, arrays)


def load_model(path: Path) -> Ranker:
    with ARCHIVE.opened(path) as (header, archive):
        return _ranker(header, archive)


def _ranker(header: dict[str, Any], archive: Any) -> Ranker:
    prepositions = list(map(str, header["prepositions"]))

    def weights(name: str, inputs: int) -> Floats:
        array = archive[name]
        if array.shape != (inputs + 1, len(prepositions)) or not np.isfinite(array).all():
            raise ValueError(name)
        return array

    def scorer(name: str) -> LinearModel:
        names = json.loads(archive[f"{name}_features"].tobytes())
        return LinearModel(Vocabulary(names), weights(f"{name}_weights", len(set(names))))

    return Ranker(
        prepositions,
        scorer("corpus"),
        scorer("glosses"),
        weights("mixing", len(prepositions) * (1 + len(gloss_queries([])))),
        {scheme: float(header["thresholds"][scheme.value]) for scheme in Scheme},
    )

"""A ranker as a NumPy archive of numbers and UTF-8 text. Loading one runs no code."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from prepablate_engine.choice.glosses import gloss_queries
from prepablate_engine.choice.linear import Floats, Vocabulary
from prepablate_engine.choice.ranker import LinearModel, Ranker
from prepablate_engine.features.corpora.sentence import Scheme
from prepablate_engine.files.limits import MAX_FILE_BYTES
from prepablate_engine.files.saving import saving
from prepablate_store.errors import InputError, mention

# Raise this whenever a feature's name or meaning changes.
FORMAT = 1
HEADER = "prepablate_choice"
_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def check_destination(path: Path) -> None:
    """Refuse, before training, a path that cannot be written or whose file is not a model."""
    if not path.parent.is_dir():
        raise InputError(path, "its folder does not exist")
    if path.exists() and path.stat().st_size and not _is_model(path):
        raise InputError(
            path, f"this file exists and is not a model. Choose another {mention('model')}"
        )


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{HEADER}.npy" in archive.namelist()
    except _DAMAGE:
        return False


def save_model(ranker: Ranker, path: Path) -> None:
    header = {
        "format": FORMAT,
        "prepositions": ranker.prepositions,
        "thresholds": {scheme.value: value for scheme, value in ranker.thresholds.items()},
    }
    arrays: dict[str, Any] = {HEADER: _json_bytes(header), "mixing": ranker.mixing}
    for name, scorer in ("corpus", ranker.corpus), ("glosses", ranker.glosses):
        arrays[f"{name}_features"] = _json_bytes(scorer.vocabulary.names)
        arrays[f"{name}_weights"] = scorer.weights
    with saving(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)


def _json_bytes(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def load_model(path: Path) -> Ranker:
    if not _is_model(path):
        raise InputError(path, "this is not a model. Make one with `prepablate choice train`")
    try:
        with np.load(path, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_FILE_BYTES:
                raise InputError(path, "it is too large to be a model")
            header = json.loads(archive[HEADER].tobytes())
            if header["format"] != FORMAT:
                raise InputError(path, "another version of prepablate made it. Train it again")
            return _ranker(header, archive)
    except _DAMAGE as error:
        raise InputError(path, "the model is damaged. Train it again") from error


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

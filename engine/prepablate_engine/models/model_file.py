"""A model as a file. docs/models.md describes its members."""

import hashlib
import io
import json
import pickle
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from prepablate_engine.consent import Consent, Download, require_consent, settings_from_model
from prepablate_engine.data.column_types import ColumnType
from prepablate_engine.data.encoding import Encoding
from prepablate_engine.data.vectors import VectorRule
from prepablate_engine.declaration import conformed
from prepablate_engine.features.embeddings.hub import needs_download
from prepablate_engine.files.model_archive import ModelArchive, json_bytes
from prepablate_engine.metrics import metric_named
from prepablate_engine.models.calibration import Calibration
from prepablate_engine.models.model import Classifier, Model
from prepablate_engine.models.predictors import Linear, Pickled, Predictor
from prepablate_store.errors import InputError

# Raise the format whenever a member, a pickled class or a feature's meaning changes.
ARCHIVE = ModelArchive("prepablate_model", format=1)
PICKLE = "a pickled estimator"
_ABOUT = {each.name: each.type for each in fields(Model) if each.name != "classifiers"}


def save_model(model: Model, path: Path) -> None:
    """Its code needs no further consent from the user who trained it."""
    arrays: dict[str, Any] = {}
    described = {
        name: _described(classifier, f"{place}_", arrays)
        for place, (name, classifier) in enumerate(model.classifiers.items())
    }
    header = {name: getattr(model, name) for name in _ABOUT} | {"inputs": asdict(model.inputs)}
    ARCHIVE.save(path, header | {"classifiers": described}, arrays)
    pickled = any(isinstance(each.predictor, Pickled) for each in model.classifiers.values())
    download = filter(None, [model.inputs.extraction.embeddings])
    if (code := [*[PICKLE] * pickled, *_rule_files(model), *download]) and path.is_file():
        Consent(_digest(path.read_bytes())).give(code)


def _described(classifier: Classifier, prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """Its part of the header. What is large goes into `arrays`."""
    predictor, linear = classifier.predictor, None
    arrays[f"{prefix}columns"] = json_bytes(classifier.columns.to_list())
    if isinstance(predictor, Linear):
        arrays[f"{prefix}weights"] = predictor.weights
        linear = {
            "intercepts": predictor.intercepts.tolist(),
            "encoding": predictor.encoding and predictor.encoding.to_json(),
            "tie": predictor.tie,
            "normalised": predictor.normalised,
        }
    else:
        from prepablate_engine.learners.parcel import pack

        arrays[f"{prefix}pickle"] = np.frombuffer(pack(predictor), dtype=np.uint8)
    return {
        "labels": classifier.labels,
        "column_types": list(map(asdict, classifier.column_types)),
        "linear": linear,
        "calibration": asdict(classifier.calibration),
        "instances": classifier.instances,
        "studied": classifier.studied,
        "positive": classifier.positive,
        "vector_rules": list(map(asdict, classifier.vector_rules)),
    }


def load_model(path: Path, *, allow_code: bool = False, embeddings: str | None = None) -> Model:
    """A pickle, a file of rules to run later, or a download needs this user's consent.

    Given other `embeddings`, the pretrained model that it names will not be fetched.
    """
    content = path.read_bytes()
    with (
        settings_from_model(path, _digest(content), allow_code=allow_code),
        ARCHIVE.opened(path, io.BytesIO(content)) as (header, archive),
    ):
        classifiers = {
            name: _classifier(path, saved, f"{place}_", archive)
            for place, (name, saved) in enumerate(header["classifiers"].items())
        }
        about = {name: conformed(kind, header[name]) for name, kind in _ABOUT.items()}
        model = Model(**about, classifiers=classifiers)
        if not classifiers:
            raise ValueError("classifiers")
        metric_named(model.metric)
        for code in _rule_files(model):
            require_consent(code)
        if (name := model.inputs.extraction.embeddings) and not embeddings:
            require_consent(Download(name), is_needed=needs_download(name, "embeddings"))
    return model


def _rule_files(model: Model) -> list[str]:
    return [f"the rules in {path}" for path in model.inputs.extraction.rules]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _classifier(path: Path, saved: dict[str, Any], prefix: str, archive: Any) -> Classifier:
    labels = conformed(list[str], saved["labels"])
    columns = pl.Series(json.loads(archive[f"{prefix}columns"].tobytes()), dtype=pl.String)
    types = [ColumnType(**each) for each in saved["column_types"]]
    calibration = conformed(Calibration, saved["calibration"])
    numbers = np.array([calibration.scale, *calibration.shifts])
    if numbers.shape != (len(labels) + 1,) or not np.isfinite(numbers).all():
        raise ValueError("calibration")
    if types and [each.name for each in types] != columns.to_list():
        raise ValueError("column_types")
    rules = conformed(list[VectorRule], saved["vector_rules"])
    if [rule.column for rule in rules] != columns.tail(len(rules)).to_list():
        raise ValueError("vector_rules")
    predictor: Predictor
    if saved["linear"]:
        weights = archive[f"{prefix}weights"]
        predictor = _linear(saved["linear"], weights, len(labels), columns, rules)
    else:
        predictor = _unpickled(path, archive[f"{prefix}pickle"].tobytes())
    return Classifier(
        labels,
        columns,
        types,
        predictor,
        calibration,
        int(saved["instances"]),
        saved["studied"],
        conformed(str | None, saved["positive"]),
        rules,
    )


def _linear(
    saved: dict[str, Any], weights: Any, labels: int, columns: pl.Series, vectors: list[VectorRule]
) -> Linear:
    encoding = saved["encoding"] and Encoding.from_json(saved["encoding"])
    intercepts = np.array(saved["intercepts"], dtype=np.float64)
    width = len(encoding.source) if encoding else len(columns)
    width += sum(len(rule.names) - 1 for rule in vectors)
    if weights.shape not in ((width, labels), (0, labels)) or intercepts.shape != (labels,):
        raise ValueError("weights")
    if not (np.isfinite(weights).all() and np.isfinite(intercepts).all()):
        raise ValueError("weights")
    if encoding and [rule.column for rule in encoding.rules] != columns.to_list():
        raise ValueError("encoding")
    return Linear(weights, intercepts, encoding, float(saved["tie"]), bool(saved["normalised"]))


def _unpickled(path: Path, packed: bytes) -> Pickled:
    require_consent(PICKLE)
    try:
        return pickle.loads(packed)
    except Exception as error:
        cause = f"its estimator cannot be loaded here ({type(error).__name__}: {error})"
        raise InputError(path, f"{cause}. Install what it needs, or train it again") from error

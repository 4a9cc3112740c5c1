"""A model's label and probability, or its number, for each instance of some files."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy import special

from prepablate_engine.arrays import Floats
from prepablate_engine.files.names import some
from prepablate_engine.metrics import metric_named
from prepablate_engine.models import new_data, scores, sentences
from prepablate_engine.models.descriptions import Descriptions, with_descriptions
from prepablate_engine.models.model import Model
from prepablate_engine.models.new_data import Batch
from prepablate_engine.models.predictors import Outputs
from prepablate_engine.planning import reading
from prepablate_engine.wording import counted
from prepablate_store.errors import InputError, SettingError, UserError

# In the order that they are shown. Those that say nothing for the input are left out.
COLUMNS = (
    *("file", "line", "column", "identifier", "preposition", "dataset"),
    *("label", "probability", "description", "gold", "sentence"),
)
LONGEST_HEADER = 4096


@dataclass(frozen=True)
class Predicted:
    rows: pl.DataFrame
    """Some of `COLUMNS`, for each instance in the order of the files."""
    scores: list[scores.Score]
    notes: list[str]

    @property
    def brief_rows(self) -> pl.DataFrame:
        """For a screen: rounded, and with no lone file's name, nor an identifier beside a place."""
        rows = self.rows.with_columns(
            pl.col("^probability$").round(3), (cs.matches("^label$") & cs.float()).round_sig_figs(6)
        )
        needless = ["file"] * ("file" in rows and rows["file"].n_unique() == 1)
        return rows.drop(needless + ["identifier"] * ("column" in rows))


def check_destination(path: Path) -> None:
    """A model does not know where its training data lies, so only predictions may be replaced."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return
    with path.open(encoding="utf-8", errors="replace") as file:
        first_line = re.search(r"\w.*", file.read(LONGEST_HEADER))
    header = first_line[0] if first_line else ""
    is_our_json = header.startswith('file":"')
    if not (is_our_json or set(re.findall(r"\w+", header)) <= set(COLUMNS)):
        raise InputError(path, "this file exists and holds no predictions. Choose another name")


def predict_files(
    paths: Sequence[Path], model: Model, descriptions: Descriptions | None = None
) -> Predicted:
    if descriptions is not None and any(each.is_regression for each in model.classifiers.values()):
        raise SettingError("descriptions", "the model predicts numbers, and has no labels")
    parts: dict[str, list[pl.DataFrame]] = defaultdict(list)
    values: dict[str, list[Floats]] = defaultdict(list)
    notes, unknown = list[str](), Counter[str]()
    reader = sentences.SentenceReader(model)
    for number, path in enumerate(_files(paths, model)):
        for batch in _batches(path, model, reader):
            rows = batch.rows.with_columns(
                file=pl.lit(str(path)), file_number=number, dataset=pl.lit(batch.dataset)
            )
            if batch.dataset in model.classifiers:
                rows = rows.hstack(_judged(batch, model, values[batch.dataset]))
            else:
                unknown[batch.dataset] += len(rows)
            parts[batch.dataset].append(rows)
            notes += batch.notes
    if unknown:
        lacking = f"The model has no classifier for {some(sorted(unknown))}"
        if len(unknown) == len(parts):
            raise UserError(f"{lacking}. It has one for {some(list(model.classifiers))}.")
        notes.append(f"{lacking}, so {counted(unknown.total(), 'instance')} got no label.")
    whole = {name: pl.concat(own, how="diagonal_relaxed") for name, own in parts.items()}
    found = [
        scores.score_of(model, name, rows, _joined(values[name]))
        for name, rows in whole.items()
        if "gold" in rows and "code" in rows
    ]
    scored = [each for each in found if each]
    if not parts:
        notes.append(
            "Found no preposition that the model knows." if model.is_of_senses else "No rows."
        )
    notes = [*dict.fromkeys(notes), *scores.described(model, scored)]
    return Predicted(_shown(list(whole.values()), model, descriptions), scored, notes)


def _files(paths: Sequence[Path], model: Model) -> list[Path]:
    if model.is_of_senses:
        return sentences.files_with_senses(paths)
    return reading.expand([str(path) for path in paths])


def _batches(path: Path, model: Model, reader: sentences.SentenceReader) -> Iterator[Batch]:
    if model.is_of_senses:
        if sentences.is_feature_file(path):
            return new_data.feature_batches(path, model)
        return reader.batches(path)
    kind = reading.kind_of_file(path, model.inputs)
    # This is what a file of no known suffix is taken for when no label was named.
    kind = reading.TABLE if kind is reading.FEATURE_FILES and ".feats" not in path.name else kind
    if kind.name != model.input_kind:
        raise InputError(path, f"this is {kind.name}, and the model is for {model.input_kind}")
    if kind is reading.TABLE:
        return new_data.table_batches(path, model)
    return new_data.sparse_batches(path, kind, model)


def _judged(batch: Batch, model: Model, kept_values: list[Floats]) -> pl.DataFrame:
    """Each instance's prediction. What else the metric needs is appended to `kept_values`."""
    classifier, codes, chances = model.classifiers[batch.dataset], [], []
    if classifier.is_regression:
        numbers = np.concatenate([each.values[0] for each in classifier.outputs(batch.values)])
        return pl.DataFrame({"code": numbers, "label": numbers})
    metric = metric_named(model.metric)
    for outputs in classifier.outputs(batch.values):
        probabilities = classifier.calibration.probabilities(outputs.evidence)
        codes.append(outputs.predicted)
        chances.append(np.take_along_axis(probabilities, outputs.predicted[None], axis=0)[0])
        if metric.needs_values:
            kept_values.append(outputs.values)
        elif metric.needs_probabilities:
            kept_values.append(_uncalibrated(outputs))
    code = np.concatenate(codes)
    labels = pl.Series(classifier.labels).gather(code)
    return pl.DataFrame({"code": code, "label": labels, "probability": np.concatenate(chances)})


def _uncalibrated(outputs: Outputs) -> Floats:
    """The probabilities that the study scored. A linear model's are logistic."""
    if outputs.probabilities is not None:
        return outputs.probabilities
    if len(outputs.values) == 2:
        return special.expit(outputs.values)
    return special.softmax(outputs.values, axis=0)


def _joined(values: list[Floats]) -> Floats | None:
    return np.hstack(values) if values else None


def _shown(
    parts: list[pl.DataFrame], model: Model, descriptions: Descriptions | None
) -> pl.DataFrame:
    if not parts:
        return pl.DataFrame(schema={"label": pl.String, "probability": pl.Float64})
    rows = pl.concat(parts, how="diagonal_relaxed")
    if len(parts) > 1:
        rows = rows.sort("file_number", "order")
    if descriptions is not None:
        rows = with_descriptions(rows, descriptions)
    if "gold" in rows:
        rows = rows.with_columns(pl.col("gold").list.join(" ").replace("", None))
    if "preposition" in rows or len(model.classifiers) == 1:
        rows = rows.drop("dataset")
    present = [name for name in COLUMNS if name in rows]
    return rows.select(name for name in present if rows[name].count() or name == "description")

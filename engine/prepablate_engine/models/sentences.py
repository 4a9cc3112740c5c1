"""The prepositions of new text, parses and corpora, with the features that a sense model keeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import polars as pl

from prepablate_engine.choice.corpus import is_parsed, read_sentences
from prepablate_engine.choice.text import column_of, read_text
from prepablate_engine.features.corpora.instance import Instance
from prepablate_engine.features.corpora.reading import SUFFIXES, CorpusReader, corpus_files
from prepablate_engine.features.corpora.table import read_sentence_table
from prepablate_engine.features.corpora.treebank import read_treebank
from prepablate_engine.features.corpora.unparsed import parse_instances
from prepablate_engine.features.corpora.uses import find_uses
from prepablate_engine.features.corpus_datasets import TOGETHER, with_preposition
from prepablate_engine.features.datasets import row_frame
from prepablate_engine.features.featurizer import Featurizer
from prepablate_engine.features.writer import SENTENCES_SUFFIX, SEPARATOR, FeatureRow, dataset_name
from prepablate_engine.files.opening import format_suffix, numbered_lines
from prepablate_engine.models.model import Model
from prepablate_engine.models.new_data import Batch, feature_batch
from prepablate_engine.planning.reading import KIND_OF_SUFFIX, TABLE
from prepablate_store.errors import InputError, SettingError, UserError, mention

# An instance has a thousand features or more, so only this many are held at once.
BATCH_INSTANCES = 2000
_FOLDER_KINDS = ((".feats",), (*SUFFIXES, ".conll"), (".txt", ".text", ".md"), TABLE.suffixes)


def files_with_senses(paths: Sequence[Path]) -> list[Path]:
    files = corpus_files(paths, _FOLDER_KINDS)
    return [file for file in files if not file.name.endswith(SENTENCES_SUFFIX)] or files


def is_feature_file(path: Path) -> bool:
    suffix = format_suffix(path)
    if suffix in KIND_OF_SUFFIX:
        return suffix == ".feats"
    return any(SEPARATOR in line for _, line in islice(numbered_lines(path), 1))


class SentenceReader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._together = TOGETHER in model.classifiers

    @cached_property
    def _featurizer(self) -> Featurizer:
        try:
            return Featurizer(self._model.inputs.extraction)
        except SettingError as error:
            if error.setting not in ("finders", "extractors"):
                raise
            raise UserError(
                f"The model was trained on feature files whose {error.setting} are not built in: "
                f"{error.cause}. Give it feature files, or their rules with {mention('rules')}."
            ) from error

    def batches(self, path: Path) -> Iterator[Batch]:
        # Missing rules or lexicons are reported before spaCy takes seconds to load.
        self._featurizer.notes()
        waiting: dict[str, list[tuple[int, Instance]]] = defaultdict(list)
        for order, instance in enumerate(self._instances(path)):
            name = TOGETHER if self._together else dataset_name(instance.preposition)
            waiting[name].append((order, instance))
            if len(waiting[name]) == BATCH_INSTANCES:
                yield self._batch(name, waiting.pop(name), path)
        for name, own in waiting.items():
            yield self._batch(name, own, path)

    def _batch(self, name: str, found: list[tuple[int, Instance]], path: Path) -> Batch:
        rows, places = [], []
        for order, instance in found:
            features = self._featurizer.features(instance).joined()
            if self._together:
                features = with_preposition(features, instance.preposition)
            rows.append(FeatureRow.of(instance, features))
            places.append((order, *_place(instance, path), instance.preposition))
        schema = {
            "order": pl.UInt32,
            "line": pl.Int64,
            "column": pl.Int64,
            "preposition": pl.String,
        }
        about = pl.DataFrame(places, schema, orient="row")
        return feature_batch(name, row_frame(rows).hstack(about), self._model)

    def _instances(self, path: Path) -> Iterator[Instance]:
        inputs, suffix = self._model.inputs, format_suffix(path)
        if suffix == ".xml":
            return CorpusReader(reparse=inputs.extraction.reparse).instances(path)
        if suffix in TABLE.suffixes:
            return parse_instances(read_sentence_table(path, inputs.label, needs_senses=False))
        if suffix in KIND_OF_SUFFIX and not is_parsed(path):
            cause = f"this is {KIND_OF_SUFFIX[suffix].name}, and the model is for sentences"
            raise InputError(path, cause)
        if is_parsed(path) and (labelled := self._labelled(path)):
            return labelled
        sentences = read_sentences(path) if is_parsed(path) else read_text(path, for_senses=True)
        return find_uses(sentences, self._model.prepositions)

    def _labelled(self, path: Path) -> Iterator[Instance] | None:
        """Where a parse has labels as training's had, they say which words are prepositions."""
        label = self._model.inputs.label
        if self._model.input_kind != KIND_OF_SUFFIX[".conllu"].name:
            return None
        if not label and format_suffix(path) != ".conllulex":
            return None
        # A plain parse lacks a column that is named by its number.
        column = int(label) if label and label.isdecimal() else 0
        if len(next(read_sentences(path)).tokens[0].columns) < column:
            return None
        instances = read_treebank(path, label)
        first = next(instances, None)
        return None if first is None else chain([first], instances)


def _place(instance: Instance, path: Path) -> tuple[int | None, int | None]:
    """Its line and column. Those of the parses beside an XML file would be another file's."""
    if not instance.words or instance.words[0].line is None or format_suffix(path) == ".xml":
        return None, None
    return instance.words[0].line, column_of(instance.words[0])

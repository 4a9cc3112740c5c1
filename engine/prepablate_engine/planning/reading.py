"""From the paths that a user names to datasets, through the reader that their kind needs.

Importing this module loads no numerical library, so a form can ask about paths as they are typed.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prepablate_engine.features.corpora.table import holds_sentences
from prepablate_engine.features.writer import SENTENCES_SUFFIX, VECTORS_SUFFIX
from prepablate_engine.files.header import WORKBOOKS
from prepablate_engine.files.opening import format_suffix, list_folder, numbered_lines
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, SettingError

if TYPE_CHECKING:
    from prepablate_engine.data.dataset import Dataset


@dataclass(frozen=True)
class InputKind:
    name: str
    """In words, to follow "This is"."""
    reader: str
    """A module of the engine with a function `read(files, inputs, wanted)`."""
    suffixes: tuple[str, ...]
    settings: tuple[str, ...]
    """The fields of `Inputs` and `Extraction` that it takes and some other kind does not."""

    def takes(self, setting: str) -> bool:
        """True too for a setting that is not about reading, such as one of `Method`."""
        return setting in self.settings or not any(setting in kind.settings for kind in KINDS)


_LEXICONS = ("wordnet", "verbnet", "framenet", "cpa", "oxford")
_OF_CORPORA = ("prepositions", "finders", "extractors", "rules", "embeddings", *_LEXICONS)
_COLUMNS = ("sets", "prefix_separator", "ignore", "dataset_column", "fold_column", "weight_column")
_NAMED_COLUMNS = ("label", "categorical", *_COLUMNS)
_CORPORA = "features.corpus_datasets"

FEATURE_FILES = InputKind(
    "a feature file", "features.feature_files", (".feats",), ("embeddings", "sets")
)
SENTENCES = InputKind("a table of sentences", _CORPORA, (), ("label", "fold_column", *_OF_CORPORA))
TABLE = InputKind(
    "a table",
    "readers.tables",
    (".csv", ".tsv", ".tab", ".parquet", ".pq", ".arff", *WORKBOOKS),
    (*_NAMED_COLUMNS, "text", "folds_from", "time_column"),
)
SVMLIGHT = InputKind(
    "an svmlight file", "readers.svmlight", (".svm", ".svmlight", ".libsvm"), _COLUMNS
)
# A folder is read by the first reader that finds its files there.
KINDS = (
    FEATURE_FILES,
    InputKind("a SemEval corpus", _CORPORA, (".xml",), ("reparse", "sets", *_OF_CORPORA)),
    InputKind(
        "a treebank",
        _CORPORA,
        (".conllu", ".conllup", ".conllulex"),
        ("label", "sets", *_OF_CORPORA),
    ),
    SENTENCES,
    TABLE,
    SVMLIGHT,
    InputKind("a JSON Lines file", "readers.json_lines", (".jsonl", ".ndjson"), _NAMED_COLUMNS),
)
KIND_OF_SUFFIX = {suffix: kind for kind in KINDS for suffix in kind.suffixes}
OTHER_FORMATS = {
    ".ods": "an OpenDocument spreadsheet",
    ".sav": "an SPSS file",
    ".dta": "a Stata file",
    ".rds": "an R object",
    ".zip": "an archive",
}
BESIDE_DATA = (SENTENCES_SUFFIX, VECTORS_SUFFIX, "_SUCCESS", "_metadata")
NEVER_DATA = (*BESIDE_DATA, ".md", ".toml", ".duckdb", ".wal", ".lock", ".log")


def input_kind(inputs: Inputs) -> InputKind:
    """The kind of the first training file. At most its first rows are read."""
    if not inputs.train:
        raise SettingError("train", "name a training file or folder")
    first = expand(inputs.train)[0]
    kind = kind_of_file(first, inputs)
    # Naming sets, or columns to ignore or to read as text, says that they are the features.
    features_named = inputs.sets or inputs.ignore or inputs.text
    if kind is TABLE and not features_named and holds_sentences(first, inputs):
        return SENTENCES
    return kind


def read_datasets(inputs: Inputs, wanted: Collection[str] | None = None) -> Iterator["Dataset"]:
    """The datasets in `inputs`, or on resuming those of them that are `wanted`."""
    if inputs.choice:
        from prepablate_engine.choice.datasets import read_datasets

        return read_datasets(inputs, inputs.choice, wanted)
    kind = input_kind(inputs)
    given = {"train": inputs.train, "evaluation": inputs.evaluation, "holdout": inputs.holdout}
    files = {role: expand(paths) for role, paths in given.items() if paths}
    kinds = {path: kind_of_file(path, inputs) for paths in files.values() for path in paths}
    first = files["train"][0]
    for path, other in kinds.items():
        if other.reader != kinds[first].reader:
            cause = f"it is {other.name}, but {first.name} is {kind.name}; give one kind of file"
            raise InputError(path, cause)
    # A stored study may have been started with settings that were then passed over.
    if wanted is None:
        _refuse_unused_settings(inputs, [kind] if kind is SENTENCES else list(kinds.values()))
    datasets = import_module(f"prepablate_engine.{kind.reader}").read(files, inputs, wanted)
    if model := inputs.extraction.embeddings:
        from prepablate_engine.features.embeddings.datasets import with_embeddings

        datasets = iter(with_embeddings(datasets, model))
    if inputs.sets and kind.reader in (FEATURE_FILES.reader, _CORPORA):
        from prepablate_engine.features.named_sets import with_named_sets

        datasets = with_named_sets(datasets, inputs, whole=wanted is None)
    return datasets


def _refuse_unused_settings(inputs: Inputs, kinds: Sequence[InputKind]) -> None:
    defaults = _by_name(Inputs())
    for setting, value in _by_name(inputs).items():
        if value != defaults[setting] and not any(kind.takes(setting) for kind in kinds):
            *others, last = (kind.name for kind in KINDS if kind.takes(setting))
            suited = f"{', '.join(others)} or {last}" if others else last
            raise SettingError(setting, f"it is for {suited}, and this is {kinds[0].name}")


def _by_name(inputs: Inputs) -> dict[str, Any]:
    return asdict(inputs) | asdict(inputs.extraction)


def expand(paths: Sequence[str]) -> list[Path]:
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(path, "there is no such file or folder")
        if path.is_fifo():
            raise InputError(path, "this is a pipe, and a study reads its input again; use a file")
        files += _data_files(path) if path.is_dir() else [path]
    # A shell's `*` brings the sentences beside feature files, and the markers beside Spark's parts.
    data = [file for file in files if not file.name.endswith(BESIDE_DATA)] or files
    return list({file.resolve(): file for file in data}.values())


def _data_files(folder: Path) -> list[Path]:
    files = [
        file
        for file in list_folder(folder)
        if not file.name.lower().endswith(NEVER_DATA)
        and not file.name.lower().startswith(("readme", "license", "licence"))
    ]
    if not files:
        raise InputError(folder, "the folder holds no data file (subfolders are not read)")
    for reader in (kind.reader for kind in KINDS):
        suffixes = [suffix for suffix, kind in KIND_OF_SUFFIX.items() if kind.reader == reader]
        if known := [file for file in files if format_suffix(file) in suffixes]:
            return known
    return files


def kind_of_file(path: Path, inputs: Inputs) -> InputKind:
    """Files with other suffixes are tables if a label column is named, else feature files."""
    if (suffix := format_suffix(path)) in OTHER_FORMATS:
        raise InputError(path, f"this is {OTHER_FORMATS[suffix]}; save the table as CSV or xlsx")
    if suffix in KIND_OF_SUFFIX:
        return KIND_OF_SUFFIX[suffix]
    # LIBSVM's own datasets have no suffix.
    for _, line in islice(numbered_lines(path), 1):
        if re.match(r"[-+]?[0-9.]+([ \t]+(qid|[0-9]+):[-+0-9.eE]+)+\s*(#|$)", line):
            return SVMLIGHT
    return TABLE if inputs.label else FEATURE_FILES

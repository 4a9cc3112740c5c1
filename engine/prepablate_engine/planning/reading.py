"""From the paths that a user names to datasets, through the reader that their kind needs."""

from collections.abc import Collection, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.features.writer import SENTENCES_SUFFIX
from prepablate_engine.files.opening import Files, format_suffix, list_folder
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, SettingError

# Each reader is a module of the engine with a function `read(files, inputs, wanted)`.
# A folder is read by the first one that finds its files there.
READERS = {
    "features.feature_files": (".feats",),
    "features.corpus_datasets": (".xml", ".conllu", ".conllulex"),
    "readers.tables": (".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx"),
    "readers.svmlight": (".svm", ".svmlight", ".libsvm"),
    "readers.json_lines": (".jsonl", ".ndjson"),
}
READER_OF_SUFFIX = {suffix: reader for reader, suffixes in READERS.items() for suffix in suffixes}
NEVER_DATA = (SENTENCES_SUFFIX, ".md", ".toml", ".duckdb", ".wal", ".lock", ".log")


def read_datasets(inputs: Inputs, wanted: Collection[str] | None = None) -> Iterator[Dataset]:
    """The datasets in `inputs`, or those of them that are `wanted`."""
    if not inputs.train:
        raise SettingError("train", "name a training file or folder")
    if inputs.choice:
        from prepablate_engine.choice.datasets import read_datasets

        return read_datasets(inputs, inputs.choice, wanted)
    given: dict[Role, tuple[str, ...]] = {
        "train": inputs.train,
        "evaluation": inputs.evaluation,
        "holdout": inputs.holdout,
    }
    files = {role: _expand(paths) for role, paths in given.items() if paths}
    reader = import_module(f"prepablate_engine.{_common_reader(files, inputs)}")
    return reader.read(files, inputs, wanted)


def _expand(paths: Sequence[str]) -> list[Path]:
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(path, "there is no such file or folder")
        files += _data_files(path) if path.is_dir() else [path]
    # A shell's `*` brings the sentences that lie beside feature files.
    data = [file for file in files if not file.name.endswith(SENTENCES_SUFFIX)] or files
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
    for suffixes in READERS.values():
        if known := [file for file in files if format_suffix(file) in suffixes]:
            return known
    return files


def _common_reader(files: Files, inputs: Inputs) -> str:
    first = files["train"][0]
    reader = _reader(first, inputs)
    for path in (path for paths in files.values() for path in paths):
        if _reader(path, inputs) != reader:
            raise InputError(
                path, f"it is of another kind than {first.name}; give one kind of file"
            )
    if reader == "readers.tables":
        from prepablate_engine.features.corpus_datasets import is_sentence_table

        if is_sentence_table(first, inputs):
            return "features.corpus_datasets"
    return reader


def _reader(path: Path, inputs: Inputs) -> str:
    """Files with other suffixes are feature files, unless a label column is named."""
    return READER_OF_SUFFIX.get(
        format_suffix(path), "readers.tables" if inputs.label else "features.feature_files"
    )

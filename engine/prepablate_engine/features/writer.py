"""Writes feature files, and the table of sentences that goes beside each."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from prepablate_engine.features.corpora.instance import Instance
from prepablate_engine.files.limits import MIB
from prepablate_engine.files.opening import zstd
from prepablate_engine.files.saving import saving_into
from prepablate_store.errors import InputError, mention

SEPARATOR = "\x18"
FEATURE_SUFFIXES = (".feats", ".feats.zst", ".feats.gz")
SENTENCES_SUFFIX = ".sentences.tsv"
VECTORS_SUFFIX = ".vectors.parquet"
_SENTENCES_HEADER = b"identifier\tgroup\tsentence\n"
_BUFFER_BYTES = 4 * MIB


@dataclass(frozen=True, slots=True)
class FeatureRow:
    """An instance as a feature file has it. Text from a corpus must go through `one_field`."""

    identifier: str
    label: str
    """Senses, with spaces between them."""
    features: str
    """With `SEPARATOR` between them."""
    group: str
    """The document, or empty."""
    sentence: str
    """With the preposition in square brackets. Empty if the corpus does not mark one."""

    @classmethod
    def of(cls, instance: Instance, features: str = "") -> Self:
        identifier, label = one_field(instance.identifier), one_field(" ".join(instance.senses))
        sentence = one_field(instance.text) if instance.words else ""
        return cls(identifier, label, features, one_field(instance.sentence.document), sentence)


def one_field(text: str) -> str:
    """Text with a space for anything that would end a field or a line."""
    return text if text.isprintable() else re.sub(r"[\x00-\x1f\x85\u2028\u2029]", " ", text)


def dataset_name(preposition: str) -> str:
    """A name that is safe as a file's on any system: `out_of` for *out of*."""
    return re.sub(r"[^\w'&@+-]", "_", preposition)[:60] or "_"


class FeatureWriter:
    """Appends rows to one file per dataset, with bounded memory and no file left open."""

    def __init__(self, folder: Path, *, compress: bool = False) -> None:
        self.folder = folder
        self.compress = compress
        self._rows: dict[str, list[FeatureRow]] = defaultdict(list)
        self._buffered = 0

    def add(self, dataset: str, row: FeatureRow) -> None:
        self._rows[dataset].append(row)
        self._buffered += len(row.features) + len(row.sentence)
        if self._buffered > _BUFFER_BYTES:
            self.flush()

    def flush(self) -> None:
        for dataset, rows in self._rows.items():
            lines = "".join(map(_feature_line, rows)).encode()
            suffix = ".feats.zst" if self.compress else ".feats"
            with (self.folder / f"{dataset}{suffix}").open("ab") as file:
                file.write(zstd.compress(lines) if self.compress else lines)
            with (self.folder / f"{dataset}{SENTENCES_SUFFIX}").open("ab") as file:
                if file.tell() == 0:
                    file.write(_SENTENCES_HEADER)
                file.write("".join(map(_sentence_line, rows)).encode())
        self._rows.clear()
        self._buffered = 0

    def absorb(self, folder: Path) -> None:
        """Append, and remove, the files that another writer left in `folder`."""
        self.flush()
        for part in folder.iterdir():
            whole = self.folder / part.name
            if whole.exists():
                with part.open("rb") as source, whole.open("ab") as target:
                    if part.name.endswith(SENTENCES_SUFFIX):
                        source.readline()
                    shutil.copyfileobj(source, target)
                part.unlink()
            else:
                part.rename(whole)


def _feature_line(row: FeatureRow) -> str:
    fields = (row.identifier, row.label, row.features, "\n")
    return SEPARATOR.join(fields if row.features else (*fields[:2], "\n"))


def _sentence_line(row: FeatureRow) -> str:
    return f"{row.identifier}\t{row.group}\t{row.sentence}\n"


@contextmanager
def feature_files(
    out: Path, inputs: Iterable[Path] = (), *, compress: bool = False, force: bool = False
) -> Iterator[FeatureWriter]:
    """A writer whose files appear in `out` only if the block ends well.

    Unless `force`, a file is replaced only by one that has all its instances, so that extracting
    a test corpus into the training folder loses nothing.
    """
    with saving_into(out, inputs) as drafts:
        writer = FeatureWriter(drafts, compress=compress)
        yield writer
        writer.flush()
        superseded = _superseded_files(drafts, out, force)
    for file in superseded:
        file.unlink(missing_ok=True)


def _superseded_files(staging: Path, out: Path, force: bool) -> list[Path]:
    """Earlier files of the same datasets that are compressed in another way, and old vectors."""
    superseded = []
    for table in sorted(staging.glob(f"*{SENTENCES_SUFFIX}")):
        dataset = table.name.removesuffix(SENTENCES_SUFFIX)
        for earlier in (out / f"{dataset}{suffix}" for suffix in FEATURE_SUFFIXES):
            if earlier.exists() and not force and not _has_all_rows(table, out / table.name):
                cause = (
                    f"it holds other instances. Choose another {mention('out')}, or "
                    f"replace it with {mention('force')}"
                )
                raise InputError(earlier, cause)
            if not (staging / earlier.name).exists():
                superseded.append(earlier)
        if not (staging / f"{dataset}{VECTORS_SUFFIX}").exists():
            superseded.append(out / f"{dataset}{VECTORS_SUFFIX}")
    return superseded


def _has_all_rows(table: Path, earlier: Path) -> bool:
    if not earlier.exists():
        return False
    with table.open("rb") as new, earlier.open("rb") as old:
        return set(map(hash, new)).issuperset(map(hash, old))

"""Users' files: finding them, pairing them into datasets, and getting at their bytes."""

import gzip
import re
import sys
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING

from prepablate_engine.files.limits import MAX_FILE_BYTES, MAX_LINE_BYTES, MIB
from prepablate_store.errors import InputError, UserError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

if TYPE_CHECKING:
    from prepablate_engine.data.dataset import Role

DECOMPRESSORS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".zst": zstd.ZstdFile,
    ".zstd": zstd.ZstdFile,
}
LINE_END = re.compile(rb"[\r\n]")
# A file larger than this is measured before it is kept, so that refusing one takes no memory.
UNMEASURED_BYTES = 256 * MIB

Files = Mapping["Role", Sequence[Path]]


def format_suffix(path: Path) -> str:
    """The suffix that says what a file holds: `.csv` for `Data.CSV.gz`."""
    inner = path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path
    return inner.suffix.lower()


def dataset_name(path: Path) -> str:
    """The file's name without its suffixes."""
    return path.name.lstrip(".").partition(".")[0]


def list_folder(folder: Path) -> list[Path]:
    """The files in `folder` but hidden ones and office programs' lock files."""
    with _file_errors(folder):
        entries = sorted(folder.iterdir())
    return [path for path in entries if not path.is_dir() and not path.name.startswith((".", "~$"))]


def pair(files: Files, wanted: Collection[str] | None = None) -> dict[str, Files]:
    """Each dataset's files, by name. Lone files pair whatever their names."""
    datasets: dict[str, dict[Role, list[Path]]] = {}
    for path in files["train"]:
        same_name = datasets.setdefault(dataset_name(path), {"train": []})["train"]
        if twin := next((other for other in same_name if other.parent == path.parent), None):
            raise InputError(
                path, f"it and {twin.name} would both be dataset {dataset_name(path)!r}; rename one"
            )
        same_name.append(path)
    folded = {name.casefold(): name for name in datasets}
    for role, paths in files.items():
        if role == "train" or not paths:
            continue
        lone = len(paths) == len(datasets) == 1
        for path in paths:
            name = next(iter(datasets)) if lone else dataset_name(path)
            if match := datasets.get(name) or datasets.get(folded.get(name.casefold(), "")):
                match.setdefault(role, []).append(path)
        if not any(role in dataset for dataset in datasets.values()):
            raise UserError(
                f"No {role} file has the name of a training file, so none pair up. "
                f"Training: {_some_names(files['train'])}. {role.title()}: {_some_names(paths)}."
            )
    return {name: paths for name, paths in datasets.items() if wanted is None or name in wanted}


def _some_names(paths: Sequence[Path]) -> str:
    return ", ".join(map(dataset_name, paths[:5])) + (", ..." if len(paths) > 5 else "")


def read_bytes(path: Path, *, lines: bool = True) -> bytes:
    """A file's content, decompressed. Without `lines`, it may hold no line ends at all."""
    chunks: list[bytes] = []
    size = 0
    for chunk in _chunks(path, lines):
        size += len(chunk)
        if size <= UNMEASURED_BYTES:
            chunks.append(chunk)
        if size > MAX_FILE_BYTES:
            raise InputError(
                path, f"it holds over {MAX_FILE_BYTES // MIB:,} MiB, which is the limit"
            )
    if size == 0:
        raise InputError(path, "the file is empty")
    return b"".join(chunks if size <= UNMEASURED_BYTES else _chunks(path, lines))


def read_text(path: Path) -> str:
    content = read_bytes(path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(path, "this is not UTF-8 text", line) from error


def read_lines(path: Path) -> list[str]:
    """A text file's lines, whichever system ended them."""
    text = read_text(path)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def _chunks(path: Path, lines: bool) -> Iterator[bytes]:
    decompress = DECOMPRESSORS.get(path.suffix.lower())
    with _file_errors(path), decompress(path) if decompress else path.open("rb") as file:
        unended = 0
        while chunk := file.read(MAX_LINE_BYTES):
            # A line inside a chunk is short enough, so only those that span chunks are measured.
            first_end = LINE_END.search(chunk) if lines else None
            unended += first_end.start() if first_end else len(chunk)
            if lines and unended > MAX_LINE_BYTES:
                raise InputError(path, f"a line is over {MAX_LINE_BYTES // MIB} MiB, the limit")
            if first_end:
                last_end = chunk.rfind(b"\n")
                unended = len(chunk) - 1 - max(last_end, chunk.rfind(b"\r", max(last_end, 0)))
            yield chunk


@contextmanager
def _file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise InputError(path, "the compressed data is truncated") from error
    except (zstd.ZstdError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(path, f"it cannot be decompressed: {error}") from error
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error

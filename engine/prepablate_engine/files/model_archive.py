"""Model files: NumPy archives of numbers and JSON. Opening one runs no code."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from prepablate_engine.files.limits import MAX_FILE_BYTES
from prepablate_engine.files.saving import saving
from prepablate_store.errors import InputError, mention

# By the name of a file's header: the command that makes it, and the one that uses it.
COMMANDS = {
    "prepablate_model": ("prepablate train", "prepablate predict"),
    "prepablate_choice": ("prepablate choice train", "prepablate choice check"),
}
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, RuntimeError, OSError),
    *(zipfile.BadZipFile, zlib.error),
)
# A ZIP file starts with this much about its first member, and then with that member's name.
_NAME_OFFSET = 30


def json_bytes(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def _header_name(path: Path) -> str | None:
    """The header is the first member, so even a file that was cut short says what it was."""
    with path.open("rb") as file:
        start = file.read(100)[_NAME_OFFSET:]
    return next((name for name in COMMANDS if start.startswith(f"{name}.npy".encode())), None)


@dataclass(frozen=True)
class ModelArchive:
    """One kind of model file."""

    header_name: str
    format: int

    def check_destination(self, path: Path) -> None:
        """Refuse, before training, a path that cannot be written or that holds something else."""
        if not path.parent.is_dir():
            raise InputError(path, "its folder does not exist")
        if path.is_file() and path.stat().st_size and _header_name(path) != self.header_name:
            cause = "this file exists and is not a model of this kind"
            raise InputError(path, f"{cause}. Choose another {mention('model')}")

    def save(self, path: Path, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        members = {self.header_name: json_bytes({"format": self.format, **header}), **arrays}
        with (
            saving(path) as draft,
            # NumPy's own level takes five times as long, to save a tenth.
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, array in members.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)

    @contextmanager
    def opened(
        self, path: Path, content: IO[bytes] | None = None
    ) -> Iterator[tuple[dict[str, Any], Any]]:
        """The header and the arrays. Whatever they make the block raise is reported as damage."""
        if (found := _header_name(path)) is None:
            maker = COMMANDS[self.header_name][0]
            raise InputError(path, f"this is not a model. Make one with `{maker}`")
        if found != self.header_name:
            maker, user = COMMANDS[found]
            raise InputError(path, f"this is another kind of model, from `{maker}`. Use `{user}`")
        try:
            with np.load(content or path, allow_pickle=False) as archive:
                if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_FILE_BYTES:
                    raise InputError(path, "it is too large to be a model")
                header = json.loads(archive[self.header_name].tobytes())
                if header.pop("format") != self.format:
                    raise InputError(path, "another version of prepablate made it. Train it again")
                yield header, archive
        except _DAMAGE as error:
            raise InputError(path, "the model is damaged. Train it again") from error

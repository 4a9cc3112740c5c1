"""Writing an output so that it appears whole or not at all, and replaces no input or store."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from prepablate_store.errors import UserError
from prepablate_store.scratch import scratch_folder

# No reader takes these from a folder, so reports may be kept beside the data.
REPORT_SUFFIXES = (".html", ".md", ".tex", ".svg", ".pdf", ".png")


@contextmanager
def saving(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a draft to write, which becomes `path` if the block ends well."""
    if path.is_char_device() or path.is_fifo():
        # Such as /dev/stdout, which cannot be replaced.
        yield path
        return
    target = Path(os.path.realpath(path))
    with saving_into(target.parent, inputs, shown=path) as drafts:
        yield drafts / target.name


@contextmanager
def saving_into(
    folder: Path, inputs: Iterable[Path] = (), shown: Path | None = None
) -> Iterator[Path]:
    """Yield a folder for drafts. Its files move into `folder` once all are written and allowed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder, hidden=True) as scratch:
            (drafts := scratch / "drafts").mkdir()
            yield drafts
            moves = {draft: folder / draft.name for draft in drafts.iterdir() if draft.is_file()}
            protected = list(inputs)
            for draft, target in moves.items():
                _require_replaceable(target, protected)
                with draft.open("rb") as file:
                    # Some file systems report a full disk only now.
                    os.fsync(file.fileno())
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
            for draft, target in moves.items():
                draft.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise UserError(f"{shown or folder} cannot be written: {cause}.") from error


def _require_replaceable(target: Path, inputs: Iterable[Path]) -> None:
    """`inputs` are files, or folders of them."""
    beside_store = target.suffix in (".wal", ".lock") and _is_database(target.with_suffix(""))
    if beside_store or target.suffix == ".duckdb" or _is_database(target):
        raise UserError(f"{target} is a store's name. Choose another.")
    if not target.exists():
        return
    for each in filter(os.path.exists, inputs):
        may_be_read = each.is_dir() and target.suffix.lower() not in REPORT_SUFFIXES
        files = filter(os.path.exists, each.iterdir()) if may_be_read else [each]
        if any(map(target.samefile, files)):
            raise UserError(f"{target} is an input, and would be lost. Choose another name.")
    if not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"

"""Opening a store whose log was damaged, as when the power fails in the middle of a commit.

DuckDB drops a torn last commit by itself, but refuses a log with a wrong checksum. The commits
before the damage are a state that the store was once in, so a study can go on from there.
"""

import logging
import os
import shutil
from pathlib import Path

from prepablate_store.errors import DamagedLogError, StoreError
from prepablate_store.store_file import StoreFile

DAMAGED_LOG_SUFFIX = ".wal.damaged"


def mend_log(path: Path, damage: DamagedLogError, scratch: Path) -> None:
    """Cut the log off before the damage. The caller holds the store's lock."""
    # Only without its log can the file be seen to be ours, and of this format.
    alone = Path(shutil.copyfile(path, scratch / "alone.duckdb"))
    try:
        StoreFile(alone).close()
    except StoreError:
        raise damage from None
    finally:
        alone.unlink()
    log, kept = f"{path}.wal", f"{path}{DAMAGED_LOG_SUFFIX}"
    shutil.copy(log, kept)
    os.truncate(log, damage.sound_bytes)
    logging.getLogger(__name__).warning(
        "The store's log was damaged, and has been cut back to its last sound commit. "
        "`prepablate resume` makes any later fits again. The damaged log is kept as %s.",
        kept,
    )

"""How many workers to start."""

from pathlib import Path

from prepablate_engine.files.limits import MIB
from prepablate_engine.machine import shared_memory, usable_cores

# What a worker takes on a usual dataset. Larger runs are admitted by their own estimates.
WORKER_BYTES = 600 * MIB


def default_jobs(root: Path = Path("/")) -> int:
    # One worker's worth of memory is for the engine.
    return max(1, min(usable_cores(root), shared_memory(root) // WORKER_BYTES - 1))

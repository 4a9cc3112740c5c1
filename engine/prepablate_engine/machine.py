"""The cores and memory that may really be used, as in a container or a batch job."""

import ctypes
import math
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prepablate_store.errors import UserError

_MIB = 1 << 20
THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
)
# The least `ulimit -v` and `ulimit -d` under which a small job runs, with a margin. To measure them
# again, set them to 0 and run `status`, or `demo` and `report --figures`, under `prlimit`.
TO_READ_A_STORE = {resource.RLIMIT_AS: 400 * _MIB, resource.RLIMIT_DATA: 250 * _MIB}
TO_FIT = {resource.RLIMIT_AS: 1200 * _MIB, resource.RLIMIT_DATA: 700 * _MIB}
M_ARENA_MAX = -8


class TooLittleMemoryError(UserError):
    """Work was refused before it began, since it would not fit in memory."""


def require_memory(needed: float, what: str) -> None:
    """Refuse unless this process can take `needed` more bytes. `what` starts the message."""
    if needed > (usable := usable_memory()):
        raise TooLittleMemoryError(
            f"{what} needs about {in_bytes(needed)} of memory, and {in_bytes(usable)} is free for "
            "this process. Allow it more, or give it less data."
        )


def require_room_for_libraries(needs: dict[int, int]) -> None:
    """A library that runs out of memory as it loads, or starts a thread, aborts the process."""
    for kind, limit in _own_limits().items():
        if limit < needs[kind]:
            raise TooLittleMemoryError(
                f"This needs about {in_bytes(needs[kind])} of memory for its libraries, and "
                f"`ulimit {'-v' if kind == resource.RLIMIT_AS else '-d'}` allows a process "
                f"{in_bytes(limit)}. Allow it more."
            )


def keep_libraries_within_limits() -> None:
    """Call it before they load. Each thread reserves memory, which a `ulimit` counts as used."""
    if _own_limits():
        os.environ.setdefault("MALLOC_ARENA_MAX", "1")
        for allocator in "_RJEM_MALLOC_CONF", "DUCKDB_JE_MALLOC_CONF":
            # Those of polars and DuckDB would otherwise keep all that they have ever reserved.
            os.environ.setdefault(allocator, "retain:false,narenas:1")
        if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
            libc.mallopt(M_ARENA_MAX, 1)
        limit_threads(1)
    elif _slurm_cores():
        limit_threads(usable_cores())


def limit_threads(count: int) -> None:
    """For libraries that are yet to load, here and in child processes. A lower limit stays."""
    for name in THREAD_LIMITS:
        given = os.environ.get(name, "")
        os.environ[name] = str(min(count, int(given)) if given.isdecimal() else count)


def in_bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def usable_memory(root: Path = Path("/")) -> int:
    """The bytes that this process can still take."""
    return int(min(shared_memory(root), room_under_own_limits()))


def shared_memory(root: Path = Path("/")) -> int:
    """The bytes that this process and those that it starts can still take between them."""
    import psutil

    limits = _slurm("SLURM_MEM_PER_NODE") or [
        each * cores for each in _slurm("SLURM_MEM_PER_CPU") for cores in _slurm_cores()
    ]
    limits = [mebibytes * _MIB for mebibytes in limits]
    for group in _control_groups(root, "memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    taken = psutil.Process().memory_info().rss
    return max(0, min([psutil.virtual_memory().available, *(limit - taken for limit in limits)]))


def room_under_own_limits() -> float:
    """What `ulimit -v` and `ulimit -d` leave. They count memory that is only reserved, too."""
    import psutil

    taken = psutil.Process().memory_info()
    used = {resource.RLIMIT_AS: taken.vms, resource.RLIMIT_DATA: getattr(taken, "data", 0)}
    rooms = (max(0, limit - used[kind]) for kind, limit in _own_limits().items())
    return min(rooms, default=math.inf)


def _own_limits() -> dict[int, int]:
    limits = {kind: resource.getrlimit(kind)[0] for kind in TO_FIT}
    return {kind: limit for kind, limit in limits.items() if limit != resource.RLIM_INFINITY}


def usable_cores(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1, *_slurm_cores()]
    for group in _control_groups(root, "cpu"):
        quota = _numbers(group / "cpu.max") or [
            *_numbers(group / "cpu.cfs_quota_us"),
            *_numbers(group / "cpu.cfs_period_us"),
        ]
        if len(quota) == 2:
            limits.append(math.ceil(quota[0] / quota[1]))
    return min(limits)


def _slurm_cores() -> list[int]:
    return _slurm("SLURM_CPUS_PER_TASK") or _slurm("SLURM_CPUS_ON_NODE")


def _slurm(variable: str) -> list[int]:
    """The job's limit, if it has one. SLURM writes 0 for all that the node has."""
    value = os.environ.get(variable, "")
    return [int(value)] if value.isdecimal() and int(value) else []


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's group and all above it, in either version of Linux's control groups."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(name.lstrip("/"))
                for folder in (group, *group.parents):
                    yield root / "sys/fs/cgroup" / controllers / folder


def _numbers(file: Path) -> list[int]:
    """The numbers in a limit's file. `max` and -1, which mean no limit, are left out."""
    try:
        return [int(word) for word in file.read_text().split() if word.isdigit()]
    except OSError:
        return []

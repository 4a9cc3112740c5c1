"""The cores and memory that may really be used, as in a container or a batch job."""

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prepablate_store.errors import UserError

_MIB = 1 << 20


class TooLittleMemoryError(UserError):
    """Work was refused before it began, since it would not fit in memory."""


def require_memory(needed: float, what: str) -> None:
    """Refuse unless this process can take `needed` more bytes. `what` starts the message."""
    if needed > (usable := usable_memory()):
        raise TooLittleMemoryError(
            f"{what} needs about {in_bytes(needed)} of memory, and {in_bytes(usable)} is free for "
            "this process. Allow it more, or give it less data."
        )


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
    limits = {resource.RLIMIT_AS: taken.vms, resource.RLIMIT_DATA: getattr(taken, "data", 0)}
    rooms = [
        max(0, limit - used)
        for kind, used in limits.items()
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY
    ]
    return min(rooms, default=math.inf)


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

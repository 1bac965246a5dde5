"""How many threads a call on the CPU uses."""

import functools
import math
import operator
import os
import sys
from pathlib import Path

from hopkit import _core

_MOST_THREADS = 1024
_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC.

_chosen: int | None = None
_importer = os.getpid()


@functools.cache
def _was_imported_in_fork() -> bool:
    flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
    return bool(int(flags) & _FORKED_WITHOUT_EXEC)


def cgroup_quota(membership: str, root: Path) -> float:
    """The tightest limit in cores on a process with this /proc/self/cgroup, in either version."""
    quota = math.inf
    for _, controllers, group in (line.split(":", 2) for line in membership.splitlines()):
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        relative = Path(group.lstrip("/"))
        for folder in (root / controllers / level for level in (relative, *relative.parents)):
            if os.access(folder / names[0], os.R_OK):
                allowed, period = " ".join((folder / name).read_text() for name in names).split()
                if allowed not in ("max", "-1"):
                    quota = min(quota, int(allowed) / int(period))
    return quota


@functools.cache
def _quota_limit() -> int:
    membership = Path("/proc/self/cgroup")
    quota = cgroup_quota(
        membership.read_text() if membership.exists() else "", Path("/sys/fs/cgroup")
    )
    return math.ceil(min(quota, _MOST_THREADS))


@functools.cache
def _openmp_default() -> int:
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(requested) if requested.isdecimal() and int(requested) else _MOST_THREADS


def get_num_threads() -> int:
    """The number of threads that the next call on the CPU will use."""
    # A forked child inherits OpenMP's pool without its threads, and would wait for them for ever.
    if os.getpid() != _importer or _was_imported_in_fork():
        return 1
    if _chosen is not None:
        return _chosen
    # torch starts from OMP_NUM_THREADS too, and has the last word.
    ask_torch = getattr(sys.modules.get("torch"), "get_num_threads", _openmp_default)
    return min(ask_torch(), _core.available_cores(), _quota_limit())


def set_num_threads(count: int | None) -> None:
    """Set the number of threads for the whole process. Results do not depend on it.

    `None` restores the default, which is the least of what CPU affinity, the cgroup quota and
    `torch.set_num_threads` or `OMP_NUM_THREADS` allow. A forked child always uses one thread.
    """
    global _chosen
    if count is not None and not 1 <= (count := operator.index(count)) <= _MOST_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {_MOST_THREADS}, not {count}")
    _chosen = count

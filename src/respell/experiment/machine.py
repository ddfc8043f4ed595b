"""What this machine can really give, whatever `--cores` says."""

import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """Count the cores that this process may run on, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    match _limits(cgroup / "cpu.max"):
        case [quota, period]:
            return max(1, min(cores or 1, quota // period))
    return cores or 1


def usable_memory_mb(cgroup: Path = _CGROUP) -> int:
    """Return the physical memory, within a container's limit."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([physical, *_limits(cgroup / "memory.max")]) >> 20


def _limits(path: Path) -> list[int]:
    words = path.read_text().split() if path.is_file() else []
    return [int(word) for word in words if word.isdigit()]

"""What this machine can really give, whatever `--cores` says."""

import os
import platform
import runpy
import sys
from functools import cache
from importlib.util import find_spec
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


def processor(cpuinfo: Path = Path("/proc/cpuinfo")) -> str:
    """Name the CPU, and say if it has bfloat16 instructions, which change how NMT models train."""
    lines = cpuinfo.read_text().splitlines() if cpuinfo.is_file() else []
    facts = {name.strip(): value.strip() for name, _, value in (x.partition(":") for x in lines)}
    name = facts.get("model name") or platform.machine()
    return f"{name}, with bfloat16" if "avx512_bf16" in facts.get("flags", "").split() else name


def gpu_in_use() -> str | None:
    """Name the GPU that this process has computed on, if there is one."""
    torch = sys.modules.get("torch")
    return torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else None


@cache
def torch_has_cuda() -> bool:
    """Tell whether PyTorch was built for CUDA, without the seconds that importing it takes."""
    package = find_spec("torch")
    if package is None or package.origin is None:
        return False
    return bool(runpy.run_path(str(Path(package.origin).with_name("version.py")))["cuda"])


def _limits(path: Path) -> list[int]:
    words = path.read_text().split() if path.is_file() else []
    return [int(word) for word in words if word.isdigit()]

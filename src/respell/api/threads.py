"""How many threads to use."""

import os

from respell.errors import RespellError


def usable_threads(wanted: int | None) -> int:
    """Return `wanted`, but by default and at most the cores that this process may use."""
    if wanted is not None and wanted < 1:
        raise RespellError(f"the number of threads is {wanted}", fix="Use 1 or more.")
    # A scheduler or `taskset` may allow fewer cores than the machine has. Only Linux tells.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(wanted or cores or 1, cores or 1)

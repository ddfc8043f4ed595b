"""Let the same command go on after a run was killed."""

import fcntl
import shutil
from pathlib import Path
from typing import IO

_SNAKEMAKE = Path(".snakemake")
_DRAFTS = ("*/*/.*.partial", "*/*/checkpoints/.*.partial")


def join_runs() -> IO[str] | None:
    """Count as a live run while the returned file is open. If none other is, clear up after them.

    Snakemake's locks are files, which outlive a killed run. The kernel's lock does not, and so it
    tells whether those files still stand for anyone.
    """
    try:
        _SNAKEMAKE.mkdir(exist_ok=True)
        presence = (_SNAKEMAKE / "live-runs").open("a+")
    except OSError:
        return None  # Snakemake will say that it cannot write here.
    try:
        fcntl.flock(presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        pass
    except OSError:
        return presence  # This file system has no locks, so only the user can tell.
    else:
        _clear_up()
    fcntl.flock(presence, fcntl.LOCK_SH)
    return presence


def _clear_up() -> None:
    for lock in _SNAKEMAKE.glob("locks/*.lock"):
        lock.unlink(missing_ok=True)
    for pattern in _DRAFTS:
        for draft in Path("work").glob(pattern):
            shutil.rmtree(draft, ignore_errors=True)

"""How far training has come, in a form that survives a killed job."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from respell.errors import RespellError
from respell.modern.archive import Arrays, load_archive, save_archive

_KIND = "checkpoint 1"
_log = logging.getLogger(__name__)


@contextmanager
def checkpoints_in(folder: Path) -> Iterator[Path]:
    """Yield a folder for checkpoints, which is deleted only if the work succeeds."""
    checkpoints = folder / "checkpoints"
    yield checkpoints
    # Left in place, they would let a forced rerun skip its training.
    shutil.rmtree(checkpoints, ignore_errors=True)


def write_checkpoint(
    path: Path, fingerprint: str, history: list[Any], groups: dict[str, Arrays]
) -> None:
    """Store what each round of the run with this fingerprint reached, and groups of weights."""
    arrays = {f"{group}/{name}": part[name] for group, part in groups.items() for name in part}
    save_archive(path, _KIND, {"fingerprint": fingerprint, "history": history}, arrays)


def read_checkpoint(path: Path, fingerprint: str) -> tuple[list[Any], dict[str, Arrays]]:
    """Return the history and the groups; empty if the file is missing, damaged or another run's."""
    if not path.exists():
        return [], {}
    try:
        header, arrays = load_archive(path, _KIND)
    except RespellError as error:
        _log.warning("Ignoring the checkpoint %s: %s", path, error.cause)
        return [], {}
    if header["fingerprint"] != fingerprint:
        return [], {}
    _log.info("Resuming from %s", path)
    groups: dict[str, Arrays] = {}
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = array
    return header["history"], groups

"""Files of arrays. An archive has a JSON header too, which names its kind and format version.

A checkpoint is an archive: how far training has come, in a form that survives a killed job.
"""

import io
import json
import logging
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from respell.errors import RespellError
from respell.files import StrPath, atomic_write

Arrays = dict[str, NDArray[Any]]


class ArchiveError(RespellError):
    """An archive cannot be used. Whoever knows more of its origin may give a better fix."""


def write_arrays(file: BinaryIO, arrays: Arrays, *, compressed: bool = False) -> None:
    """Write plain arrays in numpy's `.npz` format. The same arrays give the same bytes."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            if compressed and _is_compressible(array):
                content = io.BytesIO()
                np.save(content, array, allow_pickle=False)
                archive.writestr(member, content.getbuffer(), zipfile.ZIP_DEFLATED, compresslevel=1)
            else:
                with archive.open(member, "w", force_zip64=True) as stream:
                    np.save(stream, array, allow_pickle=False)


def _is_compressible(array: np.ndarray) -> bool:
    """Tell by a sample: the low bytes of a score are noise, and would only be slow to inflate."""
    sample = array.ravel()[array.size // 2 :][:4096].tobytes()
    return len(zlib.compress(sample, 1)) < 0.9 * len(sample)


def read_arrays(path: StrPath) -> Arrays:
    """Read what `write_arrays` wrote, and never a pickle."""
    with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        return dict(archive)


def save_archive(path: StrPath, kind: str, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write an `.npz` file. `kind` ends in the format's version, as in `"bands 1"`."""
    encoded = np.frombuffer(json.dumps({"kind": kind, **header}).encode(), np.uint8)
    with atomic_write(path, binary=True) as file:
        write_arrays(file, {"header": encoded, **arrays})


def load_archive(path: StrPath, kind: str) -> tuple[dict[str, Any], Arrays]:
    """Return the header and the arrays of a file of the given kind."""
    fix = "Delete it, and make it again with this version of respell."
    try:
        arrays = read_arrays(path)
        header = json.loads(arrays.pop("header").tobytes())
        found = header.pop("kind")
    except OSError as error:
        raise ArchiveError(f"cannot read it: {error.strerror}", path=path) from None
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError):
        raise ArchiveError(f"damaged, or not of the format {kind!r}", path=path, fix=fix) from None
    if found != kind:
        raise ArchiveError(f"its format is {found!r}, not {kind!r}", path=path, fix=fix)
    return header, arrays


CHECKPOINTS = "checkpoints"
_CHECKPOINT = "checkpoint 1"
_log = logging.getLogger(__name__)


@contextmanager
def checkpoints_in(folder: Path) -> Iterator[Path]:
    """Yield a folder for checkpoints, which is deleted only if the work succeeds."""
    checkpoints = folder / CHECKPOINTS
    yield checkpoints
    # Left in place, they would let a forced rerun skip its training.
    shutil.rmtree(checkpoints, ignore_errors=True)


def write_checkpoint(
    path: Path, fingerprint: str, history: list[Any], groups: dict[str, Arrays]
) -> None:
    """Store what each round of the run with this fingerprint reached, and groups of weights."""
    arrays = {f"{group}/{name}": part[name] for group, part in groups.items() for name in part}
    save_archive(path, _CHECKPOINT, {"fingerprint": fingerprint, "history": history}, arrays)


def read_checkpoint(path: Path, fingerprint: str) -> tuple[list[Any], dict[str, Arrays]]:
    """Return the history and the groups; empty if the file is missing, damaged or another run's."""
    if not path.exists():
        return [], {}
    try:
        header, arrays = load_archive(path, _CHECKPOINT)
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

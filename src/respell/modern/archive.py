"""Files of arrays under a JSON header that names their kind and format version."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from respell.errors import RespellError
from respell.files import StrPath, atomic_write

Arrays = dict[str, NDArray[Any]]


class ArchiveError(RespellError):
    """An archive cannot be used. Whoever knows more of its origin may give a better fix."""


def save_archive(path: StrPath, kind: str, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write an `.npz` file. `kind` ends in the format's version, as in `"bands 1"`."""
    encoded = np.frombuffer(json.dumps({"kind": kind, **header}).encode(), np.uint8)
    with atomic_write(path, binary=True) as file:
        np.savez(file, allow_pickle=False, header=encoded, **arrays)


def load_archive(path: StrPath, kind: str) -> tuple[dict[str, Any], Arrays]:
    """Return the header and the arrays of a file of the given kind."""
    fix = "Delete it, and make it again with this version of respell."
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        found = header.pop("kind")
    except OSError as error:
        raise ArchiveError(f"cannot read it: {error.strerror}", path=path) from None
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError):
        raise ArchiveError(f"damaged, or not of the format {kind!r}", path=path, fix=fix) from None
    if found != kind:
        raise ArchiveError(f"its format is {found!r}, not {kind!r}", path=path, fix=fix)
    return header, arrays

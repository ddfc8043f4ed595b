"""A model folder: `model.json`, and `arrays.npz` with plain arrays."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np

from respell.errors import RespellError
from respell.files import atomic_folder

FORMAT = "respell adaptive model"
FORMAT_VERSION = 1
DESCRIPTION = "model.json"
ARRAYS = "arrays.npz"

# zipfile raises RuntimeError when a changed bit announces encryption or an unknown method.
_SIGNS_OF_DAMAGE = (
    *(OSError, EOFError, LookupError, RuntimeError, TypeError, ValueError),
    *(zipfile.BadZipFile, zlib.error),
)

Tree = TypeVar("Tree", bound=tuple[Any, ...])
Arrays = dict[str, np.ndarray]


def flatten(tree: Any, prefix: str) -> Arrays:
    """Name each array or number in nested named tuples by its path, as in `lexicon.trie.symbol`."""
    if not hasattr(tree, "_fields"):
        return {prefix: np.asarray(tree)}
    branches = (flatten(branch, f"{prefix}.{name}") for name, branch in tree._asdict().items())
    return {path: array for branch in branches for path, array in branch.items()}


def unflatten(kind: type[Tree], arrays: Arrays, prefix: str) -> Tree:
    """Undo `flatten`."""
    fields = []
    for name, field in get_type_hints(kind).items():
        path = f"{prefix}.{name}"
        if hasattr(field, "_fields"):
            fields.append(unflatten(field, arrays, path))
        else:
            fields.append(arrays[path] if arrays[path].ndim else arrays[path].item())
    return kind(*fields)


def write_folder(folder: Path, description: dict[str, Any], arrays: Arrays) -> None:
    """Write a model whole or not at all."""
    header = {"format": FORMAT, "version": FORMAT_VERSION}
    stored = {**header, "checksum": _checksum(description, arrays), "model": description}
    with atomic_folder(folder) as temporary:
        np.savez(temporary / ARRAYS, allow_pickle=False, **arrays)
        text = json.dumps(stored, ensure_ascii=False, indent=1)
        (temporary / DESCRIPTION).write_text(f"{text}\n", encoding="utf-8")


def read_folder(folder: Path) -> tuple[dict[str, Any], Arrays]:
    """Read what `write_folder` wrote. Kernels trust their arrays, so every byte is checked."""
    if not (folder / DESCRIPTION).is_file():
        lack = f"it has no {DESCRIPTION}" if folder.is_dir() else "it is no folder"
        cause = f"this is no model: {lack}" if folder.exists() else "no such model"
        raise RespellError(cause, path=folder, fix="Name a folder that `respell train` wrote.")
    path = folder / DESCRIPTION
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']!r}")
        if stored["version"] > FORMAT_VERSION:
            cause = f"this model has format {stored['version']}, from a newer respell"
            fix = f"Upgrade respell: this release reads formats up to {FORMAT_VERSION}."
            raise RespellError(cause, path=folder, fix=fix)
        description, checksum = stored["model"], stored["checksum"]
        path = folder / ARRAYS
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        path = folder
        if _checksum(description, arrays) != checksum:
            raise ValueError(f"{DESCRIPTION} and {ARRAYS} do not match their checksum")
    except _SIGNS_OF_DAMAGE as error:
        fix = "Copy the model again, or train a new one."
        raise RespellError(f"the model is damaged ({error})", path=path, fix=fix) from None
    return description, arrays


def _checksum(description: dict[str, Any], arrays: Arrays) -> int:
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    checksum = zlib.crc32(json.dumps([description, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(np.ascontiguousarray(arrays[name]).data, checksum)
    return checksum

"""What every model folder has: `model.json`, with a format, a version and a checksum."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from respell.errors import RespellError
from respell.modern.archive import ArchiveError

DESCRIPTION = "model.json"

# zipfile raises RuntimeError when a changed bit announces encryption or an unknown method.
_SIGNS_OF_DAMAGE = (
    *(OSError, EOFError, LookupError, RuntimeError, TypeError, ValueError),
    *(zipfile.BadZipFile, zlib.error),
)


class Format(NamedTuple):
    """A kind of model folder, and its latest version."""

    name: str
    version: int

    def write(self, folder: Path, description: dict[str, Any], checksum: int) -> None:
        """Write `model.json`."""
        header = {"format": self.name, "version": self.version, "checksum": checksum}
        text = json.dumps({**header, "model": description}, ensure_ascii=False, indent=1)
        (folder / DESCRIPTION).write_text(f"{text}\n", encoding="utf-8")

    def read(self, folder: Path) -> tuple[dict[str, Any], int]:
        """Return the description, and the checksum for the caller to verify."""
        if not (folder / DESCRIPTION).is_file():
            lack = f"it has no {DESCRIPTION}" if folder.is_dir() else "it is no folder"
            cause = f"this is no model: {lack}" if folder.exists() else "no such model"
            raise RespellError(cause, path=folder, fix="Name a folder that `respell train` wrote.")
        with refusing_damage(folder / DESCRIPTION):
            stored = json.loads((folder / DESCRIPTION).read_bytes())
            if stored["format"] != self.name:
                raise ValueError(f"its format is {stored['format']!r}")
            if stored["version"] > self.version:
                cause = f"this model has format {stored['version']}, from a newer respell"
                fix = f"Upgrade respell: this release reads formats up to {self.version}."
                raise RespellError(cause, path=folder, fix=fix)
            return stored["model"], stored["checksum"]

    def is_claimed_by(self, folder: Path) -> bool:
        """Tell whether a folder says that it has this format, in whatever version."""
        try:
            return bool(json.loads((folder / DESCRIPTION).read_bytes())["format"] == self.name)
        except _SIGNS_OF_DAMAGE:
            return False


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turn what goes wrong in reading a part of a model into an error that names the part."""
    fix = "Copy the model again, or train a new one into another folder."
    try:
        yield
    except ArchiveError as error:
        cause = f"this part of the model is unusable ({error.cause})"
        raise RespellError(cause, path=error.path, fix=fix) from None
    except _SIGNS_OF_DAMAGE as error:
        raise RespellError(f"the model is damaged ({error})", path=path, fix=fix) from None

"""Go on after a bad file, and fail at the end."""

from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import Self

from respell.cli.terminal import say
from respell.errors import RespellError
from respell.formats.documents import each_document, peek_text
from respell.formats.recognition import recognize


class Failures:
    """The inputs of a command that could not be read. If there are any, its block ends in an error.

    With `is_needed`, the command has nothing to do without them, and stops when the last one fails.
    """

    def __init__(self, inputs: Sequence[Path], is_needed: bool = True) -> None:
        self._inputs, self._is_needed = inputs, is_needed
        self._total = len(set(inputs))
        self.files: set[Path] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self.files and error is None:
            raise RespellError(
                f"{len(self.files):,} of {self._total:,} documents could not be read, "
                f"and {'was' if len(self.files) == 1 else 'were'} left out"
            )

    def add(self, error: RespellError) -> None:
        """Report a file's error at once."""
        if self._is_needed and self._total == 1:
            raise error
        say(str(error))
        self.files.add(Path(error.path or ""))
        if self._is_needed and len(self.files) == self._total:
            raise RespellError(f"none of the {self._total:,} documents could be read")

    def screen(self) -> list[Path]:
        """Return the inputs without those that a glance refuses, before any long work is done."""
        return list(each_document(self._inputs, _glance, self.add))


def _glance(file: Path) -> Path:
    if not (file.is_fifo() or file.is_char_device()):
        recognize(peek_text(file)[0], file)
    return file

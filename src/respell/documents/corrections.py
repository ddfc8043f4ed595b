"""The corrections file: what a user decided in the editor, as a JSON object on each line."""

import json
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, NamedTuple

import regex
from pydantic import AfterValidator, BaseModel, ConfigDict, NonNegativeInt, ValidationError

from respell.errors import RespellError
from respell.files import StrPath, atomic_write, read_text, split_lines

FILE_NAME = "respell-corrections.jsonl"
FORMAT, VERSION = "respell corrections", 1
MAX_FORM_CHARACTERS = 100

_HEADER = regex.compile(rf'\s*\{{\s*"format"\s*:\s*"{FORMAT}"')
# No XML document may hold these, and in a table they would end the cell.
_UNWRITABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\ufffe\uffff]")


def checked_form(form: str) -> str:
    """Return a modern form in NFC and with single spaces, or say why it cannot be one."""
    if _UNWRITABLE.search(form := form.strip()):
        raise ValueError("a form cannot have a tab, a line end or a control character")
    if not 0 < len(form) <= MAX_FORM_CHARACTERS:
        raise ValueError(f"a form has from 1 to {MAX_FORM_CHARACTERS} characters")
    return unicodedata.normalize("NFC", " ".join(form.split()))


def _checked_tokens(tokens: str) -> str:
    if not all(tokens.split(" ")):
        raise ValueError("it is one token, or several with one space between them")
    return tokens


class Correction(BaseModel):
    """The modern form of a word in one place, or without a `file` wherever it stands."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    old: Annotated[str, AfterValidator(_checked_tokens)]
    """Its tokens, with a space between them. So are `before` and `after`."""
    modern: Annotated[str, AfterValidator(checked_form)]
    file: str | None = None
    """From the folder of the corrections file, with forward slashes."""
    line: NonNegativeInt = 0
    """Where it stood when it was made. This is for people: words are found by their context."""
    token: NonNegativeInt = 0
    """The number of tokens before it at that time."""
    before: str = ""
    after: str = ""
    repeat: tuple[int, int] = (1, 1)
    """Which place it is, of how many that have this very context."""
    rivals: tuple[NonNegativeInt, NonNegativeInt] = (0, 0)
    """How many other places of the word had half of this context, and the best score of any."""
    beside: tuple[str | None, str | None] = (None, None)
    """The modern forms of the tokens on its left and right, where those were certain."""

    @property
    def size(self) -> int:
        """The number of its tokens."""
        return self.old.count(" ") + 1

    def to_line(self) -> str:
        """Return its line of the file."""
        return json.dumps(self.model_dump(exclude_defaults=True), ensure_ascii=False) + "\n"


def is_corrections_file(path: StrPath) -> bool:
    """Tell a corrections file by its first line. A pipe is none, since a look would use it up."""
    return Path(path).is_file() and _starts_as_one(path)


def _starts_as_one(path: StrPath) -> bool:
    try:
        return _HEADER.match(next(read_text(path), "")) is not None
    except RespellError:
        return False


def read_corrections(path: StrPath) -> list[Correction]:
    """Read a whole file. A line that cannot be used is an error, so that none is ever dropped."""
    lines = ((n, line) for n, line in enumerate(split_lines(read_text(path)), 1) if line.strip())
    _check_header(next(lines, (1, ""))[1], path)
    corrections = []
    for number, line in lines:
        try:
            corrections.append(Correction.model_validate_json(line))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
            fix = "Mend the line, or delete it."
            raise RespellError(
                f"this is no correction ({cause})", path=path, line=number, fix=fix
            ) from None
    return corrections


def _check_header(line: str, path: StrPath) -> None:
    try:
        version = json.loads(line)["version"] if _HEADER.match(line) else None
    except (ValueError, KeyError):
        version = None
    if version is None:
        raise RespellError(
            "this is not a corrections file",
            path=path,
            fix=f"`respell edit` writes one, named {FILE_NAME}. A table of words is --overrides.",
        )
    if version != VERSION:
        raise RespellError(
            f"these corrections are in version {version} of their format, and not in {VERSION}",
            path=path,
            fix="Upgrade respell.",
        )


def file_text(lines: Iterable[str]) -> str:
    """Return the file that holds these lines of corrections."""
    return "".join([json.dumps({"format": FORMAT, "version": VERSION}), "\n", *lines])


class Change(NamedTuple):
    """What one action of the user did."""

    removed: list[Correction]
    added: list[Correction]
    place: tuple[int, int] | None
    """The document and the token at which the user was."""

    def inverse(self) -> "Change":
        """Return the change that undoes this one."""
        return Change(self.added, self.removed, self.place)


class Store:
    """The entries of the file. Another editor, or the user, may write to it at any time."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock  # Slow to import, and only the editor writes.

        self.path = path
        self.done: list[Change] = []
        self.undone: list[Change] = []
        self._entries: dict[str, Correction] = {}
        """By their lines, in the file's order."""
        self._stamp: Stamp = None
        self._lock = FileLock(path.with_name(f".{path.name}.lock"))
        self.refresh()

    @property
    def entries(self) -> list[Correction]:
        """All corrections, the latest last."""
        return list(self._entries.values())

    def refresh(self) -> bool:
        """Read the file again if someone else has changed it, and tell whether they had."""
        if (stamp := stamp_of(self.path)) == self._stamp:
            return False
        if stamp is not None:  # If it was deleted, the next change brings it back whole.
            lines = {entry.to_line(): entry for entry in read_corrections(self.path)}
            self._entries = {line: self._entries.get(line, x) for line, x in lines.items()}
        self._stamp = stamp
        return True

    def apply(self, change: Change) -> None:
        """Make a change. When this returns it is on the disk, and if this fails it is nowhere."""
        self._write(change.removed, change.added)
        self.done.append(change)
        self.undone.clear()

    def step(self, *, back: bool) -> Change | None:
        """Undo or redo a change, and return it."""
        source, target = (self.done, self.undone) if back else (self.undone, self.done)
        if not source:
            return None
        change = source[-1].inverse() if back else source[-1]
        self._write(change.removed, change.added)
        target.append(source.pop())
        return change

    def _write(self, removed: Iterable[Correction], added: Iterable[Correction]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock:
            self.refresh()
            entries = self._entries.copy()
            for entry in removed:
                entries.pop(entry.to_line(), None)
            entries |= {entry.to_line(): entry for entry in added}
            with atomic_write(self.path) as file:
                file.write(file_text(entries))
                file.flush()
                os.fsync(file.fileno())
            self._entries, self._stamp = entries, stamp_of(self.path)


Stamp = tuple[int, int, int] | None


def stamp_of(path: Path) -> Stamp:
    """Return what changes when a file does, or None if it is not there."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns

"""Read files however they were saved, and write them all at once or not at all."""

import bz2
import codecs
import errno
import gzip
import logging
import lzma
import os
import re
import secrets
import shutil
import sys
import time
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any, BinaryIO, Literal, TextIO, overload

import regex

from respell.errors import RespellError

StrPath = str | os.PathLike[str]

NO_SPACE = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EFBIG})
"""The errors of a full disk, a used-up quota and a limit on the size of files."""

_BLOCK_BYTES = 1 << 18
_BZIP2 = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_SAVE_AS_TEXT = "Save or export it as plain text (UTF-8)."
_SAVE_AS_OFFICE = "Save it as .docx or .xlsx, without a password, or as plain text (UTF-8)."
_SAVE_AGAIN = (
    "As a document to normalize, it must be whole, and neither piped nor compressed once more. "
    "For any other use, save it as plain text (UTF-8)."
)
# Files that users take for documents, by their first bytes. Each gets the advice that fits it.
_NOT_TEXT = [
    (rb"(\xef\xbb\xbf)?\s*%PDF-", "a PDF file", _SAVE_AS_TEXT),
    (rb"(\xef\xbb\xbf)?\s*\{\\rtf", "a Word (RTF) file", _SAVE_AS_OFFICE),
    (rb"\xd0\xcf\x11\xe0", "an old Word or Excel file, or one with a password", _SAVE_AS_OFFICE),
    (rb"PK.{28}mimetype.{0,99}opendocument", "an OpenDocument file (.odt, .ods)", _SAVE_AS_OFFICE),
    (rb"PK.{28}mimetype.{0,99}epub", "an EPUB book", _SAVE_AS_TEXT),
    (rb"(?=PK\x03).*?PK\x03\x04.{26}word/", "a Word file (.docx)", _SAVE_AGAIN),
    (rb"(?=PK\x03).*?PK\x03\x04.{26}xl/", "an Excel workbook (.xlsx)", _SAVE_AGAIN),
    (rb"PK\x03\x04", "a zip archive", "Unpack it, and name its folder."),
    (
        rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*|GIF8[79]a|RIFF.{4}WEBP|\x00{3}\x0cjP |AT&TFORM",
        "an image",
        "Transcribe it first. respell reads the PAGE, ALTO, hOCR or text that OCR programs write.",
    ),
]
_STAGE = re.compile(r"\..*\.[0-9a-f]{8}\.partial", re.DOTALL)
_REPLACED = ".replaced"
_SECONDS_A_DAY = 86_400
_CROWD = 1000

_log = logging.getLogger(__name__)
_crowded_folders: set[Path] = set()

# Unicode's stream-safe format allows 30. `unicodedata` sorts a run of marks in quadratic time.
_PILE_OF_MARKS = regex.compile(r"(\p{M}{31,}+)")
_ALWAYS_QUICK = 200


@contextmanager
def open_binary(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file for reading, and decompress it if its content is xz, bzip2 or gzip."""
    try:
        raw = Path(path).open("rb")  # noqa: SIM115 - closed below; only opening is guarded here
    except FileNotFoundError:
        raise RespellError("there is no such file", path=path, fix="Check the path.") from None
    except IsADirectoryError:
        raise RespellError("this is a folder", path=path, fix="Name the files in it.") from None
    except OSError as error:
        raise RespellError(f"cannot read it: {error.strerror}", path=path) from None
    with raw:
        head = raw.peek(10)
        if head.startswith(b"\xfd7zXZ\0"):
            unpack: Callable[[BinaryIO], Any] = lzma.open
        elif head.startswith(b"\x1f\x8b"):
            unpack = gzip.open
        elif _BZIP2.match(head):
            unpack = bz2.open
        else:
            yield raw
            return
        try:
            with unpack(raw) as file:
                yield file
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            if isinstance(error, OSError) and error.errno is not None:
                raise  # The system's complaint, not the decompressor's.
            raise RespellError(
                "the compressed file is truncated or damaged",
                path=path,
                fix="Download or copy it again.",
            ) from None


def uncompressed_name(path: StrPath) -> Path:
    """Return the name of a file without its folder and without `.gz`, `.bz2` or `.xz`."""
    name = Path(Path(path).name)
    return name.with_suffix("") if name.suffix.lower() in {".gz", ".bz2", ".xz"} else name


def path_list(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """Return one path, or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def file_identity(path: StrPath) -> tuple[int, int] | str:
    """Return what all the names of one file or folder have in common."""
    status = Path(path).stat()
    # Some network drives give every file the inode 0. They ignore letter case too.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path).casefold()


def read_text(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Yield a file's text in pieces of bounded size, with its line endings as they are."""
    with open_binary(path) as file:
        yield from decode(iter(lambda: file.read(_BLOCK_BYTES), b""), path, encoding)


def decode(blocks: Iterable[bytes], path: StrPath, named: str | None = None) -> Iterator[str]:
    """Yield the text of a file's consecutive blocks, without a byte order mark.

    ASCII fits every 8-bit encoding, so the first block that is not ASCII decides between them.
    """
    encoding, decoder, line = "ascii", codecs.getincrementaldecoder("ascii")(), 1
    for number, (block, following) in enumerate(pairwise(chain(blocks, [b""]))):
        if number == 0:
            start = block[:200]
            _refuse_other_kinds(block, path)
        if encoding == "ascii" and (not block.isascii() or b"\0" in block):
            # An XML declaration stands at the start of the file.
            encoding = _encoding(start * (number > 0) + block + following[:4096], named, path)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(block)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(encoding, "replace")
            raise RespellError(
                f"the byte 0x{error.object[error.start]:02X} does not fit the file's encoding "
                f"({encoding})",
                path=path,
                line=line + before.count("\n"),
                fix="If it has another, name that with --encoding. If it is damaged, or mixes "
                "two, save it again as UTF-8.",
            ) from None
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise RespellError("this is binary data", path=path, line=line, fix=_SAVE_AS_TEXT)
        line += text.count("\n")
        yield text
    if decoder.getstate()[0]:
        raise RespellError(
            "the file ends in the middle of a character",
            path=path,
            line=line,
            fix="It may be truncated. Copy it again.",
        )


def _refuse_other_kinds(head: bytes, path: StrPath) -> None:
    for signature, kind, fix in _NOT_TEXT:
        if re.match(signature, head, re.DOTALL):
            raise RespellError(f"this is {kind}, not text", path=path, fix=fix)


def _encoding(sample: bytes, named: str | None, path: StrPath) -> str:
    """Ask chardet. An encoding that the user `named` takes the place of a guess."""
    if _is_plain_utf8(sample):
        return "utf-8"
    import chardet  # Its models take longer to load than a short text does to normalize.

    found = chardet.detect(sample, max_bytes=len(sample), prefer_superset=True, compat_names=False)
    encoding = found["encoding"]
    if encoding and (encoding.startswith("utf-") or found["mime_type"] == "text/xml"):
        return encoding
    if named:
        return named
    if encoding is None:
        raise RespellError("this is a binary file, not text", path=path, fix=_SAVE_AS_TEXT)
    _log.info(
        "%s: not UTF-8, so read as %s. If that is wrong, name its encoding with --encoding; "
        "--encoding utf-8 finds a damaged byte",
        *(path, encoding),
    )
    return encoding


def _is_plain_utf8(sample: bytes) -> bool:
    """Tell whether there is nothing to guess: no mark, no declaration and no sign of a binary."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(sample)
    except UnicodeDecodeError:
        return False
    is_marked = text.lstrip().startswith(("\ufeff", "<"))
    return not (text.isascii() or is_marked or re.search(rb"[\0-\x08\x0e-\x1f]", sample))


def read_lines(path: StrPath) -> Iterator[str]:
    """Yield the lines of a text file in NFC, without their terminators."""
    return split_lines(read_text(path))


def split_lines(pieces: Iterator[str]) -> Iterator[str]:
    """Yield the lines of a text that comes in pieces. LF, CRLF and CR end a line."""
    unfinished: list[str] = []
    after_return = False
    for piece in filter(None, pieces):
        text = piece.removeprefix("\n") if after_return else piece
        after_return = piece.endswith("\r")
        *lines, rest = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield from map(_clean, lines)
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield _clean(last)


def _clean(line: str) -> str:
    # Joining files leaves their byte order marks at the starts of lines.
    return composed(line.removeprefix("\ufeff"))


@overload
def atomic_write(
    path: StrPath, binary: Literal[False] = False
) -> AbstractContextManager[TextIO]: ...
@overload
def atomic_write(path: StrPath, binary: Literal[True]) -> AbstractContextManager[BinaryIO]: ...
def atomic_write(path: StrPath, binary: bool = False) -> AbstractContextManager[IO[Any]]:
    """Open a file that takes the place of `path` once the block has ended without an error.

    Text is written as UTF-8, with its line endings untranslated.
    """
    if binary:
        return _atomic_file(path, mode="wb")
    return _atomic_file(path, mode="w", encoding="utf-8", newline="")


@contextmanager
def _atomic_file(path: StrPath, **options: Any) -> Iterator[IO[Any]]:
    if Path(path).is_dir():
        raise RespellError("this is a folder", path=path, fix="Name a file to write to.")
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe is written to, never replaced.
        with _naming_full_disk(path), Path(path).open(**options) as file:
            yield file
        return
    with _naming_full_disk(path), _staging(path) as (draft, target):
        with draft.open(**options) as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def atomic_folder(path: StrPath) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path`, and of all in it, on success."""
    if Path(path).exists() and not Path(path).is_dir():
        raise RespellError("this is a file", path=path, fix="Name a folder to write to.")
    with _naming_full_disk(path), _staging(path) as (draft, target):
        draft.mkdir()
        yield draft
        # A folder cannot be renamed over another, so the old one steps aside first.
        old = draft.with_name(_REPLACED) / target.name
        if target.exists():
            old.parent.mkdir()
            target.rename(old)
        try:
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


@contextmanager
def _naming_full_disk(path: StrPath) -> Iterator[None]:
    """Name `path` in the error, where the system names no file, or only the draft.

    It stays an `OSError`: a `RespellError` with a path means a bad input, and the work goes on.
    """
    try:
        yield
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


@contextmanager
def _staging(path: StrPath) -> Iterator[tuple[Path, Path]]:
    """Yield an unused path on the file system of `path`, and `path` with its links resolved."""
    target = Path(path).resolve()
    _clear_dead_stages(target.parent)
    with ExitStack() as held:
        try:
            stage = _new_stage(target, held)
        except OSError as error:
            if error.errno in NO_SPACE:
                raise
            raise RespellError(
                f"cannot write here: {error.strerror}", path=path, fix="Choose another place."
            ) from None
        yield stage / target.name[-100:], target


def _new_stage(target: Path, held: ExitStack) -> Path:
    """Make a folder beside `target`, which is locked until `held` is closed, and then removed."""
    while True:
        stage = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.partial")
        stage.mkdir(parents=True)
        held.callback(shutil.rmtree, stage, ignore_errors=True)
        # Until it is locked, another process may take it for dead, and clear it.
        with suppress(BlockingIOError, FileNotFoundError):
            _lock(stage, held)
            if stage.exists():
                return stage


def _lock(folder: Path, held: ExitStack) -> bool:
    """Take a lock that ends with this process, however it ends. Tell whether there are locks."""
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    held.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        return False
    return True


def _clear_dead_stages(folder: Path) -> None:
    """Remove what killed runs have left. Without locks to tell by, wait for a day."""
    names = []
    # Listing a large folder for each of its files would take quadratic time.
    if folder not in _crowded_folders:
        with suppress(OSError):
            names = os.listdir(folder)  # noqa: PTH208 - far faster than a Path for each
    if len(names) > _CROWD:
        _crowded_folders.add(folder)
    for stage in (folder / name for name in names if _STAGE.fullmatch(name)):
        with suppress(OSError), ExitStack() as held:
            if _lock(stage, held) or time.time() - stage.stat().st_mtime > _SECONDS_A_DAY:
                # A run that died while it swapped two folders has the user's only copy here.
                if (old := stage / _REPLACED).is_dir():
                    for kept in old.iterdir():
                        if not (folder / kept.name).exists():
                            kept.rename(folder / kept.name)
                shutil.rmtree(stage)


def atomic_copy(source: Path, destination: Path) -> None:
    """Copy a file so that the copy is whole or not there."""
    with source.open("rb") as original, atomic_write(destination, binary=True) as copy:
        shutil.copyfileobj(original, copy)


def composed(text: str) -> str:
    """Return `text` in NFC. A run of more marks than any writing has stays as it is."""
    if len(text) <= _ALWAYS_QUICK or text.isascii():
        return unicodedata.normalize("NFC", text)
    parts = _PILE_OF_MARKS.split(text, concurrent=False)
    parts[::2] = (unicodedata.normalize("NFC", part) for part in parts[::2])
    return "".join(parts)

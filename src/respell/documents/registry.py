"""Open a document of any format, or all the documents of a folder."""

import codecs
import glob
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Protocol, TextIO, TypeVar, runtime_checkable

from respell.documents.alto import open_alto
from respell.documents.cells import CellDocument
from respell.documents.conllu import Conllu
from respell.documents.cora import FIRST_ELEMENTS, Cora
from respell.documents.corrections import FILE_NAME as CORRECTIONS
from respell.documents.delimited import sentence_records, table_records
from respell.documents.docx import Docx
from respell.documents.exports import is_companion
from respell.documents.hocr import Hocr
from respell.documents.json_table import json_records
from respell.documents.office import office_kind
from respell.documents.page import open_page
from respell.documents.passages import Document
from respell.documents.plain_text import PlainText
from respell.documents.recognition import (
    Format,
    recognize,
    sentence_layout,
    separators,
    table_sample,
)
from respell.documents.tei.document import Tei
from respell.documents.tei.vocabulary import is_tei
from respell.documents.token_list import TokenList
from respell.documents.workbooks import WorkbookTable
from respell.documents.xml.scanner import Scanner, Start, Text, tree_of
from respell.errors import RespellError, counted
from respell.files import StrPath, atomic_write, file_identity, read_text
from respell.text.tokens import Tokenizer

OnError = Callable[[RespellError], None]
"""Is told of a file that cannot be used, so that the work can go on without it."""

_T = TypeVar("_T")
# Besides dot files: what Windows, macOS and Word leave in folders, and hide.
_HIDDEN = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE | re.DOTALL)

_log = logging.getLogger(__name__)

_OTHERS = {
    "mets": ("a METS file, which only lists pages", "Name the PAGE or ALTO files that it lists."),
    "html": ("HTML", "Save the page as plain text."),
    "mediawiki": ("a Wikipedia dump", "Give it to train as --modern."),
}


@dataclass(frozen=True)
class Options:
    """What a file cannot say of itself. A format ignores the options that are not about it."""

    encoding: str | None = None
    """Of text files that are not UTF-8. By default it is detected."""
    columns: tuple[str, ...] = ()
    """The headings of the columns of a table that hold the text."""
    choice: bool = False
    """Whether TEI is written with `choice/orig/reg`, and not with `w/@norm`."""
    track_changes: bool = False
    """Whether a Word file gets each change as a revision."""
    replace_text: bool = False
    """Whether PAGE gets the modern text in place of the old, and not beside it."""
    neighbours: tuple[Path | None, Path | None] = (None, None)
    """The files of the pages before and after this one, into which a word may run."""

    def __post_init__(self) -> None:
        try:
            codecs.encode("", self.encoding or "utf-8").decode(self.encoding or "utf-8")
        except (LookupError, TypeError, AttributeError, ValueError):
            raise RespellError(
                f"there is no encoding {self.encoding!r}",
                fix="Name one such as cp1252, iso-8859-2, cp850, koi8-r or mac-roman.",
            ) from None


DEFAULTS = Options()


def headings(columns: str | Iterable[str]) -> tuple[str, ...]:
    """Return one heading, or several, as `Options.columns`."""
    return (columns,) if isinstance(columns, str) else tuple(columns)


@runtime_checkable
class Packed(Protocol):
    """A document that is no text file, such as a workbook. Its `render` returns nothing."""

    path: StrPath

    def pack(self, file: BinaryIO) -> None:
        """Write the new file, once every passage has been rendered."""
        ...


def open_document(path: StrPath, tokenizer: Tokenizer, options: Options = DEFAULTS) -> Document:
    """Open a document of any format, which is told by its content."""
    match _packed_format(path):
        case Format.WORD:
            return Docx(path, tokenizer, track_changes=options.track_changes)
        case Format.WORKBOOK:
            return WorkbookTable(path, options.columns, tokenizer)
    head, pieces = peek_text(path, options.encoding)
    match recognize(head, path, options.columns):
        case Format.XML:
            return open_xml(path, pieces, tokenizer, options)
        case Format.HOCR:
            return Hocr(pieces, path, tokenizer)
        case Format.CONLLU:
            return Conllu(pieces, path, tokenizer)
        case Format.JSON_LINES:
            return CellDocument(json_records(pieces, path, options.columns), tokenizer)
        case Format.TABLE:
            marks, names = separators(path), options.columns
            return CellDocument(table_records(head, pieces, path, marks, names), tokenizer)
        case Format.TOKENS:
            return TokenList(pieces, path)
        case Format.SENTENCES:
            sample = table_sample(head, path)
            layout = sentence_layout(sample, path)
            assert layout is not None
            return CellDocument(sentence_records(pieces, path, sample.separator, layout), tokenizer)
        case _:
            if options.columns:
                _log.info("%s: this is no table, so it is read as running text", path)
            return PlainText(pieces, tokenizer)


def _packed_format(path: StrPath) -> Format | None:
    return {"word": Format.WORD, "xl": Format.WORKBOOK, None: None}[office_kind(path)]


def write_document(
    document: Document | None, parts: Iterable[str], output: StrPath | TextIO
) -> None:
    """Write what `document.render` returned for each passage, or without a document any text.

    A file is written all at once or not at all.
    """
    if not isinstance(output, str | os.PathLike):
        if isinstance(document, Packed):
            raise not_text(document.path)
        output.writelines(parts)
    elif isinstance(document, Packed):
        for _ in parts:
            pass
        with atomic_write(output, binary=True) as archive:
            document.pack(archive)
    else:
        with atomic_write(output) as file:
            file.writelines(parts)


def not_text(path: StrPath) -> RespellError:
    """Return the error for a `Packed` document whose output is a stream."""
    return RespellError(
        "a Word file or a workbook cannot be written as text",
        path=path,
        fix="Name a file or a folder with -o, or ask for --to text.",
    )


def peek_text(path: StrPath, encoding: str | None = None) -> tuple[str, Iterator[str]]:
    """Return the start of a file, and all its text in pieces. Refuse one that has no text."""
    pieces = read_text(path, encoding)
    head = next(pieces, "")
    if not head.strip():
        head += next(pieces, "")
    if not head.strip():
        raise RespellError("the file is empty", path=path, fix="Check that it was saved whole.")
    return head, chain([head], pieces)


def glance(path: StrPath) -> Format:
    """Return a file's format, or refuse it. Formats show in ASCII, so no encoding is guessed."""
    return _packed_format(path) or recognize(peek_text(path, "latin-1")[0], path)


def format_of(path: StrPath) -> Format | None:
    """Return a file's format. It is None if it is no document, or a pipe, which a look uses up."""
    if Path(path).is_file():
        with suppress(RespellError):
            return glance(path)
    return None


def is_marked_up(path: StrPath) -> bool:
    """Tell whether a file is of a format that may have modern forms in `Passage.given`."""
    return format_of(path) in (Format.XML, Format.HOCR, Format.CONLLU)


def documents_under(paths: Iterable[StrPath], without: Iterable[StrPath] = ()) -> list[Path]:
    """Return files as they are, and for a folder all files below it, in order.

    Hidden files, images, the descriptions of an export and the editor's corrections are left out
    of a folder, and so is all `without`.
    """
    without = list(without)
    return [file for path in paths for file in _sorted_out(Path(path), without)[0]]


def _sorted_out(path: Path, without: Iterable[StrPath]) -> tuple[list[Path], list[Path]]:
    """Return the documents that `path` stands for, and the files that only go with them."""
    if not path.is_dir():
        return [path], []
    excluded = frozenset(file_identity(other) for other in without if Path(other).exists())
    found: tuple[list[Path], list[Path]] = [], []
    for file in _files_in(path, excluded):
        found[is_companion(file)].append(file)
    return found


def matching(pattern: str) -> list[str]:
    """Return the files that a name with `*` or `?` stands for, or else the name."""
    if os.path.lexists(pattern):
        return [pattern]
    found = map(Path, glob.glob(pattern.replace("[", "[[]")))  # noqa: PTH207 - it may be absolute
    shown = (path for path in found if not _HIDDEN.fullmatch(path.name))
    ordered = sorted(shown, key=lambda path: (path.parent, _by_name_and_number(path)))
    return list(map(str, ordered)) or [pattern]


def each_document(
    paths: Iterable[StrPath], read: Callable[[Path], _T], on_error: OnError | None
) -> Iterator[_T]:
    """Yield what `read` makes of each file. A file's error goes to `on_error`, or is raised."""
    for path in paths:
        files = []
        with _reported(on_error):
            files = documents_in(path)
        for file in files:
            results = []
            with _reported(on_error):
                results.append(read(file))
            yield from results


def documents_in(path: StrPath, without: Iterable[StrPath] = ()) -> list[Path]:
    """Like `documents_under`, for one path. A folder with nothing to read is refused."""
    files, others = _sorted_out(Path(path), without)
    if others:
        names = ", ".join(file.name for file in others[:3]) + ", ..." * (len(others) > 3)
        count = counted(len(others), "file")
        _log.info("%s: passed over %s with no text to read (%s)", path, count, names)
    if files:
        return files
    raise RespellError("this folder holds no documents", path=path, fix="Check the path.")


@contextmanager
def _reported(on_error: OnError | None) -> Iterator[None]:
    try:
        yield
    except RespellError as error:
        # An error that names no file would be the same for the next one.
        if on_error is None or error.path is None:
            raise
        on_error(error)


def _files_in(folder: Path, excluded: frozenset[object]) -> Iterator[Path]:
    # A link may lead back to a folder that it is in.
    excluded |= {file_identity(folder)}
    try:
        entries = sorted(folder.iterdir(), key=_by_name_and_number)
    except OSError as error:
        raise RespellError(f"cannot read it: {error.strerror}", path=folder) from None
    for entry in entries:
        if _HIDDEN.fullmatch(entry.name) or entry.name == CORRECTIONS:
            continue
        if not os.access(entry, os.R_OK):
            yield entry  # Reading it will say what is wrong, as for any bad file.
        elif file_identity(entry) not in excluded:
            if entry.is_dir():
                yield from _files_in(entry, excluded)
            elif entry.is_file():
                yield entry


def _by_name_and_number(path: Path) -> tuple[str, str]:
    """Put page 2 before page 10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), path.name), path.name


def open_xml(
    path: StrPath, pieces: Iterator[str], tokenizer: Tokenizer, options: Options = DEFAULTS
) -> Document:
    """Open decoded XML."""
    scanner = Scanner(path, pieces)
    events = scanner.events()
    root = next(events)
    assert isinstance(root, Start)
    if root.name == "text" and not root.namespace:
        seen = [next(events)]
        while isinstance(seen[-1], Text) and seen[-1].text.isspace():
            seen.append(next(events))
        events = chain(seen, events)
        if isinstance(seen[-1], Start) and seen[-1].name in FIRST_ELEMENTS:
            return Cora(scanner, events)
    if is_tei(root):
        return Tei(scanner, root, events, tokenizer, choice=options.choice)
    if root.name == "PcGts":
        return open_page(scanner, tree_of(root, events), tokenizer, in_place=options.replace_text)
    if root.name == "alto":
        return open_alto(scanner, tree_of(root, events), tokenizer)
    kind, fix = _OTHERS.get(
        root.name,
        (f"XML with the root <{root.prefix}{root.name}>", "Convert it, or export its plain text."),
    )
    raise RespellError(
        f"this is {kind}. Of XML, respell reads TEI, PAGE, ALTO, hOCR and CorA-XML",
        path=path,
        fix=fix,
    )

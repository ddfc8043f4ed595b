"""Documents whose text lies in cells or paragraphs, and the columns of a table that hold it."""

import logging
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from respell.documents.passages import PASSAGE_CHARACTERS, Passage, Place, count_line_ends
from respell.documents.plain_text import PlainText
from respell.documents.tables import Row
from respell.documents.xml.flow import is_hyphen
from respell.errors import RespellError
from respell.files import StrPath, composed
from respell.text.abbreviations import expansion
from respell.text.tokens import Tokenizer

SUFFIX = "_norm"
"""Ends the heading of a column of modern text."""
MAX_HEADER_ROWS = 50

_LINE_END = re.compile(r"(\r\n?|\n)")
_LINE_START = re.compile(r"[\r\n]\s*")
# A word may be broken over blank lines around a page number, but never over this line.
_WALL = "\n\u2003\n"
_LISTED_COLUMNS, _LISTED_CHARACTERS = 30, 40

_log = logging.getLogger(__name__)


class Cell(NamedTuple):
    """Some running text. Its place has an offset only if the text stands in the file as it is."""

    text: str
    place: Place
    is_quoted: bool = False
    """Whether each `"` is doubled in the file."""
    gap: str | None = None
    """The line ends before it, if it goes on with the text of the cell before."""
    raised: Sequence[int] = ()
    """The offsets of its letters that are set above the line."""


class Record(NamedTuple):
    """A part of a file, such as a row."""

    cells: Sequence[Cell]
    write: Callable[[Sequence[str]], str]
    """Takes the modern text of each cell, and returns the output for the whole record."""
    size: int
    """About as many characters are held until it is written."""
    is_aside: bool = False


class CellDocument:
    """Reads many cells at once as plain text, since a passage for each would be slow."""

    def __init__(
        self, records: Iterable[Record], tokenizer: Tokenizer, *, has_fixed_lines: bool = False
    ) -> None:
        self._records, self._tokenizer = records, tokenizer
        self._has_fixed_lines = has_fixed_lines
        self._batch = _Batch([])
        self._text = PlainText([], tokenizer)
        self._modern: list[str] = []
        self._is_last = False

    def passages(self) -> Iterator[Passage]:
        """Yield the text of the cells, with a blank line between two of them."""
        for records in _batched(self._records):
            batch = self._batch = _Batch(records)
            self._text, self._modern = PlainText([batch.text], self._tokenizer), []
            for passage in self._text.passages() if batch.text else [Passage("", [], 1, 0)]:
                start = passage.start or 0
                self._is_last = start + len(passage.text) == len(batch.text)
                if self._has_fixed_lines:
                    firsts = {match.end() for match in _LINE_START.finditer(passage.text)}
                    passage = replace(passage, joinable=passage.joinable - firsts)
                if batch.raised:
                    raised = batch.abbreviations(passage, self._tokenizer.language)
                    passage = replace(passage, raised=frozenset(raised))
                places = _Places(batch, passage, start)
                yield replace(passage, located=places, is_aside=records[0].is_aside)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the records that end with this passage."""
        self._modern.append(self._text.render(passage, words))
        return self._batch.write("".join(self._modern)) if self._is_last else ""


def _batched(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        if batch and (size >= PASSAGE_CHARACTERS or record.is_aside != batch[0].is_aside):
            yield batch
            batch, size = [], 0
        batch.append(record)
        size += record.size
    if batch:
        yield batch


class _Batch:
    """Some records, and their cells in one text. Normalizing keeps the number of its lines."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self.cells = [cell for record in records for cell in record.cells if cell.text.strip()]
        texts = [cell.text.strip() for cell in self.cells]
        gaps = [*(cell.gap for cell in self.cells[1:]), "\n\n"]
        self._gaps = [
            gap or (_WALL if is_hyphen(text[-1]) else "\n\n")
            for text, gap in zip(texts, gaps, strict=False)
        ]
        texts = list(map(str.__add__, texts, self._gaps))
        self.text, self.starts = "".join(texts), [0, *accumulate(map(len, texts))]
        self.raised = {
            start + at - (len(cell.text) - len(cell.text.lstrip()))
            for cell, start in zip(self.cells, self.starts, strict=False)
            for at in cell.raised
        }

    def abbreviations(self, passage: Passage, language: str) -> Iterator[int]:
        """Yield the starts of the words that begin on the line, and end above it or are listed."""
        offset = passage.start or 0
        for text, start, end in passage.tokens():
            letters = range(offset + start, offset + end)
            if letters[0] in self.raised or self.raised.isdisjoint(letters) or not text.isalpha():
                continue
            if letters[-1] in self.raised or expansion(text, language):
                yield start

    def write(self, modern: str) -> str:
        lines, gaps, at = _LINE_END.split(modern), iter(self._gaps), 0

        def take(cell: Cell) -> str:
            nonlocal at
            if not (old := cell.text.strip()):
                return cell.text
            start, end = at, at + 2 * count_line_ends(old) + 1
            at = end + 2 * next(gaps).count("\n") - 1
            return cell.text.replace(old, "".join(lines[start:end]), 1)

        return "".join(record.write(list(map(take, record.cells))) for record in self._records)


@dataclass(frozen=True)
class _Places:
    """Finds the tokens in their cells, for the few views that show where a token stands."""

    batch: _Batch
    passage: Passage
    offset: int

    def __iter__(self) -> Iterator[Place]:
        current = None
        for text, start, _ in self.passage.tokens():
            index = bisect_right(self.batch.starts, self.offset + start) - 1
            cell = self.batch.cells[index]
            if index != current:
                current, done, lines, quotes = index, 0, 0, 0
                shift = len(cell.text) - len(cell.text.lstrip()) - self.batch.starts[index]
            if cell.place.start is None:
                yield cell.place
                continue
            at = self.offset + start + shift
            lines += count_line_ends(cell.text[done:at])
            quotes += cell.is_quoted * cell.text.count('"', done, at)
            done, first = at, cell.place.start + at + quotes
            last = first + len(text) + cell.is_quoted * text.count('"')
            yield Place(cell.place.line + lines, first, last)


class Header(NamedTuple):
    """The row that names a table's columns. Its line is 0 if the user gave their numbers."""

    row: Row
    sources: list[int]
    """The columns of old text."""
    targets: dict[int, int]
    """For those that have a column of modern text already, that column."""

    def heading(self, source: int) -> str:
        """Return the heading of the modern text."""
        return self.row.cell(source) + SUFFIX

    def lacks(self, names: Iterable[str]) -> list[str]:
        """Return the names that are not among its headings."""
        keys = set(map(heading_key, self.row.cells))
        return [name for name in names if self.row.line and heading_key(name) not in keys]


def heading_key(name: str) -> str:
    """Return what the spellings of one heading have in common."""
    words = re.sub("[_\ufeff-]", " ", name).split()
    return composed(" ".join(words)).casefold()


def find_header(rows: Sequence[Row], names: Sequence[str]) -> Header | None:
    """Return the first row that has most of the names. A title may be one of them too."""
    wanted = set(map(heading_key, names)) - {""}

    def rank(row: Row) -> tuple[int, bool]:
        return len(wanted & set(map(heading_key, row.cells))), sum(map(bool, row.cells)) > 1

    row = max(rows, key=rank, default=Row(0, []))
    if not rank(row)[0] or numbered_columns(rows, names):
        return None
    keys = list(map(heading_key, row.cells))
    sources = [column for column, key in enumerate(keys) if key in wanted]
    modern = {source: heading_key(keys[source] + SUFFIX) for source in sources}
    return Header(row, sources, {s: keys.index(key) for s, key in modern.items() if key in keys})


def numbered_columns(rows: Sequence[Row], names: Sequence[str]) -> Header | None:
    """Take the names for the numbers of columns, in a table without a header."""
    numbers = {str(n + 1): n for n in range(max((len(row.cells) for row in rows), default=0))}
    if names and all(name in numbers for name in names):
        return Header(Row(0, []), sorted({numbers[name] for name in names}), {})
    return None


def note_filled(path: StrPath, heading: str) -> None:
    """Say that a second run adds no second column."""
    _log.info("%s: it has the column %s already, so only empty cells are filled", path, heading)


def headings_of(rows: Sequence[Row]) -> list[str]:
    """Return what is likeliest to be the header: the first of the fullest rows."""
    return max((row.cells for row in rows), key=lambda cells: sum(map(bool, cells)), default=[])


def column_error(path: StrPath, headings: Iterable[str], missing: Sequence[str]) -> RespellError:
    """Return the error for a table that lacks a column, or for which the user named none."""
    names = [repr(name[:_LISTED_CHARACTERS]) for name in dict.fromkeys(headings) if name]
    listed = ", ".join(names[:_LISTED_COLUMNS]) + ", …" * (len(names) > _LISTED_COLUMNS)
    problem = f"the table has no column {missing[0]!r}" if missing else "this is a table"
    return RespellError(
        f"{problem}. Its columns are {listed}" if names else "the table is empty",
        path=path,
        fix="Name the column that holds the text with --column NAME. "
        "In a table without a header, give its number, as in --column 2.",
    )

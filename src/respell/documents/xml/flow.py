"""Gather the text that a reader would read, and remember where each piece of it stands."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

from respell.documents.passages import CLOSING_MARKS, Place, count_line_ends
from respell.documents.xml.scanner import Kind, Text
from respell.text.marks import LINE_BREAK
from respell.text.tokens import Token

LACUNA = "[…]"
"""Stands in the text for what cannot be read. It has no tokens."""

Span = tuple[int, int]
Context = TypeVar("Context")

_RUN = re.compile(r"[^ \t\r\n]++(?: [^ \t\r\n]++)*+")
_REST_OF_WORD = re.compile(rf"[^ \n]*+(?: [{re.escape(''.join(sorted(CLOSING_MARKS)))}]++)*+")


class Break(IntEnum):
    """What parts two pieces of text. Of several, the greatest holds."""

    NONE = 0
    SPACE = 1
    LINE = 2
    WORD_AND_LINE = 3
    """A line end that no word crosses, not even after a hyphen."""
    BLOCK = 4


class Piece(NamedTuple, Generic[Context]):
    """Some text that has no markup or line end in it in the source: `text[start:end]`."""

    start: int
    end: int
    source_start: int
    source_end: int
    line: int
    kind: Kind
    context: Context

    def source_span(self, start: int, end: int) -> Span:
        """Return the part of the source that has this piece's share of `text[start:end]`."""
        if self.kind is Kind.WHOLE:
            return self.source_start, self.source_end
        shift = self.source_start - self.start
        return max(start, self.start) + shift, min(end, self.end) + shift


class Locus(NamedTuple):
    """A page of the book or manuscript, and a line on it. Either is empty if it is not known."""

    page: str = ""
    line: str = ""


class Stretch(Generic[Context]):
    """A finished text, its pieces, and the offsets from which each locus holds."""

    def __init__(
        self, text: str, pieces: list[Piece[Context]], loci: Sequence[tuple[int, Locus]] = ()
    ) -> None:
        self.text, self.pieces, self.loci = text, pieces, loci
        self._starts = [piece.start for piece in pieces]

    def pieces_in(self, start: int, end: int) -> list[Piece[Context]]:
        """Return the pieces of a token, or of several."""
        return self.pieces[bisect_right(self._starts, start) - 1 : bisect_left(self._starts, end)]


@dataclass(frozen=True)
class Places(Generic[Context]):
    """Where tokens stand in the source, markup in them included. Few readers ask for it."""

    stretch: Stretch[Context]
    tokens: Sequence[Token]

    def __iter__(self) -> Iterator[Place]:
        loci, locus = list(reversed(self.stretch.loci)), Locus()
        for _, start, end in self.tokens:
            while loci and loci[-1][0] <= start:
                locus = loci.pop()[1]
            pieces = self.stretch.pieces_in(start, end)
            source_start, source_end = pieces[0].source_span(start, end)
            if len(pieces) > 1:
                source_end = pieces[-1].source_span(start, end)[1]
            yield Place(pieces[0].line, source_start, source_end, *locus)


class Flow(Generic[Context]):
    """A text in the making. White space collapses, and waits until more text follows.

    With `has_source_lines`, each line of the source is a line of the text.
    """

    def __init__(self, *, has_source_lines: bool = False) -> None:
        self._has_source_lines = has_source_lines
        self.length = 0
        self.pending = Break.NONE
        self.is_joined = False
        self.breaks = 0
        """Counts all white space and breaks, so that an element can be seen to hold none."""
        self.locus = Locus()
        """Where the text that comes next stands."""
        self._loci: list[tuple[int, Locus]] = []
        self._parts: list[str] = []
        self._pieces: list[Piece[Context]] = []
        self._taken = 0
        self._lines_in_words: list[int] = []

    def add(self, text: Text, context: Context, line_end: Break = Break.SPACE) -> None:
        """Add some text. `line_end` is what a line end in the source means after a hyphen."""
        characters, start, end, line, kind = text
        if kind is Kind.UNREADABLE:
            self._append(LACUNA, start, end, line, kind, context)
            return
        position, is_whole = 0, kind is Kind.WHOLE
        for match in _RUN.finditer(characters):
            if match.start() > position:
                line_ends = self._space(characters[position : match.start()], line_end)
                line += 0 if is_whole else line_ends
            position = match.end()
            if is_whole:
                self._append(match[0], start, end, line, kind, context)
            else:
                self._append(match[0], start + match.start(), start + position, line, kind, context)
        if position < len(characters):
            self._space(characters[position:], line_end)

    def separate(self, kind: Break) -> None:
        """Part what follows from what went before."""
        self.breaks += 1
        if kind > self.pending:
            self.pending = kind
        if kind is Break.BLOCK:
            self.is_joined = False

    def join(self) -> None:
        """Let the word go on, whatever spaces and line ends stand around this place."""
        self.is_joined = True

    def end_line_after_word(self) -> None:
        """End the line at the next space: no hyphen shows that it ends here, inside a word."""
        if self.length:
            self._lines_in_words.append(self.length)

    def drop_space(self) -> None:
        """Set what follows close to what went before, if only a space is between them."""
        if self.pending is Break.SPACE:
            self.pending = Break.NONE

    def last_character(self) -> str:
        """Return the last character that is not white space, if there is one."""
        return self._parts[-1][-1] if self._parts else ""

    def ends_in_hyphen(self) -> bool:
        """Tell whether a line end here could break a word."""
        return is_hyphen(self.last_character())

    def mark(self) -> int:
        """Return a handle on this place, for `span_since`."""
        return self._taken + len(self._pieces)

    def span_since(self, mark: int) -> Span | None:
        """Return where the text since `mark` is, unless there is none or some was taken."""
        index = mark - self._taken
        return (self._pieces[index].start, self.length) if 0 <= index < len(self._pieces) else None

    def take(self) -> Stretch[Context]:
        """Return the text so far, with the white space after it, and start anew."""
        text = "".join([*self._parts, self._separator()])
        stretch = Stretch(_with_line_ends(text, self._lines_in_words), self._pieces, self._loci)
        self._taken += len(self._pieces)
        self._parts, self._pieces, self._lines_in_words, self._loci = [], [], [], []
        self.length = 0
        self.pending, self.is_joined = Break.NONE, False
        return stretch

    def _space(self, space: str, line_end: Break) -> int:
        line_ends = count_line_ends(space)
        is_line = line_ends and (
            self._has_source_lines or (line_end is not Break.SPACE and self.ends_in_hyphen())
        )
        self.separate(line_end if is_line else Break.SPACE)
        return line_ends

    def _append(
        self, text: str, start: int, end: int, line: int, kind: Kind, context: Context
    ) -> None:
        separator = self._separator()
        self._parts.append(separator + text)
        at = self.length + len(separator)
        self.length = at + len(text)
        if not self._loci or self._loci[-1][1] is not self.locus:
            self._loci.append((at, self.locus))
        self._pieces.append(Piece(at, self.length, start, end, line, kind, context))
        self.pending, self.is_joined = Break.NONE, False

    def _separator(self) -> str:
        pending = self.pending
        if not pending or not self._parts:
            return ""
        if pending is Break.BLOCK:
            return "\n\n"
        if self.is_joined:
            return "\n" if pending is not Break.SPACE and self.ends_in_hyphen() else ""
        if pending is Break.SPACE or (pending is Break.WORD_AND_LINE and self.ends_in_hyphen()):
            return " "
        return "\n"


def _with_line_ends(text: str, places: Sequence[int]) -> str:
    """Turn the space after the word at each place into a line end."""
    parts, position, end = [], 0, -1
    for place in places:
        if place > end and (word := _REST_OF_WORD.match(text, place)):
            end = word.end()
            # After a hyphen, a line end would join two words.
            if text.startswith(" ", end) and not is_hyphen(text[end - 1]):
                parts += [text[position:end], "\n"]
                position = end + 1
    return "".join([*parts, text[position:]])


def is_hyphen(mark: str) -> bool:
    """Tell whether `mark` breaks a word if it ends a line."""
    return LINE_BREAK.fullmatch(f"{mark}\n") is not None

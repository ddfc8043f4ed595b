"""What PAGE and ALTO share: lines in blocks, with a modern form beside each transcription.

A word that is broken or merged over lines belongs whole to the field in which it starts.
"""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as default
from enum import IntFlag
from itertools import count, groupby
from statistics import median
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from respell.documents.passages import Passage, Word, words_of
from respell.documents.xml.flow import Break, Flow, Locus, Span, Stretch, is_hyphen
from respell.documents.xml.reading import Given, Marks, phrase_of, read
from respell.documents.xml.scanner import Edit, Node, Scanner, Text
from respell.text.folding import round_letters, skeleton
from respell.text.tokens import Tokenizer
from respell.text.typography import break_like, corresponding_position
from respell.text.word_lists import listed_frequency

# The types of PAGE, the zones and lines of SegmOnto, and the labels that projects make up.
_ASIDE = re.compile(
    r"margin|note|gloss|interlin|correction|comment|caption|header|footer|running"
    r"|number(?!ed)|page.?n|pagina|folio|catch|signature.?mark|quire|stamp",
    re.IGNORECASE,
)
_INITIAL = re.compile(r"drop.?cap|initial|lettrine", re.IGNORECASE)
_FIRST_WORD = re.compile(r"\W?(\w+)")
_MAX_SHARE_IN_COLUMN = 0.3

_PASSAGE_CHARACTERS = 1 << 14

_log = logging.getLogger(__name__)


class Style(IntFlag):
    """What the markup says of some letters."""

    PLAIN = 0
    NAME = 1
    RAISED = 2


@dataclass(frozen=True)
class Field:
    """An element that has a transcription, and may have its modern form beside it."""

    node: Node
    texts: Sequence[Text]
    modern: str | None
    is_spaced: bool = True
    """Whether a space parts it from the field before it on its line."""
    is_second_half: bool = False
    """Whether its markup says that it goes on with a broken word."""
    styles: Mapping[int, Style] = default(default_factory=dict)
    """By the starts of its texts."""


class Box(NamedTuple):
    """Where a line stands on its page."""

    left: float
    right: float
    height: float
    top: float | None = None

    @property
    def width(self) -> float:
        """The distance between its sides."""
        return self.right - self.left


@dataclass(frozen=True)
class Line:
    """A line of text."""

    fields: Sequence[Field]
    words: Sequence[Field] = ()
    """Fields that have the same text once more."""
    box: Box | None = None
    label: str = ""
    locus: Locus = Locus()  # noqa: RUF009
    is_initial: bool = False
    """Whether it is a drop capital, and the word goes on in the next line."""


@dataclass(frozen=True)
class Block:
    """Lines in their reading order, though those of a margin may stand between them."""

    lines: Sequence[Line]
    is_aside: bool
    is_initial: bool = False
    """Whether it is a drop capital, and the block that begins with it comes next."""
    is_cell: bool = False
    """Whether it stands in a table, so that no word runs into it."""
    page: str = ""


def is_aside(label: str) -> bool:
    """Tell whether the type of a block or a line sets it apart from the running text."""
    return _ASIDE.search(label) is not None


def is_initial(label: str) -> bool:
    """Tell whether the type of a block or a line is that of a drop capital."""
    return _INITIAL.search(label) is not None


def strands(lines: Sequence[Line]) -> tuple[list[Line], list[list[Line]]]:
    """Return the lines of a block's main column, and those of each margin or other kind."""
    column = _column([line.box for line in lines if line.box])
    found: dict[str, list[Line]] = {}
    for line in lines:
        side = _side(line.box, column) if line.box and column else ""
        found.setdefault(side or (line.label if is_aside(line.label) else ""), []).append(line)
    return found.pop("", []), list(found.values())


def in_order(nodes: Iterable[Node], ranks: Mapping[Node, int]) -> list[Node]:
    """Sort nodes by their ranks. One that has none stays after the one before it."""
    keys, rank = {}, -1
    for node in nodes:
        keys[node] = rank = ranks.get(node, rank)
    return sorted(keys, key=keys.__getitem__)


def _column(boxes: Sequence[Box]) -> Box | None:
    widest = max(boxes, key=lambda box: box.width, default=None)
    if widest is None or not widest.width > max(widest.height, 0):
        return None  # The writing does not run across the page.
    full = [box for box in boxes if 2 * box.width >= widest.width]
    # Of two columns in one block, the medians of their sides would be the gap between them.
    middle = sorted(full)[(len(full) - 1) // 2]
    same = [box for box in full if not _side(box, middle)]
    return Box(median(box.left for box in same), median(box.right for box in same), 0)


def _side(box: Box, column: Box) -> str:
    shared = min(box.right, column.right) - max(box.left, column.left)
    if shared >= _MAX_SHARE_IN_COLUMN * min(box.width, column.width):
        return ""
    return "left" if box.left < column.left else "right"


class _Placed(NamedTuple):
    """A field, and where its text is in a passage."""

    field: Field
    start: int
    end: int


_Part = tuple[Passage, list[_Placed]]


class _Column:
    """Lines that are read one after the other."""

    def __init__(self, *, is_aside: bool) -> None:
        self.flow, self._is_aside = Flow[Style](has_source_lines=True), is_aside
        self._lines: list[tuple[list[_Placed], Sequence[Field]]] = []

    def add(self, lines: Iterable[Line]) -> None:
        for line in lines:
            placed, self.flow.locus = [], line.locus
            for field in line.fields:
                if field.is_spaced:
                    self.flow.separate(Break.SPACE)
                mark = self.flow.mark()
                for text in field.texts:
                    self.flow.add(text, field.styles.get(text.start, Style.PLAIN), Break.LINE)
                if span := self.flow.span_since(mark):
                    placed.append(_Placed(field, *span))
            self.flow.separate(Break.LINE)
            if line.is_initial:
                self.flow.join()
            if placed:
                self._lines.append((placed, line.words))

    def take(self, tokenizer: Tokenizer) -> _Part:
        self.flow.separate(Break.BLOCK)
        stretch, lines, self._lines = self.flow.take(), self._lines, []
        fields = [placed for line, _ in lines for placed in line]
        # The first half of such a word is on another page, or was not transcribed.
        halves = [
            (start, start + 1)
            for field, start, _ in fields
            if field.is_second_half and not is_hyphen(stretch.text[max(start - 2, 0) : start - 1])
        ]
        given = list(_given(fields))
        if fields and (half := _half_without_a_form(fields[0], stretch.text)):
            halves.append(half)
            given[0] = given[0]._replace(start=half[1])
        names, raised = (list(_spans(stretch, style)) for style in (Style.NAME, Style.RAISED))
        marks = Marks(kept=halves, given=given, names=names, raised=raised)
        for line, words in lines:
            fields += _found(words, stretch.text, line[0].start, line[-1].end)
        return read(stretch, marks, tokenizer, is_aside=self._is_aside).passage, fields


class Transcription:
    """A document of blocks. `write` gives the edit that puts a modern form beside a field.

    With `rewrite`, the modern text of each field takes its place instead, broken as the lines are.
    """

    def __init__(
        self,
        scanner: Scanner,
        blocks: Iterable[Block],
        write: Callable[[Node, str], Edit],
        tokenizer: Tokenizer,
        rewrite: Callable[[Mapping[Node, str]], Iterable[Edit]] | None = None,
    ) -> None:
        self._rewrite, self._modern = rewrite, dict[Node, str]()
        self._scanner, self._blocks, self._write = scanner, blocks, write
        self._tokenizer = tokenizer
        self._fields: list[_Placed] = []
        self._edits: list[Edit] = []
        self._is_last = False

    @property
    def replaces_text(self) -> bool:
        """Whether the modern text takes the place of the old."""
        return self._rewrite is not None

    def passages(self) -> Iterator[Passage]:
        """Yield runs of blocks in their reading order, each followed by its margins."""
        parts = list(self._parts())
        if not any(passage.text for passage, _ in parts):
            _log.warning("%s: there is no transcription in it.", self._scanner.path)
        parts = [part for part in parts if part[0].text] or parts[:1]
        for number, (passage, fields) in enumerate(parts, 1):
            self._fields, self._is_last = fields, number == len(parts)
            yield passage

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the whole document with the last passage, and nothing before."""
        found = list(words_of(passage, words))
        if self._rewrite:
            self._modern |= _in_place(found, passage.text, self._fields)
            return self._scanner.source.take(self._rewrite(self._modern)) if self._is_last else ""
        anchors = list(_anchors(found, passage.text))
        for field, start, end in self._fields:
            if field.modern is None:
                first, last = bisect_left(anchors, start), bisect_left(anchors, end)
                modern = phrase_of(found[first:last], passage.text).lstrip()
                self._edits.append(self._write(field.node, modern))
        return self._scanner.source.take(self._edits) if self._is_last else ""

    def _parts(self) -> Iterator[_Part]:
        main, asides = _Column(is_aside=False), _Column(is_aside=True)
        for block in _with_initials(_numbered(self._blocks), self._tokenizer.language):
            lines, others = strands(block.lines)
            if block.is_aside:
                lines, others = [], [lines, *others]
            if lines:
                # A word may be broken at the foot of a column.
                is_broken = main.flow.ends_in_hyphen() and not block.is_cell and _goes_on(lines[0])
                if not is_broken:
                    main.flow.separate(Break.BLOCK)
                    if main.flow.length > _PASSAGE_CHARACTERS:
                        yield from (main.take(self._tokenizer), asides.take(self._tokenizer))
                main.add(lines)
            for strand in others:
                asides.flow.separate(Break.BLOCK)
                asides.add(strand)
        yield from (main.take(self._tokenizer), asides.take(self._tokenizer))


def _numbered(blocks: Iterable[Block]) -> Iterator[Block]:
    """Keep the lines that have text, and count them on each page."""
    for page, on_page in groupby(blocks, lambda block: block.page):
        loci = (Locus(page, str(number)) for number in count(1))
        for block in on_page:
            lines = [replace(line, locus=next(loci)) for line in block.lines if _text(line)]
            yield replace(block, lines=lines)


def _with_initials(blocks: Iterable[Block], language: str) -> Iterator[Block]:
    """Put each drop capital before the line that it begins: the one beside it, or else the next."""
    for _, group in groupby(blocks, lambda block: block.page):
        page = list(group)
        lines = [(block, line) for block in page if not block.is_aside for line in block.lines]
        initials = {
            at: line
            for at, (block, line) in enumerate(lines)
            if (block.is_initial or is_initial(line.label)) and len(_text(line)) == 1
        }
        running = {at: line for at, (_, line) in enumerate(lines) if at not in initials}
        before: dict[int, list[Line]] = {}
        for at, initial in initials.items():
            is_in_order = lines[at][0].is_initial or len(lines[at][0].lines) > 1
            line = _beside(initial, running.values()) or (is_in_order and running.get(at + 1))
            if line and id(line) not in before:
                is_half = not _stands_alone(_text(initial), _text(line), language)
                before[id(line)] = [replace(initial, box=None, is_initial=is_half), line]
                before[id(initial)] = []
        for block in page:
            yield replace(block, lines=[x for y in block.lines for x in before.get(id(y), [y])])


def _beside(initial: Line, lines: Iterable[Line]) -> Line | None:
    """Return the highest line that starts at the right side of a drop capital."""
    box = initial.box
    if box is None or box.top is None:
        return None
    found = [
        (line.box.top, at, line)
        for at, line in enumerate(lines)
        if line.box and line.box.top is not None
        if box.left < line.box.left <= box.right + max(box.width, line.box.height)
        if box.top <= line.box.top + line.box.height / 2 <= box.top + box.height
    ]
    return min(found)[2] if found else None


def _stands_alone(letter: str, line: str, language: str) -> bool:
    """Tell the `I` of `I haue` from that of `In`."""
    first = _FIRST_WORD.match(line)
    if first is None or skeleton(letter) not in "aeiou":
        return first is None
    frequency, rest = listed_frequency(language), round_letters(first[1])
    return frequency(letter) * frequency(rest) > frequency(letter + rest)


def _in_place(words: Sequence[Word], text: str, fields: Sequence[_Placed]) -> dict[Node, str]:
    """Return the modern text of each field. A broken word stays so, and a merged one goes up."""
    modern, ends = {}, [word.end for word in words]
    for field, start, end in fields:
        parts, position = [], start
        for word in words[bisect_right(ends, start) : bisect_left(ends, end) + 1]:
            if word.start < end:
                parts += [text[position : word.start], _share(word, text, start, end)]
                position = word.end
        modern[field.node] = "".join([*parts, text[position:end]]).strip()
    return modern


def _share(word: Word, text: str, start: int, end: int) -> str:
    """Return what the modern form of a word has in place of its letters in `text[start:end]`."""
    old = text[word.start : word.end]
    new = old if word.is_unchanged else word.fitted(text)
    if len(word.tokens) > 1 or not new:
        return new if word.start >= start else ""
    new = break_like(new, old)

    def cut(at: int) -> int:
        if not 0 < at < len(old):
            return len(new) if at > 0 else 0
        if "\n" in old[at - 1 : at + 1] and old.count("\n") == new.count("\n"):
            return len("\n".join(new.split("\n")[: old.count("\n", 0, at + 1)]))
        return corresponding_position(at, old, new)

    return new[cut(start - word.start) : cut(end - word.start)]


def _spans(stretch: Stretch[Style], style: Style) -> Iterator[Span]:
    for has_style, group in groupby(stretch.pieces, lambda piece: style in piece.context):
        if has_style:
            pieces = list(group)
            yield pieces[0].start, pieces[-1].end


def _half_without_a_form(first: _Placed, text: str) -> Span | None:
    """Find the first word if its modern form is not here, but on the page before."""
    word = _FIRST_WORD.match(text, first.start, first.end)
    if first.field.modern is None or word is None or not word[1].islower():
        return None
    whole, rest = (
        Levenshtein.distance(skeleton(text[at : first.end].strip()), skeleton(first.field.modern))
        for at in word.span()
    )
    return word.span() if rest < whole else None


def _anchors(words: Iterable[Word], text: str) -> Iterator[int]:
    """Yield where each word belongs. What is attached to a broken word goes up with it."""
    anchor, end = 0, None
    for word in words:
        if word.start != end:
            anchor, end = word.start, None
        if end is not None or "\n" in text[word.start : word.end]:
            end = word.end
        yield anchor


def _goes_on(line: Line) -> bool:
    return _text(line)[0].islower() or line.fields[0].is_second_half


def _text(line: Line) -> str:
    return "".join(text.text for field in line.fields for text in field.texts).strip()


def _given(fields: Iterable[_Placed]) -> Iterator[Given]:
    """Yield one phrase for each run of fields that have a modern form, as words cross fields."""
    for has_modern, group in groupby(fields, lambda placed: placed.field.modern is not None):
        if has_modern:
            run = list(group)
            modern = " ".join(placed.field.modern or "" for placed in run)
            yield Given(run[0].start, run[-1].end, modern, is_whole=True)


def _found(words: Iterable[Field], text: str, start: int, end: int) -> list[_Placed]:
    """Find words in their line. There are none unless they spell it, as they may be out of date."""
    placed = []
    for word in words:
        written = " ".join("".join(part.text for part in word.texts).split())
        start += text.startswith(" ", start)
        if not text.startswith(written, start, end):
            return []
        placed.append(_Placed(word, start, start + len(written)))
        start += len(written)
    return placed

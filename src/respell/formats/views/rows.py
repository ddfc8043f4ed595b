"""Set a document's words in rows: its lines, with every word whole on the line where it starts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from respell.formats.passages import count_line_ends
from respell.formats.views.readings import Normalized, Reading, in_one_piece, readings_of
from respell.formats.words import CLOSING_MARKS

# A longer line is a paragraph. Its two sides stay level only if it is cut into its sentences.
_ROW_CHARACTERS = 120
_LINE_END = re.compile(r"(\r\n?|\n)[ \t]*")


@dataclass
class Row:
    """A line, or a sentence of a long line."""

    before: str
    """The white space before it, without its indentation."""
    is_aside: bool
    words: list[tuple[str, Reading]] = field(default_factory=list)
    """Each with the white space before it. Only the last row of a document may have none."""
    length: int = 0

    @property
    def starts_paragraph(self) -> bool:
        """Whether a blank line stands before it."""
        return count_line_ends(self.before) > 1


class _Flow:
    """Rows in the making. A row goes on over the end of a passage."""

    def __init__(self, is_aside: bool) -> None:
        self._row = Row("", is_aside)
        self._gap = self._moved = ""

    def add(self, normalized: Normalized) -> Iterator[Row]:
        passage, position = normalized[0], 0
        sentence_starts = {sentence[0].start for sentence in passage.sentences if sentence}
        for reading in readings_of(*normalized):
            word = reading.word
            gap, self._gap = self._gap + passage.text[position : word.start], ""
            if count_line_ends(gap):
                self._moved = ""
            elif self._moved and gap and reading.new not in CLOSING_MARKS:
                gap, self._moved = self._moved, ""
            is_full = self._row.length > _ROW_CHARACTERS and word.start in sentence_starts
            if count_line_ends(gap) or is_full:
                cut = max(gap.rfind("\n"), gap.rfind("\r")) + 1 or len(gap)
                if self._row.words:
                    yield self._row
                self._row, gap = Row(gap[:cut], passage.is_aside), gap[cut:]
            if not word.is_unchanged:
                reading = reading._replace(new=in_one_piece(word.fitted(passage.text)))
            self._row.words.append((gap, reading))
            self._row.length += len(gap) + len(reading.old)
            if line_end := _LINE_END.search(reading.old):
                self._moved = line_end[0]
            position = word.end
        self._gap += passage.text[position:]

    def finish(self) -> Iterator[Row]:
        if self._row.words:
            yield self._row
        yield Row(self._gap, self._row.is_aside)


def rows_of(document: Iterable[Normalized]) -> Iterator[Row]:
    """Yield the rows of a document."""
    flow = _Flow(is_aside=False)
    for normalized in document:
        yield from flow.add(normalized)
    yield from flow.finish()

"""A TSV with a sentence a row, such as old sentences beside their modern versions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, islice

from respell.errors import RespellError
from respell.files import StrPath
from respell.formats.columns import Layout, find_layout
from respell.formats.drafts import PASSAGE_CHARACTERS, Draft
from respell.formats.lines import Line, exact_lines
from respell.formats.passages import Passage
from respell.formats.plain_text import joinable_tokens, rewrite
from respell.formats.tables import Row
from respell.text.sentences import split_sentences
from respell.text.tokens import Tokenizer

SAMPLED_LINES = 200
_MIN_WORDS = 3
_NUMBER_OR_NOTHING = re.compile(r"(\S*\d\S*)?")


def sentence_layout(lines: Sequence[str]) -> Layout | None:
    """Find the old sentences among the first lines of a table. Return None if it holds tokens."""
    rows = [Row(n, [cell.strip() for cell in line.split("\t")]) for n, line in enumerate(lines, 1)]
    layout = _by_header(rows) or _by_content(rows)
    cells = [row.cell(layout.historical) for row in rows[layout.first_row :] if any(row.cells)]
    return layout if 2 * sum(len(x.split()) >= _MIN_WORDS for x in cells) > len(cells) else None


def _by_header(rows: list[Row]) -> Layout | None:
    with suppress(RespellError):
        layout = find_layout(rows, "")
        # A sentence may have the words "old" and "new" in it too.
        if layout.has_header and all(
            len(rows[layout.first_row - 1].cell(column).split()) < _MIN_WORDS
            for column in (layout.historical, layout.modern)
        ):
            return layout
    return None


def _by_content(rows: list[Row]) -> Layout:
    """Take the first column that does not just number the rows."""
    filled = [row for row in rows if any(row.cells)]
    for column in range(max((len(row.cells) for row in filled), default=0)):
        if 2 * sum(bool(_NUMBER_OR_NOTHING.fullmatch(x.cell(column))) for x in filled) < len(
            filled
        ):
            return Layout(0, column, column + 1, has_header=False)
    return Layout(0, 0, 1, has_header=False)


class SentenceList:
    """The old side of the table. A passage's text is that column, a cell a line."""

    def __init__(self, pieces: Iterable[str], path: StrPath, tokenizer: Tokenizer) -> None:
        lines = exact_lines(pieces, path)
        head = list(islice(lines, SAMPLED_LINES))
        self._layout = sentence_layout([line.text for line in head]) or _by_content([])
        self._source, self._tokenizer = chain(head, lines), tokenizer
        self._lines: list[Line] = []

    def passages(self) -> Iterator[Passage]:
        """Yield runs of whole rows."""
        draft = Draft()
        for line in self._source:
            self._lines.append(line)
            if line.number > self._layout.first_row:
                self._add(line, draft)
                draft.write("\n")
            if line.start - self._lines[0].start >= PASSAGE_CHARACTERS:
                yield draft.finish(self._lines[0].number)
                draft, self._lines = Draft(), []
        if self._lines:
            yield draft.finish(self._lines[0].number)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return `old<TAB>normalized` on the lines of the sentences."""
        sentences, rows = iter(rewrite(passage, words).split("\n")), []
        for line in self._lines:
            old = _cell(line, self._layout.historical)[1]
            is_heading = line.number <= self._layout.first_row
            new = _cell(line, self._layout.modern)[1] if is_heading else next(sentences)
            rows.append(f"{old}\t{new}{line.ending}" if old or new else line.ending)
        return "".join(rows)

    def _add(self, line: Line, draft: Draft) -> None:
        offset, text = _cell(line, self._layout.historical)
        sentences = split_sentences(text, self._tokenizer.tokens(text))
        stubs, joinable, position = self._tokenizer.stubs(text), joinable_tokens(text, sentences), 0
        for sentence in sentences:
            for token in sentence:
                draft.write(text[position : token.start])
                start = draft.add(token.text, line.place(offset + token.start, offset + token.end))
                if token.start in stubs:
                    draft.protected.add(start)
                if token.start in joinable:
                    draft.joinable.add(start)
                position = token.end
            draft.end_sentence()


def _cell(line: Line, column: int) -> tuple[int, str]:
    """Return where a cell's text starts on its line, and that text."""
    cells = line.text.split("\t")
    if column >= len(cells):
        return 0, ""
    start = [0, *accumulate(len(cell) + 1 for cell in cells)][column]
    return start + len(cells[column]) - len(cells[column].lstrip()), cells[column].strip()

"""Token TSV: a token a line, and a blank line between sentences."""

import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, tee
from typing import NamedTuple

import numpy as np

from respell.documents.cells import SUFFIX
from respell.documents.passages import CLOSING_MARKS, PASSAGE_CHARACTERS, Passage, Place, Sentences
from respell.documents.tables import Line, exact_lines, list_layout, parse_rows
from respell.files import StrPath
from respell.text.sentences import MAX_SENTENCE_TOKENS, within_limit
from respell.text.table import TokenTable, gather
from respell.text.tokens import Tokenizer, has_word_length

_OPENING_MARKS = frozenset("([¿¡")
_SAMPLED_ROWS = 50
_NO_TOKEN = "\t"
"""Stands for a row with other cells but no token. It stays a row, and ends no sentence."""


class ListPart(NamedTuple):
    """The rows of some whole sentences."""

    cells: list[str]
    """The first of each row."""
    lines: list[int]
    """The number of the line that each row starts on."""
    source: str
    """The file's text up to the end of the last of these lines."""
    line: int
    start: int
    titles: Sequence[str] = ()
    """What is written for the first rows, if they stand above the tokens."""

    def passage(self, tokenizer: Tokenizer | None = None) -> Passage:
        """Return the tokens in a text that has a sentence a line."""
        rows = TokenTable.of([self.cells])
        is_token, blank = rows.where(str.strip), np.flatnonzero(~rows.where(bool))
        table = replace(rows, sentence_starts=np.array([0, *blank, len(rows)])).select(is_token)
        is_first = table.opens_sentence()
        abuts = table.where(CLOSING_MARKS.__contains__)
        abuts[1:] |= table.where(_OPENING_MARKS.__contains__)[:-1]
        gaps = np.where(is_first, 2, ~abuts)
        gaps[:1] = 0
        pieces = [""] * (2 * len(table))
        pieces[::2], pieces[1::2] = gather(("", " ", "\n"), gaps), table.texts()
        starts = np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces)))[::2]
        table = replace(table, sentence_starts=within_limit(table.sentence_starts), starts=starts)
        is_ended = len(table) > 0 and bool((blank > np.flatnonzero(is_token)[-1]).any())
        text = "".join(pieces) + "\n" * is_ended
        return Passage(text, Sentences(table), self.lines[0], None, located=_Places(self))

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return `token<TAB>word` on the lines of the tokens."""
        remaining = iter(words)
        rows = [f"{cell}\t{next(remaining)}" if cell.strip() else cell for cell in self.cells]
        return "\n".join([*self.titles, *rows[len(self.titles) :], ""])


class TokenList:
    """The first column of a table."""

    def __init__(self, pieces: Iterable[str], path: StrPath) -> None:
        for_rows, for_lines = tee(pieces)
        rows, self._lines = parse_rows(for_rows, path), _with_endings(for_lines)
        top = list(islice(rows, _SAMPLED_ROWS))
        layout = list_layout(top, str(path))
        above = top[: layout.first_row]
        self._titles = ["\t".join(row.cells).strip() for row in above]
        if layout.has_header:
            old, new = above[-1].cell(0), above[-1].cell(layout.modern)
            self._titles[-1] = f"{old}\t{new or old + SUFFIX}"
        blanks = [row._replace(cells=[]) for row in above]
        self._rows = chain(blanks, top[layout.first_row :], rows)

    def passages(self) -> Iterator[Passage]:
        """Yield runs of whole sentences."""
        return (part.passage() for part in self.parts())

    def parts(self) -> Iterator[ListPart]:
        """Yield the rows of each passage."""
        line, start = 1, 0
        for cells, lines in self._runs():
            source = "".join(islice(self._lines, lines[-1] + 1 - line))
            yield ListPart(cells, lines, source, line, start, self._titles * (line == 1))
            line, start = lines[-1] + 1, start + len(source)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return `token<TAB>word` on the lines of the tokens."""
        assert isinstance(passage.located, _Places)
        return passage.located.part.render(passage, words)

    def _runs(self) -> Iterator[tuple[list[str], list[int]]]:
        firsts, lines, size, in_sentence = [], [], 0, 0
        for line, cells in self._rows:
            first = (cells[0] if cells else "") or _NO_TOKEN * any(cells)
            firsts.append(first)
            lines.append(line)
            size += len("\t".join(cells)) + 1
            in_sentence = in_sentence + (first != _NO_TOKEN) if first else 0
            if size >= PASSAGE_CHARACTERS and in_sentence % MAX_SENTENCE_TOKENS == 0:
                yield firsts, lines
                firsts, lines, size = [], [], 0
        if firsts:
            yield firsts, lines


@dataclass(frozen=True)
class _Places:
    """Finds the tokens in their lines, for the few views that show where a token stands."""

    part: ListPart

    def __iter__(self) -> Iterator[Place]:
        cells, numbers, source, first, offset, _ = self.part
        lines = list(exact_lines([source], ""))
        for token, number in zip(cells, numbers, strict=True):
            if token.strip():
                _, start, text, ending = lines[number - first]
                yield _place(token, Line(number, offset + start, text, ending))


def _with_endings(pieces: Iterable[str]) -> Iterator[str]:
    rest = ""
    for piece in pieces:
        *lines, rest = io.StringIO(rest + piece, newline="").readlines() or [""]
        yield from lines
    yield rest


def _place(token: str, line: Line) -> Place:
    """Find a token, which was read in NFC and without a spreadsheet's quotes, on its line."""
    if line.text.startswith(token) and token.isalpha():
        return line.place(0, len(token))
    cell = line.text.partition("\t")[0].rstrip()
    forms = (token, unicodedata.normalize("NFD", token) if has_word_length(token) else token)
    found = [(start, start + len(form)) for form in forms if (start := cell.find(form)) >= 0]
    return line.place(*min(found, default=(len(cell) - len(cell.lstrip()), len(cell))))

"""CoNLL-U. Each token gets `Norm=` in its MISC column, and all else stays as it is.

The tokens are those of the text: a multiword token counts, and not the words that it is analysed
into. Nor do empty nodes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from respell.documents.passages import PASSAGE_CHARACTERS, Draft, Passage, words_of
from respell.documents.tables import Line, exact_lines
from respell.errors import RespellError
from respell.files import StrPath
from respell.text.tokens import Tokenizer, is_word

_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_NEW_PARAGRAPH = re.compile(r"#\s*new(par|doc)\b")
_ID = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})|(\.[0-9]+))?")
_NORM = "Norm="
# These are the escapes of Universal Dependencies' SpacesAfter. A space and `=` need none.
_ESCAPES = str.maketrans({"\\": r"\\", "|": r"\p", "\t": " ", "\n": " ", "\r": " "})
_UNESCAPED = {"\\": "\\", "p": "|", "s": " "}


class _Row(NamedTuple):
    """The line of a token."""

    line: Line
    cells: list[str]
    misc: int

    def attributes(self) -> list[str]:
        cell = self.cells[self.misc].strip()
        return [] if cell in ("", "_") else cell.split("|")

    def norm(self) -> str | None:
        values = (each[len(_NORM) :] for each in self.attributes() if each.startswith(_NORM))
        value = next(values, "")
        if value in ("", "_"):
            return None
        return re.sub(r"\\([\\ps])", lambda escape: _UNESCAPED[escape[1]], value)

    def with_norm(self, word: str) -> str:
        if word == self.norm():
            return self.line.text
        attributes = self.attributes()
        at = next((i for i, x in enumerate(attributes) if x.startswith(_NORM)), len(attributes))
        attributes[at : at + 1] = [_NORM + word.translate(_ESCAPES)]
        cells = [*self.cells[: self.misc], "|".join(attributes), *self.cells[self.misc + 1 :]]
        return "\t".join(cells)


class Conllu:
    """A treebank. A passage's text has a sentence a line, spaced as `SpaceAfter` says."""

    def __init__(self, pieces: Iterable[str], path: StrPath, tokenizer: Tokenizer) -> None:
        self._pieces, self._path, self._tokenizer = pieces, path, tokenizer
        self._columns = _COLUMNS
        self._lines: list[Line] = []
        self._rows: list[_Row] = []
        """The row of each token of the passage."""
        self._last_word = self._range_end = 0

    def passages(self) -> Iterator[Passage]:
        """Yield runs of whole sentences."""
        draft, gap = Draft(), ""
        for line in exact_lines(self._pieces, self._path):
            self._lines.append(line)
            # Joining files leaves their byte order marks at the starts of lines.
            text = line.text.lstrip("\ufeff").strip()
            if not text or text.startswith("#"):
                self._read_comment(text, line)
                draft.end_sentence()
                if self._last_word:
                    gap = "\n\n" if _NEW_PARAGRAPH.match(text) or gap == "\n\n" else "\n"
            elif row := self._token_row(line):
                draft.write(gap)
                self._add(row, draft)
                gap = "" if "SpaceAfter=No" in row.attributes() else " "
            size = line.start - self._lines[0].start
            if size >= PASSAGE_CHARACTERS and not draft.is_in_sentence:
                yield self._finish(draft)
                draft, self._lines, self._rows = Draft(), [], []
        if self._lines:
            yield self._finish(draft)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the lines, with `words` as the `Norm` of their tokens."""
        changed = {}
        for row, parts in groupby(words_of(passage, words), lambda word: self._rows[word.first]):
            forms = list(parts)
            norm = "".join(x.fitted(passage.text) if len(forms) > 1 else x.form for x in forms)
            if norm != "_":  # It stands for text that a treebank may not publish.
                changed[row.line.number] = row.with_norm(norm)
        return "".join(changed.get(line.number, line.text) + line.ending for line in self._lines)

    def _read_comment(self, text: str, line: Line) -> None:
        """Take the columns of CoNLL-U Plus from the comment that declares them."""
        if declared := _DECLARED_COLUMNS.match(text):
            self._columns = declared[1].split()
            if missing := [name for name in ("ID", "FORM", "MISC") if name not in self._columns]:
                raise self._error(line, f"there is no column {missing[0]}", "Add it.")

    def _token_row(self, line: Line) -> _Row | None:
        """Check a line. Return it unless it is an empty node, or a part of a multiword token."""
        cells, width = line.text.split("\t"), len(self._columns)
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise self._error(
                line,
                f"CoNLL-U has {width} columns, and this line has {len(cells)}",
                "Part the columns by tabs, and write _ in an empty one. A comment starts with #.",
            )
        name = cells[self._columns.index("ID")].strip("\ufeff ")
        number = _ID.fullmatch(name)
        if not number or (number[2] and int(number[2]) < int(number[1])):
            raise self._error(
                line,
                f"{name[:20]!r} is no ID",
                "Number a word as in 3, a multiword token as in 3-4, and an empty node as in 3.1.",
            )
        if number[3]:
            return None
        if not cells[self._columns.index("FORM")].strip():
            raise self._error(line, "the FORM column is empty", "Write the word there, or _.")
        first = int(number[1])
        if first <= self._last_word:  # The numbers start again with a new sentence.
            self._range_end = 0
        if number[2]:
            self._last_word, self._range_end = first - 1, int(number[2])
        else:
            self._last_word = first
            if first <= self._range_end:
                return None
        return _Row(line, cells, self._columns.index("MISC"))

    def _add(self, row: _Row, draft: Draft) -> None:
        column = self._columns.index("FORM")
        form = row.cells[column].strip()
        offset = row.line.text.index(form, sum(len(cell) + 1 for cell in row.cells[:column]))
        for part, modern in _edge_marks_apart(form, row.norm()):
            start = draft.add(part, row.line.place(offset, offset + len(part)))
            if modern:
                draft.given[start] = modern
            self._rows.append(row)
            offset += len(part)

    def _finish(self, draft: Draft) -> Passage:
        passage = draft.finish(self._lines[0].number)
        starts = {token.start for token in passage.tokens()}
        return replace(passage, protected=self._tokenizer.stubs(passage.text) & starts)

    def _error(self, line: Line, cause: str, fix: str) -> RespellError:
        return RespellError(cause, path=self._path, line=line.number, fix=fix)


def _edge_marks_apart(form: str, norm: str | None) -> list[tuple[str, str | None]]:
    """Part a word from the marks at its edges, unless its `Norm` does not have them.

    In running text they are tokens too. A model that saw `l'` whole would answer `la`.
    """
    before = form[0] if form[0] in "-'’" else ""
    after = form[-1] if form[-1] in "'’" else ""
    word = form.removeprefix(before).removesuffix(after)
    modern = norm and norm.removeprefix(before).removesuffix(after)
    if not is_word(word) or (norm and (not modern or norm != before + modern + after)):
        return [(form, norm)]
    parts = [(before, norm and before), (word, modern), (after, norm and after)]
    return [part for part in parts if part[0]]

"""What a document of any format can be written as: reading text, JSON Lines or an HTML page."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from pathlib import Path
from string import Template
from typing import NamedTuple

from respell.documents.passages import (
    CLOSING_MARKS,
    Passage,
    Place,
    Word,
    count_line_ends,
    words_of,
)
from respell.errors import counted
from respell.text.marks import interlude
from respell.text.tokens import is_word, unbroken

Answer = tuple[str, float | None, Sequence[tuple[str, float]]]
"""A token's modern form, its confidence, and other forms with their probabilities."""
Normalized = tuple[Passage, Sequence[Answer]]
"""A passage, and an answer for each of its tokens."""

# A longer line is a paragraph. Its two sides stay level only if it is cut into its sentences.
_ROW_CHARACTERS = 120
_LINE_END = re.compile(r"(\r\n?|\n)[ \t]*")

_NOTE_INDENTATION = "    "

_DECIMALS = 4

DOUBTFUL_BELOW = 0.7
"""A word with a lower confidence is marked, whether or not it was changed."""

_MAX_ALTERNATIVES = 4
_MAX_UNBROKEN_TOKENS = 4
_MAX_PAGE_CHARACTERS = 5
# A browser lays out only the sections that are in view.
_SECTION_ROWS = 50


class Reading(NamedTuple):
    """A word as it was written, and as it is read today."""

    word: Word
    old: str
    """With all that stands between its tokens, and with its line breaks."""
    new: str
    """In one piece."""
    confidence: float | None
    alternatives: Sequence[tuple[str, float]]
    place: Place


def readings_of(passage: Passage, answers: Sequence[Answer]) -> Iterator[Reading]:
    """Yield the words and punctuation marks of a passage."""
    places = list(passage.places())
    for word in words_of(passage, [answer[0] for answer in answers]):
        _, confidence, alternatives = answers[word.first]
        first, last = places[word.first], places[word.first + len(word.tokens) - 1]
        yield Reading(
            word,
            passage.text[word.start : word.end],
            in_one_piece(word.form),
            confidence,
            [(in_one_piece(form), probability) for form, probability in alternatives],
            first._replace(end=last.end),
        )


def in_one_piece(form: str) -> str:
    """Take the line breaks out of a word."""
    return form if form.isalpha() or not is_word(form) else unbroken(form)


@dataclass
class Row:
    """A line, or a sentence of a long line."""

    before: str
    """The white space before it, without its indentation."""
    is_aside: bool = False
    words: list[tuple[str, Reading]] = field(default_factory=list)
    """Each with what stands before it: white space, or a sign that some text is missing."""
    after: str = ""
    """Such a sign at its end. A row that has neither this nor words ends the document."""
    length: int = 0

    @property
    def starts_paragraph(self) -> bool:
        """Whether a blank line stands before it."""
        return count_line_ends(self.before) > 1


def rows_of(document: Iterable[Normalized]) -> Iterator[Row]:
    """Yield the rows of a document. A note is a paragraph of its own."""
    flow = _Flow()
    for normalized in document:
        yield from flow.add(normalized)
    yield from flow.finish()


class _Flow:
    """Rows in the making. A row goes on over the end of a passage."""

    def __init__(self) -> None:
        self._row = Row("")
        self._gap = ""
        self._moved = ""
        """A line end from inside a word, with any folio mark. It takes the next space's place."""

    def add(self, normalized: Normalized) -> Iterator[Row]:
        passage, position = normalized[0], 0
        if passage.is_aside != self._row.is_aside and passage.text.strip():
            yield from self._break(self._gap.rstrip() + "\n\n" * bool(self._row.words))
            self._row.is_aside, self._gap = passage.is_aside, ""
        sentence_starts = {sentence[0].start for sentence in passage.sentences if sentence}
        for reading in readings_of(*normalized):
            word = reading.word
            gap, self._gap = self._gap + passage.text[position : word.start], ""
            if count_line_ends(gap):
                gap = self._with_interlude(gap)
            elif self._moved and gap.isspace() and reading.new not in CLOSING_MARKS:
                gap, self._moved = self._moved, ""
            is_full = self._row.length > _ROW_CHARACTERS and word.start in sentence_starts
            if count_line_ends(gap) or is_full:
                cut = max(gap.rfind("\n"), gap.rfind("\r")) + 1 or len(gap)
                yield from self._break(gap[:cut])
                gap = gap[cut:]
            if not word.is_unchanged:
                reading = reading._replace(new=in_one_piece(word.fitted(passage.text)))
            self._row.words.append((gap, reading))
            self._row.length += len(gap) + len(reading.old)
            if not reading.old.isalpha() and (between := interlude(reading.old)):
                self._moved = between if count_line_ends(between) else f" {between.strip()} "
            elif line_end := _LINE_END.search(reading.old):
                self._moved = line_end[0]
            position = word.end
        self._gap += passage.text[position:]

    def finish(self) -> Iterator[Row]:
        yield from self._break(self._with_interlude(self._gap))
        yield self._row

    def _with_interlude(self, gap: str) -> str:
        """Keep a folio mark or a line number from a word whose line has nothing more."""
        return self._moved.rstrip(" \t") + gap if self._moved.strip() else gap

    def _break(self, gap: str) -> Iterator[Row]:
        """End the row, and start one after `gap`."""
        row, text = self._row, gap.rstrip()
        row.after = text
        if row.words or row.after:
            yield row
        self._row, self._moved = Row(gap[len(text) :], row.is_aside), ""


def reading_text(document: Iterable[Normalized]) -> Iterator[str]:
    """Yield the modern words on their lines. A broken word is whole, and a note is indented."""
    for row in rows_of(document):
        if row.words or row.after:
            starts_line = not row.before or count_line_ends(row.before)
            indentation = _NOTE_INDENTATION if row.is_aside and starts_line else ""
            words = (gap + reading.new for gap, reading in row.words)
            yield "".join([row.before, indentation, *words, row.after])
        else:
            yield row.before if count_line_ends(row.before) else "\n"


def json_lines(document: Iterable[Normalized], file: str) -> Iterator[str]:
    """Yield the lines for the document in `file`."""
    for passage, answers in document:
        for _, old, new, confidence, alternatives, place in readings_of(passage, answers):
            record: dict[str, object] = {"file": file, "line": place.line}
            if place.start is not None and place.end is not None:
                record |= {"start": place.start, "end": place.end}
            if place.page:
                record["page"] = place.page
            if place.page_line:
                record["page_line"] = place.page_line
            record |= {
                "token": old,
                "word": new,
                "confidence": None if confidence is None else round(confidence, _DECIMALS),
                "alternatives": [
                    {"word": other, "probability": round(probability, _DECIMALS)}
                    for other, probability in alternatives
                ],
            }
            if passage.is_aside:
                record["aside"] = True
            yield json.dumps(record, ensure_ascii=False) + "\n"


def html_page(document: Iterable[Normalized], title: str, language: str) -> Iterator[str]:
    """Yield the page. Its counts come last, so that nothing has to be held back for them."""
    style, script, template = (
        Path(__file__).with_name(f"view.{suffix}").read_text("utf-8")
        for suffix in ("css", "js", "html")
    )
    opening, closing = map(Template, template.split("$rows\n"))
    body, rows = _Body(language), (row for row in rows_of(document) if row.words or row.after)
    section = list(islice(rows, _SECTION_ROWS))  # A file that cannot be read gets no page.
    yield opening.substitute(
        title=escape(title),
        style=style,
        style_hash=_digest(style),
        script_hash=_digest(script),
        doubtful_below=f"{DOUBTFUL_BELOW:.0%}",
    )
    while section:
        yield f"<section>\n{''.join(map(body.row, section))}</section>\n"
        section = list(islice(rows, _SECTION_ROWS))
    yield closing.substitute(summary=body.summary(), script=script)


class _Body:
    """Writes rows, and counts their words."""

    def __init__(self, language: str) -> None:
        self._language = escape(language)
        self._words = self._changed = self._doubtful = 0
        self._line = self._page = ""
        self._lacks_confidences = False

    def row(self, row: Row) -> str:
        old, new = [], []
        for gap, readings in _between_spaces(row):
            left, right = map("".join, zip(*map(self._word, readings), strict=True))
            # A line may break beside a button, and so part a word from its punctuation.
            if "<button" in right and 1 < len(readings) <= _MAX_UNBROKEN_TOKENS:
                right = f'<span class="whole">{right}</span>'
            old += [escape(gap), left]
            new += [escape(gap), right]
        line = self._label(row.words[0][1].place) if row.words else self._line
        number, self._line = "" if line == self._line else f' data-line="{escape(line)}"', line
        classes = "row" + " paragraph" * row.starts_paragraph + " aside" * row.is_aside
        cell, end = f'dir="auto" lang="{self._language}"', escape(row.after)
        return (
            f'<div class="{classes}"{number}><p class="old" {cell}>{"".join(old)}{end}</p>'
            f'<p class="new" {cell}>{"".join(new)}{end}</p></div>\n'
        )

    def _label(self, place: Place) -> str:
        """Name a page on each of its rows, unless that would not fit the margin."""
        is_left_out = place.page == self._page and len(place.page) > _MAX_PAGE_CHARACTERS
        self._page = place.page
        return place._replace(page="").label if is_left_out else place.label

    def summary(self) -> str:
        counts = f"{counted(self._words, 'word')}, {self._changed:,} changed"
        if self._lacks_confidences:
            return f"{counts}. This model gives no confidences, so no word is marked as doubtful."
        return f"{counts}, {self._doubtful:,} doubtful."

    def _word(self, reading: Reading) -> tuple[str, str]:
        """Return the two sides. A doubt is marked on both, and the script pairs the marks."""
        old, new = escape(_on_one_line(reading.old)), escape(reading.new)
        is_changed = reading.new != in_one_piece(reading.old)
        if not is_changed and not is_word(reading.old):
            return old, new
        self._words += 1
        self._changed += is_changed
        self._lacks_confidences |= reading.confidence is None
        new = f"<b>{new}</b>" if is_changed else new
        if reading.confidence is None or reading.confidence >= DOUBTFUL_BELOW:
            return old, new
        self._doubtful += 1
        name = f"w{self._doubtful}"
        return (
            f'<span class="doubt">{old}</span>',
            f'<button popovertarget="{name}" data-sure="{_percent(reading.confidence)}">'
            f"{new}</button>{_card(name, reading, reading.confidence)}",
        )


def _between_spaces(row: Row) -> list[tuple[str, list[Reading]]]:
    runs: list[tuple[str, list[Reading]]] = []
    for gap, reading in row.words:
        if gap or not runs:
            runs.append((gap, []))
        runs[-1][1].append(reading)
    return runs


def _card(name: str, reading: Reading, confidence: float) -> str:
    """List the chosen form and its alternatives."""
    forms = [(reading.new, confidence), *reading.alternatives[:_MAX_ALTERNATIVES]]
    listed = "".join(
        f"<span><bdi>{escape(form)}</bdi><small> {_percent(probability) or '&lt;1'}%</small></span>"
        for form, probability in forms
    )
    return f'<span popover id="{name}">{listed}</span>'


def _percent(probability: float) -> int:
    """Round down, so that no doubtful word is shown with the figure of the threshold."""
    return int(100 * probability + 1e-9)


def _on_one_line(old: str) -> str:
    """Show a line end inside a word as editions do."""
    return "|".join(line.strip() for line in old.splitlines())


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

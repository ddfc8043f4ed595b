"""A normalized document in its own format or in a view, with the words that run over its pages."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
import regex

from respell.api.inference.predictor import Predictor
from respell.documents.passages import Attributing, Document, Passage, words_of
from respell.documents.plain_text import PlainText, TextPart
from respell.documents.registry import Options, open_document
from respell.documents.views import html_page, json_lines, reading_text
from respell.documents.xml.transcriptions import Transcription
from respell.errors import RespellError
from respell.files import StrPath
from respell.models.base import Prediction
from respell.models.predictions import Predictions
from respell.text.marks import LINE_BREAK
from respell.text.tokens import Tokenizer, unbroken
from respell.text.typography import break_between

OutputFormat = Literal["same", "text", "jsonl", "html"]
TeiStyle = Literal["norm", "choice"]
PageStyle = Literal["add", "replace"]
SUFFIXES = {"same": "", "text": ".txt", "jsonl": ".jsonl", "html": ".html"}

_CONTEXT_CHARACTERS = 300
_MAX_PAGE_BYTES = 1 << 24
# Each allows for a page number or a folio mark. The tokenizer has the last word.
_MAY_BE_BROKEN = regex.compile(r"\S ?[-‐‑=⸗⹀¬\xad„:]\s*+(?:[^\n]{0,32}+\s*+)$")
_MAY_GO_ON = regex.compile(r"(?:[^\p{L}]|\[[^\]]{0,30}\]|\b[Ff]ol\b){0,60}\p{Ll}")


def check_formats(to: str, tei: str, page: str = "add") -> None:
    """Refuse a name that is not one of the formats."""
    if to not in get_args(OutputFormat):
        raise RespellError(
            f"there is no output format {to!r}", fix="Choose same, text, jsonl or html."
        )
    if tei not in get_args(TeiStyle):
        raise RespellError(f"there is no TEI style {tei!r}", fix="Choose norm or choice.")
    if page not in get_args(PageStyle):
        raise RespellError(f"there is no PAGE style {page!r}", fix="Choose add or replace.")


def normalized(
    document: Document,
    predictor: Predictor,
    progress: Callable[[int], None] | None = None,
    to: OutputFormat = "same",
) -> Iterator[tuple[Passage, Predictions]]:
    """Yield each passage with a prediction for each of its tokens."""
    done = 0
    for passage, predictions in predictor.passages(document, with_alternatives=to != "same"):
        yield passage, predictions
        done += len(predictions)
        if progress:
            progress(done)


def written(
    document: Document,
    path: StrPath,
    passages: Iterable[tuple[Passage, Predictions]],
    to: OutputFormat,
    language: str,
) -> Iterator[str]:
    """Yield the output for the document in `path`, as its passages are read."""
    name = os.fsencode(path).decode(errors="replace")
    match to:
        case "text":
            return reading_text(passages)
        case "jsonl":
            return json_lines(passages, name)
        case "html":
            return html_page(passages, Path(name).name, language)
        case "same":
            return rendered(document, passages)


def rendered(document: Document, passages: Iterable[tuple[Passage, Predictions]]) -> Iterator[str]:
    """Yield a document in its own format, with the predicted words in it."""
    for passage, predictions in passages:
        words = predictions.words()
        if isinstance(document, Attributing):
            yield document.render_attributed(passage, words, predictions.confidences.tolist())
        else:
            yield document.render(passage, words)


class _Word(NamedTuple):
    """A word that starts at `start` on one page, and ends at `end` on the next."""

    start: int
    end: int
    prediction: Prediction
    halves: tuple[str, str]


class PageTurns:
    """Both files work the word out alike, so they may be normalized in any order."""

    def __init__(self, path: Path, options: Options, predictor: Predictor) -> None:
        self._path, self._options, self._predictor = path, options, predictor
        self._tokenizer = Tokenizer(predictor.language)

    def joined(
        self, document: Document, passages: Iterable[tuple[Passage, Predictions]], *, is_view: bool
    ) -> Iterator[tuple[Passage, Predictions]]:
        """Give the first half the whole word, and the second none.

        Where the modern text takes the place of the old, each half stays on its page.
        """
        keeps_old_text = isinstance(document, Transcription) and not document.replaces_text
        in_place = not (is_view or keeps_old_text)
        before, after = self._options.neighbours
        if not isinstance(document, PlainText | Transcription):
            before = after = None
        for passage, predictions in passages:
            changes: dict[int, Prediction] = {}
            if not passage.is_aside and passage.text.strip():
                if before and _MAY_GO_ON.match(passage.text):
                    word = self._between(self._edge(before, -1), passage)
                    changes |= _second_half(word, passage, in_place=in_place) if word else {}
                if after and _MAY_BE_BROKEN.search(passage.text.rstrip()[-80:]):
                    word = self._between(passage, self._edge(after, 0))
                    if word and (last := self._edge(self._path, -1)) and last.text == passage.text:
                        changes |= _first_half(word, passage, in_place=in_place)
                before = None
            yield passage, predictions.replaced(changes)

    def _edge(self, path: Path, index: int) -> Passage | None:
        """Return the first or the last running text of a page."""
        try:
            if not path.is_file() or path.stat().st_size > _MAX_PAGE_BYTES:
                return None
            document = open_document(path, self._tokenizer, self._options)
            if not isinstance(document, PlainText | Transcription):
                return None
            found = [x for x in document.passages() if not x.is_aside and x.text.strip()]
        except RespellError:
            return None  # The file's own turn reports this.
        return found[index] if found else None

    def _between(self, first: Passage | None, second: Passage | None) -> _Word | None:
        if not first or not second or not _MAY_GO_ON.match(second.text):
            return None
        tail, head = first.text.rstrip(), second.text.lstrip()
        shift, skipped = max(len(tail) - _CONTEXT_CHARACTERS, 0), len(second.text) - len(head)
        turn = len(tail) - shift
        text = f"{tail[shift:]}\n{head[:_CONTEXT_CHARACTERS]}"
        passage = TextPart(text, 1, 0).passage(self._tokenizer)
        passage = replace(passage, names=frozenset(x - shift for x in first.names if x >= shift))
        predictions = self._predictor.passage(passage)
        for word in words_of(passage, predictions.words()):
            if word.start < turn < word.end:
                old = text[word.start : word.end]
                breaks = (x.span() for x in LINE_BREAK.finditer(old))
                at = turn - word.start
                # The tokenizer has not seen a break that is a colon.
                left, right = next((x for x in breaks if x[0] <= at < x[1]), (at - 1, at + 1))
                if old[left].isalpha():
                    return None  # These are two words that the model would merge.
                form = unbroken(word.form)
                halves = break_between(form, unbroken(old[:left]), "\n", unbroken(old[right:]))
                one, other = halves.split("\n")
                prediction = predictions[word.first]._replace(word=form)
                end = word.end - turn - 1 + skipped
                return _Word(word.start + shift, end, prediction, (one, other))
        return None


def _first_half(word: _Word, passage: Passage, *, in_place: bool) -> dict[int, Prediction]:
    first = int(np.searchsorted(passage.columns.starts, word.start))
    if in_place:
        return {first: Prediction(word.halves[0], word.prediction.confidence)}
    hyphen = {first + 1: Prediction("", word.prediction.confidence)}
    return {first: word.prediction} | (hyphen if first + 1 < len(passage.columns) else {})


def _second_half(word: _Word, passage: Passage, *, in_place: bool) -> dict[int, Prediction]:
    table, confidence = passage.columns, word.prediction.confidence
    last = min(int(np.searchsorted(table.ends, word.end)), len(table) - 1)
    if in_place:
        return {last: Prediction(word.halves[1] or table.text(last), confidence)}
    is_hyphen = last == 1 and table.ends[0] == table.starts[1] and table.text(0) in "-=⸗¬:"
    return dict.fromkeys(range(last - is_hyphen, last + 1), Prediction("", confidence))

"""An edition that is read as a stream, and given modern forms so that it stays valid."""

import logging
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

from respell.documents.passages import Passage, Word, words_of
from respell.documents.tei.reader import EditionReader
from respell.documents.tei.strands import Batch, OwnWord, Part, Spot
from respell.documents.tei.vocabulary import RESPELL, USER
from respell.documents.views import DOUBTFUL_BELOW
from respell.documents.xml.flow import Piece, Stretch
from respell.documents.xml.reading import Reading, modern_form, phrase_of
from respell.documents.xml.scanner import Edit, Event, Kind, Scanner, Start, escaped, insertion
from respell.text.marks import is_opaque
from respell.text.tokens import Tokenizer, is_spelled, is_word, unbroken

_log = logging.getLogger(__name__)

_START, _END = attrgetter("start"), attrgetter("end")


class Tei:
    """A TEI document. With `choice`, it is written with `choice/orig/reg`, else with `w/@norm`."""

    def __init__(
        self,
        scanner: Scanner,
        root: Start,
        events: Iterator[Event],
        tokenizer: Tokenizer,
        *,
        choice: bool,
    ) -> None:
        self._scanner, self._choice = scanner, choice
        self._reader = EditionReader(root, events, tokenizer)
        self._batch, self._index = Batch([], None), 0
        self._edits: list[Edit] = []
        self._is_p5 = not root.name.endswith(".2")
        self._is_at_start = True

    def passages(self) -> Iterator[Passage]:
        """Yield runs of paragraphs. The notes of a paragraph follow it."""
        has_words = False
        for batch in self._reader.batches():
            self._batch, self._edits = batch, []
            for index, part in enumerate(batch.parts):
                self._index, (reading, *_) = index, part
                has_words = has_words or any(
                    is_word(token.text) and token.start not in reading.kept
                    for token in reading.passage.tokens()
                )
                yield _with_finished_sentences(part) if self._choice else reading.passage
            # If nothing was rendered, the source must go all the same.
            self._scanner.source.take([], batch.end)
        if not has_words:
            _log.warning("%s: it has no words, or all are marked as foreign.", self._scanner.path)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the output for some paragraphs, once their notes have been rendered too."""
        return self.render_attributed(passage, words, ())

    def render_attributed(
        self, passage: Passage, words: Sequence[str], confidences: Sequence[float]
    ) -> str:
        """Do what `render` does, and give the forms their `cert`."""
        part, header = self._batch.parts[self._index], self._is_p5 and self._reader.header
        credits = _Credits(passage.corrected, confidences if self._is_p5 else (), bool(header))
        self._edits += (choice_edits if self._choice else norm_edits)(part, words, credits)
        if part is not self._batch.parts[-1]:
            return ""
        # A short edition to which nothing is added stays as it is.
        if header and self._is_at_start and (self._edits or self._batch.end is not None):
            self._edits += header.declaration()
        self._is_at_start = False
        return self._scanner.source.take(self._edits, self._batch.end)


@dataclass(frozen=True)
class _Credits:
    """Who chose the forms of a passage, and how surely."""

    corrected: frozenset[int]
    confidences: Sequence[float]
    is_declared: bool
    """Whether the edition has a header that says who `RESPELL` is."""

    def of_reg(self, word: Word) -> str:
        """Return the attributes of a `reg`. Its `resp` also tells it from the edition's own."""
        if word.start in self.corrected:
            return f' resp="{USER}"'
        return f' resp="{RESPELL}"{_cert(self._confidence([word]))}'

    def of_w(self, words: Sequence[Word]) -> str:
        """Return the attributes of a `w`. There are none if its words are sure to stay."""
        if any(word.start in self.corrected for word in words):
            return f' resp="{USER}"'
        confidence = self._confidence(words)
        if not confidence < 1 and all(word.is_unchanged for word in words):
            return ""
        return f' resp="{RESPELL}"' * self.is_declared + _cert(confidence)

    def _confidence(self, words: Sequence[Word]) -> float:
        if not self.confidences:
            return math.nan
        exact = math.prod(self.confidences[word.first] for word in words)
        # No doubtful word is rounded up to the threshold, or a query for it would miss it.
        return round(min(exact, DOUBTFUL_BELOW - 0.01) if exact < DOUBTFUL_BELOW else exact, 2)


def _cert(confidence: float) -> str:
    return "" if math.isnan(confidence) else f' cert="{min(confidence, 1):g}"'


def _with_finished_sentences(part: Part) -> Passage:
    """Settle the words that an earlier run left unchanged beside those that it changed.

    Their neighbours are given now, and in that other context a model might change them.
    """
    passage = part.reading.passage
    if not part.done:
        return passage
    starts = [sentence[0].start for sentence in passage.sentences]
    finished = {bisect_right(starts, start) - 1 for start in part.done}
    unchanged = {token.start: token.text for i in finished for token in passage.sentences[i]}
    return replace(passage, given={**unchanged, **passage.given})


class _Run(NamedTuple):
    """A stretch of the source that one element can enclose."""

    start: int
    end: int
    spot: Spot
    starts_in_cdata: bool = False
    ends_in_cdata: bool = False

    def enclose(self, opening: str, closing: str) -> tuple[Edit, Edit]:
        return (
            insertion(self.start, f"]]>{opening}<![CDATA[" if self.starts_in_cdata else opening),
            insertion(self.end, f"]]>{closing}<![CDATA[" if self.ends_in_cdata else closing),
        )


def norm_edits(part: Part, forms: Sequence[str], credits: _Credits) -> Iterator[Edit]:
    """Give every word a `w/@norm`. Of a word in parts, the first has all of it."""
    reading = part.reading
    words, position = list(words_of(reading.passage, forms)), 0
    for own in part.own_words:
        first, last = (
            bisect_right(words, own.start, key=_END),
            bisect_left(words, own.end, key=_START),
        )
        yield from _new_words(reading, words[position:first], credits)
        if own.tag.get("norm") is None and _lacks_norm(reading, words[first:last]):
            held = words[max(first, position) : last]
            yield _with_norm(own, phrase_of(held, reading.passage.text), credits.of_w(held))
        position = max(position, last)
    yield from _new_words(reading, words[position:], credits)


def choice_edits(part: Part, forms: Sequence[str], credits: _Credits) -> Iterator[Edit]:
    """Put every changed word into a `choice`. Of a word in parts, the first has the whole `reg`."""
    reading, text = part.reading, part.reading.passage.text
    for word in words_of(reading.passage, forms):
        if word.is_unchanged or not _is_free(reading, word):
            continue
        modern = modern_form(word, text)
        if modern == unbroken(text[word.start : word.end]):
            continue
        for run in _runs(reading.stretch, word.start, word.end):
            prefix = run.spot.parent.tag.prefix
            reg = f"<{prefix}reg{credits.of_reg(word)}>{escaped(modern)}</{prefix}reg>"
            yield from run.enclose(
                f"<{prefix}choice><{prefix}orig>", f"</{prefix}orig>{reg}</{prefix}choice>"
            )
            modern = ""


def _new_words(reading: Reading[Spot], words: Sequence[Word], credits: _Credits) -> Iterator[Edit]:
    text = reading.passage.text
    for word in words:
        is_wanted = word.form.isalpha() or not word.is_unchanged or is_spelled(word.form)
        if not is_wanted or not _is_free(reading, word) or is_opaque(word.form):
            continue
        norm, credit = escaped(modern_form(word, text)), credits.of_w([word])
        runs = _runs(reading.stretch, word.start, word.end)
        for run in runs:
            prefix, part = run.spot.parent.tag.prefix, ""
            if len(runs) > 1:
                part = f' part="{"I" if run is runs[0] else "F" if run is runs[-1] else "M"}"'
            yield from run.enclose(f'<{prefix}w norm="{norm}"{part}{credit}>', f"</{prefix}w>")
            norm = credit = ""


def _with_norm(own: OwnWord, norm: str, credit: str) -> Edit:
    names = set(own.tag.names())
    # Our own `w` are known by having no other attributes, so this one must not come to look so.
    mark = ' type="source"' if names <= {"part", "resp", "cert"} else ""
    credit = credit if names.isdisjoint({"resp", "cert"}) else ""
    return insertion(own.tag.attributes_end, f' norm="{escaped(norm)}"{mark}{credit}')


def _lacks_norm(reading: Reading[Spot], words: Sequence[Word]) -> bool:
    starts = [token.start for word in words for token in word.tokens]
    return reading.passage.given.keys().isdisjoint(starts) and not reading.kept.issuperset(starts)


def _is_free(reading: Reading[Spot], word: Word) -> bool:
    """Tell whether the document neither has a form for a word, nor wants it left alone."""
    for token in word.tokens:
        if token.start in reading.kept or token.start in reading.passage.given:
            return False
    return True


def _runs(stretch: Stretch[Spot], start: int, end: int) -> list[_Run]:
    """Return the fewest runs that cover a word, or none if some of it cannot be enclosed."""
    pieces = stretch.pieces_in(start, end)
    first = pieces[0]
    # Most words have no markup in them, and need none of what follows.
    if len(pieces) == 1 and first.kind is Kind.LITERAL and first.context.parent.is_open:
        shift = first.source_start - first.start
        return [_Run(start + shift, end + shift, first.context)]
    runs: list[_Run] = []
    for piece in pieces:
        run = _widest_run(piece, start, end) if _may_be_cut(piece, start, end, stretch) else None
        if run is None:
            return []
        if runs and runs[-1].spot == run.spot:
            runs[-1] = runs[-1]._replace(end=run.end, ends_in_cdata=run.ends_in_cdata)
        else:
            runs.append(run)
    return runs


def _may_be_cut(piece: Piece[Spot], start: int, end: int, stretch: Stretch[Spot]) -> bool:
    """Tell whether a tag can stand where a word starts or ends: not so inside an entity."""
    if piece.kind is not Kind.WHOLE:
        return True
    neighbours = stretch.pieces_in(max(piece.start - 2, 0), piece.end + 2)
    is_alone = sum(other.source_start == piece.source_start for other in neighbours) == 1
    return is_alone and start <= piece.start and piece.end <= end


def _widest_run(piece: Piece[Spot], start: int, end: int) -> _Run | None:
    """Take in the elements around a piece that hold a part of the word, and nothing else."""
    element, barriers = piece.context
    run = None
    if element.is_open:
        is_cdata = piece.kind is Kind.CDATA
        run = _Run(*piece.source_span(start, end), piece.context, is_cdata, is_cdata)
    while element.span and element.parent and start <= element.span[0] and element.span[1] <= end:
        if run and element.span == (start, end):
            break
        if element.parent.is_open:
            run = _Run(element.tag.start, element.end, Spot(element.parent, barriers))
        element = element.parent
    return run

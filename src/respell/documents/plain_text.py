"""Running text. Words are replaced, and all between them stays as it is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from respell.arrays import code_points
from respell.documents.passages import (
    CLOSING_MARKS,
    Passage,
    Sentences,
    Word,
    count_line_ends,
    words_of,
)
from respell.text.marks import DOUBTFUL_HYPHENS
from respell.text.sentences import sentence_ends, token_table
from respell.text.table import Offsets, TokenTable, Trait
from respell.text.tokens import Tokenizer
from respell.text.typography import break_between, break_like

# Much work is done once for each type of a passage, so long passages are quicker. This is about as
# much as the adaptive model reads at once.
_STEP_CHARACTERS = 1 << 18
_TAIL_CHARACTERS = 1 << 11, 1 << 13
_LONGEST_BREAK = 1 << 8
# Two sentences this long are not language (a blob, or padding), and may be cut anywhere.
_MAX_HELD_CHARACTERS = 1 << 18
# A tab or a wider space parts columns, not the halves of a word.
_NARROW_SPACE = re.compile(r"[ \xa0]{1,2}")
_ONE_LINE_END = re.compile(r"[ \t]*(?:\r\n?|\n)[ \t]*")
_MORE_ON_THE_LINE = re.compile(
    rf"[^\r\n]{{0,200}}?[^\S\r\n](?![\s{re.escape(''.join(sorted(CLOSING_MARKS)))}])"
)


class TextPart(NamedTuple):
    """A run of whole sentences, and where it starts in its document."""

    text: str
    line: int
    start: int

    def passage(self, tokenizer: Tokenizer) -> Passage:
        """Tokenize the text."""
        table = token_table(self.text, tokenizer)
        stubs, joinable = tokenizer.stubs(self.text), joinable_tokens(self.text, table)
        return Passage(self.text, Sentences(table), self.line, self.start, stubs, joinable)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the text with `words` in place of its tokens."""
        return rewrite(passage, words)


@dataclass(frozen=True)
class PlainText:
    """A text that arrives in pieces. Where the pieces end makes no difference to its tokens."""

    pieces: Iterable[str]
    tokenizer: Tokenizer

    def passages(self) -> Iterator[Passage]:
        """Yield runs of whole sentences."""
        return (part.passage(self.tokenizer) for part in self.parts())

    def parts(self) -> Iterator[TextPart]:
        """Yield the same runs, without tokenizing more than their ends."""
        line, start = 1, 0
        for text in self._runs():
            yield TextPart(text, line, start)
            line, start = line + count_line_ends(text), start + len(text)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the text with `words` in place of its tokens."""
        return rewrite(passage, words)

    def _runs(self) -> Iterator[str]:
        text = ""
        for piece in self.pieces:
            for start in range(0, len(piece), _STEP_CHARACTERS):
                text += piece[start : start + _STEP_CHARACTERS]
                # What follows may extend the last sentence, or join its first word to the one
                # before, so two sentences wait for it.
                if cut := self._last_two_sentences(text):
                    yield text[:cut]
                    text = text[cut:]
                elif len(text) > _MAX_HELD_CHARACTERS and not text.endswith("\r"):
                    yield text
                    text = ""
        if text:
            yield text

    def _last_two_sentences(self, text: str) -> int:
        """Return the start of a sentence before the last one, or 0 if there is none to cut at."""
        nears = (len(text) - tail for tail in _TAIL_CHARACTERS if len(text) > tail)
        # The first end in a tail may be a false one, for want of what stands before it.
        for start in chain(
            (at + end for at in nears for end in sentence_ends(text[at:])[1:2]), [0]
        ):
            table = token_table(text[start:], self.tokenizer)
            cuts = start + table.starts[table.sentence_starts[1:-2]]
            # A word that is broken around a folio mark is seen only if all of it is there.
            cuts = cuts[(cuts <= len(text) - _LONGEST_BREAK) & (cuts >= start + _LONGEST_BREAK)]
            if len(cuts):
                return int(cuts[-1])
        return 0


def joinable_tokens(text: str, table: TokenTable) -> Offsets:
    """Return the starts of the tokens that abut the one before, or are the next word after it."""
    before, starts, ends = table.ends[:-1], table.starts[1:], table.ends[1:]
    words = table.has(Trait.WORD)
    are_words, joinable = words[:-1] & words[1:], before == starts
    is_one_space = (starts - before == 1) & (code_points(text)[before] == ord(" "))
    others = np.flatnonzero(are_words & ~is_one_space & ~joinable)
    joinable |= are_words & is_one_space
    spans = zip(*(column[others].tolist() for column in (before, starts, ends)), strict=True)
    joinable[others] = [_are_near(text, *span) for span in spans]
    return Offsets(starts[joinable & ~table.opens_sentence()[1:]])


def _are_near(text: str, before: int, start: int, end: int) -> bool:
    """Tell whether the word `text[start:end]` is near one that ends at `before`."""
    if _ONE_LINE_END.fullmatch(text, before, start):
        # A word that has a line to itself stays there: an empty line would read as a paragraph.
        return _MORE_ON_THE_LINE.match(text, end) is not None
    return _NARROW_SPACE.fullmatch(text, before, start) is not None


def rewrite(passage: Passage, forms: Sequence[str]) -> str:
    """Return a passage's text with `forms` in place of its tokens, on as many lines as before.

    A word that is merged across a line end stays on the first line, with its punctuation. The
    line end takes the place of the next space.
    """
    text, table = passage.text, passage.columns
    gaps, forms = _gaps(text, table), list(forms)
    parts = [""] * (2 * len(table) + 1)
    parts[::2], parts[1::2] = gaps, forms
    moved, done = "", 0
    for first in _need_care(table, forms):
        for word in words_of(passage, forms, first) if first >= done else ():
            gap, done = gaps[word.first], word.first + len(word.tokens)
            if moved and gap and (count_line_ends(gap) or word.form not in CLOSING_MARKS):
                gap, moved = _with_moved(moved, gap), ""
            source = "".join(token.text for token in word.tokens)
            form = source if word.is_unchanged else break_like(word.fitted(text), source)
            if halves := _halves(word, text):
                form = break_between(form, *halves)
            else:
                moved += "".join(filter(count_line_ends, gaps[word.first + 1 : done]))
            parts[2 * word.first : 2 * done] = gap, form, *["", ""] * (len(word.tokens) - 1)
            if not moved:
                break
    parts[-1] = _with_moved(moved, gaps[-1])
    return "".join(parts)


def _gaps(text: str, table: TokenTable) -> list[str]:
    """Return the text before each token, and after the last. Mostly it is a space, or nothing."""
    starts, ends = np.append(0, table.ends), np.append(table.starts, len(text))
    is_space = (ends - starts == 1) & (code_points(f"{text} ")[starts] == ord(" "))
    gaps, others = np.array(["", " "], object)[1 * is_space], (starts < ends) & ~is_space
    spans = map(slice, starts[others].tolist(), ends[others].tolist())
    gaps[others] = np.fromiter(map(text.__getitem__, spans), object)
    return list(gaps.tolist())


def _halves(word: Word, text: str) -> tuple[str, str, str] | None:
    """Return the parts of a word that a colon or the like breaks, or that has a drop capital."""
    first, last = word.tokens[0], word.tokens[-1]
    between = text[first.end : last.start]
    if len(word.tokens) == 3:
        is_broken = between[:1] in DOUBTFUL_HYPHENS and between[1:].isspace()
    else:
        is_initial = len(first.text) == 1 and text[first.start - 1 : first.start] in "\r\n"
        is_broken = is_initial and len(word.tokens) == 2 and count_line_ends(between) > 0
    return (first.text, between, last.text) if is_broken else None


def _need_care(table: TokenTable, forms: Sequence[str]) -> list[int]:
    """Return the tokens whose forms cannot simply take their places. There are few."""
    odd = {form for form in set(forms) if not form or "'" in form}
    is_odd = np.fromiter(map(odd.__contains__, forms), np.bool_, len(forms))
    # An empty form is that of a merged token, whose word starts before it.
    is_odd[:-1] |= is_odd[1:]
    return list(np.flatnonzero(is_odd | table.has(Trait.BROKEN)).tolist())


def _with_moved(line_ends: str, gap: str) -> str:
    return line_ends + gap if count_line_ends(gap) else line_ends or gap

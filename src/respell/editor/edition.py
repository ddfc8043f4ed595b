"""A normalized text with the user's corrections in it: its pages, its doubts, and search."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from respell.api.corrections import (
    UNDECIDED,
    Everywhere,
    corrected,
    decide,
    loosened,
    settle,
    token_key,
)
from respell.arrays import Bools
from respell.documents.corrections import Correction
from respell.documents.passages import CLOSING_MARKS, Word, count_line_ends
from respell.documents.views import DOUBTFUL_BELOW
from respell.editor.text import Text
from respell.models.predictions import Predictions
from respell.models.selection import UNKNOWN_DOUBT
from respell.text.casing import lower
from respell.text.folding import round_letters
from respell.text.tokens import Token, is_spelled, is_word, plain_form

Json = dict[str, Any]

_SPACES = re.compile(r"\s+")
_PAGE_TOKENS = 700
_CONTEXT_TOKENS = 6
_MOST_ALTERNATIVES = 8
# A neighbour that the model is this sure of goes into a correction as its context for learning.
_CERTAIN = 0.95


class Entry(NamedTuple):
    """A word of the edition: the tokens `start:end`, and their form."""

    start: int
    end: int
    form: str
    confidence: float


class Edition:
    """The text of one document as it stands now. Its words are known by their first tokens."""

    def __init__(self, text: Text, opened: Text) -> None:
        """Show `text`, which is `opened` itself or what learning has made of it."""
        self.text, self.language = text, text.index.language
        self.index = text.index.joining((text.forms == 0) | (opened.forms == 0))
        self._found: dict[int, tuple[Correction, int | None]] = {}
        """By identity, since hashing thousands of corrections would hold up each new one."""
        self._is_merged = text.forms == 0
        keys, types = self.index.keys, self.index.types
        self._is_word = np.array(list(map(is_word, keys)), np.bool_)[types]
        self._is_free = np.array(list(map(is_spelled, keys)), np.bool_)[types]
        self._is_free &= ~self.index.is_settled
        self._was_doubtful = self._doubtful_in(text)
        # Learning is to take back neither the user's progress, nor a word by merging it away.
        self._ever_doubtful = self._was_doubtful | self._doubtful_in(opened)
        self._always_merged = self._is_merged & (opened.forms == 0)
        self._doubts = np.nan_to_num(1 - text.confidences, nan=UNKNOWN_DOUBT)
        self._doubts *= self._is_free & ~self._is_merged
        # A correction changes little of its page, and little of the queue.
        self._plain_word = lru_cache(4 * _PAGE_TOKENS)(self._describe)
        self._merged_word = cache(
            lambda x: lower(self.index.text(x, self._merge_end(x)), self.language)
        )
        self._occurrences = lru_cache(1024)(self.index.occurrences)
        self._own: Sequence[Correction] = []
        self.placed: dict[int, Correction] = {}
        self.lost: list[Correction] = []
        self._rules: list[Correction] | None = None
        self.update([], Everywhere([], self.language))

    def update(self, own: Sequence[Correction], everywhere: Everywhere) -> None:
        """Take this document's corrections, and those for everywhere."""
        ruled = everywhere.entries.keys() & self.index.words.keys()
        rules = [*(everywhere.entries[word] for word in sorted(ruled)), *everywhere.phrases]
        if own == self._own and rules == self._rules:
            return
        if own != self._own:
            known = self._found
            self._found = {id(x): known.get(id(x)) or (x, self.index.find(x)) for x in own}
            self.placed, self.lost = settle(self._found.values())
        self._own, self._rules = own, rules
        self._worth: dict[str, float] | None = None
        self._decisions = decide(self.index, self.placed, everywhere, self._always_merged)
        self.is_decided: Bools = self._decisions.numbers != UNDECIDED
        self._is_loose = loosened(self._is_merged, self._decisions)
        self._goes_on = np.append(self._is_merged & ~self.is_decided & ~self._is_loose, False)
        """Whether a token is still merged into the one before. It has one more row, for the end."""
        self._is_doubtful = (self._was_doubtful & ~self.is_decided) | self._is_loose
        left = int(np.count_nonzero(self._is_doubtful))
        checked = int(np.count_nonzero(self._ever_doubtful & self.is_decided))
        words = int(np.count_nonzero(self._is_word))
        self.counts = {"words": words, "doubtful": left + checked, "left": left}

    def correction_at(self, token: int) -> Correction | None:
        """Return the correction that holds for a token."""
        number = self._decisions.numbers[token]
        return None if number == UNDECIDED else self._decisions.corrections[number]

    def placed_in(self, start: int, end: int) -> list[Correction]:
        """Return the corrections in a place that have a token in `start:end`."""
        held = (self.correction_at(token) for token in range(start, end))
        return list(dict.fromkeys(x for x in held if x is not None and x.file is not None))

    def old(self, start: int, end: int) -> str:
        """Return some tokens in one piece, with a space where they have any."""
        tokens = enumerate(map(plain_form, self.text.tokens(start, end)), start)
        return "".join(" " * bool(at > start and self._gap(at)) + token for at, token in tokens)

    def occurrences(self, old: str) -> list[int]:
        """Return the places for which an entry for everywhere would hold, or is overruled."""
        starts, goes_on = (
            self.index.occurrences(old),
            self._goes_on & np.append(self._always_merged, False),
        )
        is_inside = (goes_on[starts] | goes_on[starts + 1]) & (" " not in old)
        return list(starts[~is_inside].tolist())

    def forms_at(self, starts: Sequence[int]) -> list[str]:
        """Return the form of the word that starts at each token, case aside."""
        at, folded = np.array(starts, np.int64), self._searched[1]
        rows = zip(self._decisions.numbers[at].tolist(), self.text.forms[at].tolist(), strict=True)
        own = cache(lambda number: self._folded(self._decisions.corrections[number].modern))
        return [folded[form] if owner == UNDECIDED else own(owner) for owner, form in rows]

    def capitals_given(self, old: str) -> Iterator[bool]:
        """Tell for each place where `old` has a small letter whether the model gave a capital."""
        for start in self.index.occurrences(old).tolist():
            if self.index.keys[self.index.types[start]][0].islower():
                yield self.text.strings[self.text.forms[start]][:1].isupper()

    def predictions(self, start: int, end: int) -> Predictions:
        """Return the corrected predictions of tokens that cut no word in two."""
        return corrected(
            self.text.tokens(start, end),
            self.index.is_spaced[start:end],
            self.text.predictions(start, end),
            self._decisions.part(start, end),
            self.language,
        )

    def entries(self, start: int, end: int) -> list[Entry]:
        """Return the words that have a token in `start:end`."""
        start, end = max(start, 0), min(end, len(self.text))
        first, last = start, end
        while self._is_tied(first):
            first -= 1
        while self._is_tied(last):
            last += 1
        entries: list[Entry] = []
        predictions = self.predictions(first, last)
        rows = zip(predictions.words(), predictions.confidences.tolist(), strict=True)
        for at, (form, confidence) in enumerate(rows, first):
            if form or not entries:
                entries.append(Entry(at, at + 1, form, confidence))
            else:
                entries[-1] = entries[-1]._replace(end=at + 1)
        return [entry for entry in entries if entry.end > start and entry.start < end]

    def correction(self, name: str, start: int, end: int, modern: str) -> Correction:
        """Return the correction that gives a form to these tokens of the document `name`."""
        return Correction(
            file=name,
            modern=modern,
            line=int(self.text.lines[start]),
            beside=(self._certain_form(start - 1), self._certain_form(end)),
            **self.index.anchor(start, end),
        )

    def next_doubt(self, token: int, step: int) -> int | None:
        """Return the nearest doubtful word after a token, or before it."""
        if step > 0:
            later = np.flatnonzero(self._is_doubtful[token + 1 :])
            return token + 1 + int(later[0]) if len(later) else None
        earlier = np.flatnonzero(self._is_doubtful[: max(token, 0)])
        return int(earlier[-1]) if len(earlier) else None

    def page(self, token: int) -> Json:
        """Return the page that a token is on, in rows."""
        bounds = self._page_starts
        number = int(np.clip(np.searchsorted(bounds, token, "right"), 1, len(bounds) - 1))
        start, end = bounds[number - 1], bounds[number]
        rows = list(self._rows(start, end))
        return {"number": number, "starts": bounds[:-1], "end": end, "rows": rows}

    def in_context(self, start: int, end: int) -> Json:
        """Return some words as a line of a concordance."""
        sides: tuple[list[str], list[str], list[str]] = [], [], []
        entries = self.entries(start - _CONTEXT_TOKENS, end + _CONTEXT_TOKENS)
        for entry in entries:
            side = 0 if entry.end <= start else 2 if entry.start >= end else 1
            sides[side].append(" " * bool(self._gap(entry.start)) + self._modern(*entry[:3]))
        before, modern, after = map("".join, sides)
        hit = [entry for entry in entries if entry.end > start and entry.start < end]
        first, last = hit[0].start, hit[-1].end
        correction = self.correction_at(start)
        return {
            "token": first,
            "size": last - first,
            "before": before.lstrip(" .,;:") + " " * modern.startswith(" "),
            "old": self.old(first, last),
            "modern": modern.lstrip(),
            "after": after,
            "place": self._place(start),
            "decided": _scope(correction),
        }

    def search(self, query: str) -> list[tuple[int, int]]:
        """Return where the query stands in either spelling, with the number of its tokens."""
        words = self._folded(query).split()
        phrases = [words] if len(words) == 1 else [words, [" ".join(words)]]
        found: dict[int, int] = {}
        for phrase in phrases:
            starts = np.flatnonzero(self._matches(phrase[0]))
            for step, word in enumerate(phrase[1:], 1):
                starts = starts[starts + step < len(self.text)]
                starts = starts[self._matches(word)[starts + step]]
            found = dict.fromkeys(starts.tolist(), len(phrase)) | found
        return sorted(found.items())

    def most_doubtful(self, word: str) -> Json:
        """Return the undecided place of a word of `expected_errors` that the model doubts most."""
        starts, size = self._occurrences(word), word.count(" ") + 1
        is_whole = ~self._goes_on[starts + size] & (self._goes_on[starts + size - 1] == (size > 1))
        start = int(starts[(self._doubts[starts] * (is_whole & ~self.is_decided[starts])).argmax()])
        form = plain_form(self.text.strings[self.text.forms[start]])
        return {"token": start, "old": self.old(start, start + size), "modern": form}

    def expected_errors(self) -> dict[str, float]:
        """Return the worth of checking each word, as `respell review` counts it."""
        self._worth = self._worth or self._expected_errors()
        return self._worth

    def _expected_errors(self) -> dict[str, float]:
        doubts, is_merge = np.where(self.is_decided, 0, self._doubts), self._goes_on[1:]
        errors: dict[str, float] = defaultdict(float)
        merges = np.flatnonzero(is_merge & (doubts > 0))
        for start, doubt in zip(merges.tolist(), doubts[merges].tolist(), strict=True):
            errors[self._merged_word(start)] += doubt
        doubts[merges] = 0
        sums = np.bincount(self.index.word_numbers, doubts, len(self.index.words)).tolist()
        return dict(compress(zip(self.index.words, sums, strict=True), sums)) | errors

    def _is_tied(self, token: int) -> bool:
        """Tell whether a token is of one word with the one before, for the model or the user."""
        if not 0 < token < len(self.text):
            return False
        is_inside = self.is_decided[token] and not self._decisions.is_first[token]
        return bool(self._is_merged[token] or is_inside)

    def _doubtful_in(self, text: Text) -> Bools:
        is_own = self._is_free & (text.forms != 0)
        if not np.isnan(text.confidences[is_own]).any():
            return np.asarray(is_own & (text.confidences < DOUBTFUL_BELOW))
        # Without confidences it is the changes that need a look.
        numbers = {key: number for number, key in enumerate(self.index.keys)}
        as_type = np.array([numbers.get(token_key(form), -1) for form in text.strings])
        return np.asarray(is_own & (as_type[text.forms] != self.index.types))

    def _certain_form(self, token: int) -> str | None:
        for start, end, form, confidence in self.entries(token, token + 1):
            is_label = not self.index.is_settled[start] and end - start == 1
            if is_label and confidence >= _CERTAIN:
                return plain_form(form)
        return None

    @cached_property
    def _page_starts(self) -> list[int]:
        """Cut at a paragraph if one is near, else at a line or a sentence, and never in a word."""
        text, bounds = self.text, [0]
        cuts = np.flatnonzero(~self.index.is_joinable)
        while len(text) - bounds[-1] > 1.5 * _PAGE_TOKENS:
            first, last = np.searchsorted(cuts, bounds[-1] + np.array([1, 1.4]) * _PAGE_TOKENS)
            near = cuts[first : max(last, first + 1)].tolist()
            if not near:
                break
            bounds.append(max(near, key=self._strength_of_break))
        return [*bounds, len(text)]

    def _strength_of_break(self, token: int) -> int:
        return 2 * min(count_line_ends(self._gap(token)), 2) + int(self.text.starts_sentence[token])

    def _rows(self, start: int, end: int) -> Iterator[Json]:
        """Yield the lines of the document. A broken word is whole on the line where it starts."""
        row: Json = {}
        is_line_due = False
        for entry in self.entries(start, end):
            at, gap = entry.start, self._gap(entry.start)
            word, is_aside = self._word(entry), bool(self.text.is_aside[at])
            line_ends = count_line_ends(gap) + 2 * (row.get("aside", is_aside) != is_aside)
            if not row or line_ends or (is_line_due and gap and word["old"] not in CLOSING_MARKS):
                if row:
                    yield row
                page, line = self._page_and_line(at)
                row = {"page": page, "line": line, "paragraph": line_ends > 1, "aside": is_aside}
                row["words"], gap, is_line_due = [], gap.strip(), False
            row["words"].append({"gap": gap if gap == " " else _SPACES.sub(" ", gap), **word})
            source = self.text.reading[self.text.starts[at] : self.text.ends[entry.end - 1]]
            is_line_due |= count_line_ends(source) > 0
        if row:
            yield row

    def _word(self, entry: Entry) -> Json:
        start, end, form, _ = entry
        word = self._plain_word(start, end, form)
        if not form:  # It is the end of a word that stands whole in the file before.
            return word | {"settled": True, "modern": "…", "continued": True}
        if self.index.is_settled[start]:
            return word | {"settled": True}
        is_doubtful, correction = bool(self._is_doubtful[start]), self.correction_at(start)
        return word | {"doubtful": is_doubtful, "decided": _scope(correction)}

    def _describe(self, start: int, end: int, form: str) -> Json:
        """Return all of a word that does not depend on who chose its form."""
        best, confidence, others = self.text.prediction(start)
        is_same_span = best and self._merge_end(start) == end
        choices = [(best, confidence), *others[:_MOST_ALTERNATIVES]] if is_same_span else []
        return {
            "token": start,
            "size": end - start,
            "old": self.old(start, end),
            "modern": self._modern(start, end, form),
            "joinable": bool(self.index.is_joinable[start]),
            "spaced": bool(self._gap(start)),
            "choices": [(plain_form(form), p) for form, p in choices],
        }

    def _merge_end(self, start: int) -> int:
        end = start + 1
        while end < len(self.text) and self._is_merged[end]:
            end += 1
        return end

    def _gap(self, token: int) -> str:
        return self.text.reading[
            self.text.ends[token - 1] if token else 0 : self.text.starts[token]
        ]

    def _modern(self, start: int, end: int, form: str) -> str:
        if form.isalpha():
            return plain_form(form)
        spans = map(int, self.text.starts[start:end]), map(int, self.text.ends[start:end])
        tokens = list(map(Token, self.text.tokens(start, end), *spans))
        return plain_form(Word(form, tokens, start).fitted(self.text.reading))

    def _page_and_line(self, token: int) -> tuple[str, str]:
        """Return those of the book. If the document tells none, the line is that of the file."""
        text = self.text
        page, line = text.strings[text.pages[token]], text.strings[text.page_lines[token]]
        return page, line or str(text.lines[token])

    def _place(self, token: int) -> str:
        page, line = self._page_and_line(token)
        return f"page {page}, " * bool(page) + f"line {line}"

    def _folded(self, text: str) -> str:
        return round_letters(lower(plain_form(text), self.language))

    @cached_property
    def _searched(self) -> tuple[list[str], list[str]]:
        return list(map(self._folded, self.index.keys)), list(map(self._folded, self.text.strings))

    def _matches(self, word: str) -> Bools:
        """Tell which tokens are a word, or have it in their modern form. `*` is any letters."""
        pattern = re.compile(fnmatch.translate(re.sub(r"[?[]", r"[\g<0>]", word)))

        def has(forms: Iterable[str]) -> Bools:
            parts = ([x, *x.split(" ")] if " " in x else [x] for x in forms)
            return np.array([any(map(pattern.match, each)) for each in parts] + [False], np.bool_)

        olds, moderns = self._searched
        own = has(self._folded(correction.modern) for correction in self._decisions.corrections)
        by_model = has(moderns)[self.text.forms] & ~self.is_decided & ~self._is_loose
        by_user = own[self._decisions.numbers] & self._decisions.is_first
        return np.asarray(has(olds)[self.index.types] | by_model | by_user)


def _scope(correction: Correction | None) -> str | None:
    return None if correction is None else "everywhere" if correction.file is None else "here"

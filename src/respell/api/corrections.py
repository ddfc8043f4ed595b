"""Find the words of a user's corrections, lay those over the predictions, and make labels of them.

A correction is tied to its word by the tokens around it. This is a text quote selector with a
position as a hint, as in the W3C's Web Annotation model, but in tokens, so that neither line ends
nor markup matter. A correction changes only its own word: the model is not asked again, so no
neighbour moves.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from respell.arrays import Bools, Ints, Longs, code_points
from respell.documents.corrections import Correction, read_corrections
from respell.documents.labels import Label
from respell.documents.passages import Passage
from respell.documents.registry import Options, open_document
from respell.files import StrPath
from respell.models.predictions import Predictions
from respell.text.casing import capitalized, lower, restore_case
from respell.text.table import Flag
from respell.text.tokens import Tokenizer, plain_form
from respell.text.typography import typeset_like

# Tokens on each side. The wider ones are for text that repeats itself.
_CONTEXTS = (8, 16, 32)
# A side is compared with this many tokens more than it has, as some may have been put in.
_SLACK = 4
# The same word a few tokens away has nearly the same context, but for its two neighbours.
_NEIGHBOUR_BONUS = 4
_MARGIN = _CONTEXTS[-1] + _SLACK
_NO_TOKEN = 0x10FFFF

UNDECIDED = -1

_log = logging.getLogger(__name__)


@lru_cache(maxsize=1 << 16)
def token_key(token: str) -> str:
    """Return a token as the corrections file has it: without typography, and without a space."""
    return plain_form(token).replace(" ", "\xa0")


@dataclass(frozen=True)
class TokenIndex:
    """The tokens of a document or a passage, with what a correction may do to each."""

    language: str
    keys: list[str]
    """The different tokens."""
    types: Ints
    """For each token, its place in `keys`."""
    is_joinable: Bools
    is_spaced: Bools
    is_settled: Bools
    """Whether the document itself has a form for it, or protects it. Then no writer changes it."""

    @classmethod
    def of(cls, passages: Iterable[Passage], tokenizer: Tokenizer) -> Self:
        """Index passages as they are read."""
        numbers: dict[str, int] = {}
        types, flags = [np.zeros(0, np.int32)], [np.zeros(0, np.uint8)]
        for passage in passages:
            table = passage.table(tokenizer)
            own = [numbers.setdefault(token_key(text), len(numbers)) for text in table.strings]
            types.append(np.array(own, np.int32)[table.types])
            flags.append(table.flags)
        said = np.concatenate(flags)
        columns = (said & int(flag) != 0 for flag in (Flag.JOINABLE, Flag.SPACED, Flag.PROTECTED))
        return cls(tokenizer.language, list(numbers), np.concatenate(types), *columns)

    def __len__(self) -> int:
        return len(self.types)

    def joining(self, tokens: Bools) -> Self:
        """Return an index in which these tokens are joinable too, as those that were merged are."""
        return replace(self, is_joinable=self.is_joinable | tokens)

    def text(self, start: int, end: int) -> str:
        """Return some tokens, with a space between them."""
        return " ".join(self.keys[n] for n in self.types[max(start, 0) : end].tolist())

    def is_open(self, start: int, end: int) -> bool:
        """Tell whether these tokens may be given one form."""
        is_inside = 0 <= start < end <= len(self)
        may_join = self.is_joinable[start + 1 : end].all()
        return bool(is_inside and may_join and not self.is_settled[start:end].any())

    @cached_property
    def words(self) -> dict[str, int]:
        """A number for each different token in lower case."""
        distinct = dict.fromkeys(lower(key, self.language) for key in self.keys)
        return {word: number for number, word in enumerate(distinct)}

    @cached_property
    def word_numbers(self) -> Ints:
        """For each token, its number in `words`."""
        numbers = [self.words[lower(key, self.language)] for key in self.keys]
        return np.array(numbers, np.int32)[self.types]

    def occurrences(self, old: str) -> Longs:
        """Return where these tokens stand in any case, and may be given one form."""
        first, *others = (self.words.get(word, -1) for word in lower(old, self.language).split(" "))
        starts = np.flatnonzero(self.word_numbers[: max(len(self) - len(others), 0)] == first)
        starts = starts[~self.is_settled[starts]]
        for step, number in enumerate(others, 1):
            at = starts + step
            fits = (self.word_numbers[at] == number) & self.is_joinable[at] & ~self.is_settled[at]
            starts = starts[fits]
        return starts

    def anchor(self, start: int, end: int) -> dict[str, Any]:
        """Return the fields of a `Correction` by which `find` knows these tokens again."""
        old = self.text(start, end)
        for reach in _CONTEXTS:
            before, after = self.text(start - reach, start), self.text(end, end + reach)
            if len(repeats := self._exactly(before, old, after)) == 1:
                break
        starts, scores = self._similar(before, old, after)
        # A place inside the context shares it, and is no rival any more once that is edited.
        rivals = int(np.count_nonzero((starts < start - reach) | (starts >= end + reach)))
        return {
            "old": old,
            "token": start,
            "before": before,
            "after": after,
            "repeat": (repeats.index(start) + 1, len(repeats)),
            "rivals": (rivals, int(scores[starts != start].max(initial=0))),
        }

    def find(self, correction: Correction) -> int | None:
        """Return where a correction's word is now. In doubt it is nowhere."""
        start = self._find(correction)
        return start if start is not None and self.is_open(start, start + correction.size) else None

    def _find(self, correction: Correction) -> int | None:
        before, old, after = correction.before, correction.old, correction.after
        (rank, count), hint = correction.repeat, correction.token
        left, quote = len(self._encoded(before)), self._encoded(before, old, after)
        if count == 1 and hint >= left and self._string.startswith(quote, hint - left):
            return hint
        if repeats := self._exactly(before, old, after):
            start = repeats[rank - 1] if 0 < rank <= len(repeats) else None
            is_same = len(repeats) == count or (len(repeats) > count and start == hint)
            return start if is_same else None
        starts, scores = self._similar(before, old, after)
        best, (rivals, best_rival) = scores.max(initial=0), correction.rivals
        # If its sentence is gone, only rivals are left. One may have moved up into its context.
        is_there = len(starts) > rivals and best > best_rival
        return int(starts[scores.argmax()]) if is_there and (scores == best).sum() == 1 else None

    def _exactly(self, before: str, old: str, after: str) -> list[int]:
        left = len(self._encoded(before))
        return [start + left for start in self._matches(self._encoded(before, old, after))]

    def _similar(self, before: str, old: str, after: str) -> tuple[Longs, Longs]:
        """Return the places of `old` that have half of the context or more, and their scores."""
        left, word, right = (code_points(self._encoded(x)) for x in (before, old, after))
        left, right = left[-_CONTEXTS[-1] :], right[: _CONTEXTS[-1]]
        starts = np.flatnonzero(self.types[: max(len(self) - len(word) + 1, 0)] == word[0])
        for step, number in enumerate(word[1:].tolist(), 1):
            starts = starts[self.types[starts + step] == number]
        scores = self._common(left, starts - len(left) - _SLACK)
        scores += self._common(right, starts + len(word))
        is_similar = 2 * scores >= len(left) + len(right)
        for nearest, step in ((left[-1:], -1), (right[:1], len(word))):
            scores += _NEIGHBOUR_BONUS * np.isin(self._padded[starts + step + _MARGIN], nearest)
        return starts[is_similar], scores[is_similar]

    def _common(self, side: Ints, starts: Longs) -> Longs:
        """Return the longest common subsequence of `side` and the tokens from each start on.

        This is the bit-parallel method, for all places at once: a book has `the` 30,000 times.
        """
        masks, none = np.zeros(len(self.keys) + 1, np.int64), len(self.keys)
        np.bitwise_or.at(masks, np.minimum(side, none), 1 << np.arange(len(side)))
        masks[none], every = 0, (1 << len(side)) - 1
        unmatched = np.full(len(starts), every)
        for step in range(len(side) + _SLACK):
            matched = unmatched & masks[self._padded[starts + (step + _MARGIN)]]
            unmatched = ((unmatched + matched) | (unmatched - matched)) & every
        return np.asarray(len(side) - np.bitwise_count(unmatched), np.int64)

    @cached_property
    def _padded(self) -> Ints:
        return np.pad(self.types, _MARGIN, constant_values=len(self.keys))

    def _matches(self, quote: str) -> Iterator[int]:
        start = -1
        while (start := self._string.find(quote, start + 1)) >= 0:
            yield start

    @cached_property
    def _string(self) -> str:
        """A character for each token, so that string search applies."""
        return (self.types % _NO_TOKEN).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")

    @cached_property
    def _characters(self) -> dict[str, str]:
        return {key: chr(number % _NO_TOKEN) for number, key in enumerate(self.keys)}

    def _encoded(self, *texts: str) -> str:
        tokens = (token for text in texts if text for token in text.split(" "))
        return "".join(self._characters.get(token, chr(_NO_TOKEN)) for token in tokens)


class Corrections:
    """The corrections of one file, by the documents that they are for."""

    def __init__(self, path: StrPath, entries: Sequence[Correction], language: str) -> None:
        self.path, self.language = Path(path), language
        self._folder = self.path.resolve().parent
        self.by_file: dict[str, list[Correction]] = {}
        for entry in entries:
            if entry.file is not None:
                self.by_file.setdefault(entry.file, []).append(entry)
        self.everywhere = Everywhere(entries, language)

    @classmethod
    def read(cls, path: StrPath, language: str) -> "Corrections":
        """Read a file."""
        return cls(path, read_corrections(path), language)

    def name_of(self, document: StrPath) -> str:
        """Return what the file calls a document."""
        name = Path(os.path.relpath(Path(document).resolve(), self._folder)).as_posix()
        return os.fsencode(name).decode(errors="replace")

    def orphans(self) -> list[str]:
        """Return the names of the documents that are no longer there."""
        return [name for name in self.by_file if not (self._folder / name).exists()]

    def former_name(self, document: StrPath, index: TokenIndex) -> str | None:
        """Return the name that a document had before it was moved or renamed, if it has none."""
        if self.name_of(document) in self.by_file:
            return None
        for name in self.orphans():
            placed, lost = locate(index, self.by_file[name])
            if len(placed) > len(lost):
                return name
        return None

    def applied(
        self,
        normalized: Iterable[tuple[Passage, Predictions]],
        document: StrPath | None,
        options: Options,
    ) -> Iterator[tuple[Passage, Predictions]]:
        """Correct the passages of a file. A text that is none gets the entries for everywhere."""
        tokenizer, done = Tokenizer(self.language), 0
        coming = sorted(self._placed(document, tokenizer, options).items(), reverse=True)
        for passage, predictions in normalized:
            first, done, placed = done, done + len(predictions), {}
            while coming and coming[-1][0] < done:
                start, correction = coming.pop()
                placed[start - first] = correction
            if placed or self.everywhere.entries:
                is_merged = ~predictions.where(bool)
                index = TokenIndex.of([passage], tokenizer).joining(is_merged)
                for start in [at for at, x in placed.items() if not index.is_open(at, at + x.size)]:
                    _warn_of_loss(document, placed.pop(start))
                decisions = decide(index, placed, self.everywhere, is_merged)
                tokens = passage.columns.texts()
                predictions = corrected(
                    tokens, index.is_spaced, predictions, decisions, self.language
                )
                passage = credited(passage, decisions.numbers != UNDECIDED)
            yield passage, predictions

    def _placed(
        self, document: StrPath | None, tokenizer: Tokenizer, options: Options
    ) -> dict[int, Correction]:
        """Read a document once before it is normalized, and find the words of its corrections."""
        if document is None or not Path(document).is_file():
            return {}
        if (name := self.name_of(document)) not in self.by_file and not self.orphans():
            return {}
        index = TokenIndex.of(open_document(document, tokenizer, options).passages(), tokenizer)
        # Which tokens may be joined is known only once they are normalized.
        index = index.joining(np.ones(len(index), np.bool_))
        name = self.former_name(document, index) or name
        placed, lost = locate(index, self.by_file.get(name, []))
        for entry in lost:
            _warn_of_loss(document, entry)
        return placed

    def report_unused(self, documents: Iterable[StrPath]) -> None:
        """Say so if the corrections in a place are all for other documents."""
        names = set(map(self.name_of, documents))
        if self.by_file and names.isdisjoint(self.by_file):
            _log.warning(
                "%s: its corrections were made in other files, such as %s",
                self.path,
                min(self.by_file),
            )


def _warn_of_loss(document: StrPath | None, entry: Correction) -> None:
    _log.warning(
        "%s: the correction %s -> %s, made on line %d, no longer finds its word",
        *(document, entry.old, entry.modern, entry.line),
    )


class Everywhere:
    """The corrections that have no place, by their tokens in lower case. The later of two holds."""

    def __init__(self, corrections: Iterable[Correction], language: str) -> None:
        self.entries = {lower(x.old, language): x for x in corrections if x.file is None}
        phrases = (x for x in self.entries.values() if x.size > 1)
        self.phrases = sorted(phrases, key=lambda x: -x.size)


class Decisions(NamedTuple):
    """Which correction holds for each token."""

    corrections: list[Correction]
    numbers: Ints
    """A place in `corrections`, or `UNDECIDED`."""
    is_first: Bools
    """Whether the token is the first of its correction."""

    def part(self, start: int, end: int) -> "Decisions":
        """Return those of some tokens."""
        return Decisions(self.corrections, self.numbers[start:end], self.is_first[start:end])


def locate(
    index: TokenIndex, corrections: Iterable[Correction]
) -> tuple[dict[int, Correction], list[Correction]]:
    """Return a document's corrections by their first tokens, and those that found no word."""
    return settle((correction, index.find(correction)) for correction in corrections)


def settle(
    found: Iterable[tuple[Correction, int | None]],
) -> tuple[dict[int, Correction], list[Correction]]:
    """Like `locate`, given where each was found. Of two for one token, the later holds."""
    placed, lost = {}, []
    taken: set[int] = set()
    for correction, start in reversed(list(found)):
        if start is not None and taken.isdisjoint(span := range(start, start + correction.size)):
            placed[start] = correction
            taken.update(span)
        else:
            lost.append(correction)
    return placed, lost[::-1]


def decide(
    index: TokenIndex, placed: Mapping[int, Correction], everywhere: Everywhere, is_merged: Bools
) -> Decisions:
    """Give each token its correction: that of its place, else the longest for everywhere.

    An entry for `selfe` is not for `my selfe` where the model has made one word of that.
    """
    corrections = [*placed.values(), *everywhere.phrases]
    numbers, is_first = np.full(len(index), UNDECIDED, np.int32), np.zeros(len(index), np.bool_)
    for number, (start, correction) in enumerate(placed.items()):
        numbers[start : start + correction.size], is_first[start] = number, True
    for number, phrase in enumerate(everywhere.phrases, len(placed)):
        for start in index.occurrences(phrase.old).tolist():
            if (numbers[start : start + phrase.size] == UNDECIDED).all():
                numbers[start : start + phrase.size], is_first[start] = number, True
    if words := everywhere.entries.keys() & index.words.keys():
        of_word = np.full(len(index.words), UNDECIDED, np.int32)
        for word in words:
            of_word[index.words[word]] = len(corrections)
            corrections.append(everywhere.entries[word])
        general = of_word[index.word_numbers]
        applies = (general != UNDECIDED) & (numbers == UNDECIDED) & ~index.is_settled
        applies &= ~_in_whole_merge(is_merged, Decisions(corrections, numbers, is_first))
        numbers[applies], is_first[applies] = general[applies], True
    return Decisions(corrections, numbers, is_first)


def _in_whole_merge(is_merged: Bools, decisions: Decisions) -> Bools:
    goes_on = is_merged & (decisions.numbers == UNDECIDED) & ~loosened(is_merged, decisions)
    return np.asarray(goes_on | np.append(goes_on, False)[1:])


def loosened(is_merged: Bools, decisions: Decisions) -> Bools:
    """Tell which tokens are left over from a merge of which a correction has taken a part."""
    is_decided = decisions.numbers != UNDECIDED
    is_touched, merged = is_decided.copy(), np.flatnonzero(is_merged[1:]) + 1
    # Each round carries the break one token further along its merge.
    while (cut := merged[is_touched[merged] != is_touched[merged - 1]]).size:
        is_touched[cut] = is_touched[cut - 1] = True
    return np.asarray(is_touched & ~is_decided)


def corrected(
    tokens: Sequence[str],
    is_spaced: Bools,
    predictions: Predictions,
    decisions: Decisions,
    language: str,
) -> Predictions:
    """Return `predictions` with the corrections in them."""
    # The model has said nothing of these tokens alone, so they are left for someone to check.
    loose = np.flatnonzero(loosened(~predictions.where(bool), decisions))
    unsure = np.where(np.isnan(predictions.confidences[loose]), np.nan, 0.0)
    predictions = predictions.updated({at: tokens[at] for at in loose.tolist()}, unsure)
    forms: dict[int, str] = {}
    for start in np.flatnonzero(decisions.is_first).tolist():
        correction = decisions.corrections[decisions.numbers[start]]
        end = start + correction.size
        written = " ".join(map(plain_form, tokens[start:end]))
        modern = _form_for(correction, written, language)
        are_spaced = bool(is_spaced[start + 1 : end].all())
        forms.update(enumerate(_shared_out(modern, tokens[start:end], are_spaced), start))
    return predictions.updated(forms, [1.0] * len(forms))


def credited(passage: Passage, is_decided: Bools) -> Passage:
    """Return a passage that tells its writer which forms are the user's."""
    return replace(passage, corrected=frozenset(passage.columns.starts[is_decided].tolist()))


def _form_for(correction: Correction, written: str, language: str) -> str:
    """Return a correction's form in the case of another place of its word, which is `written`."""
    old, modern = correction.old.replace("\xa0", " "), correction.modern
    if written == old:
        return modern
    if modern == old:
        return written
    if _is_in_capitals(written) or (_is_in_capitals(old) and modern.isupper()):
        return restore_case(lower(modern, language), written, language)
    if written[0].isupper():
        return capitalized(modern, language)
    # In `Vnd, Und` the capital is only that of the place where the user met the word.
    is_incidental = old[0].isupper() and modern[1:] == lower(modern[1:], language)
    return lower(modern, language) if is_incidental else modern


def _is_in_capitals(word: str) -> bool:
    return word.isupper() and sum(map(str.isupper, word)) > 1


def _shared_out(modern: str, tokens: Sequence[str], are_spaced: bool) -> list[str]:
    """Return a form for each token. One that is kept keeps its typography too."""
    if modern == " ".join(map(plain_form, tokens)):
        return list(tokens)
    if are_spaced and len(words := modern.split(" ")) == len(tokens):
        return list(map(typeset_like, words, tokens))
    return [typeset_like(modern, tokens[0]), *[""] * (len(tokens) - 1)]


def labels_of(
    entries: Sequence[Correction], language: str
) -> tuple[list[list[Label]], list[Label]]:
    """Return labels in context for the corrections in a place, and entries for the others.

    The context is the neighbours that were certain, unless some correction speaks against them.
    """
    forms = defaultdict(set)
    for entry in entries:
        for token in entry.old.split(" "):
            forms[lower(token, language)].add(lower(entry.modern, language))

    def label(old: str, modern: str) -> Label:
        return Label(old.replace("\xa0", " "), modern, 0)

    def neighbour(old: str, modern: str | None) -> Iterator[Label]:
        if old and modern and forms.get(lower(old, language), set()) <= {lower(modern, language)}:
            yield label(old, modern)

    def own(entry: Correction) -> list[Label]:
        olds, moderns = entry.old.split(" "), entry.modern.split(" ")
        is_apart = len(olds) == len(moderns)
        return list(map(label, olds, moderns)) if is_apart else [label(entry.old, entry.modern)]

    sentences = [
        [
            *neighbour(entry.before.rpartition(" ")[2], entry.beside[0]),
            *own(entry),
            *neighbour(entry.after.partition(" ")[0], entry.beside[1]),
        ]
        for entry in entries
        if entry.file is not None
    ]
    return sentences, [label(entry.old, entry.modern) for entry in entries if entry.file is None]

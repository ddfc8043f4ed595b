"""Read running text, word lists and frequency lists into one vocabulary, and clean them."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from respell.arrays import Bools, Doubles, Ints, Longs
from respell.files import atomic_write, read_lines
from respell.modern.wikipedia import read_paragraphs

_SAMPLE_LINES = 200
_CLEAR_MAJORITY = 0.9
_COUNT = r"(?P<count>\d{1,15}(?:\.\d+)?(?:[eE][-+]?\d{1,2})?)"
_WORD = r"(?P<word>[^\s,;]+)"
_GAP = r"(?:\s*[,;]\s*|\s+)"
_WORD_THEN_COUNT = re.compile(_WORD + _GAP + _COUNT)
_COUNT_THEN_WORD = re.compile(_COUNT + _GAP + _WORD)


class Kind(Enum):
    """What a file holds."""

    TEXT = auto()
    WORD_LIST = auto()
    FREQUENCY_LIST = auto()
    WIKIPEDIA_DUMP = auto()


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the given files, and the files in the given folders that are not hidden."""
    for path in paths:
        if path.is_dir():
            yield from files_under(sorted(path.glob("[!.]*")))
        else:
            yield path


def recognize(path: Path) -> Kind:
    """Tell from its first lines what a file holds."""
    sample = list(islice(filter(None, map(str.strip, read_lines(path))), _SAMPLE_LINES))
    if any("<mediawiki" in line[:200] for line in sample[:2]):
        return Kind.WIKIPEDIA_DUMP
    # The first line may be a header.
    rows = sample[1:] or sample
    enough = _CLEAR_MAJORITY * len(rows)
    if sum(_parse_frequency(line) is not None for line in rows) > enough:
        return Kind.FREQUENCY_LIST
    if sum(len(line.split()) == 1 for line in rows) > enough:
        return Kind.WORD_LIST
    return Kind.TEXT


def read_frequencies(path: Path) -> Iterator[tuple[str, float]]:
    """Yield the entries of a frequency list, whichever column comes first."""
    return filter(None, map(_parse_frequency, map(str.strip, read_lines(path))))


def _parse_frequency(line: str) -> tuple[str, float] | None:
    entry = _WORD_THEN_COUNT.fullmatch(line) or _COUNT_THEN_WORD.fullmatch(line)
    return (entry["word"], float(entry["count"])) if entry else None


Tokenizer = Callable[[str], list[str]]
"""Turns a line into finished words. An empty string among them ends a sentence."""

SENTENCE_END, LINE_END = -1, -2


@dataclass(frozen=True)
class Collection:
    """All that was read of a modern language."""

    words: list[str]
    tokens: Ints
    """The running text as word ids, with SENTENCE_END inside lines and LINE_END after each."""
    in_tables: Doubles
    in_lists: Ints


class Collector:
    """Numbers words as they first appear, and counts those of lists."""

    def __init__(self, tokenize: Tokenizer) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__, {"": SENTENCE_END})
        self._tokenize = tokenize
        self._in_tables: defaultdict[int, float] = defaultdict(float)
        self._in_lists = array("i")

    def texts(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Kind]]:
        """Yield each file of running text, and count the lists on the way."""
        for path in files_under(paths):
            kind = recognize(path)
            if kind is Kind.WORD_LIST:
                self._in_lists.extend(set(chain.from_iterable(map(self._ids_of, read_lines(path)))))
            elif kind is Kind.FREQUENCY_LIST:
                for entry, frequency in read_frequencies(path):
                    for word in self._ids_of(entry):
                        self._in_tables[word] += frequency
            else:
                yield path, kind

    def _ids_of(self, entry: str) -> list[int]:
        """Return the id of a list's entry, or nothing unless it is exactly one word."""
        words = list(filter(None, self._tokenize(entry)))
        return [self.ids[words[0]]] if len(words) == 1 else []

    def collection(self, tokens: Ints) -> Collection:
        """Put the lists together with the running text."""
        words = list(self.ids)[1:]
        tables, lists = np.zeros(len(words)), np.bincount(self._in_lists, minlength=len(words))
        tables[list(self._in_tables)] = list(self._in_tables.values())
        return Collection(words, tokens, tables, lists.astype(np.int32))


def collect(
    paths: Iterable[Path], tokenize: Tokenizer, max_tokens: int | None = None
) -> Collection:
    """Read files and folders. Running text ends with the line that reaches `max_tokens`."""
    collector, tokens = Collector(tokenize), array("i")
    budget = float("inf") if max_tokens is None else max_tokens
    for path, kind in collector.texts(paths):
        read = read_paragraphs if kind is Kind.WIKIPEDIA_DUMP else read_lines
        for words in map(tokenize, read(path) if budget > 0 else ()):
            tokens.extend(map(collector.ids.__getitem__, words))
            tokens.append(LINE_END)
            budget -= len(words) - words.count("")
            if budget <= 0:
                break
    return collector.collection(np.asarray(tokens, np.int32))


_BLOCK = 1 << 22


def drop_overlap(
    collection: Collection, held_out: Iterable[Sequence[str]], length: int
) -> tuple[Collection, int]:
    """Drop each line that shares `length` words in a row with a held-out text, and count them."""
    ids = {word: index for index, word in enumerate(collection.words)}
    tokens = collection.tokens
    ngrams: set[tuple[int, ...]] = set()
    watched = np.zeros(len(ids) + 1, np.bool_)
    for text in held_out:
        numbered = [ids.get(word, len(ids)) for word in text]
        ngrams.update(zip(*(numbered[start:] for start in range(length)), strict=False))
        watched[numbered] = True
    line_ends = np.flatnonzero(tokens == LINE_END)
    dropped = np.zeros(len(line_ends), np.bool_)
    for first in range(0, len(tokens), _BLOCK):
        # The blocks overlap by enough for `length` words with sentence ends between them.
        places = first + np.flatnonzero(tokens[first : first + _BLOCK + 64 * length] >= 0)
        words, lines = tokens[places], np.searchsorted(line_ends, places)
        for start in _runs(watched[words], length).tolist():
            last = start + length - 1
            if lines[start] == lines[last] and tuple(words[start : last + 1].tolist()) in ngrams:
                dropped[lines[start]] = True
    kept = np.repeat(~dropped, np.diff(line_ends, prepend=-1))
    return replace(collection, tokens=tokens[kept]), int(dropped.sum())


def _runs(flags: Bools, length: int) -> Longs:
    """Return where `length` true flags in a row begin."""
    if len(flags) < length:
        return np.zeros(0, np.int64)
    return np.flatnonzero(sliding_window_view(flags, length).all(axis=1))


def drop_rare_characters(
    collection: Collection, threshold: float, spared: str = ""
) -> tuple[Collection, str]:
    """Drop the words with a character of relative frequency up to `threshold`; return those too.

    This is the filter of Makarov & Clematide (2020, Appendix). A list entry counts as one token.
    Words that no longer occur anywhere leave the vocabulary as well. No character of `spared`
    is rare.
    """
    tokens, words = collection.tokens, collection.words
    occurrences = np.bincount(tokens[tokens >= 0], minlength=len(words))
    occurrences += collection.in_lists + (collection.in_tables > 0)
    characters: Counter[str] = Counter()
    for word, occurrence in zip(words, occurrences.tolist(), strict=True):
        for character in word:
            characters[character] += occurrence
    most = threshold * characters.total()
    rare = {character for character, total in characters.items() if total <= most} - set(spared)
    kept = np.array([rare.isdisjoint(word) for word in words], np.bool_) & (occurrences > 0)
    return _keep_words(collection, kept), "".join(sorted(rare))


def _keep_words(collection: Collection, kept: Bools) -> Collection:
    # The two markers are negative, so they index the two entries at the end.
    new_ids = np.concatenate([np.cumsum(kept) - 1, [-2, -1]]).astype(np.int32)
    stays = np.concatenate([kept, [True, True]])
    return Collection(
        [word for word, keep in zip(collection.words, kept.tolist(), strict=True) if keep],
        new_ids[collection.tokens[stays[collection.tokens]]],
        collection.in_tables[kept],
        collection.in_lists[kept],
    )


def write_sentences(path: Path, collection: Collection) -> None:
    """Write the running text, a sentence a line with spaces between its words."""
    tokens = collection.tokens
    is_word = tokens >= 0
    last_in_sentence = is_word & ~np.roll(is_word, -1)
    size = len(collection.words)
    forms: Ints = np.where(last_in_sentence, tokens + size, tokens)[is_word]
    pieces = np.array([word + end for end in " \n" for word in collection.words], object)
    with atomic_write(path) as file:
        for start in range(0, len(forms), _BLOCK):
            file.write("".join(pieces[forms[start : start + _BLOCK]]))

"""Pairs of words as arrays of letter ids, which is how the edit models read them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Ints, Longs, starts_of
from respell.kernels import kernel

UNKNOWN_LETTER = 0
"""The id of any letter outside the alphabet. The alphabet's own letters count from 1."""


class Spellings(NamedTuple):
    """Word `w` is `letters[word_starts[w]:word_starts[w + 1]]`."""

    letters: Ints
    word_starts: Longs


class WordPairs(NamedTuple):
    """Pair `i` is word `sources[i]`, to be edited into word `targets[i]`."""

    letters: Ints
    word_starts: Longs
    sources: Longs
    targets: Longs


def alphabet_of(words: Iterable[str]) -> str:
    """Return the letters of the words, in code point order."""
    return "".join(sorted(set("".join(words))))


def spell(alphabet: str, words: Sequence[str]) -> Spellings:
    """Encode words."""
    known, text = _code_points(alphabet), _code_points("".join(words))
    ids = np.full(max(known.max(initial=0), text.max(initial=0)) + 1, UNKNOWN_LETTER, np.int32)
    ids[known] = np.arange(1, len(alphabet) + 1)
    return Spellings(ids[text], starts_of(list(map(len, words))))


def joined(first: Spellings, second: Spellings) -> Spellings:
    """Return the words of both."""
    starts = np.append(first.word_starts[:-1], first.word_starts[-1] + second.word_starts)
    return Spellings(np.append(first.letters, second.letters), starts)


def spell_out(alphabet: str, pairs: Sequence[tuple[str, str]]) -> WordPairs:
    """Encode `(source, target)` strings."""
    sources = 2 * np.arange(len(pairs))
    words = [word for pair in pairs for word in pair]
    return WordPairs(*spell(alphabet, words), sources, sources + 1)


def select(pairs: WordPairs, chosen: Bools | Longs) -> WordPairs:
    """Return some of the pairs."""
    return pairs._replace(sources=pairs.sources[chosen], targets=pairs.targets[chosen])


def lengths_of(pairs: WordPairs) -> tuple[Longs, Longs]:
    """Return the length of each pair's source, and of its target."""
    starts = pairs.word_starts
    return (
        starts[pairs.sources + 1] - starts[pairs.sources],
        starts[pairs.targets + 1] - starts[pairs.targets],
    )


@kernel
def letters_of(pairs: WordPairs, i: int) -> tuple[Ints, Ints]:
    """Return the source and the target of pair `i`."""
    starts, source, target = pairs.word_starts, pairs.sources[i], pairs.targets[i]
    return (
        pairs.letters[starts[source] : starts[source + 1]],
        pairs.letters[starts[target] : starts[target + 1]],
    )


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")

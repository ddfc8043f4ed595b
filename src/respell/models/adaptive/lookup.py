"""The lexicon, asked about many words at once."""

import numpy as np

from respell.arrays import Bools, Doubles, Longs, starts_of
from respell.kernels import kernel
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.strings import Strings, select, span
from respell.models.adaptive.trie import Trie, find_word


def frequencies(lexicon: Lexicon, words: Strings) -> Doubles:
    """Return each word's probability, or 0 if the lexicon lacks it."""
    numbers = _find_words(lexicon.trie, words)
    return np.where(numbers >= 0, lexicon.probability[numbers].astype(np.float64), 0.0)


def run_together(strings: Strings, rows: Longs) -> Strings:
    """Return a word for each row of the matrix `rows`: the words that it names, end to end."""
    parts = select(strings, rows.ravel())
    return Strings(parts.symbols, parts.starts[:: rows.shape[1]].copy())


def cut_out(strings: Strings, rows: Longs, first: Longs, last: Longs) -> Strings:
    """Return the symbols `first[i]:last[i]` of each word `rows[i]`."""
    starts = starts_of(last - first)
    shifts = np.repeat(strings.starts[rows] + first - starts[:-1], last - first)
    return Strings(strings.symbols[np.arange(starts[-1]) + shifts], starts)


def has_any(strings: Strings, symbols: list[int]) -> Bools:
    """Tell which words have one of the symbols."""
    seen = starts_of(np.isin(strings.symbols, symbols).astype(np.int64))
    return np.asarray(np.diff(seen[strings.starts]) > 0)


@kernel
def _find_words(trie: Trie, words: Strings) -> Longs:
    numbers = np.empty(len(words.starts) - 1, np.int64)
    for row in range(len(numbers)):
        numbers[row] = find_word(trie, words.symbols[span(words, row)])
    return numbers

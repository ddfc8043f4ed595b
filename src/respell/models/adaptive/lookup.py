"""The lexicon, and ways to make the strings that it is asked about."""

import numpy as np

from respell.arrays import Bools, Doubles, Longs, starts_of
from respell.kernels import kernel
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.strings import BOUNDARY, Strings, select, span
from respell.models.adaptive.trie import ROOT, Trie, find_word


class Frequencies:
    """Answers for one word at a time, where calling a kernel would cost more than its work."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._symbols, self._probability = lexicon.trie.symbol.tobytes(), lexicon.probability
        self._first, self._degree = lexicon.trie.first.data, lexicon.trie.degree.data

    def of(self, word: bytes) -> float:
        """Return the word's probability, or 0 if the lexicon lacks it."""
        node = ROOT
        for symbol in (*word, BOUNDARY):
            first = self._first[node]
            node = self._symbols.find(symbol, first, first + self._degree[node])
            if node < 0:
                return 0.0
        return float(self._probability[self._first[node]])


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

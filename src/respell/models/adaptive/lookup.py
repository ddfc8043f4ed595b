"""The lexicon and the bigram model, asked about many words at once."""

import numpy as np

from respell.arrays import Longs
from respell.kernels import kernel
from respell.models.adaptive.strings import Strings, span
from respell.models.adaptive.trie import Trie, find_word


@kernel
def find_words(trie: Trie, words: Strings) -> Longs:
    """Return each word's number, or -1."""
    numbers = np.empty(len(words.starts) - 1, np.int64)
    for row in range(len(numbers)):
        numbers[row] = find_word(trie, words.symbols[span(words, row)])
    return numbers

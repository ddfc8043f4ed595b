"""Modern words from all sources, and how much each source counts."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles
from respell.models.adaptive.alphabet import taken_apart
from respell.modern.counts import ModernCounts
from respell.modern.frequencies import word_frequencies

IN_TEXT, IN_TABLES, IN_LISTS, IN_WORDFREQ = range(4)

# Each source's share of the unigram mixture, and the size at which it has earned half of that.
_SHARES = np.array([0.6, 0.1, 0.01, 0.3])
_HALF_SIZES = np.array([3e5, 3e5, 1e3, 0.0])
_RAREST_LETTER = 2e-5
_MOST_LETTERS = 200
# The spelling model wastes most of its mass on known words, so unknown ones need a larger share.
_UNKNOWN_SCALE = 5.0


class Vocabulary(NamedTuple):
    """The words of `modern`, then wordfreq's; a word may be among both."""

    words: list[str]
    counts: Doubles
    """A column for each source."""
    modern: ModernCounts

    def probabilities(self) -> Doubles:
        """Return the unigram mixture."""
        sizes = np.maximum(self.counts.sum(axis=0), 1e-9)
        shares = _SHARES * self.counts.any(axis=0) * sizes / (sizes + _HALF_SIZES)
        return np.asarray((self.counts * (shares / sizes)).sum(axis=1) / max(shares.sum(), 1e-300))

    def unknown_share(self) -> float:
        """Weigh the spelling model by the share of running words that the best source lacks.

        wordfreq's frequencies fall short of one by that much, and in a text it is the share of
        words seen once (Good 1953).
        """
        text, frequencies = self.counts[:, IN_TEXT], self.counts[:, IN_WORDFREQ]
        seen_once = (np.count_nonzero(text == 1) + 1) / (text.sum() + 1)
        return float(np.clip(_UNKNOWN_SCALE * min(1 - frequencies.sum(), seen_once), 0.03, 0.6))

    def letters(self) -> list[str]:
        """Return the letters of the language, without those of stray foreign words."""
        commonest = np.argsort(-self.probabilities(), kind="stable")[:100_000].tolist()
        text = taken_apart("".join(self.words[word] for word in commonest))
        counts = Counter(text).most_common(_MOST_LETTERS)
        return [letter for letter, count in counts if count >= _RAREST_LETTER * len(text)]


def gather_vocabulary(language: str, modern: ModernCounts) -> Vocabulary:
    """Add wordfreq to the user's sources."""
    attested = zip(modern.words, (modern.in_text + modern.in_lists).tolist(), strict=True)
    words, frequencies = word_frequencies(language, attested)
    counts = np.zeros((len(modern.words) + len(words), 4))
    counts[: len(modern.words), :3] = np.c_[modern.in_text, modern.in_tables, modern.in_lists]
    counts[len(modern.words) :, IN_WORDFREQ] = frequencies
    return Vocabulary([*modern.words, *words], counts, modern)

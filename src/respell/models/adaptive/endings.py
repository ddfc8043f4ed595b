"""Which endings follow which: agreement, for pairs of words that the modern text never had."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Floats, Ints, Longs
from respell.models.adaptive.strings import Strings
from respell.models.adaptive.tally import Tally, joined, tally

# A word this common is a class of its own: it is mostly a function word.
_COMMON = 2e-4
_SMOOTHING = 5.0


class EndingPairs(NamedTuple):
    """Bigram counts over classes of words."""

    pairs: Tally
    singles: Tally
    total: float

    def association(self, left: Longs, right: Longs) -> Doubles:
        """Return the smoothed pointwise mutual information of each pair of classes."""
        expected = self.singles.of(left) * self.singles.of(right) / max(self.total, 1.0)
        return np.log((self.pairs.of(joined(left, right)) + _SMOOTHING) / (expected + _SMOOTHING))


def ending_classes(forms: Strings, words: Ints | Longs, probability: Floats) -> Longs:
    """Return each form's class: its last two letters, or its number if it is a common word."""
    ends = forms.starts[1:]
    last_but_one = forms.symbols[np.maximum(ends - 2, forms.starts[:-1])].astype(np.int64)
    is_common = (words >= 0) & (probability[words] > _COMMON)
    return np.where(is_common, -1 - words, last_but_one << 8 | forms.symbols[ends - 1])


def count_endings(left: Longs, right: Longs, counts: Doubles) -> EndingPairs:
    """Count pairs of classes."""
    return EndingPairs(tally(joined(left, right), counts), tally(left, counts), float(counts.sum()))

"""Word accuracy and character error rate."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from rapidfuzz.distance import Levenshtein

from respell.arrays import Bools, Longs
from respell.text.benchmark import lower


@dataclass(frozen=True)
class Scores:
    """Counts for each token, so that scores and paired tests read the same numbers."""

    edits: Longs
    """The Levenshtein distance from each prediction to its gold form."""
    lengths: Longs
    """The number of characters in each gold form."""
    correct: Bools
    """Whether each token is right."""

    @classmethod
    def of(cls, gold: Sequence[str], predicted: Sequence[str]) -> Self:
        """Compare predictions with gold forms exactly as they are, case and spaces included."""
        edits = [Levenshtein.distance(*pair) for pair in zip(gold, predicted, strict=True)]
        lengths = [len(word) for word in gold]
        return cls(np.array(edits, np.int64), np.array(lengths, np.int64), np.equal(edits, 0))

    @classmethod
    def caseless(cls, gold: Sequence[str], predicted: Sequence[str]) -> Self:
        """Compare as Tang et al. (2018, section 4.2) do: in lower case, and CER without spaces."""
        sides = [list(map(lower, side)) for side in (gold, predicted)]
        letters = cls.of(*([word.replace(" ", "") for word in side] for side in sides))
        return cls(letters.edits, letters.lengths, cls.of(*sides).correct)

    @property
    def tokens(self) -> int:
        """The number of tokens."""
        return len(self.edits)

    @property
    def accuracy(self) -> float | None:
        """The percentage of tokens that are right; None if there are none."""
        return percent(int(self.correct.sum()), self.tokens)

    @property
    def cer(self) -> float | None:
        """All edits over all gold characters, in percent: not the mean of each word's rate."""
        return percent(int(self.edits.sum()), int(self.lengths.sum()))

    def among(self, chosen: Bools) -> Self:
        """Return the scores of some of the tokens."""
        return type(self)(self.edits[chosen], self.lengths[chosen], self.correct[chosen])


def percent(part: int, whole: int) -> float | None:
    """Return a share in percent, or None if there is nothing to take a share of."""
    return 100 * part / whole if whole else None


def seen_in(labelled: Container[str], historical: Sequence[str]) -> Bools:
    """Tell for each historical token whether training had a label for it."""
    return np.array([token in labelled for token in historical], np.bool_)

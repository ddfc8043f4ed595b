"""Whether a confidence means what it says."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from respell.arrays import Bools

_BINS, _BINS_OF_ERROR = 100, 10


class Calibration(NamedTuple):
    """A histogram of confidences over a hundred equal bins from 0 to 1."""

    tokens: list[int]
    correct: list[int]
    confidence: list[float]
    """The sum of the confidences in each bin."""

    @classmethod
    def of(cls, confidences: Sequence[float], correct: Bools) -> Self:
        """Sort tokens into the bins."""
        bins = np.clip(np.multiply(confidences, _BINS).astype(np.int64), 0, _BINS - 1)
        return cls(
            np.bincount(bins, minlength=_BINS).tolist(),
            np.bincount(bins[correct], minlength=_BINS).tolist(),
            np.bincount(bins, confidences, _BINS).round(3).tolist(),
        )

    @property
    def expected_error(self) -> float:
        """The expected calibration error: the mean gap to accuracy, over ten equal bins."""
        gaps = np.subtract(self.confidence, self.correct).reshape(_BINS_OF_ERROR, -1).sum(axis=1)
        return float(np.abs(gaps).sum() / sum(self.tokens))

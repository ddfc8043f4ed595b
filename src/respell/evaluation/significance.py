"""The exact McNemar test between two systems on the same tokens."""

import math
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools


class McNemar(NamedTuple):
    """How many tokens only one of two systems has right, and the two-sided p-value."""

    only_first: int
    only_second: int
    p: float


def mcnemar(first: Bools, second: Bools) -> McNemar:
    """Test whether the tokens on which two systems differ split like tosses of a fair coin."""
    if first.shape != second.shape:
        raise ValueError(f"{len(first)} tokens cannot be paired with {len(second)}")
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    tosses = only_first + only_second
    heads = np.arange(1, min(only_first, only_second) + 1)
    # ln C(n, k) for k = 0, 1, ..., from C(n, k) = C(n, k - 1) (n - k + 1) / k.
    log_binomials = np.cumsum(np.concatenate([[0.0], np.log((tosses - heads + 1) / heads)]))
    log_tail = np.logaddexp.reduce(log_binomials) - tosses * math.log(2)
    return McNemar(only_first, only_second, min(1.0, 2 * math.exp(log_tail)))

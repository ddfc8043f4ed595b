"""Names for the array types that cross module boundaries, and ragged arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


def starts_of(lengths: Sequence[int] | Longs) -> Longs:
    """Return the bounds of consecutive rows: row `i` is `starts[i]:starts[i + 1]`."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def row_of_each(starts: Longs) -> Longs:
    """Return, for each item of a ragged array, the row that it is in."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def gather_rows(starts: Longs, rows: Ints | Longs) -> tuple[Longs, Longs]:
    """Return the items of the chosen rows of a ragged array, and the rows' new bounds."""
    lengths = starts[1:][rows] - starts[:-1][rows]
    new_starts = starts_of(lengths)
    items = np.arange(new_starts[-1]) + np.repeat(starts[:-1][rows] - new_starts[:-1], lengths)
    return items, new_starts


def run_starts(values: Longs) -> Longs:
    """Return where each run of equal values begins."""
    is_new = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


def summed(keys: Longs, counts: Longs) -> tuple[Longs, Longs]:
    """Return the distinct keys, sorted, and the sum of each one's counts. No number is negative.

    Both arrays are overwritten, as they may be very large.
    """
    bits = int(counts.max(initial=0)).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits < 64:
        # Plain sorting is several times faster than finding an order.
        keys <<= bits
        keys |= counts
        keys.sort()
        np.bitwise_and(keys, (1 << bits) - 1, out=counts)
        keys >>= bits
    else:
        order = np.argsort(keys)
        keys, counts = keys[order], counts[order]
    firsts = run_starts(keys)
    counts = np.add.reduceat(counts, firsts)
    return keys[firsts], counts


def code_points(text: str) -> Ints:
    """Return the number of each character."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")

"""Counts by key, looked up for whole arrays at once."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Longs
from respell.kernels import inline_kernel, kernel, prefetch
from respell.search.strings import scrambled


class CountTable(NamedTuple):
    """A hash table from the keys of words, or of several words joined, to counts."""

    keys: Longs
    counts: Doubles

    def of(self, keys: Longs) -> Doubles:
        """Return the count of each key, which is zero if it was never counted."""
        return _look_up(self, keys)

    def put(self, keys: Longs, counts: Doubles) -> None:
        """Set the counts of some keys, which must leave half of the table empty."""
        _fill(self, keys, counts)


def count_keys(keys: Longs, weights: Doubles | None = None) -> CountTable:
    """Count the keys, each with a positive weight."""
    distinct, index = np.unique(keys, return_inverse=True)
    return table_of(distinct, np.bincount(index, weights).astype(np.float64))


def table_of(keys: Longs, counts: Doubles) -> CountTable:
    """Make a table of distinct keys."""
    size = 1 << max(2 * len(keys) - 1, 0).bit_length()
    table = CountTable(np.zeros(size, np.int64), np.zeros(size))
    _fill(table, keys, counts)
    return table


def joined(first: Longs, second: Longs) -> Longs:
    """Return the keys of ordered pairs."""
    mixed = first * np.int64(0x2545F4914F6CDD1D) + second
    return np.asarray((mixed ^ mixed >> 29) * np.int64(0x5851F42D4C957F2D))


@inline_kernel
def pair_key(first: int, second: int) -> int:
    """Do what `joined` does, for one pair."""
    mixed = int(np.int64(np.uint64(first) * np.uint64(0x2545F4914F6CDD1D) + np.uint64(second)))
    return scrambled(mixed ^ mixed >> 29)


@inline_kernel
def count_of(table: CountTable, key: int) -> float:
    """Return the count of one key."""
    return float(table.counts[_slot(table, key)])


@inline_kernel
def expect(table: CountTable, key: int) -> None:
    """Start to load the place of a key whose count is needed soon."""
    slot = (scrambled(key) >> 36) & (len(table.keys) - 1)
    prefetch(table.keys, slot)
    prefetch(table.counts, slot)


@inline_kernel
def _slot(table: CountTable, key: int) -> int:
    mask = len(table.keys) - 1
    slot = (scrambled(key) >> 36) & mask
    while table.counts[slot] != 0 and table.keys[slot] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _fill(table: CountTable, keys: Longs, counts: Doubles) -> None:
    for i in range(len(keys)):
        slot = _slot(table, keys[i])
        table.keys[slot], table.counts[slot] = keys[i], counts[i]


@kernel
def _look_up(table: CountTable, keys: Longs) -> Doubles:
    counts = np.empty(len(keys), np.float64)
    for i in range(len(keys)):
        expect(table, keys[min(i + 8, len(keys) - 1)])
        counts[i] = count_of(table, keys[i])
    return counts

"""Counts by key, looked up for whole arrays at once."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Longs, run_starts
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
        _fill(self, keys, counts, False)


def count_keys(keys: Longs, weights: Doubles | None = None) -> CountTable:
    """Count the keys, each with a positive weight."""
    table = _with_room(len(run_starts(np.sort(keys))))
    counts = np.ones(len(keys)) if weights is None else np.asarray(weights, np.float64)
    _fill(table, keys, counts, True)
    return table


def table_of(keys: Longs, counts: Doubles) -> CountTable:
    """Make a table of distinct keys."""
    table = _with_room(len(keys))
    table.put(keys, counts)
    return table


def _with_room(keys: int) -> CountTable:
    size = 1 << max(2 * keys - 1, 0).bit_length()
    return CountTable(np.zeros(size, np.int64), np.zeros(size))


def grouped(keys: Longs) -> tuple[Longs, Longs, Longs]:
    """Return the distinct keys, sorted; a place at which each occurs; and each key's group.

    `np.unique` takes several times as long, since it finds the order of all the keys.
    """
    distinct = np.sort(keys)
    distinct = distinct[run_starts(distinct)]
    groups = table_of(distinct, np.arange(1.0, len(distinct) + 1)).of(keys).astype(np.int64) - 1
    places = np.empty(len(distinct), np.int64)
    places[groups] = np.arange(len(keys))
    return distinct, places, groups


class Numbering:
    """Numbers keys from 0 as they first appear."""

    def __init__(self) -> None:
        self._table, self._count = _with_room(0), 0

    def number(self, keys: Longs) -> tuple[Longs, Longs]:
        """Return each key's number, and the places at which the new ones first appear."""
        found = self._table.of(keys)
        unseen = np.flatnonzero(found == 0)
        firsts = unseen[np.sort(np.unique(keys[unseen], return_index=True)[1])]
        numbers = np.arange(self._count + 1, self._count + len(firsts) + 1, dtype=np.float64)
        self._count += len(firsts)
        if 2 * self._count > len(self._table.keys):
            old, self._table = self._table, _with_room(self._count)
            self._table.put(old.keys[old.counts > 0], old.counts[old.counts > 0])
        self._table.put(keys[firsts], numbers)
        found[unseen] = self._table.of(keys[unseen])
        return found.astype(np.int64) - 1, firsts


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
def _fill(table: CountTable, keys: Longs, counts: Doubles, adds: bool) -> None:
    for i in range(len(keys)):
        expect(table, keys[min(i + 8, len(keys) - 1)])
        slot = _slot(table, keys[i])
        table.keys[slot] = keys[i]
        table.counts[slot] = counts[i] + (table.counts[slot] if adds else 0.0)


@kernel
def _look_up(table: CountTable, keys: Longs) -> Doubles:
    counts = np.empty(len(keys), np.float64)
    for i in range(len(keys)):
        expect(table, keys[min(i + 8, len(keys) - 1)])
        counts[i] = count_of(table, keys[i])
    return counts

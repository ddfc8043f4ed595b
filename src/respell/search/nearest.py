"""The exact k best words of the frequency bands for each of many historical words.

A modern word m scores ED(h, m) + max(log(#h / #m), 0) + 1 / #m for the historical word h
(Makarov & Clematide 2020, Appendix), where the edit distance ignores diacritics. Lower is better,
and a tie goes to the word that is earlier in the lexicon.

With k = 150 the last candidate is so far off that a best-first search visits much of an automaton.
So one depth-first walk serves hundreds of queries of like length instead. Each has a SIMD lane that
holds its column of the edit distance table as bit vectors (Myers 1999), and words with a common
prefix share its columns. The walk skips what is too short, too long or too rare for every lane.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from respell.arrays import Doubles, Ints, Longs
from respell.kernels import inline_kernel, kernel
from respell.modern.bands import Acceptors, Bands
from respell.text.folding import strip_marks

LONGEST_QUERY = 64
"""Longer words do not fit a bit vector, and get no candidates."""
EDIT = 1 << 20
"""One edit in the fixed-point unit of scores, which makes ties exact on every machine."""

_LANE_TYPES = (np.uint16, np.uint64)
_LANES = 256
# A heap entry is a score above a word id, so that one comparison orders by both.
_ID_BITS = 32
_VACANT = (1000 * EDIT) << _ID_BITS

Lanes = NDArray[np.unsignedinteger[Any]]


class _Rarity(NamedTuple):
    """The terms of the score that depend on the modern word's count, for each word."""

    log_counts: Longs
    inverse_counts: Longs


class _Queries(NamedTuple):
    matches: Lanes
    """For each letter of the alphabet and each query, a bit for each position that has it."""
    last_bits: Lanes
    lengths: Lanes
    log_counts: Longs


class _Columns(NamedTuple):
    """For each depth of the walk and each query, a column of the edit distance table."""

    rises: Lanes
    """A bit for each cell that is one more than the cell above."""
    falls: Lanes
    distances: Lanes
    """The bottom cell."""


def nearest_words(
    bands: Bands, words: Sequence[str], counts: Sequence[int], k: int, log_base: float
) -> Ints:
    """Return a row of `k` word ids for each word, the best first, with -1 for none."""
    keys = [strip_marks(word) for word in words]
    log_counts = _fixed_point(np.log(np.array(counts, np.float64)) / np.log(log_base))
    rarity = _Rarity(
        _fixed_point(np.log(bands.counts) / np.log(log_base)), _fixed_point(1 / bands.counts)
    )
    acceptors = bands.acceptors
    sizes = acceptors.key_counts[acceptors.roots]
    first_keys = np.cumsum(sizes) - sizes
    first_words = acceptors.word_starts[first_keys]
    commonest = _Rarity(
        np.maximum.reduceat(rarity.log_counts, first_words),
        np.minimum.reduceat(rarity.inverse_counts, first_words),
    )
    nearest = np.full((len(words), k), -1, np.int32)
    for batch, lane_type in _batches(keys):
        queries = _encode([keys[i] for i in batch], log_counts[batch], bands.alphabet, lane_type)
        heaps = np.full((len(batch), k), _VACANT)
        for band, (root, first_key) in enumerate(zip(acceptors.roots, first_keys, strict=True)):
            floors = np.maximum(queries.log_counts - commonest.log_counts[band], 0)
            floors += commonest.inverse_counts[band]
            _search_band(acceptors, root, first_key, rarity, queries, floors, heaps)
        heaps.sort()
        nearest[batch] = np.where(heaps == _VACANT, -1, heaps % (1 << _ID_BITS))
    return nearest


def _fixed_point(values: Doubles) -> Longs:
    return np.rint(values * EDIT).astype(np.int64)


def _batches(keys: Sequence[str]) -> Iterator[tuple[Longs, type]]:
    """Group the queries by length, each in the narrowest lane that holds it."""
    lengths = np.array([len(key) for key in keys], np.int64)
    order = np.argsort(lengths, kind="stable")
    narrower = 0
    for lane_type in _LANE_TYPES:
        width = np.iinfo(lane_type).bits
        fitting = order[(narrower < lengths[order]) & (lengths[order] <= width)]
        for start in range(0, len(fitting), _LANES):
            yield fitting[start : start + _LANES], lane_type
        narrower = width


def _encode(keys: Sequence[str], log_counts: Longs, alphabet: str, lane_type: type) -> _Queries:
    matches: Lanes = np.zeros((len(alphabet), len(keys)), lane_type)
    for lane, key in enumerate(keys):
        for position, letter in enumerate(key):
            if (row := alphabet.find(letter)) >= 0:
                matches[row, lane] |= 1 << position
    last_bits: Lanes = np.array([1 << (len(key) - 1) for key in keys], lane_type)
    return _Queries(matches, last_bits, np.array([len(key) for key in keys], lane_type), log_counts)


@kernel
def _search_band(
    acceptors: Acceptors,
    root: int,
    key: int,
    rarity: _Rarity,
    queries: _Queries,
    floors: Longs,
    heaps: Longs,
) -> None:
    """Offer one band's words to each query's heap. `floors` bound their frequency penalties."""
    limits = np.empty_like(queries.lengths)
    shortest, longest = acceptors.longest[root] + 1, 0
    for lane in range(len(limits)):
        limit = limits[lane] = _distance_limit(heaps[lane, 0], floors[lane])
        if limit > 0:
            length = int(np.int64(queries.lengths[lane]))
            shortest, longest = min(shortest, length - limit + 1), max(longest, length + limit - 1)

    shape = (acceptors.longest[root] + 1, len(limits))
    columns = _Columns(
        np.zeros(shape, limits.dtype), np.zeros(shape, limits.dtype), np.zeros(shape, limits.dtype)
    )
    columns.rises[0] = ~columns.falls[0]
    columns.distances[0] = queries.lengths
    next_arcs, last_arcs = np.empty(shape[0], np.int64), np.empty(shape[0], np.int64)
    next_arcs[0], last_arcs[0] = acceptors.arc_starts[root], acceptors.arc_starts[root + 1]
    depth = 0
    while depth >= 0:
        arc = next_arcs[depth]
        if arc == last_arcs[depth]:
            depth -= 1
            continue
        next_arcs[depth] += 1
        state = acceptors.targets[arc]
        if (
            depth + 1 + acceptors.shortest[state] > longest
            or depth + 1 + acceptors.longest[state] < shortest
        ):
            key += acceptors.key_counts[state]
            continue
        depth += 1
        _advance(columns, depth, queries.matches[acceptors.letters[arc]], queries.last_bits)
        next_arcs[depth] = acceptors.arc_starts[state]
        last_arcs[depth] = acceptors.arc_starts[state + 1]
        if acceptors.final[state]:
            if _any_below(columns.distances[depth], limits):
                for word in range(acceptors.word_starts[key], acceptors.word_starts[key + 1]):
                    _offer(word, columns.distances[depth], rarity, queries, floors, heaps, limits)
            key += 1


@inline_kernel
def _advance(columns: _Columns, depth: int, matches: Lanes, last_bits: Lanes) -> None:
    """Compute every lane's column at `depth` from the one before, given the new letter."""
    # numba widens all arithmetic to 64 bits. Narrowing it again keeps the SIMD lanes narrow.
    narrow = matches.dtype.type
    one = narrow(1)
    for lane in range(len(matches)):
        rises, falls = columns.rises[depth - 1, lane], columns.falls[depth - 1, lane]
        match = matches[lane]
        level = narrow((((match & rises) + rises) ^ rises) | match | falls)
        grows, shrinks = narrow(falls | ~(level | rises)), narrow(rises & level)
        columns.distances[depth, lane] = (
            columns.distances[depth - 1, lane]
            + narrow(narrow(grows & last_bits[lane]) != 0)
            - narrow(narrow(shrinks & last_bits[lane]) != 0)
        )
        grows = narrow(grows << one | one)
        columns.rises[depth, lane] = shrinks << one | ~(level | grows)
        columns.falls[depth, lane] = grows & level


@inline_kernel
def _any_below(distances: Lanes, limits: Lanes) -> bool:
    found = False
    for lane in range(len(limits)):
        found |= distances[lane] < limits[lane]
    return found


@inline_kernel
def _distance_limit(worst: int, floor: int) -> int:
    """Return the least distance at which a later word cannot beat the heap entry `worst`."""
    return max(((worst >> _ID_BITS) - floor + EDIT - 1) // EDIT, 0)


@inline_kernel
def _offer(
    word: int,
    distances: Lanes,
    rarity: _Rarity,
    queries: _Queries,
    floors: Longs,
    heaps: Longs,
    limits: Lanes,
) -> None:
    for lane in range(len(limits)):
        if distances[lane] < limits[lane]:
            score = np.int64(distances[lane]) * EDIT + rarity.inverse_counts[word]
            score += max(queries.log_counts[lane] - rarity.log_counts[word], 0)
            entry = score << _ID_BITS | word
            if entry < heaps[lane, 0]:
                _replace_worst(heaps[lane], entry)
                limits[lane] = _distance_limit(heaps[lane, 0], floors[lane])


@inline_kernel
def _replace_worst(heap: Longs, entry: int) -> None:
    parent, child = 0, 1
    while child < len(heap):
        if child + 1 < len(heap):
            child += heap[child + 1] > heap[child]
        if heap[child] <= entry:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = entry

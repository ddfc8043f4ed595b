"""The listed bigrams between neighbouring lists of candidate words."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Floats, Ints, Longs
from respell.kernels import inline_kernel, kernel
from respell.modern.bigram import BigramModel

# Scanning a word's successors beats a binary search for each candidate up to about this ratio.
_SCAN_RATIO = 12


class Arcs(NamedTuple):
    """For each step, the listed pairs between its left and its right column."""

    starts: Longs
    left: Ints
    """The position of the first word in its column."""
    right: Ints
    excess: Floats
    """By how much the weighted probability of the pair exceeds its backed-off one."""


@kernel
def find_arcs(
    model: BigramModel, weight: float, starts: Longs, words: Ints, lefts: Longs, rights: Longs
) -> Arcs:
    """Find the listed pairs of each step `(lefts[i], rights[i])`; sort steps by right for speed."""
    arc_starts = np.zeros(len(lefts) + 1, np.int64)
    left = np.empty(1024, np.int32)
    right = np.empty(1024, np.int32)
    excess = np.empty(1024, np.float32)
    position = np.full(len(model.unigram), -1, np.int32)
    found = np.empty(np.diff(starts).max(), np.int64)
    column = words[:0]
    count = 0
    for step in range(len(lefts)):
        if step == 0 or rights[step] != rights[step - 1]:
            position[column] = -1
            column = words[starts[rights[step]] : starts[rights[step] + 1]]
            for j in range(len(column)):
                position[column[j]] = j
        previous = words[starts[lefts[step]] : starts[lefts[step] + 1]]
        if count + len(previous) * len(column) > len(left):
            room = 2 * (count + len(previous) * len(column))
            left, right, excess = _grown(left, room), _grown(right, room), _grown(excess, room)
        for i in range(len(previous)):
            word = previous[i]
            for pair in found[: _listed_pairs(model, word, column, position, found)]:
                successor = model.successors[pair]
                backed_off = np.exp(weight * (model.backoff[word] + model.unigram[successor]))
                left[count], right[count] = i, position[successor]
                excess[count] = max(np.exp(weight * model.bigram[pair]) - backed_off, 0.0)
                count += 1
        arc_starts[step + 1] = count
    return Arcs(arc_starts, left[:count], right[:count], excess[:count])


@inline_kernel
def _listed_pairs(model: BigramModel, word: int, column: Ints, position: Ints, found: Longs) -> int:
    """Write to `found` the pairs that lead from `word` into `column`, and return their number."""
    first, last = model.starts[word], model.starts[word + 1]
    count = 0
    if last - first <= _SCAN_RATIO * len(column):
        for pair in range(first, last):
            if position[model.successors[pair]] >= 0:
                found[count] = pair
                count += 1
        return count
    for successor in column:
        pair = first + bisect(model.successors[first:last], successor)
        if pair < last and model.successors[pair] == successor:
            found[count] = pair
            count += 1
    return count


@inline_kernel
def bisect(ascending: Ints, value: int) -> int:
    """Return the index of `value` in a non-empty array, or of a neighbour if it is not there."""
    low, size = 0, len(ascending)
    while size > 1:
        half = size // 2
        low = low + half if ascending[low + half] <= value else low
        size -= half
    return low


@kernel
def _grown(array: np.ndarray, size: int) -> np.ndarray:
    grown = np.empty(size, array.dtype)
    grown[: len(array)] = array
    return grown

"""The listed bigrams between neighbouring lists of candidate words.

The work goes by first word. Its successors are spread once over a table of the vocabulary, and
then every column that follows the word anywhere is checked against that table, with no search.
"""

from typing import NamedTuple

import numpy as np

from respell.arrays import Floats, Ints, Longs
from respell.kernels import inline_kernel, kernel
from respell.modern.bigram import BigramModel


class Arcs(NamedTuple):
    """For each step, the listed pairs between its left and its right column."""

    starts: Longs
    left: Ints
    """The position of the first word in its column."""
    right: Ints
    excess: Floats
    """By how much the weighted probability of the pair exceeds its backed-off one."""


class _Slots(NamedTuple):
    """A slot is one candidate of the left column of one step. Slots are ordered by step."""

    starts: Longs
    """The first slot of each step."""
    steps: Ints
    first_of_word: Ints
    """The start of a linked list of each word's slots, or -1."""
    next_of_word: Ints


@kernel
def find_arcs(
    model: BigramModel, weight: float, starts: Longs, words: Ints, lefts: Longs, rights: Longs
) -> Arcs:
    """Find the listed pairs of each step `(lefts[i], rights[i])`."""
    slots = _slots(model, starts, words, lefts)
    arc_starts = _count_arcs(model, starts, words, rights, slots)
    total = arc_starts[-1]
    left, right = np.empty(total, np.int32), np.empty(total, np.int32)
    excess = np.empty(total, np.float32)
    # For each successor of the current word, its pair and, once it is needed, its excess.
    pairs = np.full(len(model.unigram), -1, np.int32)
    excesses = np.empty(len(model.unigram), np.float32)
    for word in np.flatnonzero(slots.first_of_word >= 0):
        for pair in range(model.starts[word], model.starts[word + 1]):
            pairs[model.successors[pair]], excesses[model.successors[pair]] = pair, -1.0
        slot = slots.first_of_word[word]
        while slot >= 0:
            step, arc, j = slots.steps[slot], arc_starts[slot], 0
            while arc < arc_starts[slot + 1]:
                successor = words[starts[rights[step]] + j]
                if pairs[successor] >= 0:
                    if excesses[successor] < 0:
                        excesses[successor] = _excess(model, weight, int(word), pairs[successor])
                    left[arc], right[arc] = slot - slots.starts[step], j
                    excess[arc] = excesses[successor]
                    arc += 1
                j += 1
            slot = slots.next_of_word[slot]
        for pair in range(model.starts[word], model.starts[word + 1]):
            pairs[model.successors[pair]] = -1
    return Arcs(arc_starts[slots.starts], left, right, excess)


@kernel
def _slots(model: BigramModel, starts: Longs, words: Ints, lefts: Longs) -> _Slots:
    slot_starts = np.zeros(len(lefts) + 1, np.int64)
    slot_starts[1:] = np.cumsum(starts[lefts + 1] - starts[lefts])
    steps, next_of_word = np.empty(slot_starts[-1], np.int32), np.empty(slot_starts[-1], np.int32)
    first_of_word = np.full(len(model.unigram), -1, np.int32)
    for step, column in enumerate(lefts):
        for slot in range(slot_starts[step], slot_starts[step + 1]):
            word = words[starts[column] + slot - slot_starts[step]]
            steps[slot], next_of_word[slot] = step, first_of_word[word]
            first_of_word[word] = slot
    return _Slots(slot_starts, steps, first_of_word, next_of_word)


@kernel
def _count_arcs(
    model: BigramModel, starts: Longs, words: Ints, rights: Longs, slots: _Slots
) -> Longs:
    """Return where each slot's arcs begin."""
    counts = np.zeros(len(slots.steps) + 1, np.int64)
    follows = np.zeros(len(model.unigram), np.uint8)
    for word in np.flatnonzero(slots.first_of_word >= 0):
        for pair in range(model.starts[word], model.starts[word + 1]):
            follows[model.successors[pair]] = 1
        slot = slots.first_of_word[word]
        while slot >= 0:
            column, count = rights[slots.steps[slot]], 0
            for cell in range(starts[column], starts[column + 1]):
                # Unsigned indices spare numba its tests for negative ones.
                count += follows[np.uint32(words[np.uint64(cell)])]
            counts[slot + 1] = count
            slot = slots.next_of_word[slot]
        for pair in range(model.starts[word], model.starts[word + 1]):
            follows[model.successors[pair]] = 0
    return np.cumsum(counts)


@inline_kernel
def _excess(model: BigramModel, weight: float, word: int, pair: int) -> float:
    backed_off = np.exp(weight * (model.backoff[word] + model.unigram[model.successors[pair]]))
    return float(max(np.exp(weight * model.bigram[pair]) - backed_off, 0.0))

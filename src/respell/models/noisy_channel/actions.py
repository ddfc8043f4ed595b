"""The transducer's actions, and a cheapest sequence of them for a pair of words."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Ints, Longs
from respell.kernels import inline_kernel, kernel
from respell.models.noisy_channel.word_pairs import WordPairs, lengths_of, letters_of

COPY, DELETE, END, INSERT = range(4)
"""`INSERT + c` writes letter `c`. As input, that symbol is the letter, and END marks a boundary."""


class Scripts(NamedTuple):
    """A batch of sources and their action sequences, a row a pair, padded with END."""

    sources: Longs
    """Symbols, with at least one END after each word."""
    source_lengths: Longs
    actions: Longs
    pointers: Longs
    """For each action, how many letters of the source were consumed before it."""
    action_counts: Longs
    """Including the final END."""


def cheapest_scripts(pairs: WordPairs) -> Scripts:
    """Return a* (Makarov & Clematide 2020, section 4.2) for each pair.

    Copying is free, and inserting and deleting cost 1. Of equally cheap actions, COPY is taken
    first, then INSERT, so a letter is replaced while the pointer is still on it.
    """
    source_lengths, target_lengths = lengths_of(pairs)
    size, steps = len(source_lengths), (source_lengths + target_lengths).max() + 1
    scripts = Scripts(
        np.full((size, source_lengths.max() + 1), END, np.int64),
        source_lengths,
        np.full((size, steps), END, np.int64),
        np.repeat(source_lengths[:, None], steps, axis=1),
        np.empty(size, np.int64),
    )
    _fill(pairs, scripts, np.empty((source_lengths.max() + 1, target_lengths.max() + 1), np.int32))
    used = scripts.action_counts.max()
    return scripts._replace(actions=scripts.actions[:, :used], pointers=scripts.pointers[:, :used])


@kernel
def _fill(pairs: WordPairs, scripts: Scripts, costs: Ints) -> None:
    for row in range(len(pairs.sources)):
        source, target = letters_of(pairs, row)
        for i in range(len(source)):
            scripts.sources[row, i] = INSERT + source[i]
        _fill_remaining_costs(source, target, costs)
        i = j = step = 0
        while i < len(source) or j < len(target):
            scripts.pointers[row, step] = i
            if i < len(source) and j < len(target) and source[i] == target[j]:
                action, i, j = COPY, i + 1, j + 1
            elif j < len(target) and costs[i, j + 1] < costs[i, j]:
                action, j = INSERT + target[j], j + 1
            else:
                action, i = DELETE, i + 1
            scripts.actions[row, step] = action
            step += 1
        scripts.action_counts[row] = step + 1


@inline_kernel
def _fill_remaining_costs(source: Ints, target: Ints, costs: Ints) -> None:
    """Set `costs[i, j]` to the cost of editing `source[i:]` into `target[j:]`."""
    for i in range(len(source), -1, -1):
        for j in range(len(target), -1, -1):
            if i == len(source) or j == len(target):
                costs[i, j] = len(source) - i + len(target) - j
            elif source[i] == target[j]:
                costs[i, j] = costs[i + 1, j + 1]
            else:
                costs[i, j] = 1 + min(costs[i + 1, j], costs[i, j + 1])

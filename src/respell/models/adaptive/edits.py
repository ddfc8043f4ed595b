"""A contextual stochastic edit distance (Cotterell, Peng & Eisner 2014).

Having read `source[:i]` and written `target[:j]`, the model substitutes, deletes or inserts, with
probabilities that sum to one. Its context grows in six steps: s[i], t[j-1], s[i+1], s[i-1],
s[i+2], s[i-2]. The same code is the channel p(x | y) and the direct model q(y | x).
"""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Doubles, Floats, Ints, Longs
from respell.kernels import inline_kernel, kernel, leaf_kernel
from respell.models.adaptive.contexts import ContextCounts, Events, probabilities
from respell.models.adaptive.strings import LONGEST_WORD, Strings, span, symbol_at

DELETE = 0
"""Substituting the boundary: it deletes a letter, and at the end of the source it ends the word."""

# Alignments that take more edits than the fewest possible plus this are not looked at.
_SLACK = 1
# Of alignments that tie but for rounding, the same one should win everywhere.
_TIE = 1.0 + 1e-6


class EditModel(NamedTuple):
    """The probabilities of edits."""

    counts: ContextCounts
    prior: Floats
    plain: Bytes
    """For each symbol, its letter in the plain shape."""


class Grid(NamedTuple):
    """Room for aligning one pair of words."""

    before: Ints
    """The fewest edits up to each cell."""
    after: Ints
    best: Doubles
    action: Ints
    """The last action of the best path to each cell."""


@kernel
def new_grid() -> Grid:
    """Make room for the longest words."""
    shape = (LONGEST_WORD + 2, LONGEST_WORD + 2)
    before, after = np.empty(shape, np.int32), np.empty(shape, np.int32)
    return Grid(before, after, np.empty(shape), np.empty(shape, np.int32))


@inline_kernel
def substitution(symbol: int) -> int:
    """Return the action that reads a letter and writes `symbol`."""
    return 2 * int(np.int64(symbol))


@inline_kernel
def insertion(symbol: int) -> int:
    """Return the action that writes `symbol` and reads nothing."""
    return 2 * int(np.int64(symbol)) + 1


@inline_kernel
def edit_context(source: Bytes, i: int, written: int) -> int:
    """Pack the context at source position `i`, given the symbol written last."""
    return (
        symbol_at(source, i) << 40
        | int(np.int64(written)) << 32
        | symbol_at(source, i + 1) << 24
        | symbol_at(source, i - 1) << 16
        | symbol_at(source, i + 2) << 8
        | symbol_at(source, i - 2)
    )


@inline_kernel
def measure(plain: Bytes, source: Bytes, target: Bytes, grid: Grid) -> int:
    """Return the edit distance of plain letters, leaving in `grid` the edits around each cell."""
    n, m, before, after = len(source), len(target), grid.before, grid.after
    for j in range(m + 1):
        before[0, j] = after[n, m - j] = j
    for i in range(n):
        before[i + 1, 0] = after[n - 1 - i, m] = i + 1
        for j in range(m):
            changed = before[i, j] + (plain[source[i]] != plain[target[j]])
            before[i + 1, j + 1] = min(changed, min(before[i, j + 1], before[i + 1, j]) + 1)
            a, b = n - 1 - i, m - 1 - j
            changed = after[a + 1, b + 1] + (plain[source[a]] != plain[target[b]])
            after[a, b] = min(changed, min(after[a, b + 1], after[a + 1, b]) + 1)
    return int(before[n, m])


@leaf_kernel
def align(model: EditModel, source: Bytes, target: Bytes, grid: Grid) -> float:
    """Return ln p(target, best alignment | source), leaving that alignment in `grid`."""
    n, m, best = len(source), len(target), grid.best
    most_edits = measure(model.plain, source, target, grid) + _SLACK
    for i in range(n + 2):
        for j in range(m + 2):
            best[i, j] = 0.0
    best[0, 0] = 1.0
    for i in range(n + 1):
        prior = model.prior[symbol_at(source, i)]
        for j in range(m + 1):
            if grid.before[i, j] + grid.after[i, j] > most_edits:
                continue
            context = edit_context(source, i, symbol_at(target, j - 1))
            swap, add = substitution(symbol_at(target, j)), insertion(symbol_at(target, j))
            p_delete, p_swap, p_add = probabilities(model.counts, prior, context, DELETE, swap, add)
            _offer(grid, i + 1, j, best[i, j] * p_delete, DELETE)
            _offer(grid, i + 1, j + 1, best[i, j] * p_swap, swap)
            _offer(grid, i, j + 1, best[i, j] * p_add, add)
    return float(np.log(max(best[n + 1, m + 1], 1e-300)))


@inline_kernel
def _offer(grid: Grid, i: int, j: int, probability: float, action: int) -> None:
    # A later offer is an insertion or a deletion. It wins ties, so that in `nn` for `n` the letter
    # is copied first, and the written letter tells the model that the second is a double.
    if probability * _TIE >= grid.best[i, j]:
        grid.best[i, j], grid.action[i, j] = probability, action


@kernel
def edit_events(
    model: EditModel, sources: Strings, targets: Strings, weights: Ints
) -> tuple[Events, Longs]:
    """Return the actions on each pair's best alignment, and where each pair's actions start."""
    room = len(sources.symbols) + len(targets.symbols) + len(weights)
    events = Events(np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room, np.int32))
    starts = np.zeros(len(weights) + 1, np.int64)
    grid = new_grid()
    count = 0
    for pair in range(len(weights)):
        source, target = sources.symbols[span(sources, pair)], targets.symbols[span(targets, pair)]
        align(model, source, target, grid)
        i, j, action = len(source), len(target), DELETE
        while True:
            events.contexts[count] = edit_context(source, i, symbol_at(target, j - 1))
            events.outcomes[count], events.weights[count] = action, weights[pair]
            count += 1
            if i == 0 and j == 0:
                break
            action = grid.action[i, j]
            i, j = i - (action % 2 == 0), j - (action != DELETE)
        starts[pair + 1] = count
    return Events(events.contexts[:count], events.outcomes[:count], events.weights[:count]), starts

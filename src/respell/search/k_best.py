"""Exact k-best Viterbi search.

Every path but the best leaves a better one at some position, and from there follows the Viterbi
back-pointers to the start. So the paths can be listed in order, each offering its own detours.
"""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Ints
from respell.kernels import inline_kernel, kernel
from respell.search.hypotheses import Hypotheses
from respell.search.lattice import Lattice


class _Trellis(NamedTuple):
    """The forward pass over one sentence. Position 0 is its start."""

    sizes: Ints
    arrivals: Doubles
    """`[p, j, i]`: the best score of reaching candidate j at p + 1 through candidate i at p."""
    back: Ints
    """`[p, j]`: the i with the best arrival."""


def k_best(lattice: Lattice, log_emissions: Doubles, count: int) -> Hypotheses:
    """Return the `count` best paths through each sentence."""
    found = Hypotheses(
        np.zeros((len(lattice.cell_starts) - 1, count), np.int32),
        np.full((len(lattice.path_starts) - 1, count), -np.inf),
    )
    _search(lattice, np.append(np.asarray(log_emissions, np.float64), [0.0, 0.0]), found)
    return found


@kernel
def _search(lattice: Lattice, log_emissions: Doubles, found: Hypotheses) -> None:
    for sentence in range(len(found.scores)):
        first, stop = lattice.path_starts[sentence], lattice.path_starts[sentence + 1]
        trellis, scores = _forward(lattice, log_emissions, first, stop), found.scores[sentence]
        scores[0] = trellis.arrivals[-1, 0, trellis.back[-1, 0]]
        paths = _list_paths(trellis, scores)
        for position in range(1, stop - first - 1):
            for rank in range(len(scores)):
                token = first + position - 2 * sentence - 1
                found.choices[token, rank] = paths[rank, position]


@kernel
def _forward(lattice: Lattice, log_emissions: Doubles, first: int, stop: int) -> _Trellis:
    starts = lattice.column_starts[lattice.path[first:stop]]
    sizes = (lattice.column_starts[lattice.path[first:stop] + 1] - starts).astype(np.int32)
    widest, arcs = sizes.max(), lattice.arcs
    arrivals = np.zeros((len(sizes) - 1, widest, widest))
    back = np.zeros((len(sizes) - 1, widest), np.int32)
    best, next_best = np.zeros(widest), np.zeros(widest)
    for p in range(len(sizes) - 1):
        step = lattice.steps[first + p]
        for arc in range(arcs.starts[step], arcs.starts[step + 1]):
            arrivals[p, arcs.right[arc], arcs.left[arc]] = arcs.excess[arc]
        for j in range(sizes[p + 1]):
            for i in range(sizes[p]):
                backed_off = lattice.backoff[starts[p] + i] * lattice.unigram[starts[p + 1] + j]
                arrivals[p, j, i] = best[i] + np.log(backed_off + arrivals[p, j, i])
                if arrivals[p, j, i] > arrivals[p, j, back[p, j]]:
                    back[p, j] = i
            next_best[j] = arrivals[p, j, back[p, j]] + log_emissions[starts[p + 1] + j]
        best, next_best = next_best, best
    return _Trellis(sizes, arrivals, back)


@kernel
def _list_paths(trellis: _Trellis, scores: Doubles) -> Ints:
    """Return the best paths, and fill in `scores` after the first."""
    end = len(trellis.sizes) - 1
    paths = np.zeros((len(scores), end + 1), np.int32)
    # For each rank: the rank of the path that it leaves, the position, and its choice there.
    detours = np.zeros((len(scores), 3), np.int32)
    detours[0, 1] = end
    for rank in range(len(scores)):
        if scores[rank] == -np.inf:
            break
        path, (parent, position, choice) = paths[rank], detours[rank]
        for p in range(position + 1, end):
            path[p] = paths[parent, p]
        path[position] = choice
        for p in range(position - 1, 0, -1):
            arrivals = trellis.arrivals[p, path[p + 1]]
            path[p] = trellis.back[p, path[p + 1]]
            for other in range(trellis.sizes[p]):
                score = scores[rank] - (arrivals[path[p]] - arrivals[other])
                if other != path[p] and score > scores[-1]:
                    slot = _make_room(scores, detours, score)
                    scores[slot] = score
                    detours[slot, 0], detours[slot, 1], detours[slot, 2] = rank, p, other
    return paths


@inline_kernel
def _make_room(scores: Doubles, detours: Ints, score: float) -> int:
    """Move the worse entries down, dropping the last, and return the rank that is free."""
    slot = len(scores) - 1
    while scores[slot - 1] < score:
        scores[slot] = scores[slot - 1]
        for field in range(3):
            detours[slot, field] = detours[slot - 1, field]
        slot -= 1
    return slot

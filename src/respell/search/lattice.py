"""Exact inference over sentences whose tokens each have a list of candidate words.

A step between two lists of k candidates has k² transitions, but a back-off model lists few of
them. With p(v | u) = backoff(u) · unigram(v) + excess(u, v), the first term sums over u once for
all v, and only listed pairs have an excess. So a step costs k plus its listed pairs, which are
looked up once for each distinct pair of neighbouring lists.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Floats, Ints, Longs, row_of_each, starts_of
from respell.kernels import inline_kernel, kernel, leaf_kernel


class BigramModel(NamedTuple):
    """ln p(v | u) is the listed value if the pair is listed, else `backoff[u] + unigram[v]`.

    All values are natural logarithms. The model must be interpolated, as KenLM's are: a listed
    value is never below the backed-off one. The unknown word is in no listed pair.
    """

    unigram: Floats
    backoff: Floats
    starts: Longs
    """The pairs that begin with word `u` are `starts[u]:starts[u + 1]`."""
    successors: Ints
    """The second word of each pair, ascending for each `u`."""
    bigram: Floats
    sentence_start: int
    sentence_end: int
    unknown: int


class Arcs(NamedTuple):
    """For each step, the listed pairs between its left and its right column."""

    starts: Longs
    left: Ints
    """The position of the first word in its column."""
    right: Ints
    excess: Floats
    """By how much the weighted probability of the pair exceeds its backed-off one."""


class _Steps(NamedTuple):
    """Pairs of neighbouring columns, in the order of the left ones."""

    of_column: Longs
    """Column `c` is on the left of the steps `of_column[c]:of_column[c + 1]`."""
    rights: Longs
    slot_starts: Longs
    """A slot is one candidate of the left column of one step. Slots are ordered by step."""


def find_arcs(
    model: BigramModel, weight: float, starts: Longs, words: Ints, lefts: Longs, rights: Longs
) -> Arcs:
    """Find the listed pairs of each step `(lefts[i], rights[i])`. `lefts` must be sorted.

    The work goes by first word. Its successors are spread once over a table of the vocabulary, and
    then every column that follows the word anywhere is checked against that table, with no search.
    """
    of_column = starts_of(np.bincount(lefts, minlength=len(starts) - 1))
    steps = _Steps(of_column, rights, starts_of(np.diff(starts)[lefts]))
    is_listed = model.starts[1:][words] > model.starts[words]
    columns = row_of_each(starts)
    candidates = np.flatnonzero(is_listed & (np.diff(of_column) > 0)[columns])
    candidates = candidates[np.argsort(words[candidates])]
    places = np.zeros(len(model.unigram), np.int32)
    counts = np.zeros(steps.slot_starts[-1], np.int64)
    layout = starts, words, candidates, columns, steps, places
    found, pairs = _list_arcs(model, *layout, counts)
    arc_starts = starts_of(counts)
    left, right = np.empty((2, arc_starts[-1]), np.int32)
    arcs = Arcs(arc_starts[steps.slot_starts], left, right, np.empty(len(left), np.float32))
    _place_arcs(model, weight, *layout, found, pairs, arc_starts, arcs)
    return arcs


@kernel
def _list_arcs(
    model: BigramModel,
    starts: Longs,
    words: Ints,
    candidates: Longs,
    columns: Longs,
    steps: _Steps,
    places: Ints,
    counts: Longs,
) -> tuple[Ints, Ints]:
    """Count each slot's arcs. Return their right positions and their pairs, as they are found."""
    found, pairs, size = np.empty(1 << 16, np.int32), np.empty(1 << 16, np.int32), 0
    for candidate in candidates:
        word, column = words[candidate], columns[candidate]
        # `places` is never cleared: the pairs of earlier words lie before this word's first.
        first, last = model.starts[word], model.starts[word + 1]
        if places[model.successors[first]] != first + 1:
            for pair in range(first, last):
                places[model.successors[pair]] = pair + 1
        for step in range(steps.of_column[column], steps.of_column[column + 1]):
            low, high = starts[steps.rights[step]], starts[steps.rights[step] + 1]
            while size + high - low > len(found):
                found, pairs = _doubled(found), _doubled(pairs)
            end = _note_successors(words[low:high], places, first, found, pairs, size)
            counts[steps.slot_starts[step] + candidate - starts[column]] = end - size
            size = end
    return found, pairs


@inline_kernel
def _note_successors(
    words: Ints, places: Ints, first: int, found: Ints, pairs: Ints, size: int
) -> int:
    for j in range(len(words)):
        # Unsigned indices spare numba its tests for negative ones.
        place, at = places[np.uint32(words[j])], np.uint64(size)
        found[at], pairs[at] = j, place - 1
        size += place > first
    return size


@kernel
def _doubled(values: Ints) -> Ints:
    larger = np.empty(2 * len(values), np.int32)
    for at in range(len(values)):
        larger[at] = values[at]
    return larger


@kernel
def _place_arcs(
    model: BigramModel,
    weight: float,
    starts: Longs,
    words: Ints,
    candidates: Longs,
    columns: Longs,
    steps: _Steps,
    places: Ints,
    found: Ints,
    pairs: Ints,
    arc_starts: Longs,
    arcs: Arcs,
) -> None:
    """Put what `_list_arcs` found into the order of the slots."""
    # For each successor, the last pair that it was in, and that pair's excess. The pair is
    # noted below zero, where `_list_arcs` has left nothing.
    known, excesses = places, np.empty(len(places), np.float32)
    at = 0
    for candidate in candidates:
        column = columns[candidate]
        left = candidate - starts[column]
        for step in range(steps.of_column[column], steps.of_column[column + 1]):
            slot = steps.slot_starts[step] + left
            for arc in range(arc_starts[slot], arc_starts[slot + 1]):
                pair = pairs[at]
                successor = model.successors[pair]
                if known[successor] != -1 - pair:
                    known[successor] = -1 - pair
                    excesses[successor] = _excess(model, weight, words[candidate], pair)
                arcs.left[arc], arcs.right[arc] = left, found[at]
                arcs.excess[arc] = excesses[successor]
                at += 1


@inline_kernel
def _excess(model: BigramModel, weight: float, word: int, pair: int) -> float:
    backed_off = np.exp(weight * (model.backoff[word] + model.unigram[model.successors[pair]]))
    return float(max(np.exp(weight * model.bigram[pair]) - backed_off, 0.0))


class Lattice(NamedTuple):
    """Sentences over columns of candidates. Tokens of one type usually share a column.

    The last two columns hold the start and the end of a sentence, and frame each one in `path`.
    """

    column_starts: Longs
    unigram: Doubles
    """For each candidate, its weighted unigram probability."""
    backoff: Doubles
    path: Longs
    """The column at each position."""
    path_starts: Longs
    steps: Longs
    """For each position, the step that leads to the next one."""
    arcs: Arcs
    cell_starts: Longs
    """Token `t` has cells `cell_starts[t]:cell_starts[t + 1]`, one for each candidate."""


class Posteriors(NamedTuple):
    """The result of forward-backward."""

    cells: Doubles
    """For each token and each of its candidates, p(candidate | sentence)."""
    log_likelihood: float


def build_lattice(
    model: BigramModel,
    column_starts: Longs,
    words: Ints,
    token_columns: Ints | Longs,
    sentence_starts: Longs,
    weight: float = 1.0,
    arcs_of: Callable[[Longs, Ints, Longs, Longs], tuple[Arcs, Longs]] | None = None,
) -> Lattice:
    """Lay out the sentences once, for any number of passes with different emissions.

    Column `c` offers `words[column_starts[c]:column_starts[c + 1]]`: at least one word, and none
    twice but the unknown word. Sentence `s` is the tokens
    `sentence_starts[s]:sentence_starts[s + 1]`. The model's probabilities are raised to `weight`.
    `arcs_of` stands in for `find_arcs`, and also returns each step's number in its arcs.
    """
    sizes = np.diff(column_starts)[token_columns]
    if (sizes == 0).any():
        raise ValueError("every token needs at least one candidate")
    start, end = len(column_starts) - 1, len(column_starts)
    starts = np.append(column_starts, column_starts[-1] + np.array([1, 2]))
    words = np.append(words, [model.sentence_start, model.sentence_end]).astype(np.int32)

    path_starts = sentence_starts + 2 * np.arange(len(sentence_starts))
    path = np.full(path_starts[-1], end, np.int64)
    path[path_starts[:-1]] = start
    path[np.arange(len(token_columns)) + 2 * row_of_each(sentence_starts) + 1] = token_columns
    distinct, steps = np.unique(path[:-1] * len(starts) + path[1:], return_inverse=True)
    lefts, rights = np.divmod(distinct, len(starts))
    if arcs_of is None:
        arcs = find_arcs(model, float(weight), starts, words, lefts, rights)
    else:
        arcs, numbers = arcs_of(starts, words, lefts, rights)
        steps = numbers[steps]
    return Lattice(
        column_starts=starts,
        unigram=np.exp(weight * model.unigram[words].astype(np.float64)),
        backoff=np.exp(weight * model.backoff[words].astype(np.float64)),
        path=path,
        path_starts=path_starts,
        steps=steps,
        arcs=arcs,
        cell_starts=starts_of(sizes),
    )


def forward_backward(lattice: Lattice, log_emissions: Doubles) -> Posteriors:
    """Return every token's posterior, given ln p(token | candidate) for each candidate."""
    emissions, log_scales = _scaled(lattice, log_emissions)
    cells = np.empty(lattice.cell_starts[-1])
    room = np.empty((4, np.diff(lattice.column_starts).max()))
    log_likelihood = _forward_backward(lattice, emissions, cells, room)
    return Posteriors(cells, log_likelihood + float(log_scales[lattice.path].sum()))


def viterbi(lattice: Lattice, log_emissions: Doubles) -> Ints:
    """Return, for each token, the position in its column of the best path's candidate."""
    return _viterbi(lattice, _scaled(lattice, log_emissions)[0])


def _scaled(lattice: Lattice, log_emissions: Doubles) -> tuple[Doubles, Doubles]:
    """Return emissions with a maximum of 1 in each column, and the logarithms of the factors."""
    framed = np.append(np.asarray(log_emissions, np.float64), [0.0, 0.0])
    peaks = np.maximum.reduceat(framed, lattice.column_starts[:-1])
    if not np.isfinite(peaks[lattice.path]).all():
        raise ValueError("every token needs a candidate with a finite emission score")
    peaks[~np.isfinite(peaks)] = 0.0
    return np.exp(framed - np.repeat(peaks, np.diff(lattice.column_starts))), peaks


@inline_kernel
def _column(lattice: Lattice, position: int) -> slice:
    column = lattice.path[position]
    return slice(lattice.column_starts[column], lattice.column_starts[column + 1])


@inline_kernel
def _arcs_after(lattice: Lattice, position: int) -> range:
    step = lattice.steps[position]
    return range(lattice.arcs.starts[step], lattice.arcs.starts[step + 1])


@inline_kernel
def _normalize(values: Doubles) -> float:
    total = 0.0
    for value in values:
        total += value
    for i in range(len(values)):
        values[i] /= total
    return total


@inline_kernel
def _step_forward(
    lattice: Lattice, emissions: Doubles, position: int, before: Doubles, after: Doubles
) -> float:
    """Fill `after` with the forward probabilities past `position`, and return their scale."""
    arcs = lattice.arcs
    backoff = lattice.backoff[_column(lattice, position)]
    unigram = lattice.unigram[_column(lattice, position + 1)]
    emission = emissions[_column(lattice, position + 1)]
    backed_off = 0.0
    for i in range(len(before)):
        backed_off += before[i] * backoff[i]
    for j in range(len(after)):
        after[j] = backed_off * unigram[j]
    for arc in _arcs_after(lattice, position):
        after[arcs.right[arc]] += before[arcs.left[arc]] * arcs.excess[arc]
    for j in range(len(after)):
        after[j] *= emission[j]
    return _normalize(after)


@inline_kernel
def _step_backward(
    lattice: Lattice, emissions: Doubles, position: int, before: Doubles, after: Doubles
) -> None:
    """Fill `before` with the backward probabilities at `position`, using up `after`."""
    arcs = lattice.arcs
    backoff = lattice.backoff[_column(lattice, position)]
    unigram = lattice.unigram[_column(lattice, position + 1)]
    emission = emissions[_column(lattice, position + 1)]
    backed_off = 0.0
    for j in range(len(emission)):
        after[j] *= emission[j]
        backed_off += after[j] * unigram[j]
    for i in range(len(before)):
        before[i] = backed_off * backoff[i]
    for arc in _arcs_after(lattice, position):
        before[arcs.left[arc]] += after[arcs.right[arc]] * arcs.excess[arc]
    _normalize(before)


@leaf_kernel
def _forward_backward(lattice: Lattice, emissions: Doubles, cells: Doubles, room: Doubles) -> float:
    beta, next_beta, at_start, at_end = room[0], room[1], room[2][:1], room[3][:1]
    at_start[0], log_likelihood = 1.0, 0.0
    for sentence in range(len(lattice.path_starts) - 1):
        first, last = lattice.path_starts[sentence], lattice.path_starts[sentence + 1] - 1
        to_token = -2 * sentence - 1
        alpha = at_start
        for position in range(first + 1, last):
            token = position + to_token
            following = cells[lattice.cell_starts[token] : lattice.cell_starts[token + 1]]
            scale = _step_forward(lattice, emissions, position - 1, alpha, following)
            log_likelihood += np.log(scale)
            alpha = following
        log_likelihood += np.log(_step_forward(lattice, emissions, last - 1, alpha, at_end))

        next_beta[0] = 1.0
        for position in range(last - 1, first, -1):
            token = position + to_token
            posterior = cells[lattice.cell_starts[token] : lattice.cell_starts[token + 1]]
            _step_backward(lattice, emissions, position, beta[: len(posterior)], next_beta)
            for i in range(len(posterior)):
                posterior[i] *= beta[i]
            _normalize(posterior)
            beta, next_beta = next_beta, beta
    return log_likelihood


@inline_kernel
def _step_best(
    lattice: Lattice, emissions: Doubles, position: int, before: Doubles, after: Doubles, back: Ints
) -> None:
    """Fill `after` with the best scores past `position`, and `back` with where they come from."""
    arcs = lattice.arcs
    backoff = lattice.backoff[_column(lattice, position)]
    unigram = lattice.unigram[_column(lattice, position + 1)]
    emission = emissions[_column(lattice, position + 1)]
    best = 0
    for i in range(len(backoff)):
        if before[i] * backoff[i] > before[best] * backoff[best]:
            best = i
    for j in range(len(unigram)):
        after[j], back[j] = before[best] * backoff[best] * unigram[j], best
    for arc in _arcs_after(lattice, position):
        i, j = arcs.left[arc], arcs.right[arc]
        score = before[i] * (backoff[i] * unigram[j] + arcs.excess[arc])
        if score > after[j]:
            after[j], back[j] = score, i
    for j in range(len(unigram)):
        after[j] *= emission[j]
    _normalize(after[: len(unigram)])


@kernel
def _viterbi(lattice: Lattice, emissions: Doubles) -> Ints:
    choices = np.empty(len(lattice.cell_starts) - 1, np.int32)
    widest = np.diff(lattice.column_starts).max()
    scores, next_scores = np.empty(widest), np.empty(widest)
    for sentence in range(len(lattice.path_starts) - 1):
        first, last = lattice.path_starts[sentence], lattice.path_starts[sentence + 1] - 1
        back = np.empty((last - first, widest), np.int32)
        scores[0] = 1.0
        for position in range(first, last):
            _step_best(lattice, emissions, position, scores, next_scores, back[position - first])
            scores, next_scores = next_scores, scores
        choice = 0
        for position in range(last - 1, first, -1):
            choice = back[position - first, choice]
            choices[position - 2 * sentence - 1] = choice
    return choices

"""Exact inference over sentences whose readings may each cover several tokens, or hold two words.

A path is a row of readings that covers each token once. Its weight is the product of its readings'
weights and of p(v | u) / p(v) for each two words that meet. With a reading's weight set to
p(words) · p(tokens | words), that is the noisy channel under the bigram model.
"""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Longs, starts_of
from respell.kernels import inline_kernel, kernel
from respell.search.lattice import BigramModel


class Readings(NamedTuple):
    """Reading `r` takes the tokens `start[r]:end[r]` as the words `first[r]` to `last[r]`."""

    start: Longs
    end: Longs
    first: Longs
    last: Longs
    log_weight: Doubles


def posteriors(
    model: BigramModel, readings: Readings, sentence_starts: Longs, weight: float = 1.0
) -> Doubles:
    """Return p(reading | sentence) for each reading. The model's ratios are raised to `weight`.

    Each token needs a reading of its own with a finite weight, and none may cross a sentence's end.
    """
    order = np.argsort(readings.start, kind="stable")
    leaving = starts_of(np.bincount(readings.start, minlength=sentence_starts[-1]))
    in_order = Readings._make(column[order] for column in readings)
    result = np.empty(len(order))
    room = np.full((3, len(order)), -np.inf)
    steps = np.empty(np.diff(leaving, append=leaving[-1])[readings.end].sum())
    _forward_backward(model, float(weight), in_order, leaving, sentence_starts, room, steps)
    result[order] = room[-1]
    return result


@kernel
def associations(model: BigramModel, left: Longs, right: Longs) -> Doubles:
    """Return ln p(v | u) / p(v) for each word u of `left` and its v of `right`."""
    result = np.empty(len(left), np.float64)
    for pair in range(len(left)):
        result[pair] = _association(model, left[pair], right[pair])
    return result


@inline_kernel
def _association(model: BigramModel, left: int, right: int) -> float:
    low, high = model.starts[left], model.starts[left + 1]
    while low < high:
        middle = (low + high) // 2
        if model.successors[middle] == right:
            return float(np.float64(model.bigram[middle]) - model.unigram[right])
        low, high = (middle + 1, high) if model.successors[middle] < right else (low, middle)
    return float(np.float64(model.backoff[left]))


@inline_kernel
def _log_sum(total: float, more: float) -> float:
    # Half of all terms are the first of their sums.
    return more if total == -np.inf else float(np.logaddexp(total, more))


@kernel
def _forward_backward(
    model: BigramModel,
    weight: float,
    readings: Readings,
    leaving: Longs,
    sentence_starts: Longs,
    room: Doubles,
    steps: Doubles,
) -> None:
    """Take readings in the order of their starts: token `t` starts `leaving[t]:leaving[t + 1]`.

    The way forward stacks the weights of its `steps`, and the way back takes them off again.
    """
    _, end, first, last, own = readings
    # ln of the weight of all that comes before a reading, and of all that comes after it.
    before, after, result = room[0], room[1], room[2]
    for sentence in range(len(sentence_starts) - 1):
        opening, closing = sentence_starts[sentence], sentence_starts[sentence + 1]
        total, size = -np.inf, 0
        for r in range(leaving[opening], leaving[closing]):
            if r < leaving[opening + 1]:
                before[r] = weight * _association(model, model.sentence_start, first[r])
            if end[r] == closing:
                after[r] = weight * _association(model, last[r], model.sentence_end)
                total = _log_sum(total, before[r] + own[r] + after[r])
                continue
            for s in range(leaving[end[r]], leaving[end[r] + 1]):
                steps[size] = weight * _association(model, last[r], first[s])
                before[s] = _log_sum(before[s], before[r] + own[r] + steps[size])
                size += 1
        for r in range(leaving[closing] - 1, leaving[opening] - 1, -1):
            if end[r] < closing:
                for s in range(leaving[end[r] + 1] - 1, leaving[end[r]] - 1, -1):
                    size -= 1
                    after[r] = _log_sum(after[r], steps[size] + own[s] + after[s])
            result[r] = np.exp(before[r] + own[r] + after[r] - total)

"""A character n-gram model of modern words, for the words that no list has."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Floats
from respell.kernels import inline_kernel, kernel
from respell.models.adaptive.contexts import (
    DEPTH,
    ONE,
    ContextCounts,
    Events,
    count_events,
    probabilities,
)
from respell.models.adaptive.strings import BOUNDARY, SPACE, Strings, span, symbol_at

SPLIT = 0.01
"""The probability that a token stands for one more word."""

_HISTORY = 5
_CONCENTRATION = 1.0
_DISCOUNT = 0.85


class SpellingModel(NamedTuple):
    """The probability of a letter after the five before it."""

    counts: ContextCounts
    prior: Floats


def learn_spelling(words: Strings, symbols: int) -> SpellingModel:
    """Count each word once: unknown words look like rare ones, not like frequent ones."""
    events = _letter_events(words)
    prior = np.bincount(events.outcomes, minlength=symbols) + 0.1
    counts = count_events(events, _CONCENTRATION, _DISCOUNT, _HISTORY)
    return SpellingModel(counts, (prior / prior.sum()).astype(np.float32))


@inline_kernel
def history_after(history: int, symbol: int) -> int:
    """Return the context after one more symbol; a space starts a new word."""
    return 0 if symbol == SPACE else history >> 8 | int(np.int64(symbol)) << 8 * (DEPTH - 1)


@kernel
def _letter_events(words: Strings) -> Events:
    size = len(words.symbols) + len(words.starts) - 1
    events = Events(
        np.empty(size, np.int64), np.empty(size, np.int32), np.full(size, ONE, np.int32)
    )
    count = 0
    for row in range(len(words.starts) - 1):
        word, history = words.symbols[span(words, row)], 0
        for position in range(len(word) + 1):
            symbol = symbol_at(word, position)
            events.contexts[count], events.outcomes[count] = history, symbol
            history = history_after(history, symbol)
            count += 1
    return events


@inline_kernel
def spelling_score(model: SpellingModel, word: Bytes) -> tuple[float, float]:
    """Return ln p(word), and ln p of its least likely letter."""
    product, least, history = 1.0, 1.0, 0
    for position in range(len(word) + 1):
        symbol = symbol_at(word, position)
        letter, end, _ = probabilities(model.counts, model.prior, history, symbol, BOUNDARY, 0)
        probability = end * SPLIT if symbol == SPACE else letter
        product, least = max(product * probability, 1e-300), min(least, probability)
        history = history_after(history, symbol)
    return float(np.log(product)), float(np.log(least))

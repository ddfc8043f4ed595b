"""Fit the feature weights to the dev words: MERT's outer loop around a smoothed error count.

Och (2003, section 3) smooths the count by letting each output in the n-best list win with its
probability under the model. That makes it differentiable, and steadier on a small dev set.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from respell.arrays import Doubles, Longs, row_of_each, starts_of
from respell.models.baselines.csmt.decoder import FEATURES, Decoder

DEFAULT_WEIGHTS = {
    "target_model": 1.3,
    "word_list_model": 2.2,
    "direct": 1.0,
    "inverse": 2.1,
    "direct_lexical": 0.1,
    "inverse_lexical": 0.7,
    "letters": 1.0,
    "phrases": -0.9,
}
"""About the mean of weights that were tuned on the dev samples of six benchmark corpora."""
_PENALTIES = ("letters", "phrases")
_PRIOR_STRENGTH = 1.0
"""In tokens: what it costs to move a weight by 1 from its default."""
_STEPS = 80
_LEARNING_RATE = 0.05

_Pool = dict[tuple[str, bytes], Doubles]
"""The features of each derivation that has been found for a word."""


def default_weights() -> Doubles:
    """Return the weights that serve when there is no dev set."""
    return np.array([DEFAULT_WEIGHTS[name] for name in FEATURES])


def tune(decoder: Decoder, gold: Sequence[Counter[str]], rounds: int, count: int) -> Doubles:
    """Return the weights that get most dev tokens right, of the defaults and those of each round.

    `gold` counts the modern forms of each of the decoder's words. Each round adds `count` outputs
    a word to those that the weights are fitted to.
    """
    weights = best_weights = default_weights()
    most_right = -1
    pools: list[_Pool] = [{} for _ in gold]
    for remaining in range(rounds, -1, -1):
        outputs, features, starts = decoder.translate(weights, count if remaining else 1)
        right = sum(forms[outputs[best]] for forms, best in zip(gold, starts[:-1], strict=True))
        if right > most_right:
            best_weights, most_right = weights, right
        if remaining:
            for word, output, row in zip(row_of_each(starts), outputs, features, strict=True):
                pools[word][output, row.tobytes()] = row
            weights = _fit(weights, pools, gold)
    return best_weights


def _fit(weights: Doubles, pools: list[_Pool], gold: Sequence[Counter[str]]) -> Doubles:
    """Raise the expected number of right tokens with Adam."""
    rows: list[Doubles] = []
    gains, sizes = [], []
    for pool, forms in zip(pools, gold, strict=True):
        rights = [forms.get(output, 0) for output, _ in pool]
        if any(rights):
            rows += pool.values()
            gains += rights
            sizes.append(len(pool))
    if not rows:
        return weights
    lists = np.array(rows), np.array(gains, np.float64), starts_of(sizes)
    prior = default_weights()
    floor = np.array([-np.inf if name in _PENALTIES else 0.0 for name in FEATURES])
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, _STEPS + 1):
        slope = expected_gain_gradient(weights, *lists) - 2 * _PRIOR_STRENGTH * (weights - prior)
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        weights = np.maximum(weights + _LEARNING_RATE * direction, floor)
    return weights


def expected_gain_gradient(
    weights: Doubles, features: Doubles, gains: Doubles, starts: Longs
) -> Doubles:
    """Differentiate the sum, over lists of outputs, of the gain expected under a softmax."""
    firsts, sizes = starts[:-1], np.diff(starts)
    scores = features @ weights
    chances = np.exp(scores - np.maximum.reduceat(scores, firsts).repeat(sizes))
    chances /= np.add.reduceat(chances, firsts).repeat(sizes)
    expected = np.add.reduceat(chances * gains, firsts).repeat(sizes)
    gradient: Doubles = (chances * (gains - expected)) @ features
    return gradient

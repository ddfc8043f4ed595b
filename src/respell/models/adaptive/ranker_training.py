"""Fitting the ranker: from nothing on many corpora, or from given weights on a few labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Floats, Longs, starts_of
from respell.kernels import kernel
from respell.models.adaptive.ranker import Network, Ranker, forward, softmax_with_none
from respell.models.adaptive.settings import AdaptationSettings, RankerSettings

_BATCH = 256


class Examples(NamedTuple):
    """Tokens whose right form is known."""

    names: tuple[str, ...]
    values: Floats
    starts: Longs
    right: Bools
    """For each cell. A token whose form is no candidate has none."""
    weights: Doubles
    """For each token."""


def combine(parts: Sequence[Examples]) -> Examples:
    """Return the tokens of all the parts."""
    return Examples(
        parts[0].names,
        np.concatenate([part.values for part in parts], dtype=np.float32),
        starts_of(np.concatenate([np.diff(part.starts) for part in parts])),
        np.concatenate([part.right for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def learn_ranker(examples: Examples, settings: RankerSettings) -> Ranker:
    """Learn weights from scratch."""
    rng = np.random.default_rng(0)
    mean = examples.values.mean(axis=0, dtype=np.float64)
    spread = np.maximum(examples.values[::7].std(axis=0, dtype=np.float64), 0.1)
    weights = rng.normal(0, 0.1, (len(mean) + 2, settings.units))
    weights[-1, 0] = 1.0
    start = Network(*(values.astype(np.float32) for values in (mean, 1 / spread, weights)))
    fitted = _descend(start, examples, 0 * start.weights, settings.decay, 0.01, settings.steps, rng)
    return Ranker(examples.names, fitted)


def adapt_ranker(
    ranker: Ranker, examples: Examples, settings: AdaptationSettings, seed: int
) -> Ranker:
    """Move the weights as far as the examples warrant, under a Gaussian prior."""
    start, rng = ranker.network, np.random.default_rng(seed)
    pull = settings.prior_strength / examples.weights.sum()
    fitted = _descend(start, examples, start.weights, pull, 0.003, settings.steps, rng)
    return ranker._replace(network=fitted)


def _descend(
    start: Network,
    examples: Examples,
    centre: Floats,
    pull: float,
    rate: float,
    steps: int,
    rng: np.random.Generator,
) -> Network:
    """Minimize the mean cross-entropy plus `pull`/2 · |weights - centre|², with Adam."""
    weights = start.weights.copy()
    network = start._replace(weights=weights)
    first, second = np.zeros_like(weights), np.zeros_like(weights)
    cumulative = np.cumsum(examples.weights)
    for step in range(1, steps + 1):
        tokens = np.searchsorted(cumulative, rng.random(_BATCH) * cumulative[-1])
        slope = gradient(network, examples.values, examples.starts, examples.right, tokens)
        slope += np.float32(pull) * (weights - centre)
        first += 0.1 * (slope - first)
        second += 0.01 * (slope * slope - second)
        correction = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        weights -= rate * (1 - step / (steps + 1)) * correction * first / (np.sqrt(second) + 1e-6)
    return network


@kernel
def gradient(
    network: Network, features: Floats, starts: Longs, right: Bools, tokens: Longs
) -> Floats:
    """Return the gradient of the tokens' mean cross-entropy."""
    total = np.zeros_like(network.weights)
    outputs = network.weights[-1]
    back = np.empty(len(outputs), np.float32)
    for token in tokens:
        first, size = starts[token], starts[token + 1] - starts[token]
        units, scores = np.empty((size, len(outputs)), np.float32), np.empty(size)
        for i in range(size):
            scores[i] = forward(network, features[first + i], units[i])
        softmax_with_none(scores)
        for i in range(size):
            error = np.float32((scores[i] - right[first + i]) / len(tokens))
            if abs(error) * len(tokens) < 1e-4:  # Most candidates are hopeless, and teach nothing.
                continue
            for unit in range(len(outputs)):
                back[unit] = error * outputs[unit] if unit == 0 or units[i, unit] > 0 else 0
                total[-1, unit] += error * units[i, unit]
                total[-2, unit] += back[unit]
            for feature in range(features.shape[1]):
                value = features[first + i, feature] - network.mean[feature]
                value *= network.scale[feature]
                for unit in range(len(outputs)):
                    total[feature, unit] += value * back[unit]
    return total

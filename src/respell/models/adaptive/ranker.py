"""A small network that chooses among a token's candidates, or says that none is right.

It is fitted from nothing on many corpora, or from given weights on a few labels.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Floats, Longs, gather_rows, starts_of
from respell.errors import RespellError
from respell.files import atomic_write
from respell.kernels import inline_kernel, leaf_kernel, prefetch, summing_kernel
from respell.models.adaptive.features import Named, stacked
from respell.models.adaptive.settings import AdaptationSettings, RankerSettings

FORMAT_VERSION = 1
DEFAULT_WEIGHTS = Path(__file__).with_name("ranker.json")

# So many cells go through the network at a time, and their features fit the nearest cache.
_BLOCK = 256
_AT_ONCE = 9
"""How many features `_score_cells` adds: all of today's that depend on the context."""


class Network(NamedTuple):
    """One hidden layer over standardized features. Unit 0 is linear, and the rest are rectified."""

    mean: Floats
    scale: Floats
    weights: Floats
    """A column for each unit; a row for each feature, then one of biases, then one of outputs."""


class Ranker(NamedTuple):
    """A network, and the features that it reads."""

    features: tuple[str, ...]
    network: Network

    def save(self, path: Path, key: str) -> None:
        """Write the weights as JSON, with the key of the pipeline step that learned them."""
        arrays = {
            name: np.round(values.astype(np.float64), 5).tolist()
            for name, values in self.network._asdict().items()
        }
        header = {"format": FORMAT_VERSION, "key": key, "features": self.features}
        with atomic_write(path) as file:
            json.dump({**header, **arrays}, file)
            file.write("\n")

    @classmethod
    def load(cls, path: Path = DEFAULT_WEIGHTS) -> "Ranker":
        """Read what `save` wrote; by default, the weights that come with the package."""
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored.get("format") != FORMAT_VERSION:
            cause = f"its format is {stored.get('format')}, not {FORMAT_VERSION}"
            raise RespellError(cause, path=path, fix="Use the version of respell that wrote it.")
        arrays = (np.array(stored[name], np.float32) for name in Network._fields)
        return cls(tuple(stored["features"]), Network(*arrays))

    def of_types(self, features: Named, size: int) -> Floats:
        """Return a row for each candidate: each unit's sum over what depends on the word alone."""
        rows = self._rows(features)
        values = stacked(features, [self.features[row] for row in rows], size)
        values = _standardized(values, self.network, rows)
        return _forward(self.network, self.network.weights[rows], values)[0].T.copy()

    def odds(self, units: Floats, cells: Longs, features: Named) -> Doubles:
        """Add the features in context, and return each cell's odds against "none of these".

        `cells` are rows of `units`, which `of_types` made.
        """
        (mean, scale, weights), rows = self.network, self._rows(features)
        scaled = weights[rows] * scale[rows, None]
        offsets = -(mean[rows, None] * scaled).sum(axis=0)
        values = [_for_each(features[self.features[row]], len(cells)) for row in rows]
        for more, of_units in zip(values[_AT_ONCE:], scaled[_AT_ONCE:], strict=True):
            units, cells = units[cells] + np.outer(more, of_units), np.arange(len(cells))
        padded = np.zeros((_AT_ONCE + 3, len(offsets)), np.float32)
        padded[: min(len(rows), _AT_ONCE)], padded[-3], padded[-1] = (
            scaled[:_AT_ONCE],
            offsets,
            weights[-1],
        )
        padded[-2, 0] = np.finfo(np.float32).min
        values += [np.zeros(len(cells), np.float32)] * (_AT_ONCE - len(rows))
        scores = np.empty(len(cells))
        _score_cells(units, cells, tuple(values[:_AT_ONCE]), padded, scores)
        return np.exp(scores, out=scores)

    def require(self, names: Iterable[str]) -> None:
        """Refuse to work without all the features that the network reads."""
        if missing := set(self.features).difference(names):
            cause = f"the ranker reads {', '.join(sorted(missing))}, which this respell lacks"
            raise RespellError(cause, fix="Upgrade respell, or train the model again.")

    def _rows(self, features: Named) -> list[int]:
        return [row for row, name in enumerate(self.features) if name in features]


def _for_each(feature: Doubles | Floats | float, size: int) -> Floats:
    return np.asarray(feature, np.float32) if np.ndim(feature) else np.full(size, feature, "f4")


@summing_kernel
def _score_cells(
    units: Floats, cells: Longs, values: tuple[Floats, ...], weights: Floats, scores: Doubles
) -> None:
    """`weights` has a row for each of the values, then the units' offsets, floors and outputs."""
    x0, x1, x2, x3, x4, x5, x6, x7, x8 = values
    for cell in range(len(cells)):
        prefetch(units, cells[min(cell + 24, len(cells) - 1)] * units.shape[1])
        row, score = np.uint64(cells[cell]), np.float32(0)
        for u in range(np.uint64(units.shape[1])):  # Signed indices would be tested one by one.
            total = units[row, u] + weights[9, u]
            total += x0[cell] * weights[0, u] + x1[cell] * weights[1, u] + x2[cell] * weights[2, u]
            total += x3[cell] * weights[3, u] + x4[cell] * weights[4, u] + x5[cell] * weights[5, u]
            total += x6[cell] * weights[6, u] + x7[cell] * weights[7, u] + x8[cell] * weights[8, u]
            score += (total if total > weights[10, u] else weights[10, u]) * weights[11, u]
        scores[cell] = score if score < 700 else 700  # Its odds are to stay finite.


def rank(network: Network, features: Floats, starts: Longs) -> Doubles:
    """Return the probability of each cell, given a row of features for each."""
    _, scores = _forward(network, network.weights[:-2], _standardized(features.T.copy(), network))
    _softmax_with_none(scores, starts)
    return scores


def _standardized(values: Floats, network: Network, rows: list[int] | slice = np.s_[:]) -> Floats:
    values -= network.mean[rows, None]
    values *= network.scale[rows, None]
    return values


def _forward(network: Network, weights: Floats, values: Floats) -> tuple[Floats, Doubles]:
    """Return a row of sums for each unit, and the scores. `values` has a row for each feature."""
    (biases, outputs), size = network.weights[-2:], values.shape[1]
    units, scores = np.empty((len(biases), size), np.float32), np.zeros(size)
    _add_inputs(biases, weights, values, units, outputs, scores)
    return units, scores


@leaf_kernel
def _add_inputs(
    biases: Floats, weights: Floats, values: Floats, units: Floats, outputs: Floats, scores: Doubles
) -> None:
    """Sum each cell's weighted values in `units`, and score it.

    Features are added in their order, so that no result depends on the batch, as it would in a
    matrix product.
    """
    for first in range(0, len(scores), _BLOCK):
        block = slice(first, first + _BLOCK)
        total = scores[block]
        for unit in range(len(outputs)):
            sums, bias, output = units[unit][block], biases[unit], outputs[unit]
            for cell in range(len(sums)):
                sums[cell] = bias
            _add_weighted(sums, weights, unit, values, block)
            least = np.float32(-np.inf if unit == 0 else 0)
            for cell in range(len(sums)):
                total[cell] += (sums[cell] if sums[cell] > least else least) * output


@inline_kernel
def _add_weighted(sums: Floats, weights: Floats, unit: int, values: Floats, block: slice) -> None:
    # Three features a pass save two of three loads and stores of the sums.
    whole = len(values) - len(values) % 3
    for row in range(0, whole, 3):
        x, y, z = values[row][block], values[row + 1][block], values[row + 2][block]
        a, b, c = weights[row, unit], weights[row + 1, unit], weights[row + 2, unit]
        for cell in range(len(sums)):
            sums[cell] = sums[cell] + x[cell] * a + y[cell] * b + z[cell] * c
    for row in range(whole, len(values)):
        x, a = values[row][block], weights[row, unit]
        for cell in range(len(sums)):
            sums[cell] += x[cell] * a


@leaf_kernel
def _softmax_with_none(all_scores: Doubles, starts: Longs) -> None:
    """Turn each token's scores into probabilities, beside a score of 0 for "none of these"."""
    for token in range(len(starts) - 1):
        scores, peak = all_scores[starts[token] : starts[token + 1]], 0.0
        for i in range(len(scores)):
            peak = scores[i] if scores[i] > peak else peak
        total = np.exp(-peak)
        for i in range(len(scores)):
            scores[i] = np.exp(scores[i] - peak)
            total += scores[i]
        for i in range(len(scores)):
            scores[i] /= total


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
    fitted = _descend(start, examples, 0 * start.weights, settings.decay, settings, rng)
    return Ranker(examples.names, fitted)


def adapt_ranker(
    ranker: Ranker, examples: Examples, settings: AdaptationSettings, seed: int
) -> Ranker:
    """Move the weights as far as the examples warrant, under a Gaussian prior."""
    start, rng = ranker.network, np.random.default_rng(seed)
    pull = settings.prior_strength / examples.weights.sum()
    if examples.names != ranker.features:
        columns = list(map(examples.names.index, ranker.features))
        examples = examples._replace(names=ranker.features, values=examples.values[:, columns])
    fitted = _descend(start, examples, start.weights, pull, settings, rng)
    return ranker._replace(network=fitted)


def _descend(
    start: Network,
    examples: Examples,
    centre: Floats,
    pull: float,
    settings: RankerSettings | AdaptationSettings,
    rng: np.random.Generator,
) -> Network:
    """Minimize the mean cross-entropy plus `pull`/2 · |weights - centre|², with Adam."""
    rate, steps, weights = settings.rate, settings.steps, start.weights.copy()
    network = start._replace(weights=weights)
    first, second = np.zeros_like(weights), np.zeros_like(weights)
    cumulative = np.cumsum(examples.weights)
    for step in range(1, steps + 1):
        tokens = np.searchsorted(cumulative, rng.random(settings.batch) * cumulative[-1])
        slope = gradient(network, examples.values, examples.starts, examples.right, tokens)
        slope += np.float32(pull) * (weights - centre)
        first += 0.1 * (slope - first)
        second += 0.01 * (slope * slope - second)
        correction = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        weights -= rate * (1 - step / (steps + 1)) * correction * first / (np.sqrt(second) + 1e-6)
    return network


def gradient(
    network: Network, features: Floats, starts: Longs, right: Bools, tokens: Longs
) -> Floats:
    """Return the gradient of the tokens' mean cross-entropy."""
    cells, bounds = gather_rows(starts, tokens)
    values = _standardized(features.take(cells, axis=0).T.copy(), network)
    units, probabilities = _forward(network, network.weights[:-2], values)
    _softmax_with_none(probabilities, bounds)
    errors = ((probabilities - right[cells]) / len(tokens)).astype(np.float32)
    # Most candidates are hopeless, and teach nothing.
    telling = np.flatnonzero(np.abs(errors, dtype=np.float64) * len(tokens) >= 1e-4)
    errors, units = errors[telling, None], units.take(telling, axis=1).T
    units[:, 1:] = np.maximum(units[:, 1:], 0)
    back = errors * network.weights[-1] * ((units > 0) | (np.arange(units.shape[1]) == 0))
    total = np.zeros_like(network.weights)
    _add_outer_products(values.T[telling].copy(), back.copy(), (errors * units).copy(), total)
    return total


@leaf_kernel
def _add_outer_products(values: Floats, back: Floats, of_outputs: Floats, total: Floats) -> None:
    for cell in range(len(values)):
        errors, biases, outputs = back[cell], total[-2], total[-1]
        for unit in range(len(errors)):
            biases[unit] += errors[unit]
            outputs[unit] += of_outputs[cell, unit]
        for feature in range(values.shape[1]):
            value, row = values[cell, feature], total[feature]
            for unit in range(len(errors)):
                row[unit] += value * errors[unit]

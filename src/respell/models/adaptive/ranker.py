"""A small network that chooses among a token's candidates, or says that none is right."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Floats, Longs
from respell.errors import RespellError
from respell.files import atomic_write
from respell.kernels import inline_kernel, kernel

FORMAT_VERSION = 1
DEFAULT_WEIGHTS = Path(__file__).with_name("ranker.json")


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


@inline_kernel
def forward(network: Network, features: Floats, units: Floats) -> float:
    """Return one candidate's score, leaving the activations in `units`."""
    biases, outputs = network.weights[-2], network.weights[-1]
    for unit in range(len(units)):
        units[unit] = biases[unit]
    for feature in range(len(features)):
        value = (features[feature] - network.mean[feature]) * network.scale[feature]
        weights = network.weights[feature]
        for unit in range(len(units)):
            units[unit] += value * weights[unit]
    score = np.float64(units[0] * outputs[0])
    for unit in range(1, len(units)):
        units[unit] = max(units[unit], np.float32(0))
        score += units[unit] * outputs[unit]
    return float(score)


@inline_kernel
def softmax_with_none(scores: Doubles) -> None:
    """Turn scores into probabilities, beside a score of 0 for "none of these"."""
    peak = 0.0
    for score in scores:
        peak = max(peak, score)
    total = np.exp(-peak)
    for i in range(len(scores)):
        scores[i] = np.exp(scores[i] - peak)
        total += scores[i]
    for i in range(len(scores)):
        scores[i] /= total


@kernel
def rank(network: Network, features: Floats, starts: Longs) -> Doubles:
    """Return the probability that each cell is its token's right form."""
    probabilities = np.empty(len(features))
    units = np.empty(network.weights.shape[1], np.float32)
    for cell in range(len(features)):
        probabilities[cell] = forward(network, features[cell], units)
    for token in range(len(starts) - 1):
        softmax_with_none(probabilities[starts[token] : starts[token + 1]])
    return probabilities

import numpy as np
import pytest

from respell.arrays import starts_of
from respell.errors import RespellError
from respell.models.adaptive.ranker import (
    Examples,
    Network,
    Ranker,
    adapt_ranker,
    gradient,
    learn_ranker,
    rank,
)
from respell.models.adaptive.settings import AdaptationSettings, RankerSettings

SIZE = 3


def toy_examples(tokens, seed, sign=1):
    """The candidate with the largest |feature 0| is right, unless all are small."""
    values = np.random.default_rng(seed).normal(size=(tokens * SIZE, 4)).astype(np.float32)
    score = np.abs(values[:, 0] if sign > 0 else values[:, 1]).reshape(tokens, SIZE)
    right = (score == score.max(axis=1, keepdims=True)) & (score > 0.7)
    return Examples(
        tuple("abcd"), values, starts_of([SIZE] * tokens), right.ravel(), np.ones(tokens)
    )


def plain_probabilities(network, values):
    weights = network.weights.astype(float)
    units = (values - network.mean) * network.scale @ weights[:-2] + weights[-2]
    units[:, 1:] = np.maximum(units[:, 1:], 0)
    odds = np.exp(units @ weights[-1]).reshape(-1, SIZE)
    return (odds / (1 + odds.sum(axis=1, keepdims=True))).ravel()


def loss(network, examples):
    p = plain_probabilities(network, examples.values).reshape(-1, SIZE)
    right = examples.right.reshape(-1, SIZE)
    return -np.log(np.where(right.any(axis=1), (p * right).sum(axis=1), 1 - p.sum(axis=1))).mean()


@pytest.fixture(scope="module")
def ranker():
    return learn_ranker(toy_examples(3000, 0), RankerSettings(units=8, steps=800, decay=0))


@pytest.mark.parametrize("in_context", [0, 4, 9, 11])
def test_features_of_types_and_of_cells_add_up_as_in_numpy(in_context):
    rng, names = np.random.default_rng(0), tuple("abcdefghijklm")
    network = Network(*(rng.normal(0, 0.5, s).astype(np.float32) for s in (13, 13, (15, 21))))
    of_types, cells = rng.normal(size=(5, 13)), rng.integers(5, size=4 * SIZE)
    values = of_types[cells]
    values[:, :in_context] = rng.normal(size=(len(cells), in_context))
    ranker = Ranker(names, network)
    units = ranker.of_types(dict(list(zip(names, of_types.T, strict=True))[in_context:]), 5)
    contextual = dict(list(zip(names, values.T, strict=True))[:in_context])
    odds = ranker.odds(units, cells, contextual).reshape(-1, SIZE)
    found = odds / (1 + odds.sum(axis=1, keepdims=True))
    assert found.ravel() == pytest.approx(plain_probabilities(network, values), rel=1e-4)


def test_kernels_agree_with_numpy_and_finite_differences():
    rng, examples = np.random.default_rng(0), toy_examples(20, 0)
    network = Network(*(rng.normal(0, 0.5, s).astype(np.float32) for s in (4, 4, (6, 5))))
    expected = plain_probabilities(network, examples.values)
    assert rank(network, examples.values, examples.starts) == pytest.approx(expected, rel=1e-4)

    slope = gradient(network, examples.values, examples.starts, examples.right, np.arange(20))
    for index in np.ndindex(slope.shape):
        moved = network.weights.astype(float)
        moved[index] += 1e-6
        rise = loss(network._replace(weights=moved), examples) - loss(network, examples)
        assert slope[index] == pytest.approx(rise / 1e-6, abs=1e-3)


def test_it_learns_what_no_linear_ranker_can_and_when_none_is_right(ranker):
    examples = toy_examples(1000, 1)
    p = rank(ranker.network, examples.values, examples.starts)
    assert ((p > 0.5) == examples.right).mean() > 0.95


def test_many_labels_move_it_further_than_few(ranker):
    def loss_after(tokens):
        adapted = adapt_ranker(ranker, toy_examples(tokens, 2, -1), AdaptationSettings(), 0)
        return loss(adapted.network, toy_examples(500, 3, -1))

    assert loss_after(3000) < loss_after(10) < loss(ranker.network, toy_examples(500, 3, -1))


def test_weights_survive_saving(ranker, tmp_path):
    ranker.save(tmp_path / "ranker.json", "key")
    loaded = Ranker.load(tmp_path / "ranker.json")
    assert loaded.features == ranker.features
    assert loaded.network.weights == pytest.approx(ranker.network.weights, abs=1e-5)


def test_weights_of_another_format_are_refused(ranker, tmp_path):
    ranker.save(path := tmp_path / "ranker.json", "key")
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(RespellError, match="its format is 2, not 1"):
        Ranker.load(path)

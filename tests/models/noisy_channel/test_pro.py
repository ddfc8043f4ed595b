import itertools

import numpy as np
import pytest

from respell.models.noisy_channel.rerankers import Lists, sample_pairs, train_pro
from respell.models.noisy_channel.settings import GenerationSettings, ProSettings

SETTINGS = ProSettings(draws=500, kept=10, min_gap=0.05, epochs=5)


def random_lists(rng):
    """The gain is `small` - `large`, each on its own scale."""
    small, large, noise = rng.normal(size=(3, 80, 6))
    features = {"small": small / 1000, "large": large * 1000, "noise": noise, "flat": noise * 0 + 7}
    exists = np.arange(6) < rng.integers(1, 7, (80, 1))
    gains = np.where(exists, small - large, -9)
    return Lists(features, exists), gains, gains == gains.max(axis=1, keepdims=True)


def test_it_learns_a_linear_ranking_whatever_the_scales():
    rng = np.random.default_rng(0)
    weights = train_pro(*random_lists(rng), {"noise": 1.0}, SETTINGS, rng)
    lists, gains, _ = random_lists(rng)
    assert np.mean(lists.scores(weights).argmax(axis=1) == gains.argmax(axis=1)) > 0.93
    assert weights["flat"] == 0


@pytest.mark.parametrize("factor", [0, -1])
def test_the_start_stands_if_nothing_beats_it(factor):
    rng = np.random.default_rng(0)
    lists, gains, right = random_lists(rng)
    start = {"small": 1000.0, "large": -0.001}
    assert train_pro(lists, factor * gains, right, start, SETTINGS, rng) == start


def test_the_pairs_with_the_largest_gaps_are_kept():
    rng = np.random.default_rng(1)
    lists, gains, _ = random_lists(rng)
    expected = set()
    for i, row in enumerate(gains):
        pairs = itertools.permutations(range(lists.exists[i].sum()), 2)
        gaps = sorted(((row[a] - row[b], a, b) for a, b in pairs), reverse=True)
        expected |= {(i, a, b) for gap, a, b in gaps[:10] if gap > 0.05}
    assert set(zip(*sample_pairs(gains, lists.exists, SETTINGS, rng), strict=True)) == expected


def test_the_joint_variant_compares_no_two_wrong_outputs():
    distances = np.array([[0.5, 0.0, 0.1, 1.0], [0.2, 0.9, 1.0, 0.4]])
    gains, exists = (distances == 0) - distances, np.ones((2, 4), bool)
    settings = GenerationSettings(beam=4, pro=SETTINGS).joint().pro
    pairs = sample_pairs(gains, exists, settings, np.random.default_rng(0))
    assert set(zip(*pairs, strict=True)) == {(0, 1, 0), (0, 1, 2), (0, 1, 3)}

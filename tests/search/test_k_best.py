import numpy as np
import pytest

from respell.arrays import starts_of
from respell.search.k_best import k_best
from respell.search.lattice import build_lattice


@pytest.mark.parametrize("count", [1, 7, 150])
def test_k_best_agrees_with_enumeration(problem, count):
    expected = [list(problem.ranked(sentence).values())[:count] for sentence in problem.sentences]
    problem.assert_lists(k_best(problem.lattice, problem.emissions, count), expected)


def test_paths_that_tie_are_each_listed_once(bigram_model):
    words = np.full(3, bigram_model.unknown)
    lattice = build_lattice(bigram_model, starts_of([3]), words, np.zeros(3, int), starts_of([3]))
    choices, scores = k_best(lattice, np.array([0.0, 0.0, -np.inf]), 10)
    assert np.isfinite(scores[0]).tolist() == [True] * 8 + [False] * 2
    assert len(set(map(tuple, choices.T[:8]))) == 8

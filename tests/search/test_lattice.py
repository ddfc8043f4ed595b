import numpy as np
import pytest

from respell.arrays import starts_of
from respell.search.lattice import build_lattice, forward_backward, viterbi


def test_inference_agrees_with_enumeration(problem):
    ranked = list(map(problem.ranked, problem.sentences))
    log_likelihood = sum(np.logaddexp.reduce(list(paths.values())) for paths in ranked)
    posteriors = forward_backward(problem.lattice, problem.emissions)
    assert posteriors.cells == pytest.approx(problem.posteriors(), abs=1e-5)
    assert posteriors.log_likelihood == pytest.approx(log_likelihood, abs=1e-4)
    best = [choice for paths in ranked for choice in next(iter(paths))]
    assert viterbi(problem.lattice, problem.emissions).tolist() == best


def test_a_token_needs_a_possible_candidate(bigram_model):
    one_token = np.array([0]), starts_of([1])
    with pytest.raises(ValueError, match="at least one candidate"):
        build_lattice(bigram_model, starts_of([0]), np.array([], np.int32), *one_token)
    lattice = build_lattice(bigram_model, starts_of([1]), np.array([5], np.int32), *one_token)
    with pytest.raises(ValueError, match="finite emission"):
        forward_backward(lattice, np.array([-np.inf]))


def test_a_long_sentence_does_not_underflow(bigram_model):
    lattice = build_lattice(
        bigram_model, starts_of([2]), np.array([5, 6]), np.zeros(5000, np.int32), starts_of([5000])
    )
    posteriors = forward_backward(lattice, np.array([-3.0, -np.inf]))
    assert posteriors.cells.tolist() == [1.0, 0.0] * 5000
    assert np.isfinite(posteriors.log_likelihood)

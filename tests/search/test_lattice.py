import itertools

import numpy as np
import pytest

from respell.arrays import starts_of
from respell.modern.bigram import BigramModel
from respell.search.lattice import build_lattice, forward_backward, viterbi

WORDS = 60
START, END, UNKNOWN = range(3)


def random_model(rng):
    """Return an interpolated model, and the same as a dense table."""
    unigram = rng.dirichlet(np.ones(WORDS))
    backoff = rng.uniform(0.1, 0.9, WORDS)
    listed = rng.random((WORDS, WORDS)) < rng.choice([0.0, 0.2, 0.9], (WORDS, 1))
    listed[UNKNOWN] = listed[:, UNKNOWN] = False
    table = np.log(np.outer(backoff, unigram) + listed * rng.uniform(0.01, 0.2, listed.shape))
    model = BigramModel(
        np.log(unigram).astype(np.float32),
        np.log(backoff).astype(np.float32),
        starts_of(listed.sum(axis=1)),
        listed.nonzero()[1].astype(np.int32),
        table[listed].astype(np.float32),
        START,
        END,
        UNKNOWN,
    )
    return model, table


def enumerate_paths(table, weight, columns, emissions):
    paths = list(itertools.product(*(range(len(column)) for column in columns)))
    scores = []
    for path in paths:
        words = [START, *(column[i] for column, i in zip(columns, path, strict=True)), END]
        emitted = sum(emission[i] for emission, i in zip(emissions, path, strict=True))
        scores.append(weight * sum(table[pair] for pair in itertools.pairwise(words)) + emitted)
    return paths, np.array(scores)


@pytest.mark.parametrize("seed", range(20))
def test_inference_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    model, table = random_model(rng)
    weight = rng.choice([0.434, 1.0])
    columns = [
        [*rng.choice(range(3, WORDS), rng.integers(1, 4), replace=False), *[UNKNOWN] * (i % 3)]
        for i in range(6)
    ]
    emissions = [rng.normal(-900, 2, len(column)) for column in columns]
    sentences = [rng.integers(0, 6, length) for length in (4, 0, 1, 3)]
    lattice = build_lattice(
        model,
        starts_of([len(column) for column in columns]),
        np.concatenate(columns),
        np.concatenate(sentences),
        starts_of([len(sentence) for sentence in sentences]),
        weight,
    )

    cells, best, log_likelihood = [], [], 0.0
    for sentence in sentences:
        paths, scores = enumerate_paths(
            table, weight, [columns[c] for c in sentence], [emissions[c] for c in sentence]
        )
        total = np.logaddexp.reduce(scores)
        log_likelihood += total
        best += paths[scores.argmax()]
        for position in range(len(sentence)):
            cells += list(np.bincount([p[position] for p in paths], np.exp(scores - total)))

    posteriors = forward_backward(lattice, np.concatenate(emissions))
    assert posteriors.cells == pytest.approx(cells, abs=1e-5)
    assert posteriors.log_likelihood == pytest.approx(log_likelihood, abs=1e-4)
    assert viterbi(lattice, np.concatenate(emissions)).tolist() == best


def test_a_token_needs_a_possible_candidate():
    model, _ = random_model(np.random.default_rng(0))
    one_token = np.array([0]), starts_of([1])
    with pytest.raises(ValueError, match="at least one candidate"):
        build_lattice(model, starts_of([0]), np.array([], np.int32), *one_token)
    lattice = build_lattice(model, starts_of([1]), np.array([5], np.int32), *one_token)
    with pytest.raises(ValueError, match="finite emission"):
        forward_backward(lattice, np.array([-np.inf]))


def test_a_long_sentence_does_not_underflow():
    model, _ = random_model(np.random.default_rng(0))
    lattice = build_lattice(
        model, starts_of([2]), np.array([5, 6]), np.zeros(5000, np.int32), starts_of([5000])
    )
    posteriors = forward_backward(lattice, np.array([-3.0, -np.inf]))
    assert posteriors.cells.tolist() == [1.0, 0.0] * 5000
    assert np.isfinite(posteriors.log_likelihood)

"""Forward-backward over readings that merge and split, against a list of every path."""

from itertools import pairwise

import numpy as np
import pytest

from respell.arrays import starts_of
from respell.search.spans import Readings, associations, posteriors


def random_readings(rng, bounds, words):
    spans = []
    for opening, closing in pairwise(bounds):
        for start in range(opening, closing):
            lengths = [1, *rng.integers(1, 4, rng.integers(0, 4))]
            spans += [(start, start + n) for n in lengths if start + n <= closing]
    start, end = np.array(rng.permutation(spans), np.int64).reshape(-1, 2).T
    first, last = rng.integers(2, words, (2, len(start)))
    return Readings(start, end, first, last, rng.normal(0, 3, len(start)))


def paths(readings, start, end):
    if start == end:
        yield []
        return
    for reading in np.flatnonzero(readings.start == start):
        for rest in paths(readings, readings.end[reading], end):
            yield [reading, *rest]


def test_posteriors_are_sums_over_all_paths(problem):
    model, rng = problem.model, np.random.default_rng(len(problem.model.bigram))
    ratios = problem.table - model.unigram
    bounds = starts_of([*rng.integers(0, 7, 3), 0, 1])
    readings = random_readings(rng, bounds, len(model.unigram))
    expected = np.zeros(len(readings.start))
    for opening, closing in pairwise(bounds):
        every = list(paths(readings, opening, closing))
        weights = [
            np.exp(
                readings.log_weight[path].sum()
                + problem.weight
                * ratios[
                    [model.sentence_start, *readings.last[path]],
                    [*readings.first[path], model.sentence_end],
                ].sum()
            )
            for path in every
        ]
        for path, weight in zip(every, weights, strict=True):
            expected[path] += weight / sum(weights)
    assert posteriors(model, readings, bounds, problem.weight) == pytest.approx(expected, abs=1e-5)


def test_associations_are_those_of_the_dense_table(problem):
    left, right = np.indices(problem.table.shape).reshape(2, -1)
    expected = (problem.table - problem.model.unigram).ravel()
    assert associations(problem.model, left, right) == pytest.approx(expected, abs=1e-5)

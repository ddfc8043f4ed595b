import itertools

import numpy as np
import pytest

from respell.arrays import starts_of
from respell.search.lattice import BigramModel, build_lattice
from respell.search.paths import Layout

WORDS = 60
START, END, UNKNOWN = range(3)


class Problem:
    """Random sentences of candidates, under an interpolated model that is also a dense table."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        unigram = rng.dirichlet(np.ones(WORDS))
        backoff = rng.uniform(0.1, 0.9, WORDS)
        listed = rng.random((WORDS, WORDS)) < rng.choice([0.0, 0.2, 0.9], (WORDS, 1))
        listed[UNKNOWN] = listed[:, UNKNOWN] = False
        excess = listed * rng.uniform(0.01, 0.2, listed.shape)
        self.table = np.log(np.outer(backoff, unigram) + excess)
        self.model = BigramModel(
            np.log(unigram).astype(np.float32),
            np.log(backoff).astype(np.float32),
            starts_of(listed.sum(axis=1)),
            listed.nonzero()[1].astype(np.int32),
            self.table[listed].astype(np.float32),
            START,
            END,
            UNKNOWN,
        )
        self.weight = rng.choice([0.434, 1.0])
        self.columns = [
            [*rng.choice(range(3, WORDS), rng.integers(1, 4), replace=False), *[UNKNOWN] * (i % 3)]
            for i in range(6)
        ]
        self.emitted = [rng.normal(-900, 2, len(column)) for column in self.columns]
        self.sentences = [rng.integers(0, 6, length) for length in (3, 0, 1, 4)]
        self.emissions = np.concatenate(self.emitted)
        self.layout = Layout(
            starts_of([len(column) for column in self.columns]),
            np.concatenate(self.columns).astype(np.int32),
            np.concatenate(self.sentences),
            starts_of([len(sentence) for sentence in self.sentences]),
        )
        self.lattice = build_lattice(self.model, *self.layout, self.weight)

    def score(self, sentence, path, closed=True):
        """Score a path through a sentence, or through its beginning."""
        steps = list(zip(sentence, path, strict=closed))
        words = [START, *(self.columns[column][i] for column, i in steps), *[END] * closed]
        prior = sum(self.table[pair] for pair in itertools.pairwise(words))
        return self.weight * prior + sum(self.emitted[column][i] for column, i in steps)

    def ranked(self, sentence):
        """Return all paths with their scores, the best first."""
        paths = itertools.product(*(range(len(self.columns[column])) for column in sentence))
        scores = {path: self.score(sentence, path) for path in paths}
        return dict(sorted(scores.items(), key=lambda item: -item[1]))

    def posteriors(self):
        cells = []
        for sentence in self.sentences:
            ranked = self.ranked(sentence)
            scores = np.array(list(ranked.values()))
            shares = np.exp(scores - np.logaddexp.reduce(scores))
            for position in range(len(sentence)):
                cells += list(np.bincount([path[position] for path in ranked], shares))
        return cells

    def listed(self, hypotheses):
        """Return each sentence's paths as `ranked` does."""
        bounds = itertools.pairwise(self.layout.sentence_starts)
        return [
            {
                tuple(hypotheses.choices[start:stop, rank]): score
                for rank, score in enumerate(scores)
                if score > -np.inf
            }
            for (start, stop), scores in zip(bounds, hypotheses.scores, strict=True)
        ]

    def assert_lists(self, hypotheses, expected):
        """Paths that tie may come in any order."""
        lists = zip(self.sentences, self.listed(hypotheses), expected, strict=True)
        for sentence, found, scores in lists:
            assert list(found.values()) == pytest.approx(scores, abs=1e-4)
            assert [self.score(sentence, path) for path in found] == pytest.approx(scores, abs=1e-4)


@pytest.fixture(params=range(12))
def problem(request):
    return Problem(request.param)


@pytest.fixture
def bigram_model():
    return Problem(0).model

"""Reading a text with the generative model: each candidate's probability in its context."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Longs, gather_rows, row_of_each
from respell.models.adaptive.candidates import Candidates, log_normalized
from respell.models.adaptive.corpus import Text
from respell.models.adaptive.scoring import TOTAL, UNIGRAM
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.tally import joined
from respell.models.adaptive.usage import Usage
from respell.modern.bigram import BigramModel
from respell.search.lattice import build_lattice, forward_backward

# How many labelled tokens of a word the edit models' opinion is worth.
_EDIT_STRENGTH = 0.3
# A word may be this much commoner in the historical text before that counts against it.
_TOLERATED_RATIO = 10.0
_LEAST = -60.0


class Reading(NamedTuple):
    """A cell for each candidate of each token."""

    starts: Longs
    candidate: Longs
    """For each cell, its row in the table of candidates."""
    log_posterior: Doubles
    context: Doubles
    """For each cell, by how much its neighbours raise its log-probability."""

    @property
    def token(self) -> Longs:
        """For each cell, its token."""
        return row_of_each(self.starts)


def best_cells(scores: Doubles, starts: Longs) -> Longs:
    """Return the first highest cell of each row."""
    peaks = np.repeat(np.maximum.reduceat(scores, starts[:-1]), np.diff(starts))
    cells = np.where(scores == peaks, np.arange(len(scores)), len(scores))
    return np.minimum.reduceat(cells, starts[:-1])


def frequency_ratio(table: Candidates, counts: Doubles, tokens: int) -> Doubles:
    """Return ln of how much commoner each historical word is than each of its candidates.

    This is the paper's f(h, m), but one occurrence is no evidence.
    """
    expected = np.exp(table.scores[:, UNIGRAM].astype(np.float64)) * tokens
    ratio: Doubles = (np.maximum(counts[table.column] - 1, 0) + 0.1) / (expected + 0.1)
    return np.log(ratio)


def edit_belief(table: Candidates, ratio: Doubles, settings: AdaptiveSettings) -> Doubles:
    """Return ln p(candidate | historical word) from the edit models and the lexicon alone."""
    penalty = settings.frequency_penalty * np.maximum(ratio - np.log(_TOLERATED_RATIO), 0)
    return np.maximum(log_normalized(table.scores[:, TOTAL] - penalty, table.starts), _LEAST)


def with_labels(table: Candidates, belief: Doubles, labels: Usage) -> Doubles:
    """Add a word's labels to the edit models' belief."""
    source = table.source_key[table.column]
    counts = labels.pairs.of(joined(source, table.key)) + _EDIT_STRENGTH * np.exp(belief)
    return log_normalized(np.log(counts), table.starts)


def read(table: Candidates, belief: Doubles, bigram: BigramModel, text: Text) -> Reading:
    """Run forward-backward, with the bigram model in place of the unigram in each belief."""
    words = np.where(table.word < 0, bigram.unknown, table.word).astype(np.int32)
    lattice = build_lattice(bigram, table.starts, words, text.types, text.starts)
    log_posterior = np.log(forward_backward(lattice, belief - bigram.unigram[words]).cells)
    candidate, starts = gather_rows(table.starts, text.types)
    return Reading(starts, candidate, log_posterior, log_posterior - belief[candidate])

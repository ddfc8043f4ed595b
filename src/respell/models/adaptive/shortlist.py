"""The few likeliest forms of each token, piece of a token, or run of tokens."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Longs, gather_rows
from respell.models.adaptive.candidates import Candidates, log_normalized
from respell.models.adaptive.generative import Generative
from respell.models.adaptive.reading import best_cells, edit_belief, frequency_ratio, with_labels
from respell.models.adaptive.scoring import TOTAL, UNIGRAM
from respell.models.adaptive.settings import AdaptiveSettings

FORMS = 3


class Shortlist(NamedTuple):
    """For each of some historical strings, `FORMS` rows of a table, the likeliest first."""

    table: Candidates
    columns: Longs
    rows: Longs
    probability: Doubles
    """0 where there are fewer forms."""

    @classmethod
    def of(cls, table: Candidates, columns: Longs, probability: Doubles) -> "Shortlist":
        """Choose by a probability for each candidate of each of the `columns` in turn."""
        candidates, starts = gather_rows(table.starts, columns)
        left, rows = probability.copy(), np.empty((len(columns), FORMS), np.int64)
        chosen = np.empty(rows.shape)
        for rank in range(FORMS):
            cells = best_cells(left, starts)
            rows[:, rank], chosen[:, rank] = candidates[cells], left[cells]
            left[cells] = 0.0
        return cls(table, columns, rows, chosen)

    @classmethod
    def out_of_context(
        cls, table: Candidates, model: Generative, settings: AdaptiveSettings
    ) -> "Shortlist":
        """Choose for each column by the channel, the lexicon and the labels."""
        counts = model.guesses.historical.of(table.source_key)
        belief = edit_belief(table, frequency_ratio(table, counts, model.guesses.tokens), settings)
        belief = with_labels(table, belief, model.labels)
        return cls.of(table, np.arange(len(table.starts) - 1), np.exp(belief))

    def select(self, items: Longs) -> "Shortlist":
        """Return the chosen strings' lists."""
        return Shortlist(self.table, self.columns[items], self.rows[items], self.probability[items])

    @property
    def best(self) -> Longs:
        """The row of each string's likeliest form."""
        return self.rows[:, 0]

    @property
    def written(self) -> Longs:
        """The row of each string itself."""
        return self.table.starts[self.columns]

    @property
    def unigram(self) -> Doubles:
        """The natural logarithm of p(likeliest form)."""
        return np.asarray(self.table.scores[self.best, UNIGRAM], np.float64)

    def look_modern(self) -> Bools:
        """Tell which strings are words of the lexicon, and likeliest as they are."""
        return np.asarray((self.best == self.written) & (self.table.word[self.best] >= 0))

    def evidence(self) -> Doubles:
        """Return how well one word explains each string."""
        return log_evidence(self.table)[self.columns]

    def words(self, unknown: int) -> Longs:
        """Return the forms as the bigram model numbers them."""
        words = self.table.word[self.rows].astype(np.int64)
        return np.where(words < 0, unknown, words)

    def log_shares(self) -> Doubles:
        """Return ln of each form's share of its list's probability."""
        probability = np.maximum(self.probability, 1e-30)
        return np.asarray(np.log(probability / probability.sum(axis=1, keepdims=True)))


def log_evidence(table: Candidates) -> Doubles:
    """Return ln Σ p(form) · p(string | form) for each column."""
    totals, firsts = table.scores[:, TOTAL], table.starts[:-1]
    return np.asarray(totals[firsts] - log_normalized(totals, table.starts)[firsts])

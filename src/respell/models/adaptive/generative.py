"""The noisy channel as EM leaves it: all that the model knows but its ranker."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Longs
from respell.models.adaptive.candidates import Candidates, Finder, concatenate, find_candidates
from respell.models.adaptive.endings import EndingPairs
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.strings import Strings, keys_of, select
from respell.models.adaptive.tally import tally
from respell.models.adaptive.usage import Usage
from respell.modern.bigram import BigramModel


class Generative(NamedTuple):
    """The lexicon, the edit models, and what the training text showed."""

    finder: Finder
    bigram: BigramModel
    endings: EndingPairs
    table: Candidates
    """The candidates of the training text's words, each found without that word's own edits."""
    labels: Usage
    guesses: Usage
    """Of the whole training text."""
    unchanged: float
    """The share of the training text's common words that seem to be modern already."""


class CandidateCache:
    """The candidates of the training text's words, and of the words met since."""

    def __init__(self, generative: Generative, settings: AdaptiveSettings, most: int = 60_000):
        self._generative, self._settings, self._most = generative, settings, most
        self._trained = _Index(generative.table)
        self._met = _Index(generative.table.select(np.zeros(0, np.int64)))

    def columns(self, sources: Strings, threads: int = 1) -> Candidates:
        """Return a column of candidates for each word."""
        keys = keys_of(sources)
        trained, old = self._trained.find(keys), self._met
        met = old.find(keys)
        new = np.flatnonzero((trained < 0) & (met < 0))
        parts = [self._trained.table.select(trained[trained >= 0]), old.table.select(met[met >= 0])]
        if len(new):
            finder, words = self._generative.finder, select(sources, new)
            parts.append(find_candidates(finder, words, self._settings, threads=threads))
            # When full, start again from the words in use, so that memory stays bounded.
            kept = old.table if len(old.table.starts) < self._most else parts[1]
            self._met = _Index(concatenate([kept, parts[2]]))
        order = np.concatenate([np.flatnonzero(trained >= 0), np.flatnonzero(met >= 0), new])
        return concatenate(parts).select(np.argsort(order))


class _Index:
    def __init__(self, table: Candidates) -> None:
        self.table = table
        self._columns = tally(table.source_key, np.arange(1.0, len(table.starts)))

    def find(self, keys: Longs) -> Longs:
        """Return each word's column, or -1."""
        return self._columns.of(keys).astype(np.int64) - 1

"""The noisy channel as EM leaves it: all that the model knows but its ranker."""

from functools import partial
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


class _Index:
    """A table of candidates whose columns can be found by their words' keys."""

    def __init__(self, table: Candidates) -> None:
        self.table, self.size = table, len(table.starts) - 1
        self._columns = tally(table.source_key, np.arange(1.0, self.size + 1))

    def find(self, keys: Longs) -> Longs:
        """Return each word's column, or -1."""
        return self._columns.of(keys).astype(np.int64) - 1


class CandidateCache:
    """The candidates of the training text's words, and of up to `most` words met since."""

    def __init__(
        self,
        generative: Generative,
        settings: AdaptiveSettings,
        most: int = 60_000,
        *,
        for_ranker: bool = True,
    ) -> None:
        self._find = partial(
            find_candidates, generative.finder, settings=settings, for_ranker=for_ranker
        )
        self._most = most
        self._trained = _Index(generative.table)
        self._met: list[_Index] = []

    def columns(self, sources: Strings, threads: int = 1) -> Candidates:
        """Return a column of candidates for each word."""
        keys = keys_of(sources)
        missing, parts, order = np.arange(len(keys)), [], []
        for index in (self._trained, *self._met):
            found = index.find(keys[missing])
            parts.append(index.table.select(found[found >= 0]))
            order.append(missing[found >= 0])
            missing = missing[found < 0]
        if len(missing):
            parts.append(self._find(select(sources, missing), threads=threads))
            self._remember(parts[-1])
        return concatenate(parts).select(np.argsort(np.concatenate([*order, missing])))

    def _remember(self, table: Candidates) -> None:
        """Merge tables of like size only, so that many small calls do not each copy the cache."""
        met = list(self._met) if sum(index.size for index in self._met) < self._most else []
        while met and met[-1].size < 2 * len(table.starts):
            table = concatenate([met.pop().table, table])
        # One assignment, since other threads may be reading.
        self._met = [*met, _Index(table)]

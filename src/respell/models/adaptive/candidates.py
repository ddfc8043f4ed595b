"""The table of scored candidates, with a column of them for each historical word."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Doubles, Floats, Ints, Longs, gather_rows, row_of_each, starts_of
from respell.models.adaptive import strings
from respell.models.adaptive.estimate import Estimate
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.proposals import Labels, propose
from respell.models.adaptive.second_opinion import add_second_opinion
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.strings import LONGEST_WORD, Strings, pack
from respell.models.adaptive.trie import Trie

_BLOCK = 512


class Candidates(NamedTuple):
    """Column `t` is the rows `starts[t]:starts[t + 1]`, the first being the word itself."""

    starts: Longs
    forms: Strings
    key: Longs
    word: Ints
    """The number in the lexicon, or -1."""
    origin: Bytes
    scores: Floats

    @property
    def column(self) -> Longs:
        """For each candidate, its column."""
        return row_of_each(self.starts)

    @property
    def source_key(self) -> Longs:
        """For each column, the key of its historical word."""
        return self.key[self.starts[:-1]]

    def take(self, rows: Longs, starts: Longs) -> "Candidates":
        """Return a table of the chosen rows, in columns that begin at `starts`."""
        forms = strings.select(self.forms, rows)
        return Candidates(
            starts, forms, self.key[rows], self.word[rows], self.origin[rows], self.scores[rows]
        )

    def select(self, columns: Longs) -> "Candidates":
        """Return a table of the chosen columns."""
        return self.take(*gather_rows(self.starts, columns))


def concatenate(tables: Sequence[Candidates]) -> Candidates:
    """Return the columns of all the tables."""
    starts, forms, *others = zip(*tables, strict=True)
    sizes = np.concatenate([np.diff(bounds) for bounds in starts])
    return Candidates(starts_of(sizes), strings.concatenate(forms), *map(np.concatenate, others))


def log_normalized(scores: Doubles | Floats, starts: Longs) -> Doubles:
    """Return the log-softmax of each non-empty row of a ragged array."""
    sizes = np.diff(starts)
    shifted = scores.astype(np.float64) - np.repeat(np.maximum.reduceat(scores, starts[:-1]), sizes)
    totals: Doubles = np.add.reduceat(np.exp(shifted), starts[:-1])
    return np.asarray(shifted - np.repeat(np.log(totals), sizes))


class Finder(NamedTuple):
    """What it takes to find and score candidates."""

    lexicon: Lexicon
    labelled_forms: Trie
    """The modern forms in the labels, some of which the lexicon lacks."""
    estimate: Estimate
    second_opinion: Estimate


def find_candidates(
    finder: Finder,
    sources: Strings,
    settings: AdaptiveSettings,
    labels: Labels | None = None,
    *,
    for_ranker: bool = True,
    threads: int = 1,
    advance: Callable[[int], None] = lambda words: None,
) -> Candidates:
    """Search for the candidates of at least one word. The result does not depend on `threads`."""
    count = len(sources.starts) - 1
    known = labels or Labels(pack([]), np.zeros(count + 1, np.int64))

    def block(first: int) -> Candidates:
        offers, starts = propose(
            finder.estimate.private(),
            finder.lexicon,
            finder.labelled_forms,
            sources,
            known,
            first,
            min(first + _BLOCK, count),
            settings.beam,
            settings.candidates,
            settings.direct_weight,
        )
        rows = np.arange(starts[-1])
        is_used = np.arange(LONGEST_WORD) < offers.length[rows, None]
        forms = Strings(offers.spelled[rows][is_used], starts_of(offers.length[rows]))
        table = Candidates(
            starts,
            forms,
            offers.key[rows],
            offers.word[rows],
            offers.origin[rows],
            offers.scores[rows],
        )
        if for_ranker:
            add_second_opinion(finder.second_opinion.private(), first, starts, forms, table.scores)
        return table

    tables = []
    pool = ThreadPoolExecutor(threads)
    try:
        for table in pool.map(block, range(0, count, _BLOCK)):
            tables.append(table)
            advance(len(table.starts) - 1)
    finally:
        pool.shutdown(cancel_futures=True)
    return concatenate(tables)

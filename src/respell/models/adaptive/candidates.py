"""The table of scored candidates, with a column of them for each historical word."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import local
from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Doubles, Floats, Ints, Longs, gather_rows, row_of_each, starts_of
from respell.models.adaptive import alphabet
from respell.models.adaptive.alphabet import LONGEST_WORD, Strings, pack
from respell.models.adaptive.contexts import Events
from respell.models.adaptive.edits import EditModel
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.proposals import Labels, OwnEvents, propose
from respell.models.adaptive.scoring import Editors
from respell.models.adaptive.settings import AdaptiveSettings

_BLOCK = 512
NO_EVENTS = OwnEvents(
    Events(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32)), starts_of([])
)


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
        forms = alphabet.select(self.forms, rows)
        return Candidates(starts, forms, *(values[rows] for values in self[2:]))

    def select(self, columns: Longs) -> "Candidates":
        """Return a table of the chosen columns."""
        return self.take(*gather_rows(self.starts, columns))


def concatenate(tables: Sequence[Candidates]) -> Candidates:
    """Return the columns of all the tables."""
    starts, forms, *others = zip(*tables, strict=True)
    sizes = np.concatenate([np.diff(bounds) for bounds in starts])
    return Candidates(starts_of(sizes), alphabet.concatenate(forms), *map(np.concatenate, others))


def log_normalized(scores: Doubles | Floats, starts: Longs) -> Doubles:
    """Return the log-softmax of each non-empty row of a ragged array."""
    sizes = np.diff(starts)
    shifted = scores.astype(np.float64) - np.repeat(np.maximum.reduceat(scores, starts[:-1]), sizes)
    return shifted - np.repeat(np.log(np.add.reduceat(np.exp(shifted), starts[:-1])), sizes)


def find_candidates(
    editors: Editors,
    lexicon: Lexicon,
    sources: Strings,
    settings: AdaptiveSettings,
    labels: Labels | None = None,
    own: tuple[OwnEvents, OwnEvents] = (NO_EVENTS, NO_EVENTS),
    threads: int = 1,
    advance: Callable[[int], None] = lambda words: None,
) -> Candidates:
    """Search for the candidates of at least one word. The result does not depend on `threads`."""
    count = len(sources.starts) - 1
    known = labels or Labels(pack([]), np.zeros(count + 1, np.int64))
    of_thread = local()

    def block(first: int) -> Candidates:
        if not hasattr(of_thread, "editors"):
            of_thread.editors = editors._replace(
                channel=_private(editors.channel, own[0]), direct=_private(editors.direct, own[1])
            )
        words = (sources, known, own, first, min(first + _BLOCK, count))
        offers, starts = propose(
            of_thread.editors, lexicon, *words, settings.beam, settings.candidates
        )
        spelled, length, *others = (values[: starts[-1]] for values in offers)
        forms = Strings(spelled[np.arange(LONGEST_WORD) < length[:, None]], starts_of(length))
        return Candidates(starts, forms, *(values.copy() for values in others))

    tables = []
    pool = ThreadPoolExecutor(threads)
    try:
        for table in pool.map(block, range(0, count, _BLOCK)):
            tables.append(table)
            advance(len(table.starts) - 1)
    finally:
        pool.shutdown(cancel_futures=True)
    return concatenate(tables)


def _private(model: EditModel, own: OwnEvents) -> EditModel:
    """Copy the counts if the search will change them."""
    if own is NO_EVENTS:
        return model
    return model._replace(counts=model.counts._replace(entries=model.counts.entries.copy()))

"""Which modern words a historical text uses, for which spellings and beside which words."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Longs
from respell.models.adaptive.corpus import EDGE, Text
from respell.models.adaptive.tally import Tally, joined, tally


class Usage(NamedTuple):
    """Counts over tokens whose modern forms are labelled, or guessed. All are by key."""

    historical: Tally
    modern: Tally
    pairs: Tally
    bigrams: Tally
    """Of modern forms."""
    with_before: Tally
    """Of a pair, after a modern form."""
    with_after: Tally
    tokens: int


def count_usage(text: Text, historical: Longs, modern: Longs) -> Usage:
    """Count a text, given the keys of each token's historical and modern form."""
    before, after = text.neighbours(modern)
    pairs, last = joined(historical, modern), after == EDGE
    return Usage(
        historical=tally(historical),
        modern=tally(np.append(modern, after[last])),
        pairs=tally(pairs),
        bigrams=tally(np.append(joined(before, modern), joined(modern, after)[last])),
        with_before=tally(joined(before, pairs)),
        with_after=tally(joined(after, pairs)),
        tokens=len(modern),
    )

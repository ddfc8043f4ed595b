"""The ranker's verdict on a batch of sentences."""

from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Longs, gather_rows, row_of_each
from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.candidates import Candidates
from respell.models.adaptive.corpus import Text
from respell.models.adaptive.shortlist import Shortlist
from respell.models.base import Alternative, Prediction

MOST_ALTERNATIVES = 4
LEAST_ALTERNATIVE = 0.01


class Ranking(NamedTuple):
    """A text whose types are the columns of `table`."""

    table: Candidates
    text: Text
    places: Longs
    """Where its words stand among all the tokens."""
    probabilities: Doubles
    """For each candidate of each word."""

    def predictions(self, alphabet: Alphabet) -> dict[int, Prediction]:
        """Return each word's prediction, by its place."""
        candidate, starts = gather_rows(self.table.starts, self.text.types)
        probabilities, token = self.probabilities, row_of_each(starts)
        peaks = np.maximum.reduceat(probabilities, starts[:-1])
        cells = np.flatnonzero(probabilities >= np.minimum(peaks, LEAST_ALTERNATIVE)[token])
        cells = cells[np.lexsort((-probabilities[cells], token[cells]))]

        decode = cache(lambda row: alphabet.decode(self.table.forms, row))
        words = map(decode, candidate[cells].tolist())
        forms = map(Alternative, words, probabilities[cells].tolist())
        predictions, counts = {}, np.bincount(token[cells]).tolist()
        for place, count in zip(self.places.tolist(), counts, strict=True):
            best, *others = islice(forms, count)
            predictions[place] = Prediction(*best, tuple(others[:MOST_ALTERNATIVES]))
        return predictions

    def shortlist(self) -> Shortlist:
        """Return each word's likeliest forms."""
        return Shortlist.of(self.table, self.text.types, self.probabilities)

    def follows_a_word(self) -> Bools:
        """Tell for each word whether the token before it is a word of the same sentence."""
        sentence = row_of_each(self.text.starts)
        is_next = np.diff(self.places, prepend=-2) == 1
        return np.asarray(is_next & (sentence == np.roll(sentence, 1)))

"""What a language pack knows of old spellings, in the symbols of one alphabet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Floats, Longs, gather_rows, row_of_each, starts_of
from respell.languages.pack import Spelling
from respell.models.adaptive.text import Alphabet, Labels, WeightedPairs
from respell.search.count_table import CountTable, count_keys, joined
from respell.search.strings import Strings, concatenate, keys_of, pack, select


class Spellings(NamedTuple):
    """Weighted pairs of words."""

    historical: Strings
    modern: Strings
    weights: Doubles

    @classmethod
    def of(cls, spellings: Sequence[Spelling], alphabet: Alphabet) -> "Spellings":
        """Encode those that the alphabet can spell."""
        old, with_old = alphabet.encode_all([spelling.historical for spelling in spellings])
        new, with_new = alphabet.encode_all([spelling.modern for spelling in spellings])
        rows, in_old, in_new = np.intersect1d(with_old, with_new, return_indices=True)
        weights = np.array([spelling.weight for spelling in spellings], np.float64)
        return cls(select(old, in_old), select(new, in_new), weights[rows])


class SpellingPrior(NamedTuple):
    """The pairs that the edit models start from, and the usual forms of old words."""

    edits: Spellings
    keys: Longs
    """The sorted keys of the old words, one for each of their usual forms."""
    forms: Strings
    pairs: CountTable
    historical: CountTable
    modern: CountTable

    @classmethod
    def of(cls, edits: Spellings, usual: Spellings) -> "SpellingPrior":
        """Index the usual forms."""
        old, new = keys_of(usual.historical), keys_of(usual.modern)
        order = np.argsort(old, kind="stable")
        tables = (count_keys(keys, usual.weights) for keys in (joined(old, new), old, new))
        return cls(edits, old[order], select(usual.modern, order), *tables)

    def weighing(self, most: float) -> "SpellingPrior":
        """Return the prior with its edit pairs scaled down to a total weight."""
        weights = self.edits.weights * (most / max(self.edits.weights.sum(), most))
        return self._replace(edits=self.edits._replace(weights=weights))

    def with_edits(self, sources: Strings, pairs: WeightedPairs) -> tuple[Strings, WeightedPairs]:
        """Add the pack's pairs to those of a text, as types that the text does not have."""
        if not len(self.edits.weights):
            return sources, pairs
        types = len(sources.starts) - 1 + np.arange(len(self.edits.weights))
        return concatenate([sources, self.edits.historical]), WeightedPairs(
            np.append(pairs.types, types),
            concatenate([pairs.forms, self.edits.modern]),
            np.append(pairs.weights, self.edits.weights),
        )

    def with_forms(self, sources: Strings, labels: Labels) -> Labels:
        """Add the usual forms of each word to its labels, so that they are among its candidates."""
        if not len(self.keys):
            return labels
        keys = keys_of(sources)
        first, last = (np.searchsorted(self.keys, keys, side) for side in ("left", "right"))
        usual, starts = gather_rows(np.c_[first, last].ravel(), 2 * np.arange(len(keys)))
        own = labels.starts[: len(keys) + 1]
        owners = np.append(row_of_each(own), row_of_each(starts))
        forms = concatenate([select(labels.forms, np.arange(own[-1])), select(self.forms, usual)])
        sizes = np.bincount(owners, minlength=len(keys))
        return Labels(select(forms, np.argsort(owners, kind="stable")), starts_of(sizes))

    def channel(self, old: Longs, new: Longs, by_edits: Floats, strength: float) -> Doubles:
        """Return ln p(old | new): the pack's counts of the two words, backed off to their edits."""
        return _backed_off(self.pairs.of(joined(old, new)), self.modern.of(new), by_edits, strength)

    def direct(self, old: Longs, new: Longs, by_edits: Floats, strength: float) -> Doubles:
        """Return ln q(new | old) in the same way."""
        together = self.pairs.of(joined(old, new))
        return _backed_off(together, self.historical.of(old), by_edits, strength)


def no_prior() -> SpellingPrior:
    """Return the prior of a model without a pack."""
    nothing = Spellings(pack([]), pack([]), np.zeros(0))
    return SpellingPrior.of(nothing, nothing)


def _backed_off(together: Doubles, alone: Doubles, by_edits: Floats, strength: float) -> Doubles:
    # The pack's texts are not the user's, so a count of thousands is not that much surer.
    trusted = np.sqrt(alone * strength)
    counts = trusted * together / np.maximum(alone, 1)
    edits = strength * np.exp(by_edits.astype(np.float64))
    return np.log(np.maximum(counts + edits, 1e-300) / (trusted + strength))

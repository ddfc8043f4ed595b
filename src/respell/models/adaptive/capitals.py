"""Which words the modern language capitalizes inside a sentence, and beside which others.

Every value is the natural logarithm of odds for a capital, or of a factor on such odds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Longs
from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.lookup import cut_out
from respell.models.adaptive.strings import Strings, keys_of, select
from respell.models.adaptive.tally import Tally, tally
from respell.modern.cased_text import CAPITAL, SMALL, CasedText

NO_NEIGHBOUR, _SMALL_WORD, _CAPITALIZED_WORD = range(3)
"""The keys of classes of neighbours. A common word is a class of its own."""

_LONGEST_ENDING = 8
# How many words an ending needs, and how many words the ending one letter shorter is worth.
_LEAST_WORDS, _ENDING_STRENGTH = 5, 3.0
_COMMON_NEIGHBOUR = 50
_NEIGHBOUR_STRENGTH = 3.0
# A word is written both ways if its odds are within this.
_UNDECIDED = 3.0


class Capitals(NamedTuple):
    """What cased text says of capitals, by key. What it does not know is 0."""

    words: Tally
    endings: Tally
    """For the words that it lacks: compounds and derivations have the case of their ends."""
    following: Tally
    """What a word does to the odds of the next one."""
    preceding: Tally

    @classmethod
    def empty(cls) -> "Capitals":
        """Return the knowledge of no text at all."""
        return cls._make([tally(np.zeros(0, np.int64))] * len(cls._fields))

    @property
    def knows_words(self) -> bool:
        """Whether any text told anything."""
        return len(self.words.keys) > 1

    def of(self, words: Strings) -> Doubles:
        """Return each word's odds, or else those of its longest known ending."""
        odds = np.zeros(len(words.starts) - 1)
        for rows, keys in _endings(words):
            odds[rows] = _first_known(self.endings.of(keys), odds[rows])
        return _first_known(self.words.of(keys_of(words)), odds)

    def effects(self, keys: Longs, odds: Doubles) -> tuple[Doubles, Doubles]:
        """Return what each of these words does to the word after it, and to the word before."""
        classes = _classes(odds)
        return (
            _first_known(self.following.of(keys), self.following.of(classes)),
            _first_known(self.preceding.of(keys), self.preceding.of(classes)),
        )


class CaseCounts(NamedTuple):
    """How often words were small and capitalized. A word may be listed several times."""

    words: list[str]
    small: Doubles
    capital: Doubles


def learn_capitals(text: CasedText, others: CaseCounts, alphabet: Alphabet) -> Capitals:
    """Count a modern text, and add the counts from `others` to those of its words."""
    tokens, size = text.collection.tokens, len(text.collection.words)
    small, capital = (
        np.append(np.bincount(tokens[text.cases == case], minlength=size), more)
        for case, more in ((SMALL, others.small), (CAPITAL, others.capital))
    )
    told = np.flatnonzero(small + capital)
    every_word = [*text.collection.words, *others.words]
    if not len(told):
        return Capitals.empty()
    encoded, kept = alphabet.encode_all([every_word[word] for word in told.tolist()])
    told = told[kept]
    keys, firsts, index = np.unique(keys_of(encoded), return_index=True, return_inverse=True)
    capitals, totals = (np.bincount(index, n[told]) for n in (capital, small + capital))
    endings, by_ending = _learn_endings(select(encoded, firsts), capitals / totals)
    # Besides its own tokens, a word has one that follows its ending, and one that tells nothing.
    odds = _logit((capitals + by_ending + 0.5) / (totals + 2))

    odds_by_id, key_by_id = np.zeros(len(every_word)), np.zeros(len(every_word), np.int64)
    odds_by_id[told], key_by_id[told] = odds[index], keys[index]
    effects = _learn_effects(text, odds_by_id, key_by_id, small + capital >= _COMMON_NEIGHBOUR)
    return Capitals(_table(keys, odds), endings, *effects)


def _learn_endings(words: Strings, shares: Doubles) -> tuple[Tally, Doubles]:
    """Return the endings' odds, and each word's probability of a capital by its ending."""
    by_ending = np.full(len(shares), 0.5)
    all_keys, all_odds = [], []
    for rows, keys in _endings(words):
        keys, firsts, index = np.unique(keys, return_index=True, return_inverse=True)
        sizes, shorter = np.bincount(index), by_ending[rows[firsts]]
        capitals = np.bincount(index, shares[rows]) + _ENDING_STRENGTH * shorter
        is_known = sizes >= _LEAST_WORDS
        smoothed = np.where(is_known, capitals / (sizes + _ENDING_STRENGTH), shorter)
        by_ending[rows] = smoothed[index]
        all_keys.append(keys[is_known])
        all_odds.append(_logit(np.clip(smoothed[is_known], 1e-3, 1 - 1e-3)))
    return _table(np.concatenate(all_keys), np.concatenate(all_odds)), by_ending


def _learn_effects(text: CasedText, odds: Doubles, keys: Longs, is_common: Bools) -> list[Tally]:
    """Compare the capitals beside each neighbour with those that the words' own odds foretell."""
    tokens = text.collection.tokens
    told = np.flatnonzero(text.cases)
    places = told[((odds != 0) & (np.abs(odds) < _UNDECIDED))[tokens[told]]]
    seen, expected = text.cases[places] == CAPITAL, 1 / (1 + np.exp(-odds[tokens[places]]))
    key_or_class = np.where(is_common & (odds != 0), keys, _classes(odds))
    effects = []
    for neighbours in (tokens[places - 1], tokens[places + 1]):
        classes = np.where(neighbours < 0, NO_NEIGHBOUR, key_or_class[np.maximum(neighbours, 0)])
        distinct, index = np.unique(classes, return_inverse=True)
        sizes = np.bincount(index) + 2 * _NEIGHBOUR_STRENGTH
        found, foretold = (
            _logit((np.bincount(index, capitals) + _NEIGHBOUR_STRENGTH) / sizes)
            for capitals in (seen, expected)
        )
        effects.append(_table(distinct, found - foretold))
    return effects


def _endings(words: Strings) -> Iterator[tuple[Longs, Longs]]:
    """For each length from 1 up, yield the longer words and the keys of their endings."""
    lengths = np.diff(words.starts)
    for length in range(1, _LONGEST_ENDING + 1):
        rows = np.flatnonzero(lengths > length)
        yield rows, keys_of(cut_out(words, rows, lengths[rows] - length, lengths[rows]))


def _classes(odds: Doubles) -> Longs:
    return np.where(odds > 0, _CAPITALIZED_WORD, _SMALL_WORD)


def _table(keys: Longs, odds: Doubles) -> Tally:
    return tally(keys[odds != 0], odds[odds != 0])


def _first_known(first: Doubles, second: Doubles) -> Doubles:
    return np.where(first != 0, first, second)


def _logit(probability: Doubles) -> Doubles:
    return np.asarray(np.log(probability) - np.log1p(-probability))

"""Ranking the candidates of a text, with the work on each word done once."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from respell.arrays import Bools, Doubles, Floats, Ints, Longs, gather_rows, row_of_each
from respell.models.adaptive import features
from respell.models.adaptive.cache import Cache
from respell.models.adaptive.candidates import (
    DISTANCE,
    SEPARATORS,
    TOTAL,
    UNIGRAM,
    Candidates,
    concatenate_tables,
    find_candidates,
    log_normalized,
)
from respell.models.adaptive.em import NoisyChannel, Posteriors, top_cells
from respell.models.adaptive.features import Contexts, Notes, TextBatch, TypeBatch
from respell.models.adaptive.ranker import Ranker
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.text import Alphabet, Text
from respell.models.base import Alternative
from respell.models.predictions import Predictions
from respell.search.count_table import joined, table_of
from respell.search.lattice import Arcs, build_lattice, find_arcs, forward_backward
from respell.search.strings import Strings, keys_of, pack, select
from respell.text.casing import lower
from respell.text.table import TokenTable, gather

FORMS = 3

MOST_ALTERNATIVES = 4
LEAST_ALTERNATIVE = 0.01

# A ranked type takes about 2 kB, and each of the others about 100 bytes.
_MOST_RANKED_TYPES, _MOST_TOKENS, _MOST_STEPS = 30_000, 40_000, 80_000


class CandidateFinder:
    """Searches for candidates, unless the training text had the word."""

    def __init__(self, channel: NoisyChannel) -> None:
        self._channel, keys = channel, channel.table.source_key
        self._columns = table_of(keys, np.arange(1, len(keys) + 1, dtype=float))

    def find(
        self, words: Strings, settings: AdaptiveSettings, threads: int = 1, for_ranker: bool = True
    ) -> Candidates:
        """Return a column for each of at least one word."""
        columns = self._columns.of(keys_of(words)).astype(np.int64) - 1
        is_new = columns < 0
        parts = [self._channel.table.select(columns[~is_new])]
        if is_new.any():
            new, generator = select(words, np.flatnonzero(is_new)), self._channel.generator
            parts += [
                find_candidates(generator, new, settings, for_ranker=for_ranker, threads=threads)
            ]
        return concatenate_tables(parts).select(np.argsort(np.argsort(is_new, kind="stable")))


class CandidateForms(NamedTuple):
    """What is still needed of `Candidates` once they are scored."""

    starts: Longs
    forms: Strings
    key: Longs
    word: Ints
    unigram: Floats
    distance: Floats
    has_separator: Bools

    @classmethod
    def of(cls, table: Candidates) -> "CandidateForms":
        """Leave most scores behind."""
        scores = table.scores.T
        kept = scores[UNIGRAM], scores[DISTANCE], scores[SEPARATORS] > 0
        return cls(table.starts, table.forms, table.key, table.word, *kept)

    def lengths(self, rows: Longs) -> Longs:
        """Return how many symbols these forms have."""
        return self.forms.starts[rows + 1] - self.forms.starts[rows]


class Shortlist(NamedTuple):
    """For each of some historical strings, `FORMS` rows of a table, the likeliest first."""

    table: CandidateForms
    columns: Longs
    rows: Longs
    probability: Doubles
    """0 where there are fewer forms."""
    of_columns: Doubles
    """For each column of the table, ln Σ p(form) · p(string | form)."""

    def select(self, items: Longs) -> "Shortlist":
        """Return the chosen strings' lists."""
        rows, probability = self.rows[items], self.probability[items]
        return self._replace(columns=self.columns[items], rows=rows, probability=probability)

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
        return np.asarray(self.table.unigram[self.best], np.float64)

    def look_modern(self) -> Bools:
        """Tell which strings are words of the lexicon, and likeliest as they are."""
        return np.asarray((self.best == self.written) & (self.table.word[self.best] >= 0))

    def evidence(self) -> Doubles:
        """Return how well one word explains each string."""
        return self.of_columns[self.columns]

    def words(self, unknown: int) -> Longs:
        """Return the forms as the bigram model numbers them."""
        words = self.table.word[self.rows].astype(np.int64)
        return np.where(words < 0, unknown, words)

    def log_shares(self) -> Doubles:
        """Return ln of each form's share of its list's probability."""
        probability = np.maximum(self.probability, 1e-30)
        return np.asarray(np.log(probability.T / sum(probability.T)).T)


def log_evidence(table: Candidates) -> Doubles:
    """Return ln Σ p(form) · p(string | form) for each column."""
    totals, firsts = table.scores[:, TOTAL], table.starts[:-1]
    return np.asarray(totals[firsts] - log_normalized(totals, table.starts)[firsts])


class Ranking(NamedTuple):
    """A text whose types are the columns of `table`."""

    table: CandidateForms
    evidence: Doubles
    text: Text
    places: Longs
    """Where its words stand among all the tokens."""
    rows: Longs
    """For each word, its likeliest rows of the table."""
    probability: Doubles

    def shortlist(self) -> Shortlist:
        """Return each word's likeliest forms."""
        rows, probability = self.rows[:, :FORMS], self.probability[:, :FORMS]
        return Shortlist(self.table, self.text.types, rows, probability, self.evidence)

    def follows_a_word(self) -> Bools:
        """Tell for each word whether the token before it is a word of the same sentence."""
        sentence = row_of_each(self.text.starts)
        is_next = np.diff(self.places, prepend=-2) == 1
        return np.asarray(is_next & (sentence == np.roll(sentence, 1)))


def _alternatives(
    decode: Callable[[int], str], rows: Longs, probability: Doubles, word: int
) -> tuple[Alternative, ...]:
    if probability[word, 0] < LEAST_ALTERNATIVE:
        return ()
    others = zip(rows[word].tolist(), probability[word].tolist(), strict=True)
    return tuple(Alternative(decode(row), p) for row, p in others if p >= LEAST_ALTERNATIVE)


class _Spellings(NamedTuple):
    """Tokens in the symbols of an alphabet. What is no word has none."""

    symbols: Strings
    key: Longs
    is_word: Bools


class _Scores(NamedTuple):
    """All that the ranker makes of each candidate out of context."""

    starts: Longs
    type_posterior: Doubles
    units: Floats
    notes: Notes


class _RankedTypes(NamedTuple):
    table: CandidateForms
    evidence: Doubles
    scores: _Scores


class TextRanker:
    """Ranks candidates in context. It remembers its work on each word, and each pair of words."""

    def __init__(
        self,
        language: str,
        alphabet: Alphabet,
        channel: NoisyChannel,
        ranker: Ranker,
        settings: AdaptiveSettings,
    ) -> None:
        self._language, self._alphabet = language, alphabet
        self._channel, self._ranker, self._settings = channel, ranker, settings
        self.finder, self._contexts = CandidateFinder(channel), Contexts(channel, settings)
        self._tokens = Cache[_Spellings](_MOST_TOKENS)
        self._texts = Cache[NDArray[np.object_]](_MOST_TOKENS)
        self._types = Cache[_RankedTypes](_MOST_RANKED_TYPES)
        self._steps = Cache[Arcs](_MOST_STEPS)
        self._names: tuple[str, ...] = ()

    def rank(self, tokens: TokenTable, threads: int) -> Ranking | None:
        """Rank the candidates of a table's words, if it has any."""
        spellings, entries = self._tokens.find(
            tokens.keys, lambda new: self._spell(gather(tokens.strings, new))
        )
        is_word = spellings.is_word[entries]
        words, places = entries[is_word], np.flatnonzero(is_word[tokens.types])
        if not len(places):
            return None
        (table, evidence, scores), columns = self._types.find(
            spellings.key[words],
            lambda new: self._rank_types(select(spellings.symbols, words[new]), threads),
        )
        types = (np.cumsum(is_word) - 1)[tokens.types[places]]
        text = Text(types, np.searchsorted(places, tokens.sentence_starts))
        posteriors = self._posteriors(table, scores.type_posterior, columns, text)
        text = text._replace(types=columns[types])
        in_context = self._contexts.of_cells(TextBatch(table.key, scores.notes, text, posteriors))
        self._ranker.require([*self._names, *in_context])
        odds = self._ranker.odds(scores.units, posteriors.candidate, in_context)
        best, probability = top_cells(odds, posteriors.starts, 1 + MOST_ALTERNATIVES)
        probability /= 1 + np.add.reduceat(odds, posteriors.starts[:-1])[:, None]
        return Ranking(table, evidence, text, places, posteriors.candidate[best], probability)

    def predictions(self, ranking: Ranking) -> Predictions:
        """Return each word's prediction."""
        (table, _, _, _, rows, probability), alphabet = ranking, self._alphabet
        texts, entries = self._texts.find(
            table.key[rows[:, 0]],
            lambda new: np.array(alphabet.decode_all(select(table.forms, rows[new, 0])), object),
        )
        is_used = np.bincount(entries) > 0
        strings, forms = texts[: len(is_used)][is_used].tolist(), (np.cumsum(is_used) - 1)[entries]
        decode = cache(partial(alphabet.decode, table.forms))
        alternatives = partial(_alternatives, decode, rows[:, 1:], probability[:, 1:])
        return Predictions(strings, forms, probability[:, 0], alternatives)

    def _spell(self, tokens: Sequence[str]) -> _Spellings:
        words = (self._alphabet.encode_nearest(lower(token, self._language)) for token in tokens)
        symbols = pack([word or b"" for word in words])
        return _Spellings(symbols, keys_of(symbols), np.diff(symbols.starts) > 0)

    def _rank_types(self, words: Strings, threads: int) -> _RankedTypes:
        table = self.finder.find(words, self._settings, threads)
        batch = TypeBatch.of(self._channel, table, self._settings)
        own = features.of_candidates(batch)
        self._names = tuple(own)
        units = self._ranker.of_types(own, len(table.key))
        scores = _Scores(table.starts, batch.type_posterior, units, features.notes(batch))
        return _RankedTypes(CandidateForms.of(table), log_evidence(table), scores)

    def _posteriors(
        self, table: CandidateForms, type_posterior: Doubles, columns: Longs, text: Text
    ) -> Posteriors:
        """Do what `token_posteriors` does, for a text whose types are these columns."""
        bigram, (rows, starts) = self._channel.bigram, gather_rows(table.starts, columns)
        words = np.where(table.word[rows] < 0, bigram.unknown, table.word[rows]).astype(np.int32)
        # The lattice adds a column for the start of a sentence, and one for its end.
        keys = np.append(table.key[table.starts[columns]], [0, 1])

        def arcs_of(starts: Longs, words: Ints, lefts: Longs, rights: Longs) -> tuple[Arcs, Longs]:
            return self._steps.find(
                joined(keys[lefts], keys[rights]),
                lambda new: find_arcs(bigram, 1.0, starts, words, lefts[new], rights[new]),
            )

        lattice = build_lattice(bigram, starts, words, *text, arcs_of=arcs_of)
        cells = forward_backward(lattice, type_posterior[rows] - bigram.unigram[words]).cells
        (candidate, starts), logs = gather_rows(table.starts, columns[text.types]), np.log(cells)
        return Posteriors(starts, candidate, logs, logs - type_posterior[candidate])

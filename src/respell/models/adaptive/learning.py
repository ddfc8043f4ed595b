"""Expectation-maximization for the noisy channel, with new candidates in every iteration."""

from collections.abc import Callable

import numpy as np

from respell.arrays import Doubles, run_starts
from respell.models.adaptive.candidates import Candidates, Finder, find_candidates
from respell.models.adaptive.corpus import Text
from respell.models.adaptive.edit_prior import edit_prior, plain_symbols
from respell.models.adaptive.estimate import WeightedPairs, initial_estimate, maximize
from respell.models.adaptive.generative import Generative
from respell.models.adaptive.lexicon import build_lexicon
from respell.models.adaptive.proposals import ITSELF
from respell.models.adaptive.reading import (
    Reading,
    best_cells,
    edit_belief,
    frequency_ratio,
    read,
    with_labels,
)
from respell.models.adaptive.scoring import CONTEXT_SHARE, EVIDENCE, UNIGRAM
from respell.models.adaptive.second_opinion import learn_second_opinion
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.strings import Strings, concatenate, keys_of, select, sorted_order
from respell.models.adaptive.training_text import TrainingText
from respell.models.adaptive.trie import Trie, build_trie
from respell.models.adaptive.usage import count_usage
from respell.models.adaptive.vocabulary import Vocabulary

Progress = Callable[[str, float], None]

_LEAST_POSTERIOR = 0.1
_SECOND_CONCENTRATION = 3.0
_COMMON_WORD = 1e-4
_MOST_EVIDENCE = 4.0
# How many contexts of a word the edit models' belief is worth.
_PRIOR_CONTEXTS = 3.0


class Learner:
    """The state of EM on one training text."""

    def __init__(
        self,
        data: TrainingText,
        vocabulary: Vocabulary,
        settings: AdaptiveSettings,
        threads: int,
        progress: Progress,
    ) -> None:
        self._data, self._settings = data, settings
        self._threads, self._progress = threads, progress
        lexicon, self._bigram, self._endings = build_lexicon(vocabulary, data.alphabet)
        priors = [edit_prior(data.alphabet, letters) for letters in data.letters]
        first, second = (
            initial_estimate(priors, plain_symbols(data.alphabet), concentration, settings.discount)
            for concentration in (settings.concentration, _SECOND_CONCENTRATION)
        )
        # Labels are aligned twice: the second time by what they taught.
        first = maximize(maximize(first, data.sources, data.pairs), data.sources, data.pairs)
        second = learn_second_opinion(second, data.sources, data.pairs)
        self._finder = Finder(lexicon, _trie_of(data.pairs.forms), first, second)

        schedule = settings.schedule if data.unlabelled.type_count else ()
        self._samples = [data.sample(types) for types in schedule]
        self._work = sum(sample.type_count for sample in self._samples) + len(data.counts)
        self._done = 0

    def learn(self) -> Generative:
        """Run EM on growing samples of the unlabelled text, then describe all the text."""
        for sample in self._samples:
            table = self._search(sample.type_count, for_ranker=False)
            self._maximize(table, sample)
        return self._describe(self._search(len(self._data.counts), for_ranker=True))

    def _search(self, types: int, *, for_ranker: bool) -> Candidates:
        return find_candidates(
            self._finder,
            select(self._data.sources, np.arange(types)),
            self._settings,
            self._data.forms,
            for_ranker=for_ranker,
            threads=self._threads,
            advance=self._advance,
        )

    def _advance(self, words: int) -> None:
        self._done += words
        self._progress("Learning spellings", self._done / self._work)

    def _belief(self, table: Candidates) -> Doubles:
        ratio = frequency_ratio(table, self._data.counts, self._data.tokens)
        return edit_belief(table, ratio, self._settings)

    def _read_with_labels(self, table: Candidates, text: Text) -> Reading:
        belief = with_labels(table, self._belief(table), self._data.labels)
        return read(table, belief, self._bigram, text)

    def _maximize(self, table: Candidates, text: Text) -> None:
        """Recount the edits from the labels, and from the likely forms of the other types."""
        labelled, types = self._data.pairs, table.column
        reading = self._read_with_labels(table, text)
        expected = np.bincount(reading.candidate, np.exp(reading.log_posterior))
        posterior = expected / np.bincount(text.types)[types]
        rows = np.flatnonzero((posterior >= _LEAST_POSTERIOR) & ~np.isin(types, labelled.types))
        pairs = WeightedPairs(
            np.append(labelled.types, types[rows]),
            concatenate([labelled.forms, select(table.forms, rows)]),
            np.append(labelled.weights, self._settings.unlabelled_weight * posterior[rows]),
        )
        estimate = maximize(self._finder.estimate, self._data.sources, pairs)
        self._finder = self._finder._replace(estimate=estimate)

    def _describe(self, table: Candidates) -> Generative:
        data, belief = self._data, self._belief(table)
        # Read without the labels, or the evidence for a labelled word would give its label away.
        _note_evidence(table, belief, read(table, belief, self._bigram, data.text), data.counts)
        reading = self._read_with_labels(table, data.text)
        guessed = reading.candidate[best_cells(reading.log_posterior, reading.starts)]
        # Common words show how modern the text is; rare ones also show what the lexicon lacks.
        common = guessed[table.scores[guessed, UNIGRAM] > np.log(_COMMON_WORD)]
        unchanged = np.count_nonzero(table.origin[common] == ITSELF)
        finder = self._finder._replace(
            estimate=self._finder.estimate.for_new_words(),
            second_opinion=self._finder.second_opinion.for_new_words(),
        )
        return Generative(
            finder,
            self._bigram,
            self._endings,
            table,
            data.labels,
            guesses=count_usage(data.text, table.source_key[data.text.types], table.key[guessed]),
            unchanged=(int(unchanged) + 1) / (len(common) + 2),
        )


def _trie_of(forms: Strings) -> Trie:
    """Weigh each form by how many spellings it has."""
    order = sorted_order(forms)
    firsts = run_starts(keys_of(forms)[order])
    weights = np.sqrt(np.diff(firsts, append=len(order))).astype(np.float32)
    return build_trie(select(forms, order[firsts]), weights)


def _note_evidence(table: Candidates, belief: Doubles, reading: Reading, counts: Doubles) -> None:
    """Record what all the contexts of a word, taken together, say of each of its candidates."""
    rows, contexts = len(belief), counts[table.column] + _PRIOR_CONTEXTS
    fit = np.clip(reading.context, -_MOST_EVIDENCE, _MOST_EVIDENCE)
    table.scores[:, EVIDENCE] = np.bincount(reading.candidate, fit, rows) / contexts

    # The mixture of candidates that best explains the contexts, by a few steps of EM.
    likelihood, prior = np.exp(fit), np.exp(belief)
    share, sizes = prior + 0.05, np.diff(reading.starts)
    for _ in range(8 if len(fit) else 0):
        joint = share[reading.candidate] * likelihood
        joint /= np.repeat(np.add.reduceat(joint, reading.starts[:-1]), sizes)
        share = (np.bincount(reading.candidate, joint, rows) + _PRIOR_CONTEXTS * prior) / contexts
        table.scores[:, CONTEXT_SHARE] = share - prior

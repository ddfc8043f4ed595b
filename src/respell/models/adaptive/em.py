"""Expectation-maximization for the noisy channel, with new candidates in every iteration."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Longs, gather_rows, run_starts
from respell.kernels import leaf_kernel
from respell.models.adaptive.candidates import (
    CONTEXT_SHARE,
    EVIDENCE,
    ITSELF,
    TOTAL,
    UNIGRAM,
    CandidateGenerator,
    Candidates,
    find_candidates,
    log_normalized,
)
from respell.models.adaptive.edit_model import (
    edit_prior,
    learn_right_to_left,
    maximize,
    plain_symbols,
    untrained_edit_models,
)
from respell.models.adaptive.lexicon import ModernLanguage, SuffixClassLM
from respell.models.adaptive.prior import SpellingPrior
from respell.models.adaptive.settings import AdaptiveSettings, EmSettings
from respell.models.adaptive.text import Text, TrainingText, Usage, WeightedPairs, count_usage
from respell.search.count_table import joined
from respell.search.lattice import BigramModel, build_lattice, forward_backward
from respell.search.strings import Strings, concatenate, keys_of, select, sorted_order
from respell.search.trie import WordIndex, index_words

Progress = Callable[[str, float], None]


class NoisyChannel(NamedTuple):
    """The lexicon, the edit models, and what the training text showed."""

    generator: CandidateGenerator
    bigram: BigramModel
    suffix_lm: SuffixClassLM
    table: Candidates
    """The candidates of the training text's words, each found without that word's own edits."""
    labels: Usage
    guesses: Usage
    """Of the whole training text."""
    unchanged: float
    """The share of the training text's common words that seem to be modern already."""


class Posteriors(NamedTuple):
    """A cell for each candidate of each token."""

    starts: Longs
    candidate: Longs
    """For each cell, its row in the table of candidates."""
    log_posterior: Doubles
    context: Doubles
    """For each cell, by how much its neighbours raise its log-probability."""


def best_cells(scores: Doubles, starts: Longs) -> Longs:
    """Return the first highest cell of each row."""
    return top_cells(scores, starts, 1)[0][:, 0]


def top_cells(probabilities: Doubles, starts: Longs, count: int) -> tuple[Longs, Doubles]:
    """Return each row's `count` highest cells and their values, which are 0 where it has fewer."""
    shape = len(starts) - 1, count
    cells, values = np.empty(shape, np.int64), np.empty(shape)
    _take_highest(probabilities.copy(), starts, cells, values)
    return cells, values


@leaf_kernel
def _take_highest(left: Doubles, starts: Longs, cells: Longs, values: Doubles) -> None:
    for row in range(len(cells)):
        own = left[starts[row] : starts[row + 1]]
        for rank in range(cells.shape[1]):
            best, peak = 0, own[0]
            for at in range(len(own)):
                best, peak = (at, own[at]) if own[at] > peak else (best, peak)
            cells[row, rank], values[row, rank], own[best] = starts[row] + best, peak, 0.0


def frequency_ratio(
    table: Candidates, counts: Doubles, tokens: int, settings: AdaptiveSettings
) -> Doubles:
    """Return ln of how much commoner each historical word is than each of its candidates.

    This is the paper's f(h, m), but one occurrence is no evidence.
    """
    expected = np.exp(table.scores[:, UNIGRAM].astype(np.float64)) * tokens
    added = settings.em.ratio_count
    ratio: Doubles = (np.maximum(counts[table.column] - 1, 0) + added) / (expected + added)
    return np.log(ratio)


def edit_posterior(table: Candidates, ratio: Doubles, settings: AdaptiveSettings) -> Doubles:
    """Return ln p(candidate | historical word) from the edit models and the lexicon alone."""
    excess = np.maximum(ratio - np.log(settings.em.tolerated_ratio), 0)
    penalty = settings.frequency_penalty * excess
    posterior = log_normalized(table.scores[:, TOTAL] - penalty, table.starts)
    return np.maximum(posterior, settings.em.least_log_posterior)


def with_labels(
    table: Candidates, type_posterior: Doubles, labels: Usage, settings: AdaptiveSettings
) -> Doubles:
    """Add a word's labels to the edit models' posterior."""
    source = table.source_key[table.column]
    counts = labels.pairs.of(joined(source, table.key))
    counts += settings.em.edit_strength * np.exp(type_posterior)
    return log_normalized(np.log(counts), table.starts)


def token_posteriors(
    table: Candidates, type_posterior: Doubles, bigram: BigramModel, text: Text
) -> Posteriors:
    """Run forward-backward, with the bigram model in place of the unigram in each posterior."""
    words = np.where(table.word < 0, bigram.unknown, table.word).astype(np.int32)
    lattice = build_lattice(bigram, table.starts, words, text.types, text.starts)
    log_posterior = np.log(forward_backward(lattice, type_posterior - bigram.unigram[words]).cells)
    candidate, starts = gather_rows(table.starts, text.types)
    return Posteriors(starts, candidate, log_posterior, log_posterior - type_posterior[candidate])


class Learner:
    """The state of EM on one training text."""

    def __init__(
        self,
        data: TrainingText,
        language: ModernLanguage,
        prior: SpellingPrior,
        settings: AdaptiveSettings,
        threads: int,
        progress: Progress,
    ) -> None:
        self._data, self._settings = data, settings
        self._threads, self._progress = threads, progress
        lexicon, self._bigram, self._suffix_lm = language
        sources, pairs = prior.with_edits(data.sources, data.pairs)
        priors = [
            edit_prior(data.alphabet, letters, settings.edit_prior) for letters in data.letters
        ]
        first, second = (
            untrained_edit_models(
                priors, plain_symbols(data.alphabet), concentration, settings.discount
            )
            for concentration in (settings.concentration, settings.em.right_to_left_concentration)
        )
        # Labels are aligned twice: the second time by what they taught.
        slack = settings.search.slack
        first = maximize(maximize(first, sources, pairs, slack), sources, pairs, slack)
        second = learn_right_to_left(second, sources, pairs, slack)
        labelled = _trie_of(data.pairs.forms)
        self._generator = CandidateGenerator(lexicon, labelled, first, second, prior)

        schedule = settings.schedule if data.unlabelled.type_count else ()
        self._samples = [data.sample(types) for types in schedule]
        self._work = sum(sample.type_count for sample in self._samples) + len(data.counts)
        self._done = 0

    def learn(self) -> NoisyChannel:
        """Run EM on growing samples of the unlabelled text, then describe all the text."""
        for sample in self._samples:
            table = self._search(sample.type_count, for_ranker=False)
            self._maximize(table, sample)
        return self._describe(self._search(len(self._data.counts), for_ranker=True))

    def _search(self, types: int, *, for_ranker: bool) -> Candidates:
        return find_candidates(
            self._generator,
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

    def _type_posterior(self, table: Candidates) -> Doubles:
        ratio = frequency_ratio(table, self._data.counts, self._data.tokens, self._settings)
        return edit_posterior(table, ratio, self._settings)

    def _posteriors_with_labels(self, table: Candidates, text: Text) -> Posteriors:
        type_posterior = with_labels(
            table, self._type_posterior(table), self._data.labels, self._settings
        )
        return token_posteriors(table, type_posterior, self._bigram, text)

    def _maximize(self, table: Candidates, text: Text) -> None:
        """Recount the edits from the labels, and from the likely forms of the other types."""
        labelled, types = self._data.pairs, table.column
        posteriors = self._posteriors_with_labels(table, text)
        expected = np.bincount(posteriors.candidate, np.exp(posteriors.log_posterior))
        posterior = expected / np.bincount(text.types)[types]
        is_likely = posterior >= self._settings.em.least_posterior
        rows = np.flatnonzero(is_likely & ~np.isin(types, labelled.types))
        pairs = WeightedPairs(
            np.append(labelled.types, types[rows]),
            concatenate([labelled.forms, select(table.forms, rows)]),
            np.append(labelled.weights, self._settings.unlabelled_weight * posterior[rows]),
        )
        sources, pairs = self._generator.prior.with_edits(self._data.sources, pairs)
        slack = self._settings.search.slack
        edit_models = maximize(self._generator.edit_models, sources, pairs, slack)
        self._generator = self._generator._replace(edit_models=edit_models)

    def _describe(self, table: Candidates) -> NoisyChannel:
        data, type_posterior = self._data, self._type_posterior(table)
        # Read without the labels, or the evidence for a labelled word would give its label away.
        _note_evidence(
            table,
            type_posterior,
            token_posteriors(table, type_posterior, self._bigram, data.text),
            data.counts,
            self._settings.em,
        )
        posteriors = self._posteriors_with_labels(table, data.text)
        guessed = posteriors.candidate[best_cells(posteriors.log_posterior, posteriors.starts)]
        # Common words show how modern the text is; rare ones also show what the lexicon lacks.
        common = guessed[table.scores[guessed, UNIGRAM] > np.log(self._settings.em.common_word)]
        unchanged = np.count_nonzero(table.origin[common] == ITSELF)
        generator = self._generator._replace(
            edit_models=self._generator.edit_models.for_new_words(),
            right_to_left=self._generator.right_to_left.for_new_words(),
        )
        return NoisyChannel(
            generator,
            self._bigram,
            self._suffix_lm,
            table,
            data.labels,
            guesses=count_usage(data.text, table.source_key[data.text.types], table.key[guessed]),
            unchanged=(int(unchanged) + 1) / (len(common) + 2),
        )


def _trie_of(forms: Strings) -> WordIndex:
    """Weigh each form by how many spellings it has."""
    order = sorted_order(forms)
    firsts = run_starts(keys_of(forms)[order])
    weights = np.sqrt(np.diff(firsts, append=len(order))).astype(np.float32)
    return index_words(select(forms, order[firsts]), weights)


def _note_evidence(
    table: Candidates,
    type_posterior: Doubles,
    posteriors: Posteriors,
    counts: Doubles,
    settings: EmSettings,
) -> None:
    """Record what all the contexts of a word, taken together, say of each of its candidates."""
    rows, contexts = len(type_posterior), counts[table.column] + settings.prior_contexts
    fit = np.clip(posteriors.context, -settings.most_evidence, settings.most_evidence)
    table.scores[:, EVIDENCE] = np.bincount(posteriors.candidate, fit, rows) / contexts

    # The mixture of candidates that best explains the contexts, by a few steps of EM.
    likelihood, prior = np.exp(fit), np.exp(type_posterior)
    share, sizes = prior + settings.first_share, np.diff(posteriors.starts)
    for _ in range(settings.share_steps if len(fit) else 0):
        joint = share[posteriors.candidate] * likelihood
        joint /= np.repeat(np.add.reduceat(joint, posteriors.starts[:-1]), sizes)
        share = (
            np.bincount(posteriors.candidate, joint, rows) + settings.prior_contexts * prior
        ) / contexts
        table.scores[:, CONTEXT_SHARE] = share - prior

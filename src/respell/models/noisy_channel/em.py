"""Train the neural HMM by generalized EM (Makarov & Clematide 2020, Algorithm 1 and Appendix)."""

import hashlib
import logging
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from respell.arrays import Doubles
from respell.errors import RespellError
from respell.formats.pairs import Pair
from respell.models.base import TrainingData
from respell.models.noisy_channel.candidates import Candidates
from respell.models.noisy_channel.edit_table import prior_table, reestimate, table_scores
from respell.models.noisy_channel.fitting import fit
from respell.models.noisy_channel.hmm import Channel, NeuralHmm
from respell.models.noisy_channel.progress import Iteration, Progress
from respell.models.noisy_channel.proposals import Proposer
from respell.models.noisy_channel.settings import HmmSettings
from respell.models.noisy_channel.transducer import Transducer
from respell.models.noisy_channel.word_pairs import WordPairs, alphabet_of, spell_out
from respell.modern.arpa import WordBigrams
from respell.search.nearest import LONGEST_QUERY

_log = logging.getLogger(__name__)


class _Examples(NamedTuple):
    """What an M-step learns from: pairs that lead from modern to historical words."""

    pairs: WordPairs
    weights: Doubles


def train_hmm(
    data: TrainingData,
    candidates: Candidates,
    bigrams: WordBigrams,
    settings: HmmSettings,
    *,
    seed: int,
    checkpoints: Path,
    threads: int = 1,
) -> NeuralHmm:
    """Return the model of the iteration with the best dev accuracy, or without dev data the last.

    Each iteration leaves a checkpoint in the folder `checkpoints`, from which a call with the same
    arguments goes on to the same result.
    """
    torch.set_num_threads(threads)
    trainer = _Trainer(data, candidates, bigrams, settings, seed)
    checkpoint = checkpoints / "checkpoint.npz"
    fingerprint = _fingerprint(data, candidates, bigrams, settings, seed)
    progress = Progress.resume(checkpoint, fingerprint)
    for number in range(len(progress.history), settings.iterations + 1):
        # A generator of its own makes an iteration the same whether or not the job was resumed.
        rng = np.random.default_rng([seed, number])
        iteration = trainer.iterate(progress, rng) if number else trainer.pretrain(rng)
        progress.add(iteration, trainer.model.parameters())
        progress.save(checkpoint, fingerprint)
        _log.info(
            "Iteration %d: dev accuracy %.2f, log-likelihood %.1f, restarted: %s",
            number,
            *iteration,
        )
    trainer.model.set_parameters(progress.best)
    return trainer.model


class _Trainer:
    """The steps of EM, each of which changes `model`."""

    def __init__(
        self,
        data: TrainingData,
        candidates: Candidates,
        bigrams: WordBigrams,
        settings: HmmSettings,
        seed: int,
    ) -> None:
        self.settings = settings
        self.labelled = _channel_pairs(chain(*data.labelled, data.dictionary))
        if not self.labelled and not any(data.unlabelled):
            raise RespellError("there is no historical text to learn from")
        labels: dict[str, list[str]] = {}
        for modern, historical in dict.fromkeys(self.labelled):
            labels.setdefault(historical, []).append(modern)
        self.alphabet = alphabet_of(chain(candidates.bands.words, *self.labelled, *data.unlabelled))
        proposer = Proposer(candidates, bigrams, self.alphabet, labels, settings.propose_unchanged)
        self.model = NeuralHmm.untrained(settings, proposer, np.random.default_rng(seed))
        self.prior = prior_table(self.alphabet)
        self.unlabelled = proposer.propose(data.unlabelled)
        self.dev = proposer.propose([[pair.historical for pair in line] for line in data.dev])
        self.dev_gold = [pair.modern for pair in chain(*data.dev)]
        self.dev_pairs = spell_out(self.alphabet, _channel_pairs(chain(*data.dev)))

    def pretrain(self, rng: np.random.Generator) -> Iteration:
        """Fit the network to the labelled pairs, and warm up the table."""
        examples = _Examples(spell_out(self.alphabet, self.labelled), np.ones(len(self.labelled)))
        fit(self.model.network, *examples, self.dev_pairs, self.settings.pretraining, rng)
        self._fit_table(examples)
        for _ in range(self.settings.pruning.warm_up_iterations if self.settings.pruning else 0):
            self._fit_table(self._expect(partial(table_scores, self.model.table)))
        return self._assess(restarted=False)

    def iterate(self, progress: Progress, rng: np.random.Generator) -> Iteration:
        """Run an E-step and an M-step, and start afresh if that did not help the dev pairs."""
        model, history = self.model, progress.history
        model.set_parameters(progress.last)
        channel = model.network.log_probabilities if len(history) > 1 else self._first_channel()
        self._maximize(self._expect(channel), rng)
        restart = (
            bool(self.dev_gold)
            and sum(iteration.restarted for iteration in history) < self.settings.restarts
            and self._dev_log_likelihood() <= history[-1].log_likelihood
        )
        if restart:
            model.set_parameters(progress.best)
            examples = self._expect(model.network.log_probabilities)
            model.network = Transducer.random(len(self.alphabet), self.settings.network, rng)
            self._maximize(examples, rng)
        return self._assess(restart)

    def _first_channel(self) -> Channel:
        """Return the best channel there is before the network has learnt from unlabelled text."""
        pruning = self.settings.pruning
        if self.labelled and not (pruning and pruning.warm_up_iterations):
            return self.model.network.log_probabilities
        if pruning:
            return partial(table_scores, self.model.table)
        return lambda pairs: np.zeros(len(pairs.sources))

    def _expect(self, channel: Channel) -> _Examples:
        """Return the terms of Eq. 5: each labelled token, and each type's likely candidates."""
        proposals = self.model.prune(self.unlabelled)
        weights = self.model.posteriors(proposals, channel)
        if self.labelled:
            weights *= self.settings.unlabelled_weight
        words = proposals.words
        pairs, kept = list(self.labelled), [1.0] * len(self.labelled)
        for i in np.flatnonzero(weights >= self.settings.min_weight):
            modern, historical = proposals.pairs.sources[i], proposals.pairs.targets[i]
            if len(words[historical]) <= LONGEST_QUERY:
                pairs.append((words[modern], words[historical]))
                kept.append(weights[i])
        _log.debug("%d candidates gave %d pairs to learn from", len(weights), len(pairs))
        return _Examples(spell_out(self.alphabet, pairs), np.array(kept))

    def _maximize(self, examples: _Examples, rng: np.random.Generator) -> None:
        fit(self.model.network, *examples, self.dev_pairs, self.settings.m_step, rng)
        self._fit_table(examples)

    def _fit_table(self, examples: _Examples) -> None:
        self.model.table = reestimate(self.model.table, self.prior, *examples)

    def _dev_log_likelihood(self) -> float:
        return float(self.model.network.log_probabilities(self.dev_pairs).sum())

    def _assess(self, restarted: bool) -> Iteration:
        predicted = self.model.decode(self.dev)
        right = sum(word == gold for word, gold in zip(predicted, self.dev_gold, strict=True))
        return Iteration(
            100 * right / max(len(predicted), 1), self._dev_log_likelihood(), restarted
        )


def _channel_pairs(pairs: Iterable[Pair]) -> list[tuple[str, str]]:
    """Turn pairs in the channel's direction, leaving out those too long to be words."""
    return [
        (pair.modern, pair.historical) for pair in pairs if max(map(len, pair)) <= LONGEST_QUERY
    ]


def _fingerprint(
    data: TrainingData,
    candidates: Candidates,
    bigrams: WordBigrams,
    settings: HmmSettings,
    seed: int,
) -> str:
    digest = hashlib.sha256(repr((data, candidates.settings, settings, seed)).encode())
    for words in (candidates.words, candidates.bands.words, bigrams.words):
        digest.update("\n".join(words).encode())
    for array in (candidates.table, candidates.bands.counts, *bigrams.model):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()

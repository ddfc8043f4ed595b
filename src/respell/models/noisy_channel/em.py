"""Train a generative model by EM (Makarov & Clematide 2020, Algorithm 1 and Appendix)."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch

from respell.arrays import Doubles
from respell.documents.pairs import Pair, historical_side
from respell.errors import RespellError
from respell.models.base import TrainingData
from respell.models.noisy_channel.candidates import Candidates, Proposals, Proposer
from respell.models.noisy_channel.edits import (
    WordPairs,
    alphabet_of,
    prior_table,
    reestimate,
    spell_out,
    table_scores,
)
from respell.models.noisy_channel.generative import Channel, Context, NoisyChannel
from respell.models.noisy_channel.settings import ChannelSettings, Schedule
from respell.models.noisy_channel.transducer import Transducer, fit
from respell.modern.archive import Arrays, read_checkpoint, write_checkpoint
from respell.modern.bands import LONGEST_QUERY


class Examples(NamedTuple):
    """The terms of Eq. 5 or Eq. 6."""

    pairs: list[Pair]
    weights: Doubles


def labelled_pairs(data: TrainingData) -> list[Pair]:
    """Return S, a pair for each token or dictionary entry."""
    return learnable(data.labels())


def learnable(pairs: Iterable[Pair]) -> list[Pair]:
    """Leave out the pairs that are too long to be words."""
    return [pair for pair in pairs if max(map(len, pair)) <= LONGEST_QUERY]


def mix(
    labelled: list[Pair],
    proposals: Proposals,
    posteriors: Doubles,
    weight: float,
    least: float,
    count_exponent: float = 0,
) -> Examples:
    """Give labelled pairs weight 1, and candidates `weight` times their posterior.

    Without labels there is nothing to weigh against, and the posteriors stay as they are.
    Candidates that weigh less than `least` are left out. So are words that stand for themselves
    for want of a candidate: they would teach the transducer to copy old spellings.
    `count_exponent` shifts weight from rare words to common ones, and leaves its sum alone.
    """
    emphasis = proposals.occurrences() ** float(count_exponent)
    weights = posteriors * (weight if labelled else 1.0)
    if count_exponent and weights.any():
        emphasis /= np.average(emphasis, weights=weights)
    pairs, kept, words = list(labelled), [1.0] * len(labelled), proposals.words
    for i in np.flatnonzero((weights >= least) & ~proposals.invented):
        historical, modern = words[proposals.pairs.targets[i]], words[proposals.pairs.sources[i]]
        if len(historical) <= LONGEST_QUERY:
            pairs.append(Pair(historical, modern))
            kept.append(weights[i] * emphasis[i])
    return Examples(pairs, np.array(kept))


def portions(sentences: Sequence[Sequence[str]], tokens: int | None) -> list[list[Sequence[str]]]:
    """Deal the sentences into portions of about `tokens`, so that each spans the whole text."""
    count = max(round(sum(map(len, sentences)) / tokens), 1) if tokens else 1
    return [list(sentences[first::count]) for first in range(count)]


class Iteration(NamedTuple):
    """How the model did on the dev sample after one iteration. Iteration 0 is pretraining."""

    accuracy: float
    log_likelihood: float
    restarted: bool


@dataclass
class Progress:
    """The parameters after the last iteration and after the best one."""

    history: list[Iteration]
    last: Arrays
    best: Arrays

    def add(self, iteration: Iteration, parameters: Arrays) -> None:
        """Record an iteration. Of equally accurate models the later counts as the best."""
        if all(iteration.accuracy >= earlier.accuracy for earlier in self.history):
            self.best = parameters
        self.last = parameters
        self.history.append(iteration)

    def save(self, path: Path, fingerprint: str) -> None:
        """Write a checkpoint for the run with this fingerprint."""
        write_checkpoint(path, fingerprint, self.history, {"last": self.last, "best": self.best})

    @classmethod
    def resume(cls, path: Path, fingerprint: str) -> Self:
        """Read the checkpoint, or start afresh if it is missing, damaged or another run's."""
        history, groups = read_checkpoint(path, fingerprint)
        iterations = list(map(Iteration._make, history))
        return cls(iterations, groups.get("last", {}), groups.get("best", {}))


_log = logging.getLogger(__name__)


def train_channel(
    data: TrainingData,
    candidates: Candidates,
    context: Context,
    settings: ChannelSettings,
    *,
    seed: int,
    checkpoints: Path,
    threads: int = 1,
) -> NoisyChannel:
    """Return the model of the iteration with the best dev accuracy, or without dev data the last.

    Each iteration leaves a checkpoint in the folder `checkpoints`, from which a call with the same
    arguments goes on to the same result.
    """
    torch.set_num_threads(threads)
    trainer = _Trainer(data, candidates, context, settings, seed)
    checkpoint = checkpoints / "checkpoint.npz"
    fingerprint = _fingerprint(data, candidates, context, settings, seed)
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
        context: Context,
        settings: ChannelSettings,
        seed: int,
    ) -> None:
        self.settings = settings
        self.labelled = labelled_pairs(data)
        if not self.labelled and not any(data.unlabelled):
            raise RespellError("there is no historical text to learn from")
        labels: dict[str, list[str]] = {}
        for historical, modern in dict.fromkeys(self.labelled):
            labels.setdefault(historical, []).append(modern)
        self.alphabet = alphabet_of(chain(candidates.bands.words, *self.labelled, *data.unlabelled))
        proposer = Proposer(candidates, context, self.alphabet, labels, settings.propose_unchanged)
        self.model = NoisyChannel.untrained(settings, proposer, np.random.default_rng(seed))
        self.prior = prior_table(self.alphabet, settings.edit_prior)
        self.portions = portions(data.unlabelled, settings.portion)
        self._propose = lru_cache(maxsize=1)(lambda i: proposer.propose(self.portions[i]))
        self.dev = proposer.propose(historical_side(data.dev))
        self.dev_gold = [pair.modern for pair in chain(*data.dev)]
        self.dev_pairs = self._spell_out(learnable(chain(*data.dev)))

    def pretrain(self, rng: np.random.Generator) -> Iteration:
        """Fit the network to the labelled pairs, and warm up the table."""
        examples = Examples(self.labelled, np.ones(len(self.labelled)))
        self._maximize(examples, self.settings.pretraining, rng)
        for _ in range(self.settings.pruning.warm_up_iterations if self.settings.pruning else 0):
            examples = self._expect(self._propose(0), partial(table_scores, self.model.table))
            self._fit_table(examples)
        return self._assess(restarted=False)

    def iterate(self, progress: Progress, rng: np.random.Generator) -> Iteration:
        """Run an E-step and an M-step, and start afresh if that did not help the dev pairs."""
        model, history = self.model, progress.history
        model.set_parameters(progress.last)
        text = self._propose((len(history) - 1) % len(self.portions))
        channel = model.network.log_probabilities if len(history) > 1 else self._first_channel()
        self._maximize(self._expect(text, channel), self.settings.m_step, rng)
        restart = (
            bool(self.dev_gold)
            and sum(iteration.restarted for iteration in history) < self.settings.restarts
            and self._dev_log_likelihood() <= history[-1].log_likelihood
        )
        if restart:
            model.set_parameters(progress.best)
            examples = self._expect(text, model.network.log_probabilities)
            model.network = Transducer.random(len(self.alphabet), self.settings.network, rng)
            self._maximize(examples, self.settings.m_step, rng)
        return self._assess(restart)

    def _first_channel(self) -> Channel:
        """Return the best channel there is before the network has learnt from unlabelled text."""
        pruning = self.settings.pruning
        if self.labelled and not (pruning and pruning.warm_up_iterations):
            return self.model.network.log_probabilities
        if pruning:
            return partial(table_scores, self.model.table)
        return lambda pairs: np.zeros(len(pairs.sources))

    def _expect(self, text: Proposals, channel: Channel) -> Examples:
        """Return the terms of Eq. 5: each labelled token, and each type's likely candidates."""
        proposals = self.model.prune(text)
        posteriors = self.model.posteriors(proposals, channel)
        weights = self.settings.unlabelled_weight, self.settings.min_weight
        return mix(self.labelled, proposals, posteriors, *weights)

    def _maximize(self, examples: Examples, schedule: Schedule, rng: np.random.Generator) -> None:
        pairs = self._spell_out(examples.pairs)
        fit(self.model.network, pairs, examples.weights, self.dev_pairs, schedule, rng)
        self._fit_table(examples)

    def _fit_table(self, examples: Examples) -> None:
        pairs = self._spell_out(examples.pairs)
        prior = self.prior, self.settings.edit_prior.count
        self.model.table = reestimate(self.model.table, *prior, pairs, examples.weights)

    def _spell_out(self, pairs: Sequence[Pair]) -> WordPairs:
        """Encode pairs in the channel's direction."""
        return spell_out(self.alphabet, [(pair.modern, pair.historical) for pair in pairs])

    def _dev_log_likelihood(self) -> float:
        return float(self.model.network.log_probabilities(self.dev_pairs).sum())

    def _assess(self, restarted: bool) -> Iteration:
        proposals = self.model.prune(self.dev)
        predicted = proposals.chosen_words(self.model.decode(proposals))
        right = sum(word == gold for word, gold in zip(predicted, self.dev_gold, strict=True))
        return Iteration(
            100 * right / max(len(predicted), 1), self._dev_log_likelihood(), restarted
        )


def _fingerprint(
    data: TrainingData,
    candidates: Candidates,
    context: Context,
    settings: ChannelSettings,
    seed: int,
) -> str:
    digest = hashlib.sha256(repr((data, candidates.settings, settings, seed)).encode())
    for words in (candidates.words, candidates.bands.words):
        digest.update("\n".join(words).encode())
    for array in (candidates.table, candidates.bands.counts, *context.parameters().values()):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()

"""Train an NMT model, with early stopping on dev perplexity (Tang et al. 2018, section 4.2)."""

import copy
import hashlib
import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from respell.arrays import Longs
from respell.documents.pairs import Pair
from respell.errors import RespellError
from respell.models.base import TrainingData
from respell.models.nmt.model import LONGEST_WORD, NmtModel
from respell.models.nmt.network import EncoderDecoder, new_network
from respell.models.nmt.settings import Design, Training
from respell.models.nmt.vocabulary import PAD, Vocabulary
from respell.modern.archive import Arrays, read_checkpoint, write_checkpoint
from respell.modern.networks import shuffled_batches

_SCORING_BATCH = 256
_PROGRESS_NOTES = 50
"""Checkpoints alone would not move a progress bar: on a small corpus the first is the last."""
_NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = (3.4445, -4.7750, 2.0315), 5
_ADAM_RMS = 0.2
"""The typical size of Adam's updates. Muon's are scaled to it, so that one rate serves both."""


class Examples(NamedTuple):
    """A row of ids for each distinct labelled pair, padded."""

    sources: Tensor
    targets: Tensor
    lengths: Longs
    """Shape (2, pairs): of the sources and of the targets."""
    counts: Longs

    @classmethod
    def of(
        cls, pairs: Counter[Pair], vocabulary: Vocabulary, network: EncoderDecoder
    ) -> Self | None:
        """Encode the pairs whose characters are known, if there are any."""
        rows = [
            (source, target, count)
            for pair, count in pairs.items()
            if (source := vocabulary.encode(pair.historical))
            and (target := vocabulary.encode(pair.modern))
        ]
        if not rows:
            return None
        sources, targets, counts = zip(*rows, strict=True)
        lengths = np.array([list(map(len, sources)), list(map(len, targets))])
        return cls(network.padded(sources), network.padded(targets), lengths, np.array(counts))

    def batch(self, rows: Longs) -> tuple[Tensor, Tensor]:
        """Return some sources and their targets, with no more padding than they need."""
        source_length, target_length = self.lengths[:, rows].max(axis=1)
        return self.sources[rows, :source_length], self.targets[rows, :target_length]

    def repeats(self, training: Training) -> Longs:
        """Return how often each pair is in an epoch."""
        if training.repeats == "count":
            return self.counts
        damped = np.sqrt(self.counts) if training.repeats == "root" else 1 + np.log(self.counts)
        return np.asarray(np.rint(damped), np.int64)

    def weights(self, training: Training) -> Tensor:
        """Return what each repeat weighs, so that a word's labels keep their proportions.

        By rounded logarithms alone, 30 tokens of one label would not outweigh 20 of another.
        """
        _, word = np.unique(self.sources.cpu().numpy(), axis=0, return_inverse=True)
        repeats = self.repeats(training)
        scale = np.bincount(word, repeats) / np.bincount(word, self.counts)
        weights = self.counts * scale[word] / repeats
        return torch.as_tensor(weights, dtype=torch.float32, device=self.sources.device)

    def batch_size(self, training: Training) -> int:
        """Return how many pairs a batch has. With few labels, full ones make too few steps."""
        enough = training.epochs * int(self.repeats(training).sum()) // max(training.least_steps, 1)
        return min(training.batch_size, max(enough, training.smallest_batch))

    def epoch(self, training: Training, rng: np.random.Generator) -> list[Longs]:
        """Return the rows of each batch."""
        rows = np.repeat(np.arange(len(self.counts)), self.repeats(training))
        lengths = self.lengths.max(axis=0) if training.sort_by == "longer" else self.lengths.sum(0)
        size = self.batch_size(training)
        return shuffled_batches(rows, lengths, size, training.batches_per_pool, rng)

    @torch.inference_mode()
    def perplexity(self, network: EncoderDecoder) -> float:
        """Return the perplexity a symbol, over all tokens."""
        order, total = np.argsort(self.lengths.sum(axis=0), kind="stable"), 0.0
        for start in range(0, len(order), _SCORING_BATCH):
            rows = order[start : start + _SCORING_BATCH]
            total += network.losses(*self.batch(rows)).cpu().numpy() @ self.counts[rows]
        return float(np.exp(total / (self.lengths[1] @ self.counts)))


def mean_loss(
    network: EncoderDecoder, sources: Tensor, targets: Tensor, weights: Tensor, smoothing: float
) -> Tensor:
    """Return a batch's cross-entropy a symbol."""
    return (weights * network.losses(sources, targets, smoothing)).sum() / (targets != PAD).sum()


def learning_rate(training: Training, step: int, steps: int) -> float:
    """Return the rate of a step, counted from 1, out of `steps`."""
    if training.decay == "inverse-root":
        share = min(step / training.warm_up, (training.warm_up / step) ** 0.5)
    else:
        warm_up = min(training.warm_up, steps / 10)
        share = min(step / warm_up, (steps + 1 - step) / (steps + 1 - warm_up))
    return float(training.learning_rate * share)


def precision(network: EncoderDecoder, training: Training) -> torch.autocast:
    """Return the context of a forward pass. Emulated bfloat16 would be slower than float32."""
    device = network.bias.device
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, training.mixed_precision and is_native)


def orthogonalized(matrix: Tensor) -> Tensor:
    """Bring a matrix's singular values near 1, by the Newton-Schulz iteration of Muon.

    Each step multiplies the matrix by a polynomial of its Gram matrix. The steps are taken on the
    Gram matrix alone, which for the tall matrices of gated cells is about half the work.
    """
    if matrix.shape[0] < matrix.shape[1]:
        return orthogonalized(matrix.T).T
    first, third, fifth = _NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-7)

    def polynomial(gram: Tensor) -> Tensor:
        terms = torch.addmm(gram, gram, gram, beta=third, alpha=fifth)
        terms.diagonal().add_(first)
        return terms

    gram = matrix.T @ matrix
    product = factor = polynomial(gram)
    for _ in range(_NEWTON_SCHULZ_STEPS - 1):
        gram = factor @ gram @ factor
        factor = polynomial(gram)
        product = product @ factor
    return matrix @ product


class Muon:
    """Nesterov momentum whose update of each matrix is orthogonalized (Jordan et al. 2024).

    `torch.optim.Muon` computes the same, but always in bfloat16, which most CPUs have to emulate.
    """

    def __init__(self, matrices: dict[str, Tensor], training: Training) -> None:
        self.matrices, self.training = matrices, training
        self.momenta = {name: torch.zeros_like(matrix) for name, matrix in matrices.items()}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Update the matrices from their gradients."""
        kept = self.training.momentum
        for name, matrix in self.matrices.items():
            assert matrix.grad is not None
            momentum = self.momenta[name].lerp_(matrix.grad, 1 - kept)
            update = orthogonalized(matrix.grad.lerp(momentum, kept))
            matrix.mul_(1 - rate * self.training.weight_decay)
            matrix.sub_(update, alpha=rate * _ADAM_RMS * max(matrix.shape) ** 0.5)


class Optimization:
    """Trains `network`. Its running mean, `averaged`, is the one to keep."""

    def __init__(self, network: EncoderDecoder, training: Training, steps: int) -> None:
        # Moving the copy puts its recurrent weights into one block again, as cuDNN wants them.
        self.averaged = copy.deepcopy(network).to(network.bias.device).eval()
        self.network, self.training, self.steps = network.train(), training, steps
        matrices: dict[str, Tensor] = {
            name: weight
            for name, weight in network.core.named_parameters("core")
            if training.optimizer == "muon" and weight.ndim == 2 and len(weight) > 1
        }
        self._muon = Muon(matrices, training)
        others = [weight for name, weight in network.named_parameters() if name not in matrices]
        self._adam = torch.optim.Adam(
            others, betas=training.betas, eps=training.epsilon, fused=True
        )

    def update(self, loss: Tensor, step: int) -> None:
        """Take a step, counted from 1."""
        rate = self._adam.param_groups[0]["lr"] = learning_rate(self.training, step, self.steps)
        self.network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.training.clip, foreach=True)
        self._adam.step()
        self._muon.step(rate)
        # Early on the mean follows more closely, or it would long remember the random start.
        share = max(self.training.averaging, 9 / (8 + step))
        with torch.no_grad():
            pairs = zip(self.averaged.parameters(), self.network.parameters(), strict=True)
            for mean, weight in pairs:
                mean.lerp_(weight, share)

    def state(self) -> dict[str, Arrays]:
        """Return all that the steps so far have changed."""
        moments = self.network.moments(self._adam)
        moments["momentum"] = {name: x.cpu().numpy() for name, x in self._muon.momenta.items()}
        return {"last": self.network.weights(), "averaged": self.averaged.weights(), **moments}

    def restore(self, state: dict[str, Arrays]) -> None:
        """Go on from what `state` returned."""
        self.network.set_weights(state["last"])
        self.averaged.set_weights(state["averaged"])
        self.network.set_moments(self._adam, state)
        for name, momentum in self._muon.momenta.items():
            momentum.copy_(torch.tensor(state["momentum"][name]))


_log = logging.getLogger(__name__)


def train_nmt(
    data: TrainingData, design: Design, *, seed: int, checkpoints: Path, threads: int = 1
) -> NmtModel:
    """Return the checkpoint with the lowest dev perplexity, or without dev data the last.

    A call with the same arguments goes on from the last checkpoint in the folder `checkpoints`, to
    the same result.
    """
    torch.set_num_threads(threads)
    pairs, training = _counted(data.labels()), design.training
    words: Counter[str] = Counter(chain.from_iterable(pairs.elements()))
    vocabulary = Vocabulary.learn(words, design.merges)
    network = new_network(len(vocabulary.pieces), design, seed)
    examples = Examples.of(pairs, vocabulary, network)
    if examples is None:
        raise RespellError("an NMT model learns from labels alone, and there are none")
    dev = Examples.of(_counted(chain(*data.dev)), vocabulary, network)
    rows_an_epoch = examples.repeats(training).sum()
    steps = training.epochs * math.ceil(rows_an_epoch / examples.batch_size(training))
    optimization, weights = Optimization(network, training, steps), examples.weights(training)

    path = checkpoints / "checkpoint.npz"
    fingerprint = hashlib.sha256(repr((pairs, data.dev, design, seed)).encode()).hexdigest()
    perplexities, state = read_checkpoint(path, fingerprint)
    if perplexities:
        optimization.restore(state)
    done = len(perplexities) * training.checkpoint_steps
    batches = islice(enumerate(_batches(examples, training, seed), start=1), done, None)
    while done < steps and _checkpoints_since_best(perplexities) < training.patience:
        with torch.random.fork_rng():
            # Dropout then draws the same whether or not the job was resumed.
            torch.manual_seed(seed + done)
            for done, rows in islice(batches, training.checkpoint_steps):
                with precision(network, training):
                    batch = *examples.batch(rows), weights[rows]
                    loss = mean_loss(network, *batch, training.label_smoothing)
                optimization.update(loss, done)
                if done % math.ceil(steps / _PROGRESS_NOTES) == 0:
                    _log.info("Step %d of %d", done, steps)
        perplexities.append(dev.perplexity(optimization.averaged) if dev else 1.0)
        state |= optimization.state()
        if _checkpoints_since_best(perplexities) == 0:
            state["best"] = state["averaged"]
        write_checkpoint(path, fingerprint, perplexities, state)
        _log.info("Step %d of %d: dev perplexity %.4f", done, steps, perplexities[-1])
    optimization.averaged.set_weights(state["best"])
    return NmtModel(design, vocabulary, optimization.averaged)


def _counted(pairs: Iterable[Pair]) -> Counter[Pair]:
    return Counter(pair for pair in pairs if max(map(len, pair)) <= LONGEST_WORD)


def _batches(examples: Examples, training: Training, seed: int) -> Iterator[Longs]:
    rng = np.random.default_rng(seed)
    for _ in range(training.epochs):
        yield from examples.epoch(training, rng)


def _checkpoints_since_best(perplexities: list[float]) -> int:
    """Of equally good checkpoints the later counts as the best."""
    return perplexities[::-1].index(min(perplexities)) if perplexities else 0

"""Train an LSTM language model on the modern text."""

import hashlib
import logging
import time
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch

from respell.arrays import Ints, Longs
from respell.errors import RespellError
from respell.modern.checkpoints import read_checkpoint, write_checkpoint
from respell.modern.lstm import LstmModel
from respell.modern.lstm_settings import LstmSettings
from respell.modern.networks import Network

_REPORTS = 10
_SECONDS_BETWEEN_CHECKPOINTS = 600
_BLOCK = 1 << 26
_log = logging.getLogger(__name__)


def train_lstm(
    lines: Iterable[str], settings: LstmSettings, seed: int = 0, checkpoints: Path | None = None
) -> LstmModel:
    """Learn from tokenized sentences, at a rate that falls linearly to zero.

    A call with the same arguments goes on from the last checkpoint in the folder `checkpoints`, to
    the same result.
    """
    units, counts, stream = _encode(_sequences(lines, settings))
    draws = _draws(stream, settings, np.random.default_rng(seed))
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = LstmModel(units, counts, settings)
        network = model.network.train()
        log_unigram = network.bias.detach().clone()
        optimizer = _optimizer(network, settings)
        progress = _Progress(checkpoints, _fingerprint(stream, settings, seed), network, optimizer)
        losses = []
        for step, (batch, noise) in islice(enumerate(draws), progress.resume(), settings.steps):
            windows = model.tensor(model.symbols[batch])
            if noise is None:
                loss = network.softmax_loss(windows)
            else:
                drawn = model.tensor(model.symbols[noise])
                loss = network.contrastive_loss(windows, drawn, log_unigram)
            optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - step / settings.steps)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip)
            optimizer.step()
            progress.reached(step + 1)
            losses.append(loss.item())
            if len(losses) * _REPORTS >= settings.steps:
                _log.info("Step %d of %d: loss %.3f", step + 1, settings.steps, np.mean(losses))
                losses.clear()
    network.eval()
    return model


class _Progress:
    """Checkpoints, written by the clock: a step takes a minute on a CPU and far less on a GPU."""

    def __init__(
        self,
        folder: Path | None,
        fingerprint: str,
        network: Network,
        optimizer: torch.optim.Optimizer,
    ) -> None:
        self._path, self._fingerprint = folder and folder / "checkpoint.npz", fingerprint
        self._network, self._optimizer = network, optimizer
        self._written = time.monotonic()

    def resume(self) -> int:
        """Take up the last checkpoint, and return how many steps it has done."""
        done, state = read_checkpoint(self._path, self._fingerprint) if self._path else ([], {})
        if not done:
            return 0
        self._network.set_weights(state["weights"])
        self._network.set_moments(self._optimizer, state)
        torch.set_rng_state(torch.tensor(state["dropout"]["generator"]))
        # A GPU's generator is not stored, as it promises no exact results. It must not start over.
        torch.cuda.manual_seed_all(torch.initial_seed() + done[-1])
        return int(done[-1])

    def reached(self, steps: int) -> None:
        """Write a checkpoint if one is due."""
        if self._path and time.monotonic() - self._written >= _SECONDS_BETWEEN_CHECKPOINTS:
            state = {
                "weights": self._network.weights(),
                "dropout": {"generator": torch.get_rng_state().numpy()},
                **self._network.moments(self._optimizer),
            }
            write_checkpoint(self._path, self._fingerprint, [steps], state)
            self._written = time.monotonic()


def _fingerprint(stream: Ints, settings: LstmSettings, seed: int) -> str:
    return f"{hashlib.sha256(stream.data).hexdigest()} {seed} {settings.model_dump_json()}"


def _sequences(lines: Iterable[str], settings: LstmSettings) -> Iterable[Iterable[str]]:
    if settings.reads == "words":
        return map(str.split, lines)
    if settings.reads == "characters":
        return lines
    return dict.fromkeys(word for line in lines for word in line.split())


def _encode(sequences: Iterable[Iterable[str]]) -> tuple[list[str], Longs, Ints]:
    """Return the units by falling count, the counts, and the ids of the text with boundaries."""
    first_seen: defaultdict[str, int] = defaultdict(count(1).__next__)
    text = array("i")
    for sequence in sequences:
        text.append(LstmModel.boundary)
        text.extend(map(first_seen.__getitem__, sequence))
    if not first_seen:
        raise RespellError(
            "the modern text has no words",
            fix="A language model needs running text; word lists alone are not enough.",
        )
    stream, units = np.frombuffer(text, np.int32), list(first_seen)
    # numpy would widen the whole text to 64 bits, so it gets a block at a time.
    blocks = np.split(stream, range(_BLOCK, len(stream), _BLOCK))
    counts = np.sum([np.bincount(block, minlength=len(units) + 1) for block in blocks], axis=0)
    order = np.append(LstmModel.boundary, 1 + np.argsort(-counts[1:], kind="stable"))
    ids = np.argsort(order).astype(np.int32)
    for block in blocks:
        block[:] = ids[block]
    return [units[i - 1] for i in order[1:].tolist()], counts[order], stream


def _draws(
    stream: Ints, settings: LstmSettings, rng: np.random.Generator
) -> Iterator[tuple[Ints, Ints | None]]:
    """Yield shuffled windows (step, batch) and their noise, without end. Each epoch cuts anew."""
    steps, samples = np.arange(settings.window + 1)[:, None], settings.noise_samples
    while True:
        starts = rng.integers(settings.window) + np.arange(0, len(stream), settings.window)
        rng.shuffle(starts)
        for first in range(0, len(starts), settings.batch_size):
            windows = stream.take(starts[first : first + settings.batch_size] + steps, mode="wrap")
            yield windows, rng.choice(stream, samples) if samples else None


def _optimizer(network: torch.nn.Module, settings: LstmSettings) -> torch.optim.Optimizer:
    if settings.optimizer == "adam":
        return torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    return torch.optim.SGD(network.parameters(), settings.learning_rate)

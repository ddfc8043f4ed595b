"""Train an LSTM language model on the modern text."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
import torch

from respell.arrays import Ints, Longs
from respell.errors import RespellError
from respell.modern.lstm import LstmModel
from respell.modern.lstm_settings import LstmSettings

_REPORTS = 10
_BLOCK = 1 << 26
_log = logging.getLogger(__name__)


def train_lstm(lines: Iterable[str], settings: LstmSettings, seed: int = 0) -> LstmModel:
    """Learn from tokenized sentences, at a rate that falls linearly to zero."""
    units, counts, stream = _encode(_sequences(lines, settings))
    rng = np.random.default_rng(seed)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = LstmModel(units, counts, settings)
        network = model.network.train()
        log_unigram = network.bias.detach().clone()
        optimizer = _optimizer(network, settings)
        losses = []
        for step, batch in zip(
            range(settings.steps), _batches(stream, settings, rng), strict=False
        ):
            windows = model.tensor(model.symbols[batch])
            if settings.noise_samples is None:
                loss = network.softmax_loss(windows)
            else:
                noise = model.symbols[rng.choice(stream, settings.noise_samples)]
                loss = network.contrastive_loss(windows, model.tensor(noise), log_unigram)
            optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - step / settings.steps)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip)
            optimizer.step()
            losses.append(loss.item())
            if len(losses) * _REPORTS >= settings.steps:
                _log.info("Step %d of %d: loss %.3f", step + 1, settings.steps, np.mean(losses))
                losses.clear()
    network.eval()
    return model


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


def _batches(stream: Ints, settings: LstmSettings, rng: np.random.Generator) -> Iterator[Ints]:
    """Yield shuffled windows (step, batch) without end, cut at new places in each epoch."""
    steps = np.arange(settings.window + 1)[:, None]
    while True:
        starts = rng.integers(settings.window) + np.arange(0, len(stream), settings.window)
        rng.shuffle(starts)
        for first in range(0, len(starts), settings.batch_size):
            yield stream.take(starts[first : first + settings.batch_size] + steps, mode="wrap")


def _optimizer(network: torch.nn.Module, settings: LstmSettings) -> torch.optim.Optimizer:
    if settings.optimizer == "adam":
        return torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    return torch.optim.SGD(network.parameters(), settings.learning_rate)

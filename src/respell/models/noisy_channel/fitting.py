"""Train a transducer on weighted pairs."""

import numpy as np
import torch

from respell.arrays import Doubles
from respell.models.batches import shuffled_batches
from respell.models.noisy_channel.settings import Schedule
from respell.models.noisy_channel.transducer import Transducer
from respell.models.noisy_channel.word_pairs import WordPairs, lengths_of, select

_BATCHES_PER_POOL = 16


def fit(
    network: Transducer,
    pairs: WordPairs,
    weights: Doubles,
    dev: WordPairs,
    schedule: Schedule,
    rng: np.random.Generator,
) -> None:
    """Maximize the weighted log-likelihood, and keep the epoch that suits the dev pairs best.

    Without dev pairs that is the last. Adam's rate falls linearly to zero; AdaDelta's is constant.
    """
    if len(weights) == 0:
        return
    optimizer = _optimizer(network, schedule)
    rows, lengths = np.arange(len(weights)), np.add(*lengths_of(pairs))
    best_epoch, best_score, best_weights = 0, -np.inf, network.weights()
    for epoch in range(schedule.epochs):
        batches = shuffled_batches(rows, lengths, schedule.batch_size, _BATCHES_PER_POOL, rng)
        for step, batch in enumerate(batches):
            if schedule.optimizer == "adam":
                done = (epoch + step / len(batches)) / schedule.epochs
                optimizer.param_groups[0]["lr"] = schedule.learning_rate * (1 - done)
            scores = network(select(pairs, batch))
            loss = -(scores * scores.new_tensor(weights[batch])).sum() / schedule.batch_size
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        score = network.log_probabilities(dev).sum()
        if score >= best_score:
            best_epoch, best_score, best_weights = epoch, score, network.weights()
        elif epoch - best_epoch >= schedule.patience:
            break
    network.set_weights(best_weights)


def _optimizer(network: Transducer, schedule: Schedule) -> torch.optim.Optimizer:
    if schedule.optimizer == "adam":
        return torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    # The decay of Zeiler (2012); torch's default is 0.9.
    return torch.optim.Adadelta(network.parameters(), schedule.learning_rate, rho=0.95)

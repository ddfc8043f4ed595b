"""What all torch networks share: a device, plain weights, and the batches of an epoch."""

from typing import Self

import numpy as np
import torch
from torch import nn

from respell.arrays import Longs
from respell.modern.archive import Arrays

_ADAM_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Network(nn.Module):
    """A module whose parameters go to and from an archive as arrays."""

    def to_best_device(self) -> Self:
        """Move to a CUDA device if there is one."""
        return self.to("cuda" if torch.cuda.is_available() else "cpu")

    def weights(self) -> Arrays:
        """Return a copy of the parameters."""
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def set_weights(self, weights: Arrays) -> None:
        """Take the parameters from what `weights` returned. Other arrays are ignored."""
        self.load_state_dict({name: torch.tensor(weights[name]) for name in self.state_dict()})

    def moments(self, optimizer: torch.optim.Optimizer) -> dict[str, Arrays]:
        """Return what Adam has learned of each parameter. Plain SGD has nothing."""
        known = {name: optimizer.state.get(weight) for name, weight in self.named_parameters()}
        return {
            moment: {name: state[moment].cpu().numpy() for name, state in known.items() if state}
            for moment in _ADAM_MOMENTS
        }

    def set_moments(self, optimizer: torch.optim.Optimizer, moments: dict[str, Arrays]) -> None:
        """Give an optimizer what `moments` returned. Other groups are ignored."""
        for name, weight in self.named_parameters():
            for moment in moments.keys() & _ADAM_MOMENTS:
                if name in moments[moment]:
                    value = torch.tensor(moments[moment][name], device=weight.device)
                    optimizer.state[weight][moment] = value


def shuffled_batches(
    rows: Longs, lengths: Longs, size: int, per_pool: int, rng: np.random.Generator
) -> list[Longs]:
    """Cut random pools of the rows into batches of like length, which need little padding."""
    rows = rng.permutation(rows)
    pools = np.arange(len(rows)) // (size * per_pool)
    rows = rows[np.lexsort((lengths[rows], pools))]
    return [rows[start : start + size] for start in rng.permutation(range(0, len(rows), size))]

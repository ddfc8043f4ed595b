"""Dropout with one mask for all positions of a word (Gal & Ghahramani 2016)."""

import torch
from torch import Tensor, nn


class SharedDropout(nn.Module):
    """On a CPU, drawing a mask for each position would take an eighth of a training step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, inputs: Tensor) -> Tensor:
        """Drop units of (batch, position, width) in training."""
        if not self.training or not self.rate:
            return inputs
        kept = torch.rand(len(inputs), 1, inputs.shape[2], device=inputs.device) >= self.rate
        return inputs * (kept / (1 - self.rate)).to(inputs.dtype)

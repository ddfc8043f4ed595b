"""Recurrent layers: a plain one, or a deep transition (Miceli Barone et al. 2017)."""

import torch
from torch import Tensor, nn

Memory = tuple[Tensor, ...]
"""Each of the shape (batch, width): the hidden state, and for an LSTM its cell."""

_GATES = {"rnn": 1, "gru": 3, "lstm": 4}
_FUSED = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


def recurrent_layer(kind: str, inputs: int, width: int, depth: int, layer_norm: bool) -> nn.Module:
    """Return a module from (batch, step, inputs) and a Memory to (batch, step, width) and one."""
    if depth == 1 and not layer_norm and inputs:
        return _Plain(kind, inputs, width)
    return DeepTransition(kind, inputs, width, depth, layer_norm)


def memory_of(kind: str, hidden: Tensor) -> Memory:
    """Start a layer from a hidden state."""
    return (hidden, hidden) if kind == "lstm" else (hidden,)


class _Plain(nn.Module):
    """torch's own layer, which computes what a DeepTransition of one cell does, but faster."""

    def __init__(self, kind: str, inputs: int, width: int) -> None:
        super().__init__()
        self.layer = _FUSED[kind](inputs, width, batch_first=True)

    def forward(self, inputs: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        if inputs.is_cuda and torch.is_autocast_enabled():
            # torch casts a cuDNN layer to float16, not bfloat16, and small gradients vanish in it.
            with torch.autocast("cuda", enabled=False):
                return self.forward(inputs.float(), tuple(part.float() for part in memory))
        stacked = tuple(part[None].contiguous() for part in memory)
        outputs, last = self.layer(inputs, stacked if len(memory) > 1 else stacked[0])
        return outputs, tuple(part[0] for part in (last if len(memory) > 1 else [last]))


class DeepTransition(nn.Module):
    """In each step the state passes through a chain of cells. Only the first sees the input."""

    def __init__(self, kind: str, inputs: int, width: int, depth: int, layer_norm: bool) -> None:
        super().__init__()
        self.kind = kind
        gates = _GATES[kind] * width
        self.input = _projection(inputs, gates, layer_norm) if inputs else None
        self.cells = nn.ModuleList(_projection(width, gates, layer_norm) for _ in range(depth))

    def forward(self, inputs: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        """Run over all steps. A layer that was built for no inputs only counts them."""
        outputs = []
        for step in (self.input(inputs) if self.input else inputs).unbind(1):
            for number, cell in enumerate(self.cells):
                read = step if self.input and number == 0 else None
                memory = self._update(read, cell(memory[0]), memory)
            outputs.append(memory[0])
        return torch.stack(outputs, dim=1), memory

    def _update(self, read: Tensor | None, recurrent: Tensor, memory: Memory) -> Memory:
        if self.kind == "gru":
            read = torch.zeros_like(recurrent) if read is None else read
            split = 2 * memory[0].shape[1]
            reset, keep = (read[:, :split] + recurrent[:, :split]).sigmoid().chunk(2, dim=1)
            new = (read[:, split:] + reset * recurrent[:, split:]).tanh()
            return (new + keep * (memory[0] - new),)
        gates = recurrent if read is None else read + recurrent
        if self.kind == "rnn":
            return (gates.tanh(),)
        write, keep, new, show = gates.chunk(4, dim=1)
        cell = keep.sigmoid() * memory[1] + write.sigmoid() * new.tanh()
        return show.sigmoid() * cell.tanh(), cell


def _projection(inputs: int, outputs: int, layer_norm: bool) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), *[nn.LayerNorm(outputs)] * layer_norm)

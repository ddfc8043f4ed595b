"""The encoder-decoder that every architecture is a configuration of.

Its core is recurrent, with soft attention (Bahdanau et al. 2015) or without any, or else a
Transformer (Vaswani et al. 2017) with post-norm and swish as Marian had it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from respell.models.nmt.settings import Design, RecurrentSize, TransformerSize
from respell.models.nmt.vocabulary import BOUNDARY, PAD
from respell.modern.networks import Network


class SharedDropout(nn.Module):
    """Dropout with one mask for all positions of a word (Gal & Ghahramani 2016).

    On a CPU, drawing a mask for each position would take an eighth of a training step.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, inputs: Tensor) -> Tensor:
        """Drop units of (batch, position, width) in training."""
        if not self.training or not self.rate:
            return inputs
        kept = torch.rand(len(inputs), 1, inputs.shape[2], device=inputs.device) >= self.rate
        return inputs * (kept / (1 - self.rate)).to(inputs.dtype)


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
        self.kind = kind
        self.layer = _FUSED[kind](inputs, width, batch_first=True)

    def forward(self, inputs: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        if inputs.shape[1] == 1 and inputs.is_cpu:
            # The whole layer has a cost for each call that a single step does not repay.
            memory = self._step(inputs.squeeze(1), memory)
            return memory[0].unsqueeze(1), memory
        if inputs.is_cuda and torch.is_autocast_enabled():
            # torch casts a cuDNN layer to float16, not bfloat16, and small gradients vanish in it.
            with torch.autocast("cuda", enabled=False):
                return self.forward(inputs.float(), tuple(part.float() for part in memory))
        stacked = tuple(part[None].contiguous() for part in memory)
        outputs, last = self.layer(inputs, stacked if len(memory) > 1 else stacked[0])
        return outputs, tuple(part[0] for part in (last if len(memory) > 1 else [last]))

    def _step(self, inputs: Tensor, memory: Memory) -> Memory:
        weights = self.layer.all_weights[0]
        if self.kind == "lstm":
            return torch.lstm_cell(inputs, memory, *weights)
        cell = torch.gru_cell if self.kind == "gru" else torch.rnn_tanh_cell
        return (cell(inputs, memory[0], *weights),)


class DeepTransition(nn.Module):
    """In each step the state passes through a chain of cells (Miceli Barone et al. 2017).

    Only the first sees the input.
    """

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


State = tuple[Tensor, ...]


class _Source(NamedTuple):
    """What attention reads."""

    annotations: Tensor
    keys: Tensor
    """Shape (batch, 1, position, width), so that they can be added to the queries of any steps."""
    mask: Tensor
    """Shape (batch, 1, position): minus infinity at the padding, and else 0."""


class _AdditiveAttention(nn.Module):
    def __init__(self, annotation: int, state: int, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(annotation, width)
        self.query = nn.Linear(state, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, hidden: Tensor, source: _Source) -> Tensor:
        """Return a context for each of the states (batch, step, width)."""
        energies = self.score((self.query(hidden).unsqueeze(2) + source.keys).tanh_())
        context: Tensor = (energies.squeeze(3) + source.mask).softmax(dim=2) @ source.annotations
        return context


class Recurrent(nn.Module):
    """The decoder's first cell reads the last symbol, and its second what attention found."""

    def __init__(self, design: Design, size: RecurrentSize) -> None:
        super().__init__()
        cell, attention = str(design.cell), design.attention
        self.cell, self.size, self.design = cell, size, design
        annotation = 2 * size.encoder_state
        context = annotation if attention or design.fixed_context else 0
        encoder = cell, size.embedding, size.encoder_state, size.encoder_depth, size.layer_norm
        self.rightward, self.leftward = recurrent_layer(*encoder), recurrent_layer(*encoder)
        self.bridge = nn.Linear(annotation, size.state)
        self.first = recurrent_layer(cell, size.embedding, size.state, 1, size.layer_norm)
        self.attention = (
            _AdditiveAttention(annotation, size.state, size.embedding) if attention else None
        )
        later = cell, context, size.state, size.decoder_depth - 1, size.layer_norm
        self.later = recurrent_layer(*later) if size.decoder_depth > 1 else None
        seen = size.embedding + size.state + (context if design.context_in_output else 0)
        self.output = nn.Linear(seen, size.embedding)
        self.dropout = SharedDropout(size.dropout)

    def encode(self, embedded: Tensor, padding: Tensor) -> State:
        """Read sources (batch, position, embedding), and return the decoder's first state."""
        batch, positions = padding.shape
        lengths = (~padding).sum(dim=1, keepdim=True)
        # Reverses each word, and leaves the padding last.
        mirror = (lengths - 1 - torch.arange(positions, device=padding.device)) % positions
        mirror = mirror[:, :, None]
        embedded = self.dropout(embedded)
        zero = memory_of(self.cell, embedded.new_zeros(batch, self.size.encoder_state))
        rightward, _ = self.rightward(embedded, zero)
        leftward, _ = self.leftward(embedded.gather(1, mirror.expand_as(embedded)), zero)
        annotations = torch.cat([rightward, leftward.gather(1, mirror.expand_as(leftward))], dim=2)
        annotations = self.dropout(annotations)
        mean = annotations.masked_fill(padding[:, :, None], 0.0).sum(dim=1) / lengths
        memory = memory_of(self.cell, self.bridge(mean).tanh())
        if self.design.fixed_context:
            last = (lengths - 1)[:, :, None].expand(-1, 1, self.size.encoder_state)
            ends = torch.cat([rightward.gather(1, last), leftward.gather(1, last)], dim=2)
            return self.dropout(ends), *memory
        if self.attention is None:
            return memory
        mask = annotations.new_zeros(batch, 1, positions).masked_fill(padding[:, None], -torch.inf)
        return *_Source(annotations, self.attention.key(annotations)[:, None], mask), *memory

    def decode(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        """Read the last symbols (batch, step, embedding), and return outputs of that shape."""
        fixed = len(_Source._fields) if self.attention else int(self.design.fixed_context)
        source, memory = state[:fixed], state[fixed:]
        embedded = self.dropout(embedded)
        # Unless a context enters the state, all steps can be taken at once.
        parts = embedded.split(1, dim=1) if self.later else [embedded]
        hiddens, contexts = [], []
        for part in parts:
            hidden, context, memory = self._advance(part, source, memory)
            hiddens.append(hidden)
            contexts.append(context)
        seen = [embedded, self.dropout(torch.cat(hiddens, dim=1))]
        if self.design.context_in_output:
            seen.append(torch.cat(contexts, dim=1))
        return self.output(torch.cat(seen, dim=2)).tanh(), (*source, *memory)

    def _advance(
        self, embedded: Tensor, source: State, memory: Memory
    ) -> tuple[Tensor, Tensor, Memory]:
        hidden, memory = self.first(embedded, memory)
        if self.attention:
            context = self.attention(hidden, _Source(*source))
        elif self.design.fixed_context:
            context = source[0].expand(-1, hidden.shape[1], -1)
        else:
            context = hidden[:, :, :0]
        if self.later:
            hidden, memory = self.later(context, memory)
        return hidden, context, memory


class _MultiHeadAttention(nn.Module):
    """Keys and values are kept side by side, as (batch, position, 2 * width)."""

    def __init__(self, size: TransformerSize) -> None:
        super().__init__()
        self.heads = size.heads
        self.query = nn.Linear(size.embedding, size.embedding)
        self.memorize = nn.Linear(size.embedding, 2 * size.embedding)
        self.output = nn.Linear(size.embedding, size.embedding)

    def forward(self, inputs: Tensor, memory: Tensor, visible: Tensor) -> Tensor:
        parts = self.query(inputs), *memory.chunk(2, dim=2)
        queries, keys, values = (
            torch.unflatten(x, 2, (self.heads, -1)).transpose(1, 2) for x in parts
        )
        # torch's fused attention is made for long sequences, and is slower on words.
        scores = (queries @ keys.transpose(2, 3)) * queries.shape[3] ** -0.5
        # A CPU's softmax is vectorized over the other axes, but not along a short last one.
        scores = scores.masked_fill(~visible, -torch.inf).movedim(3, 0)
        found = scores.softmax(dim=0).movedim(0, 3).contiguous() @ values
        outputs: Tensor = self.output(found.transpose(1, 2).flatten(2))
        return outputs


class _Layer(nn.Module):
    """Self-attention, in the decoder attention to the source, and a feed-forward network."""

    def __init__(self, size: TransformerSize, *, in_decoder: bool) -> None:
        super().__init__()
        self.own = _MultiHeadAttention(size)
        if in_decoder:
            self.source = _MultiHeadAttention(size)
        self.feed_forward = nn.Sequential(
            nn.Linear(size.embedding, size.feed_forward),
            nn.SiLU(),
            nn.Linear(size.feed_forward, size.embedding),
        )
        self.norms = nn.ModuleList(nn.LayerNorm(size.embedding) for _ in range(2 + in_decoder))
        self.dropout = SharedDropout(size.dropout)

    def forward(
        self, inputs: Tensor, own: tuple[Tensor, Tensor], source: tuple[Tensor, Tensor] | None
    ) -> Tensor:
        """`own` and `source` are each a memory, and the mask of what is visible in it."""
        hidden = self._add(0, inputs, self.own(inputs, *own))
        if source is not None:
            hidden = self._add(1, hidden, self.source(hidden, *source))
        return self._add(-1, hidden, self.feed_forward(hidden))

    def _add(self, norm: int, inputs: Tensor, change: Tensor) -> Tensor:
        outputs: Tensor = self.norms[norm](inputs + self.dropout(change))
        return outputs


class Transformer(nn.Module):
    """Its state is the source's mask, each layer's memory of the source, then of the output."""

    def __init__(self, size: TransformerSize) -> None:
        super().__init__()
        self._encoder = [_Layer(size, in_decoder=False) for _ in range(size.layers)]
        self._decoder = [_Layer(size, in_decoder=True) for _ in range(size.layers)]
        self.layers = nn.ModuleList([*self._encoder, *self._decoder])
        self.dropout = SharedDropout(size.dropout)

    def encode(self, embedded: Tensor, padding: Tensor) -> State:
        """Read sources (batch, position, embedding), and return the decoder's first state."""
        hidden, visible = self._placed(embedded, 0), ~padding[:, None, None]
        for layer in self._encoder:
            hidden = layer(hidden, (layer.own.memorize(hidden), visible), None)
        sources = [layer.source.memorize(hidden) for layer in self._decoder]
        return visible, *sources, *(memory[:, :0] for memory in sources)

    def decode(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        """Read the last symbols (batch, step, embedding), and return outputs of that shape."""
        visible, *memories = state
        sources, pasts = memories[: len(self._decoder)], memories[len(self._decoder) :]
        done, steps = pasts[0].shape[1], embedded.shape[1]
        earlier = visible.new_ones(steps, done + steps).tril(done)
        hidden, presents = self._placed(embedded, done), []
        for layer, source, past in zip(self._decoder, sources, pasts, strict=True):
            presents.append(torch.cat([past, layer.own.memorize(hidden)], dim=1))
            hidden = layer(hidden, (presents[-1], earlier), (source, visible))
        return hidden, (visible, *sources, *presents)

    def _placed(self, embedded: Tensor, first: int) -> Tensor:
        """Add the sinusoids of the positions from `first` on."""
        _, steps, width = embedded.shape
        positions = torch.arange(first, first + steps, device=embedded.device)
        rates = 10_000 ** -(torch.arange(0, width, 2, device=embedded.device) / width)
        angles = positions[:, None] * rates
        placed: Tensor = self.dropout(embedded + torch.cat([angles.sin(), angles.cos()], dim=1))
        return placed


class EncoderDecoder(Network):
    """Embeddings around a recurrent core or a Transformer. The target's are tied to the output.

    Every tensor of a state has the batch as its first axis, so that a beam can reorder it.
    """

    def __init__(self, symbols: int, design: Design) -> None:
        super().__init__()
        size, self.scale = design.size, design.size.embedding**0.5
        self.source = nn.Parameter(torch.randn(symbols, size.embedding) / self.scale)
        self.target = nn.Parameter(torch.randn(symbols, size.embedding) / self.scale)
        self.bias = nn.Parameter(torch.zeros(symbols))
        self.core: Recurrent | Transformer = (
            Transformer(size) if isinstance(size, TransformerSize) else Recurrent(design, size)
        )

    def encode(self, sources: Tensor) -> State:
        """Read padded ids (batch, position)."""
        embedded = self.scale * functional.embedding(sources, self.source)
        return self.core.encode(embedded, sources == PAD)

    def decode(self, previous: Tensor, state: State) -> tuple[Tensor, State]:
        """Return the logits (batch, step, symbol) that follow the ids (batch, step)."""
        embedded = self.scale * functional.embedding(previous, self.target)
        outputs, state = self.core.decode(embedded, state)
        return functional.linear(outputs, self.target, self.bias), state

    def losses(self, sources: Tensor, targets: Tensor, label_smoothing: float = 0.0) -> Tensor:
        """Return each target's summed cross-entropy."""
        previous = functional.pad(targets[:, :-1], (1, 0), value=BOUNDARY)
        logits, _ = self.decode(previous, self.encode(sources))
        each = functional.cross_entropy(
            logits.flatten(0, 1),
            targets.flatten(),
            reduction="none",
            ignore_index=PAD,
            label_smoothing=label_smoothing,
        )
        return each.view(targets.shape).sum(dim=1)

    def padded(self, sequences: Sequence[Sequence[int]]) -> Tensor:
        """Return a batch of ids on the network's device."""
        ids = np.full((len(sequences), max(map(len, sequences))), PAD)
        for row, sequence in zip(ids, sequences, strict=True):
            row[: len(sequence)] = sequence
        return torch.as_tensor(ids, device=self.bias.device)


def new_network(symbols: int, design: Design, seed: int) -> EncoderDecoder:
    """Return a random network, on a CUDA device if there is one."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = EncoderDecoder(symbols, design)
    return network.to_best_device().eval()

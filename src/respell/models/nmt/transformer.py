"""The Transformer (Vaswani et al. 2017), with post-norm and swish as Marian had it."""

import torch
from torch import Tensor, nn

from respell.models.nmt.dropout import SharedDropout
from respell.models.nmt.settings import TransformerSize

State = tuple[Tensor, ...]


class _Attention(nn.Module):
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
        found = scores.masked_fill(~visible, -torch.inf).softmax(dim=3) @ values
        outputs: Tensor = self.output(found.transpose(1, 2).flatten(2))
        return outputs


class _Layer(nn.Module):
    """Self-attention, in the decoder attention to the source, and a feed-forward network."""

    def __init__(self, size: TransformerSize, *, in_decoder: bool) -> None:
        super().__init__()
        self.own = _Attention(size)
        if in_decoder:
            self.source = _Attention(size)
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

"""The network of an LSTM language model (Zaremba et al. 2014), with tied embeddings."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from respell.modern.lstm_settings import LstmSettings
from respell.modern.networks import Network

Memory = tuple[Tensor, Tensor]

_LOGITS_AT_ONCE = 1 << 24


class LstmNetwork(Network):
    """Symbol s scores `output · embedding[s] + bias[s]` after a history.

    Under noise-contrastive estimation that score is itself the log-probability (Mnih & Teh 2012),
    so neither training nor decoding needs a sum over the vocabulary.
    """

    def __init__(self, log_unigram: Tensor, settings: LstmSettings) -> None:
        """Start from the unigram model."""
        super().__init__()
        self.self_normalized = settings.noise_samples is not None
        self.embedding = nn.Parameter(0.1 * torch.randn(len(log_unigram), settings.embedding))
        self.bias = nn.Parameter(log_unigram.clone())
        self.dropout = nn.Dropout(settings.dropout)
        self.lstm = nn.LSTM(
            settings.embedding,
            settings.hidden,
            settings.layers,
            dropout=settings.dropout if settings.layers > 1 else 0.0,
        )
        self.projection = nn.Linear(settings.hidden, settings.embedding)

    def read(self, embedded: Tensor, memory: Memory | None = None) -> tuple[Tensor, Memory]:
        """Map embeddings (step, batch, width) to outputs of the same shape."""
        hidden, next_memory = self.lstm(self.dropout(embedded), memory)
        return self.projection(self.dropout(hidden)), next_memory

    def scores(self, outputs: Tensor, symbols: Tensor) -> Tensor:
        """Score one symbol after each of the outputs (batch, width)."""
        return (outputs * self.embedding.index_select(0, symbols)).sum(dim=1) + self.bias[symbols]

    def log_normalizers(self, outputs: Tensor) -> Tensor:
        """Return what turns the scores after each output into log-probabilities."""
        if self.self_normalized:
            return outputs.new_zeros(len(outputs))
        parts = torch.split(outputs, max(_LOGITS_AT_ONCE // len(self.bias), 1))
        return torch.cat([self._logits(part).logsumexp(dim=1) for part in parts])

    def softmax_loss(self, windows: Tensor) -> Tensor:
        """Return the mean cross-entropy of windows (step, batch) after their first symbols."""
        outputs, _ = self.read(functional.embedding(windows[:-1], self.embedding))
        return functional.cross_entropy(self._logits(outputs.flatten(0, 1)), windows[1:].flatten())

    def contrastive_loss(self, windows: Tensor, noise: Tensor, log_unigram: Tensor) -> Tensor:
        """Return the loss of telling each next symbol from `noise`, drawn from the unigram."""
        symbols = torch.cat([windows.flatten(), noise])
        sizes = [windows.numel(), len(noise)]
        # One lookup for all three uses, since each has a gradient the size of the table.
        text, drawn = torch.split(functional.embedding(symbols, self.embedding), sizes)
        offsets = (self.bias - log_unigram - math.log(len(noise))).index_select(0, symbols)
        text_offsets, noise_offsets = torch.split(offsets, sizes)
        text = text.view(*windows.shape, -1)
        outputs, _ = self.read(text[:-1])
        real = (outputs * text[1:]).sum(dim=2) + text_offsets.view(windows.shape)[1:]
        fake = functional.linear(outputs, drawn, noise_offsets)
        return -(functional.logsigmoid(real) + functional.logsigmoid(-fake).sum(dim=2)).mean()

    def _logits(self, outputs: Tensor) -> Tensor:
        return functional.linear(outputs, self.embedding, self.bias)

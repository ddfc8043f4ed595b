"""The neural transducer of Makarov & Clematide (2018): p(target, actions | source).

As the channel its source is the modern word; nothing here depends on the direction.
"""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from respell.arrays import Doubles
from respell.models.noisy_channel.actions import COPY, DELETE, END, INSERT, cheapest_scripts
from respell.models.noisy_channel.settings import NetworkSettings
from respell.models.noisy_channel.word_pairs import WordPairs, lengths_of, select
from respell.modern.networks import Network

DecoderState = tuple[Tensor, Tensor]

_SCORING_BATCH = 512


class Transducer(Network):
    """A BiLSTM over the source, and an LSTM that moves a pointer along it, choosing edits."""

    illegal: Tensor
    """For a pointer on a letter (row 0) or past the last (row 1), the actions it rules out."""

    def __init__(self, alphabet_size: int, size: NetworkSettings) -> None:
        super().__init__()
        symbols = INSERT + alphabet_size + 1
        self.embedding = nn.Embedding(symbols, size.embedding)
        # Two LSTMs, because a bidirectional one needs packed batches, which are slow on a CPU.
        self.rightward = nn.LSTM(size.embedding, size.encoder, batch_first=True)
        self.leftward = nn.LSTM(size.embedding, size.encoder, batch_first=True)
        self.decoder = nn.LSTM(2 * size.encoder + size.embedding, size.decoder, batch_first=True)
        self.output = nn.Linear(size.decoder, symbols)
        # A network that starts out copying, and heeding its input, learns in far fewer steps.
        with torch.no_grad():
            self.output.bias[[COPY, DELETE, END]] += torch.tensor([4.0, 3.0, 3.0])
            for lstm in (self.rightward, self.leftward, self.decoder):
                lstm.get_parameter("weight_ih_l0").mul_(2)
        illegal = torch.zeros(2, symbols, dtype=torch.bool)
        illegal[0, END] = illegal[1, COPY] = illegal[1, DELETE] = True
        self.register_buffer("illegal", illegal, persistent=False)

    @classmethod
    def random(cls, alphabet_size: int, size: NetworkSettings, rng: np.random.Generator) -> Self:
        """Return a new network, on a CUDA device if there is one."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            network = cls(alphabet_size, size)
        return network.to_best_device()

    def encode(self, sources: Tensor, lengths: Tensor) -> Tensor:
        """Map symbols (batch, position), END-padded, to states (batch, position, 2 * encoder)."""
        positions = torch.arange(sources.shape[1], device=sources.device)
        # Reverses each word with its END, and leaves the padding last.
        mirror = (lengths[:, None] - positions) % sources.shape[1]
        rightward, _ = self.rightward(self.embedding(sources))
        leftward, _ = self.leftward(self.embedding(sources.gather(1, mirror)))
        return torch.cat([rightward, _at(leftward, mirror)], dim=2)

    def choose(
        self,
        pointed_at: Tensor,
        at_end: Tensor,
        previous_actions: Tensor,
        state: DecoderState | None = None,
    ) -> tuple[Tensor, DecoderState]:
        """Return ln p(action) as (batch, step, action), for one step or for many.

        `pointed_at` is the encoder's state at the pointer, which is `at_end` past the last letter.
        """
        inputs = torch.cat([pointed_at, self.embedding(previous_actions)], dim=2)
        hidden, next_state = self.decoder(inputs, state)
        illegal = self.illegal[at_end.long()]
        return self.output(hidden).masked_fill(illegal, -torch.inf).log_softmax(dim=2), next_state

    def forward(self, pairs: WordPairs) -> Tensor:
        """Return ln p(target, a* | source) for each pair of one batch."""
        sources, lengths, actions, pointers, action_counts = (
            torch.as_tensor(array, device=self.illegal.device) for array in cheapest_scripts(pairs)
        )
        previous_actions = nn.functional.pad(actions[:, :-1], (1, 0), value=END)
        pointed_at = _at(self.encode(sources, lengths), pointers)
        scores, _ = self.choose(pointed_at, pointers == lengths[:, None], previous_actions)
        taken = scores.gather(2, actions[:, :, None]).squeeze(2)
        steps = torch.arange(actions.shape[1], device=actions.device)
        return taken.masked_fill(steps >= action_counts[:, None], 0.0).sum(dim=1)

    def log_probabilities(self, pairs: WordPairs) -> Doubles:
        """Return ln p(target, a* | source) for any number of pairs."""
        order = np.argsort(np.add(*lengths_of(pairs)), kind="stable")
        scores = np.empty(len(order))
        with torch.inference_mode():
            for start in range(0, len(order), _SCORING_BATCH):
                batch = order[start : start + _SCORING_BATCH]
                scores[batch] = self(select(pairs, batch)).cpu().numpy()
        return scores


def _at(states: Tensor, positions: Tensor) -> Tensor:
    """Pick from states (batch, position, width) those at positions (batch, step)."""
    return states.gather(1, positions[:, :, None].expand(-1, -1, states.shape[2]))

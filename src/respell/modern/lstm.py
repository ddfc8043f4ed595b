"""A trained LSTM language model over words or characters."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from respell.arrays import Doubles, Floats, Ints, Longs, starts_of
from respell.files import StrPath
from respell.modern.archive import load_archive, save_archive
from respell.modern.lstm_network import LstmNetwork, Memory
from respell.modern.lstm_settings import LstmSettings

_KIND = "LSTM language model 1"
_UNKNOWN_COUNT = 0.5
_SEQUENCES_AT_ONCE = 8192


class State(NamedTuple):
    """Histories, one in each row."""

    memory: Memory
    outputs: Tensor
    log_normalizers: Tensor


class LstmModel:
    """Ids are the boundary, then the units of the text by falling count, then the unknown one.

    Ids past the network's vocabulary share its last symbol, and divide its probability by their
    counts.
    """

    boundary = 0

    def __init__(self, units: list[str], counts: Longs, settings: LstmSettings) -> None:
        """Make a random network. `counts` has the boundary's count, then those of `units`."""
        self.units, self.counts, self.settings = units, counts, settings
        self.unknown = len(counts)
        masses = np.append(counts, _UNKNOWN_COUNT) / (counts.sum() + _UNKNOWN_COUNT)
        self.symbols = np.minimum(np.arange(len(masses)), settings.vocabulary - 1)
        self.symbol_masses = np.bincount(self.symbols, masses)
        self.unigram: Floats = np.log(masses).astype(np.float32)
        self._shares = np.log(masses / self.symbol_masses[self.symbols])
        network = LstmNetwork(torch.tensor(np.log(self.symbol_masses)).float(), settings)
        self.network = network.to_best_device().eval()

    def ids_of(self, units: Iterable[str]) -> Ints:
        """Return each word's or character's id, or the unknown one's."""
        ids, unknown = self._ids, self.unknown
        return np.array([ids.get(unit, unknown) for unit in units], np.int32)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {unit: i for i, unit in enumerate(self.units, start=1)}

    def start(self) -> State:
        """Return a state of one row: the start of a sequence."""
        return self._read(np.array([self.boundary], np.int32), None)

    def advance(self, state: State, rows: Longs, words: Ints) -> State:
        """Return a state whose row `i` is history `rows[i]` followed by `words[i]`."""
        hidden, cell = (part.index_select(1, self.tensor(rows)) for part in state.memory)
        return self._read(words, (hidden, cell))

    def next_scores(self, state: State, rows: Longs, words: Ints) -> Doubles:
        """Return ln p(`words[i]` | history `rows[i]`)."""
        with torch.inference_mode():
            chosen, symbols = self.tensor(rows), self.tensor(self.symbols[words])
            scores = self.network.scores(state.outputs.index_select(0, chosen), symbols)
            scores -= state.log_normalizers[chosen]
        return np.asarray(scores.cpu().numpy() + self._shares[words], np.float64)

    def text_scores(self, texts: Sequence[Sequence[str]]) -> Doubles:
        """Return the log-probability of each list of words, or each string of characters."""
        return self.sequence_scores(self.ids_of(chain(*texts)), starts_of(list(map(len, texts))))

    def sequence_scores(self, ids: Ints, starts: Longs) -> Doubles:
        """Return ln p of each `ids[starts[i]:starts[i + 1]]`, its end included.

        Neighbouring sequences that begin alike, as those of a k-best list do, share that work.
        """
        totals = np.zeros(len(starts) - 1)
        padded, base = np.append(ids, self.boundary), self.unknown + 1
        for first in range(0, len(totals), _SEQUENCES_AT_ONCE):
            going = np.arange(first, min(first + _SEQUENCES_AT_ONCE, len(totals)))
            state, rows, places = self.start(), np.zeros_like(going), starts[going]
            while True:
                inside = places < starts[going + 1]
                following = np.where(inside, padded[places], self.boundary)
                branches, taken = np.unique(rows * base + following, return_inverse=True)
                parents, words = np.divmod(branches, base)
                totals[going] += self.next_scores(state, parents, words)[taken]
                if not inside.any():
                    break
                growing = words != self.boundary
                state = self.advance(state, parents[growing], words[growing])
                rows = (np.cumsum(growing) - 1)[taken[inside]]
                going, places = going[inside], places[inside] + 1
        return totals

    def tensor(self, indices: Longs) -> Tensor:
        """Move indices to the network's device."""
        return torch.as_tensor(indices, device=self.network.bias.device)

    def _read(self, words: Ints, memory: Memory | None) -> State:
        with torch.inference_mode():
            embedded = self.network.embedding.index_select(0, self.tensor(self.symbols[words]))
            outputs, next_memory = self.network.read(embedded[None], memory)
            return State(next_memory, outputs[0], self.network.log_normalizers(outputs[0]))

    def save(self, path: StrPath) -> None:
        """Write the model to one file."""
        header = {"settings": self.settings.model_dump(), "units": self.units}
        save_archive(path, _KIND, header, {"counts": self.counts, **self.network.weights()})

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        header, arrays = load_archive(path, _KIND)
        model = cls(header["units"], arrays.pop("counts"), LstmSettings(**header["settings"]))
        model.network.set_weights(arrays)
        return model

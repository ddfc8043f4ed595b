"""A trained NMT model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

from respell.files import StrPath
from respell.models.base import Prediction
from respell.models.nmt.beam import translate
from respell.models.nmt.network import EncoderDecoder, new_network
from respell.models.nmt.settings import Design
from respell.models.nmt.vocabulary import Vocabulary
from respell.modern.archive import load_archive, save_archive

LONGEST_WORD = 64
_KIND = "NMT model 1"
_WORDS_AT_ONCE = 256


@dataclass(frozen=True)
class NmtModel:
    """Translates each distinct word alone, with its case."""

    design: Design
    vocabulary: Vocabulary
    network: EncoderDecoder

    @property
    def parameters(self) -> int:
        """How many weights the network has."""
        return sum(weight.numel() for weight in self.network.parameters())

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return one prediction for each token of each sentence."""
        forms = self.translate(chain.from_iterable(sentences))
        return [[Prediction(forms[word]) for word in words] for words in sentences]

    def translate(self, words: Iterable[str]) -> dict[str, str]:
        """Return each word's modern form. One that cannot be read or translated is copied."""
        forms = {word: word for word in words}
        sources = {
            word: ids
            for word in forms
            if 0 < len(word) <= LONGEST_WORD and (ids := self.vocabulary.encode(word))
        }
        by_length = sorted(sources, key=lambda word: len(sources[word]))
        for start in range(0, len(by_length), _WORDS_AT_ONCE):
            batch = by_length[start : start + _WORDS_AT_ONCE]
            outputs = translate(self.network, [sources[word] for word in batch], self.design.beam)
            for word, ids in zip(batch, outputs, strict=True):
                forms[word] = self.vocabulary.decode(ids or ()).strip() or word
        return forms

    def save(self, path: StrPath) -> None:
        """Write the model to one file."""
        header = {
            "design": self.design.model_dump(),
            "pieces": self.vocabulary.pieces,
            "codes": self.vocabulary.codes,
        }
        save_archive(path, _KIND, header, self.network.weights())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        header, weights = load_archive(path, _KIND)
        design = Design.model_validate(header["design"])
        network = new_network(len(header["pieces"]), design, seed=0)
        network.set_weights(weights)
        return cls(design, Vocabulary(header["pieces"], header["codes"]), network)

"""The trained adaptive model."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from respell.arrays import row_of_each
from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.candidates import Candidates
from respell.models.adaptive.corpus import Text, Types
from respell.models.adaptive.features import extract
from respell.models.adaptive.generative import CandidateCache, Generative
from respell.models.adaptive.lookup import find_words
from respell.models.adaptive.ranker import Network, rank
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.storage import flatten, read_folder, unflatten, write_folder
from respell.models.adaptive.strings import pack
from respell.models.base import Alternative, Prediction
from respell.text.casing import lower, restore_case

_BATCH_TOKENS = 20_000
_MOST_ALTERNATIVES = 4
_LEAST_ALTERNATIVE = 0.01


class AdaptiveModel:
    """Normalizes tokens of any case to lower-case words; numbers and punctuation are copied."""

    def __init__(
        self,
        language: str,
        alphabet: Alphabet,
        generative: Generative,
        network: Network,
        fixed: Mapping[str, tuple[str, float]],
        settings: AdaptiveSettings,
    ) -> None:
        self.language = language
        self.threads = 1
        """How many threads may search for the candidates of new words."""
        self._alphabet, self._generative, self._network = alphabet, generative, network
        self._fixed = {word: Prediction(*entry) for word, entry in fixed.items()}
        self._settings = settings
        self._candidates = CandidateCache(generative, settings)

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return one prediction for each token. A sentence's result does not depend on others."""
        predictions = chain.from_iterable(map(self._normalize_batch, _batches(sentences)))
        return [list(islice(predictions, len(sentence))) for sentence in sentences]

    def read(
        self, sentences: Sequence[Sequence[str]], joinable: Sequence[Sequence[bool]]
    ) -> list[list[Prediction]]:
        """Like `normalize`, but in the final case."""
        return [
            [self._cased(*pair) for pair in zip(predictions, tokens, strict=True)]
            for predictions, tokens in zip(self.normalize(sentences), sentences, strict=True)
        ]

    def _cased(self, prediction: Prediction, token: str) -> Prediction:
        word, confidence, others = prediction
        cased = (Alternative(restore_case(w, token, self.language), p) for w, p in others)
        return Prediction(restore_case(word, token, self.language), confidence, tuple(cased))

    def frequency(self, word: str) -> float:
        """Return the share of modern running words that are `word` in any case; 0 if unknown."""
        lexicon = self._generative.finder.lexicon
        symbols = self._alphabet.encode(lower(word, self.language))
        number = find_words(lexicon.trie, pack([symbols]))[0] if symbols else -1
        return float(lexicon.probability[number]) if number >= 0 else 0.0

    def _normalize_batch(self, sentences: Sequence[Sequence[str]]) -> list[Prediction]:
        types = Types(self._alphabet, self.language)
        text, words = types.read(sentences)
        ranked: dict[int, Prediction] = {}
        if len(words):
            table = self._candidates.columns(types.strings(), self.threads)
            ranked = dict(zip(words.tolist(), self._rank(table, text), strict=True))
        return [
            self._fixed.get(lower(token, self.language)) or ranked.get(at) or Prediction(token, 1.0)
            for at, token in enumerate(chain.from_iterable(sentences))
        ]

    def _rank(self, table: Candidates, text: Text) -> Iterator[Prediction]:
        features = extract(self._generative, table, text, self._settings)
        probabilities = rank(self._network, features.values, features.starts)
        token = row_of_each(features.starts)
        peaks = np.maximum.reduceat(probabilities, features.starts[:-1])
        cells = np.flatnonzero(probabilities >= np.minimum(peaks, _LEAST_ALTERNATIVE)[token])
        cells = cells[np.lexsort((-probabilities[cells], token[cells]))]

        decode = cache(lambda row: self._alphabet.decode(table.forms, row))
        words = map(decode, features.candidate[cells].tolist())
        forms = map(Alternative, words, probabilities[cells].tolist())
        for count in np.bincount(token[cells]).tolist():
            best, *others = islice(forms, count)
            yield Prediction(*best, tuple(others[:_MOST_ALTERNATIVES]))

    def save(self, folder: Path) -> None:
        """Write the model as a folder of JSON and arrays."""
        description = {
            "language": self.language,
            "alphabet": self._alphabet.characters,
            "settings": self._settings.model_dump(mode="json"),
            "fixed": {word: fixed[:2] for word, fixed in self._fixed.items()},
        }
        arrays = flatten(self._generative, "generative") | flatten(self._network, "ranker")
        write_folder(folder, description, arrays)

    @classmethod
    def load(cls, folder: Path) -> "AdaptiveModel":
        """Read a saved model."""
        description, arrays = read_folder(folder)
        return cls(
            description["language"],
            Alphabet(description["alphabet"]),
            unflatten(Generative, arrays, "generative"),
            unflatten(Network, arrays, "ranker"),
            description["fixed"],
            AdaptiveSettings(**description["settings"]),
        )


def _batches(sentences: Sequence[Sequence[str]]) -> Iterator[Sequence[Sequence[str]]]:
    first = tokens = 0
    for last, sentence in enumerate(sentences, 1):
        tokens += len(sentence)
        if tokens >= _BATCH_TOKENS or last == len(sentences):
            yield sentences[first:last]
            first, tokens = last, 0

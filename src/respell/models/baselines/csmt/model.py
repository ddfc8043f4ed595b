"""Each word is a sentence of letters, translated from historical to modern spelling."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from respell.arrays import Doubles
from respell.models.base import Prediction, TrainingData
from respell.models.baselines.csmt.decoder import Decoder, LanguageModels
from respell.models.baselines.csmt.phrases import PhraseTable
from respell.models.baselines.csmt.tuning import default_weights, tune
from respell.models.baselines.settings import CsmtSettings
from respell.models.baselines.word_list import repeated_words
from respell.modern.counts import ModernCounts
from respell.modern.letter_ngrams import LetterNgrams, train_letter_ngrams

_LMPLZ_MEMORY_MB = 200


def train_word_list_ngrams(
    modern: ModernCounts, min_count: int, count_exponent: float, order: int
) -> LetterNgrams:
    """Estimate the language model that needs no labels: of the modern word list's letters."""
    words = repeated_words(modern, min_count, count_exponent)
    return train_letter_ngrams(words, order, _LMPLZ_MEMORY_MB)


class Translator:
    """Monotone phrase-based translation of letters, with two language models."""

    def __init__(self, table: PhraseTable, models: LanguageModels, weights: Doubles) -> None:
        self._table, self.models = table, models
        self.weights = weights
        """In the order of `decoder.FEATURES`."""

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return one prediction for each token of each sentence."""
        types = list(dict.fromkeys(chain.from_iterable(sentences)))
        best = Decoder(types, self._table, self.models).translate(self.weights, 1).outputs
        # Phrases can put a space at the edge of a word, or delete all of it.
        forms = {word: output.strip(" ") or word for word, output in zip(types, best, strict=True)}
        return [[Prediction(forms[word]) for word in words] for words in sentences]


class CsmtStyle(Translator):
    """A translator that is trained as it is made."""

    def __init__(
        self, data: TrainingData, word_list: LetterNgrams | None, settings: CsmtSettings
    ) -> None:
        """Learn phrases and a language model from the labels, and tune the weights on dev."""
        pairs = list(data.labels())
        table = PhraseTable(Counter(pairs), settings)
        models = (
            train_letter_ngrams((pair.modern for pair in pairs), settings.order),
            train_letter_ngrams([], settings.order) if word_list is None else word_list,
        )
        gold: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for historical, modern in chain.from_iterable(data.dev):
            gold[historical][modern] += 1
        weights = default_weights()
        if gold and settings.tuning_rounds:
            decoder = Decoder(list(gold), table, models)
            weights = tune(decoder, list(gold.values()), settings.tuning_rounds, settings.beam)
        super().__init__(table, models, weights)

"""The `csmt-style` and `adaptive` cells under `tang`, whose tokens keep case and punctuation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

from respell.experiment.catalog import Catalog
from respell.experiment.config import Cell
from respell.experiment.steps.predict import Predict
from respell.experiment.systems.adaptive import TrainAdaptive, plan_adaptive
from respell.experiment.systems.baselines import TrainCsmt, plan_csmt
from respell.formats.pairs import Pair
from respell.models.base import Normalizer, Prediction, TrainingData
from respell.models.baselines.lookup import Lookup
from respell.text.casing import lower
from respell.text.tokens import is_spelled, plain_form
from respell.text.typography import set_like

Sentences = Sequence[Sequence[str]]


class AsWritten:
    """Shows a model plain lower-case tokens, and sets its answers the way the tokens were set."""

    def __init__(
        self, train: Callable[[TrainingData], Normalizer], data: TrainingData, language: str
    ) -> None:
        self._language = language
        labelled, dev = (
            [[Pair(*map(self._shown, pair)) for pair in sentence] for sentence in part]
            for part in (data.labelled, data.dev)
        )
        self._model = train(TrainingData(labelled=labelled, dev=dev))

    def normalize(self, sentences: Sentences) -> list[list[Prediction]]:
        """Return one prediction for each token of each sentence."""
        answers = self._model.normalize([list(map(self._shown, tokens)) for tokens in sentences])
        return [
            [
                Prediction(set_like(answer.word, token, self._language), answer.confidence)
                for token, answer in zip(*sentence, strict=True)
            ]
            for sentence in zip(sentences, answers, strict=True)
        ]

    def _shown(self, token: str) -> str:
        return lower(plain_form(token), self._language)


class WordsOnly:
    """Keeps punctuation and numbers from a model: each gets its most frequent label, or stays."""

    def __init__(self, train: Callable[[TrainingData], Normalizer], data: TrainingData) -> None:
        self._labels = Lookup(chain.from_iterable(data.labelled)).table
        labelled, dev = (
            [[pair for pair in sentence if is_spelled(pair.historical)] for sentence in part]
            for part in (data.labelled, data.dev)
        )
        self._model = train(TrainingData(labelled=labelled, dev=dev))

    def normalize(self, sentences: Sentences) -> list[list[Prediction]]:
        """Return one prediction for each token of each sentence."""
        words = [list(filter(is_spelled, tokens)) for tokens in sentences]
        answers = chain.from_iterable(self._model.normalize(words))
        return [
            [next(answers) if is_spelled(t) else Prediction(self._labels.get(t, t)) for t in tokens]
            for tokens in sentences
        ]


@dataclass(frozen=True)
class TrainCasedCsmt(TrainCsmt):
    """Train csmt-style on what its modern word list has too: lower-case words."""

    language: str

    def train(self, data: TrainingData) -> Normalizer:
        """Train on the labels, and tune on dev."""
        train = super().train
        return AsWritten(lambda lowered: WordsOnly(train, lowered), data, self.language)


@dataclass(frozen=True)
class TrainCasedAdaptive(TrainAdaptive):
    """Train the adaptive model, which itself sets punctuation and numbers aside."""

    def train(self, data: TrainingData) -> Normalizer:
        """Train on the labels, and fit the ranker on dev."""
        return AsWritten(super().train, data, self.language)


def plan_cased_csmt(catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of a `csmt-style` cell."""
    arguments = _on_raw_split(plan_csmt(catalog, cell), catalog, cell)
    return TrainCasedCsmt(**arguments, language=catalog.corpora[cell.corpus].language)


def plan_cased_adaptive(catalog: Catalog, cell: Cell) -> Predict:
    """Return the step of an `adaptive` cell."""
    return TrainCasedAdaptive(**_on_raw_split(plan_adaptive(catalog, cell), catalog, cell))


def _on_raw_split(step: Predict, catalog: Catalog, cell: Cell) -> dict[str, Any]:
    arguments = {field.name: getattr(step, field.name) for field in fields(step)}
    return arguments | {"split": catalog.raw_split(cell.corpus, cell.n, cell.seed)}

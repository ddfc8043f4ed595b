"""A model's answer to a token table, in columns."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Protocol, Self, overload, runtime_checkable

import numpy as np

from respell.arrays import Bools, Doubles, Longs
from respell.models.base import Alternative, Normalizer, Prediction, Reader
from respell.text.table import Flag, TokenTable, gather, intern, text_keys


def no_alternatives(token: int) -> tuple[Alternative, ...]:
    """Stand in for the alternatives of a model that has none."""
    return ()


@dataclass(frozen=True, eq=False)
class Predictions(Sequence[Prediction]):
    """A row for each token of a table. Indexing and iterating make `Prediction` objects."""

    strings: Sequence[str]
    """The modern forms. They need not be distinct, or all be used."""
    forms: Longs
    """For each token, the index of its form. That of a merged token is the empty string."""
    confidences: Doubles
    """NaN where the model estimates none."""
    alternatives: Callable[[int], tuple[Alternative, ...]] = no_alternatives
    """Makes those of one token, the likeliest first. Writing a text asks for next to none."""

    @classmethod
    def of(cls, predictions: Sequence[Prediction]) -> Self:
        """Put objects into columns."""
        strings, forms = intern([prediction.word for prediction in predictions])
        confidences = np.array([prediction.confidence for prediction in predictions], np.float64)
        return cls(strings, forms, confidences, lambda token: predictions[token].alternatives)

    def __len__(self) -> int:
        return len(self.forms)

    @overload
    def __getitem__(self, token: int) -> Prediction: ...
    @overload
    def __getitem__(self, token: slice) -> list[Prediction]: ...
    def __getitem__(self, token: int | slice) -> Prediction | list[Prediction]:
        if isinstance(token, slice):
            return [self[at] for at in range(len(self))[token]]
        token = range(len(self))[token]
        word, confidence = self.word(token), float(self.confidences[token])
        return Prediction(word, _or_none(confidence), self.alternatives(token))

    def __iter__(self) -> Iterator[Prediction]:
        confidences = map(_or_none, self.confidences.tolist())
        return map(Prediction, self.words(), confidences, map(self.alternatives, range(len(self))))

    @cached_property
    def keys(self) -> Longs:
        """The `text_keys` of the strings."""
        return text_keys(self.strings)

    def word(self, token: int) -> str:
        """Return the modern form of one token."""
        return self.strings[int(self.forms[token])]

    def words(self) -> list[str]:
        """Return the modern form of each token."""
        return gather(self.strings, self.forms)

    def where(self, test: Callable[[str], object]) -> Bools:
        """Tell for each token whether its form passes `test`, which is called once a string."""
        return np.fromiter(map(test, self.strings), np.bool_, len(self.strings))[self.forms]

    def pairs(self, table: TokenTable, tokens: Bools) -> tuple[list[str], list[str], Longs]:
        """Return the distinct pairs of a form and its token among `tokens`, and each one's."""
        pairs = self.forms[tokens] * len(table.strings) + table.types[tokens]
        distinct, numbers = np.unique(pairs, return_inverse=True)
        forms, types = np.divmod(distinct, max(len(table.strings), 1))
        return gather(self.strings, forms), gather(table.strings, types), numbers

    def without_unused_forms(self) -> "Predictions":
        """Return the same predictions over just the strings that they use."""
        is_used = np.bincount(self.forms, minlength=len(self.strings)) > 0
        strings = gather(self.strings, np.flatnonzero(is_used))
        return replace(self, strings=strings, forms=(np.cumsum(is_used) - 1)[self.forms])

    def select(self, tokens: Longs) -> "Predictions":
        """Return the predictions of some tokens."""
        forms, confidences = self.forms[tokens], self.confidences[tokens]
        return Predictions(
            self.strings, forms, confidences, lambda row: self.alternatives(int(tokens[row]))
        )

    def spread(self, table: TokenTable, tokens: Bools) -> "Predictions":
        """Take these for the predictions of `tokens`. The table's other tokens stay as they are."""
        if len(self) == len(table):
            return self
        forms, confidences = table.types + len(self.strings), np.ones(len(table))
        forms[tokens], confidences[tokens] = self.forms, self.confidences
        rows = np.cumsum(tokens) - 1

        def alternatives(token: int) -> tuple[Alternative, ...]:
            return self.alternatives(int(rows[token])) if tokens[token] else ()

        return Predictions([*self.strings, *table.strings], forms, confidences, alternatives)

    def updated(
        self,
        words: Mapping[int, str],
        confidences: Sequence[float] | Doubles,
        alternatives: Callable[[int], tuple[Alternative, ...]] = no_alternatives,
    ) -> "Predictions":
        """Return a copy in which some tokens have other words, confidences and alternatives."""
        if not words:
            return self
        tokens, forms, new_confidences = list(words), self.forms.copy(), self.confidences.copy()
        forms[tokens] = len(self.strings) + np.arange(len(tokens))
        new_confidences[tokens] = confidences
        return Predictions(
            [*self.strings, *words.values()],
            forms,
            new_confidences,
            lambda token: (alternatives if token in words else self.alternatives)(token),
        )

    def replaced(self, changes: Mapping[int, Prediction]) -> "Predictions":
        """Like `updated`, from objects."""
        return self.updated(
            {token: change.word for token, change in changes.items()},
            np.array([change.confidence for change in changes.values()], np.float64),
            lambda token: changes[token].alternatives,
        )

    def rewritten(
        self, table: TokenTable, tokens: Bools, rewrite: Callable[[str, str], str]
    ) -> "Predictions":
        """Pass the forms of `tokens` through `rewrite(form, token)`, once a distinct pair."""
        if not tokens.any():
            return self
        old, types, numbers = self.pairs(table, tokens)
        words = map(rewrite, old, types)
        forms = self.forms.copy()
        forms[tokens] = len(self.strings) + numbers

        def alternatives(token: int) -> tuple[Alternative, ...]:
            others = self.alternatives(token)
            if not others or not tokens[token]:
                return others
            return tuple(Alternative(rewrite(word, table.text(token)), p) for word, p in others)

        return Predictions([*self.strings, *words], forms, self.confidences, alternatives)


@runtime_checkable
class TableReader(Protocol):
    """A `Reader` that works on columns, and so makes no object for a token."""

    def read_table(self, table: TokenTable) -> Predictions:
        """Do what `Reader.read` does. Only a token with `Flag.JOINABLE` may be merged."""
        ...


def predict(system: Normalizer, table: TokenTable) -> Predictions:
    """Return a system's prediction for each token, by the best method that it has."""
    if isinstance(system, TableReader):
        return system.read_table(table)
    sentences = table.by_sentence(table.texts())
    if isinstance(system, Reader):
        answers = system.read(sentences, table.by_sentence(table.has(Flag.JOINABLE).tolist()))
    else:
        answers = system.normalize(sentences)
    if list(map(len, answers)) != list(map(len, sentences)):
        raise ValueError(f"{type(system).__name__} did not give one prediction for each token")
    return Predictions.of(list(chain.from_iterable(answers)))


def _or_none(confidence: float) -> float | None:
    return None if math.isnan(confidence) else confidence

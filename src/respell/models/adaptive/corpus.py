"""Sentences as numbers: each distinct word is a type, numbered as it first appears."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from respell.arrays import Longs, gather_rows, row_of_each, starts_of
from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.strings import Strings, pack
from respell.text.casing import lower

NOT_A_WORD = -1
EDGE = 0
"""The key of what lies before and after a sentence."""


class Text(NamedTuple):
    """The words of some sentences, without their punctuation and numbers."""

    types: Longs
    starts: Longs

    @property
    def type_count(self) -> int:
        """How many types there are up to the highest in this text."""
        return int(self.types.max(initial=-1)) + 1

    def select(self, sentences: Longs) -> tuple["Text", Longs]:
        """Return the chosen sentences, and where their tokens stand in this text."""
        tokens, starts = gather_rows(self.starts, sentences)
        return Text(self.types[tokens], starts), tokens

    def neighbours(self, keys: Longs) -> tuple[Longs, Longs]:
        """Given a key for each token, return the keys before and after each token."""
        before, after = np.roll(keys, 1), np.roll(keys, -1)
        filled = np.diff(self.starts) > 0
        before[self.starts[:-1][filled]] = after[self.starts[1:][filled] - 1] = EDGE
        return before, after


class Types:
    """Numbers tokens, whatever their case."""

    def __init__(self, alphabet: Alphabet, language: str) -> None:
        self._alphabet, self._language = alphabet, language
        self._of_token: dict[str, int] = {}
        self._of_word: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._of_word)

    def number(self, token: str) -> int:
        """Return the token's type, or `NOT_A_WORD`."""
        number = self._of_token.get(token)
        if number is None:
            word = self._alphabet.encode_nearest(lower(token, self._language))
            number = self._of_word.setdefault(word, len(self)) if word else NOT_A_WORD
            self._of_token[token] = number
        return number

    def encode_modern(self, form: str) -> bytes | None:
        """Return the symbols of a label, or None if no candidate can be that."""
        return self._alphabet.encode(lower(form, self._language))

    def read(self, sentences: Iterable[Sequence[str]]) -> tuple[Text, Longs]:
        """Return the sentences' words, and where they stand among all the tokens."""
        numbered = [list(map(self.number, sentence)) for sentence in sentences]
        types = np.array([number for sentence in numbered for number in sentence], np.int64)
        words = np.flatnonzero(types != NOT_A_WORD)
        sentence = row_of_each(starts_of(list(map(len, numbered))))[words]
        return Text(types[words], starts_of(np.bincount(sentence, minlength=len(numbered)))), words

    def strings(self) -> Strings:
        """Return the types so far."""
        return pack(list(self._of_word))

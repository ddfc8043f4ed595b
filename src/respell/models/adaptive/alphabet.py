"""From text to the symbols that kernels read, and back."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import regex

from respell.arrays import Longs, starts_of
from respell.models.adaptive.strings import LONGEST_WORD, Strings

_RESERVED = "\0 -"
_MOST_SYMBOLS = 255
_LETTER = regex.compile(r"[\p{L}\p{Co}]")
_DIGIT_OR_CONTROL = regex.compile(r"[\p{Nd}\p{Cc}]")


def taken_apart(text: str) -> str:
    """Write diacritics as symbols of their own.

    What is learned of the tilde in `ẽ` then holds for `õ`, and Hangul needs few symbols.
    """
    return unicodedata.normalize("NFD", text)


def is_word(token: str) -> bool:
    """Tell words from punctuation, numbers and strings too long to be words."""
    return len(token) <= LONGEST_WORD and (
        token.isalpha() or (bool(_LETTER.search(token)) and not _DIGIT_OR_CONTROL.search(token))
    )


class Alphabet:
    """The characters that a model knows, in the order of their symbols."""

    def __init__(self, characters: str) -> None:
        self.characters = characters
        self._known = frozenset(characters)
        self._symbols = {ord(character): symbol for symbol, character in enumerate(characters)}

    @classmethod
    def of(cls, modern: Iterable[str], historical: Mapping[str, int]) -> "Alphabet":
        """Take the modern letters, then as many historical ones as fit, the commonest first."""
        others = (character for character, _ in Counter(historical).most_common())
        letters = (letter for letter in [*modern, *others] if not _DIGIT_OR_CONTROL.match(letter))
        return cls("".join(dict.fromkeys([*_RESERVED, *letters]))[:_MOST_SYMBOLS])

    def __len__(self) -> int:
        return len(self.characters)

    def encode(self, word: str) -> bytes | None:
        """Return the word's symbols, or None if it has characters that the alphabet lacks."""
        word = taken_apart(word)
        is_spellable = self._known.issuperset(word) and is_word(word)
        return word.translate(self._symbols).encode("latin-1") if is_spellable else None

    def encode_all(self, words: Sequence[str]) -> tuple[Strings, Longs]:
        """Encode those of a million words that `encode` would, and return which they are."""
        text = taken_apart("\n".join([*words, ""]))
        points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
        table = np.full(sys.maxunicode + 1, _MOST_SYMBOLS, np.uint8)
        table[list(self._symbols)[1:]] = range(1, len(self))
        is_letter = np.zeros(_MOST_SYMBOLS + 1, np.bool_)
        is_letter[: len(self)] = list(map(is_word, self.characters))

        symbols, is_end = table[points], points == ord("\n")
        starts = np.append(0, np.flatnonzero(is_end) + 1)
        lengths = np.diff(starts) - 1
        has_letter = np.logical_or.reduceat(is_letter[symbols], starts[:-1])
        has_other = np.logical_or.reduceat((symbols == _MOST_SYMBOLS) & ~is_end, starts[:-1])
        is_kept = has_letter & ~has_other & (lengths <= LONGEST_WORD)
        kept = symbols[np.repeat(is_kept, lengths + 1) & ~is_end]
        return Strings(kept, starts_of(lengths[is_kept])), np.flatnonzero(is_kept)

    def encode_nearest(self, word: str) -> bytes | None:
        """Encode a historical word, dropping unknown marks and reading an unknown `ſ` as `s`."""
        return self.encode(word) or self.encode("".join(map(self._nearest, taken_apart(word))))

    def _nearest(self, character: str) -> str:
        if character in self._known:
            return character
        is_mark = unicodedata.category(character) in ("Mn", "Cf")
        return "" if is_mark else unicodedata.normalize("NFKD", character)

    def decode(self, strings: Strings, row: int) -> str:
        """Return one word as text."""
        symbols = strings.symbols[strings.starts[row] : strings.starts[row + 1]]
        text = symbols.tobytes().decode("latin-1").translate(self.characters)
        return unicodedata.normalize("NFC", text)

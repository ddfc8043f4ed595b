"""Words as strings of one-byte symbols, which is how the kernels see them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import regex

from respell.arrays import Bytes, Ints, Longs, gather_rows, starts_of
from respell.kernels import inline_kernel, kernel

BOUNDARY = 0
"""The symbol before and after every word."""
SPACE = 1
HYPHEN = 2
LONGEST_WORD = 48

_RESERVED = "\0 -"
_MOST_SYMBOLS = 255
_HANGUL = regex.compile(r"[\uac00-\ud7a3]+")
_LETTER = regex.compile(r"[\p{L}\p{Co}]")
_DIGIT = regex.compile(r"[\p{Nd}\0]")


class Strings(NamedTuple):
    """Many words in one array."""

    symbols: Bytes
    starts: Longs


def pack(words: Sequence[bytes]) -> Strings:
    """Lay encoded words end to end."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    return Strings(np.frombuffer(bytearray().join(words), np.uint8), starts_of(lengths))


def select(strings: Strings, rows: Ints | Longs) -> Strings:
    """Return the chosen words."""
    items, starts = gather_rows(strings.starts, rows)
    return Strings(strings.symbols[items], starts)


def concatenate(parts: Sequence[Strings]) -> Strings:
    """Return the words of all the parts."""
    lengths = np.concatenate([np.diff(part.starts) for part in parts])
    return Strings(np.concatenate([part.symbols for part in parts]), starts_of(lengths))


@inline_kernel
def span(strings: Strings, row: int) -> slice:
    """Return where word `row` lies in `strings.symbols`."""
    return slice(strings.starts[row], strings.starts[row + 1])


@inline_kernel
def key_of(word: Bytes) -> int:
    """Return a 64-bit hash that stands for the word in tables."""
    key = 0x2545F4914F6CDD1D
    for symbol in word:
        key = (key ^ (key >> 29) ^ np.int64(symbol)) * 0x5851F42D4C957F2D
    return key


@kernel
def keys_of(strings: Strings) -> Longs:
    """Return the key of each word."""
    keys = np.empty(len(strings.starts) - 1, np.int64)
    for row in range(len(keys)):
        keys[row] = key_of(strings.symbols[span(strings, row)])
    return keys


def letters_of(text: str) -> str:
    """Take Hangul syllables apart: there are thousands of them, but only dozens of letters."""
    return _HANGUL.sub(lambda run: unicodedata.normalize("NFD", run[0]), text)


def is_word(token: str) -> bool:
    """Tell words from punctuation, numbers and strings too long to be words."""
    return len(token) <= LONGEST_WORD and (
        token.isalpha() or (bool(_LETTER.search(token)) and not _DIGIT.search(token))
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
        return cls("".join(dict.fromkeys([*_RESERVED, *modern, *others]))[:_MOST_SYMBOLS])

    def __len__(self) -> int:
        return len(self.characters)

    def encode(self, word: str) -> bytes | None:
        """Return the word's symbols, or None if it has characters that the alphabet lacks."""
        if not self._known.issuperset(word):
            word = letters_of(word)
            if not self._known.issuperset(word):
                return None
        return word.translate(self._symbols).encode("latin-1") if is_word(word) else None

    def encode_nearest(self, word: str) -> bytes | None:
        """Encode a historical word, reading an unknown letter as its plain form (ẽ as e)."""
        return self.encode(word) or self.encode("".join(map(self._nearest, letters_of(word))))

    def _nearest(self, character: str) -> str:
        if character in self._known:
            return character
        parts = unicodedata.normalize("NFKD", character)
        return "".join(part for part in parts if unicodedata.category(part) not in ("Mn", "Cf"))

    def decode(self, strings: Strings, row: int) -> str:
        """Return one word as text."""
        symbols = strings.symbols[strings.starts[row] : strings.starts[row + 1]]
        text = symbols.tobytes().decode("latin-1").translate(self.characters)
        return unicodedata.normalize("NFC", text)

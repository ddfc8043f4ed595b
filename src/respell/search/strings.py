"""Many words in one array, which is how the kernels see them.

The symbols are the bytes of a model's alphabet, or else code points or other numbers of letters.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from respell.arrays import Bools, Bytes, Ints, Longs, starts_of
from respell.kernels import inline_kernel, kernel

BOUNDARY = 0
"""The symbol before and after every word."""
SPACE = 1
HYPHEN = 2
LONGEST_WORD = 56

Symbols = NDArray[Any]


class Strings(NamedTuple):
    """Word `i` is `symbols[starts[i]:starts[i + 1]]`."""

    symbols: Symbols
    starts: Longs


def pack(words: Sequence[bytes]) -> Strings:
    """Lay encoded words end to end."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    return Strings(np.frombuffer(bytearray().join(words), np.uint8), starts_of(lengths))


def pack_text(words: Sequence[str]) -> Strings:
    """Lay the words' code points end to end."""
    encoded = bytearray("".join(words), "utf-32-le", "surrogatepass")
    return Strings(np.frombuffer(encoded, np.int32), starts_of([len(word) for word in words]))


def unpack_text(strings: Strings) -> list[str]:
    """Return the words that `pack_text` was given."""
    text = strings.symbols.tobytes().decode("utf-32-le", "surrogatepass")
    return [text[start:end] for start, end in pairwise(strings.starts.tolist())]


def select(strings: Strings, rows: Ints | Longs) -> Strings:
    """Return the chosen words."""
    return pieces(strings.symbols, strings.starts[:-1][rows], strings.starts[1:][rows])


def cut_out(strings: Strings, rows: Longs, first: Longs, last: Longs) -> Strings:
    """Return the symbols `first[i]:last[i]` of each word `rows[i]`."""
    starts = strings.starts[rows]
    return pieces(strings.symbols, starts + first, starts + last)


def pieces(symbols: Symbols, first: Longs, last: Longs) -> Strings:
    """Return the words `symbols[first[i]:last[i]]`."""
    starts = starts_of(last - first)
    words = Strings(np.empty(starts[-1], symbols.dtype), starts)
    _copy_pieces(symbols, first, words)
    return words


@kernel
def _copy_pieces(symbols: Symbols, first: Longs, pieces: Strings) -> None:
    for row in range(len(first)):
        shift = first[row] - pieces.starts[row]
        for at in range(pieces.starts[row], pieces.starts[row + 1]):
            pieces.symbols[at] = symbols[at + shift]


def concatenate(parts: Sequence[Strings]) -> Strings:
    """Return the words of all the parts."""
    lengths = np.concatenate([np.diff(part.starts) for part in parts])
    return Strings(np.concatenate([part.symbols for part in parts]), starts_of(lengths))


@inline_kernel
def span(strings: Strings, row: int) -> slice:
    """Return where word `row` lies in `strings.symbols`."""
    return slice(strings.starts[row], strings.starts[row + 1])


@inline_kernel
def symbol_at(word: Bytes, position: int) -> int:
    """Return a symbol of the word, or the boundary outside it."""
    return int(np.int64(word[position])) if 0 <= position < len(word) else BOUNDARY


def backwards(strings: Strings) -> Strings:
    """Return each word from its last symbol to its first."""
    mirrored = len(strings.symbols) - strings.starts
    return pieces(strings.symbols[::-1].copy(), mirrored[1:], mirrored[:-1])


@inline_kernel
def scrambled(key: int) -> int:
    """Multiply by a large odd number. In a kernel, only unsigned numbers may overflow."""
    return int(np.int64(np.uint64(key) * np.uint64(0x5851F42D4C957F2D)))


@inline_kernel
def key_after(key: int, symbol: int) -> int:
    """Return the key of a word that is one symbol longer."""
    return scrambled(key ^ int(np.int64(np.uint64(key) >> np.uint64(29))) ^ symbol)


@inline_kernel
def key_of(word: Bytes) -> int:
    """Return a 64-bit hash that stands for the word in tables."""
    key = 0x2545F4914F6CDD1D
    for symbol in word:
        key = key_after(key, symbol)
    return key


@kernel
def keys_of(strings: Strings) -> Longs:
    """Return the key of each word."""
    keys = np.empty(len(strings.starts) - 1, np.int64)
    for row in range(len(keys)):
        keys[row] = key_of(strings.symbols[span(strings, row)])
    return keys


def sorted_order(strings: Strings) -> Longs:
    """Return the stable order that sorts words of bytes, comparing a few symbols at a time."""
    order = np.arange(len(strings.starts) - 1)
    # The places in `order` that are still tied, and for each the number of its run of ties.
    places, runs, depth = order.copy(), np.zeros_like(order), 0
    while len(places):
        width = (63 - int(runs[-1]).bit_length()) // 8
        keys = _extended(runs, strings, order[places], depth, width)
        by_key = np.argsort(keys, kind="stable")
        order[places], keys = order[places][by_key], keys[by_key]
        runs = np.cumsum(np.diff(keys, prepend=-1) != 0)
        is_tied = (np.bincount(runs)[runs] > 1) & (keys & 0xFF != BOUNDARY)
        places, runs, depth = places[is_tied], runs[is_tied], depth + width
    return order


@kernel
def _extended(keys: Longs, strings: Strings, rows: Longs, depth: int, width: int) -> Longs:
    """Shift `width` symbols of each word into its key."""
    for at in range(len(rows)):
        word = strings.symbols[span(strings, rows[at])]
        for position in range(depth, depth + width):
            keys[at] = keys[at] << 8 | symbol_at(word, position)
    return keys


def run_together(strings: Strings, rows: Longs) -> Strings:
    """Return a word for each row of the matrix `rows`: the words that it names, end to end."""
    parts = select(strings, rows.ravel())
    return Strings(parts.symbols, parts.starts[:: rows.shape[1]].copy())


def has_any(strings: Strings, symbols: list[int]) -> Bools:
    """Tell which words have one of the symbols."""
    seen = starts_of(np.isin(strings.symbols, symbols).astype(np.int64))
    return np.asarray(np.diff(seen[strings.starts]) > 0)

"""Number the chunks of a text: what stands between ASCII spaces and line ends."""

import numpy as np

from respell.arrays import Bytes, Ints, Longs
from respell.kernels import inline_kernel, kernel

LINE_FEED = 0
"""The number of a line feed, which is a chunk of its own."""

_SPACE, _NEWLINE = 32, 10


class ChunkNumbers:
    """Numbers chunks from 1 as they first appear, knowing them by a 64-bit hash."""

    def __init__(self) -> None:
        self._table = np.zeros((1, 2), np.int64)
        self.count = 1

    def read(self, text: str) -> tuple[Ints, list[str]]:
        """Return the number of each chunk of some whole lines, and the chunks that are new."""
        encoded = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
        # At most every second byte starts a chunk, so the table stays under two thirds full.
        most = self.count + len(encoded) // 2
        if 2 * len(self._table) < 3 * most:
            self._table = _grown(self._table, 1 << (3 * most // 2).bit_length())
        numbers, unseen = _number(encoded, self._table, self.count)
        chunks = unseen.tobytes().decode(errors="surrogatepass").split(" ")[:-1]
        self.count += len(chunks)
        return numbers, chunks


@inline_kernel
def _slot(table: Longs, key: int) -> int:
    """Find a key's row of the table, which holds the key and its number; or else a free row."""
    mask = len(table) - 1
    slot = (key * 0x5851F42D4C957F2D >> 32) & mask
    while table[slot, 1] != 0 and table[slot, 0] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _grown(table: Longs, size: int) -> Longs:
    larger = np.zeros((size, 2), np.int64)
    for row in range(len(table)):
        if table[row, 1] != 0:
            slot = _slot(larger, table[row, 0])
            larger[slot, 0], larger[slot, 1] = table[row, 0], table[row, 1]
    return larger


@kernel
def _number(text: Bytes, table: Longs, count: int) -> tuple[Ints, Bytes]:
    """Return the chunks' numbers, and the new chunks with a space after each."""
    numbers, unseen = np.empty(len(text), np.int32), np.empty(len(text), np.uint8)
    found = written = start = 0
    key = seed = 0x2545F4914F6CDD1D
    for at in range(len(text)):
        if text[at] != _SPACE and text[at] != _NEWLINE:
            key = (key ^ (key >> 29) ^ int(np.int64(text[at]))) * 0x5851F42D4C957F2D
            continue
        if at > start:
            slot = _slot(table, key)
            if table[slot, 1] == 0:
                table[slot, 0], table[slot, 1], count = key, count, count + 1
                for position in range(start, at + 1):
                    unseen[written] = text[position] if position < at else _SPACE
                    written += 1
            numbers[found], found = table[slot, 1], found + 1
        if text[at] == _NEWLINE:
            numbers[found], found = LINE_FEED, found + 1
        key, start = seed, at + 1
    return numbers[:found], unseen[:written]

"""Words as arrays of code points, and as a tree of letters that kernels can walk."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from respell.arrays import Ints, Longs, starts_of
from respell.kernels import inline_kernel

ROOT = 0
NO_NODE = -1
NO_LETTER = -1
_LETTER_BITS = 21


class Spellings(NamedTuple):
    """Many words in one array: word `i` is `letters[starts[i]:starts[i + 1]]`."""

    letters: Ints
    starts: Longs


def pack(words: Sequence[str]) -> Spellings:
    """Lay the words' code points end to end."""
    encoded = bytearray("".join(words), "utf-32-le", "surrogatepass")
    return Spellings(np.frombuffer(encoded, np.int32), starts_of([len(word) for word in words]))


def unpack(spellings: Spellings) -> list[str]:
    """Return the words that `pack` was given."""
    text = spellings.letters.tobytes().decode("utf-32-le", "surrogatepass")
    return [text[start:end] for start, end in pairwise(spellings.starts.tolist())]


class LetterTrie(NamedTuple):
    """A node for each prefix, ordered by length and then by code points."""

    letters: Ints
    """The last letter of each prefix. The root has NO_LETTER."""
    child_starts: Ints
    """The children of node `n` are the nodes from `child_starts[n]` up to `child_starts[n + 1]`."""


def build_trie(words: Spellings) -> tuple[LetterTrie, Longs]:
    """Return the trie of the words, and the node in which each of them ends."""
    lengths = np.diff(words.starts)
    nodes, unfinished = np.full(len(lengths), ROOT), np.arange(len(lengths))
    levels, size = [np.zeros(0, np.int64)], 1
    for depth in range(lengths.max(initial=0)):
        unfinished = unfinished[lengths[unfinished] > depth]
        arcs = nodes[unfinished] << _LETTER_BITS | words.letters[words.starts[unfinished] + depth]
        level, places = np.unique(arcs, return_inverse=True)
        nodes[unfinished] = size + places
        levels.append(level)
        size += len(level)
    parents, letters = np.divmod(np.concatenate(levels), 1 << _LETTER_BITS)
    child_starts = 1 + starts_of(np.bincount(parents, minlength=size))
    trie = LetterTrie(np.append(NO_LETTER, letters).astype(np.int32), child_starts.astype(np.int32))
    return trie, nodes


def spell(trie: LetterTrie, node: int) -> str:
    """Return the prefix that a node stands for."""
    backwards = []
    while node != ROOT:
        backwards.append(chr(trie.letters[node]))
        # A wider integer would have numpy convert the whole array.
        node = int(trie.child_starts.searchsorted(np.int32(node), "right")) - 1
    return "".join(reversed(backwards))


@inline_kernel
def child_of(trie: LetterTrie, node: int, letter: int) -> int:
    """Return the child with this letter, or NO_NODE."""
    low, high = int(trie.child_starts[node]), int(trie.child_starts[node + 1])
    while low < high:
        middle = (low + high) >> 1
        if trie.letters[middle] == letter:
            return middle
        if trie.letters[middle] < letter:
            low = middle + 1
        else:
            high = middle
    return NO_NODE

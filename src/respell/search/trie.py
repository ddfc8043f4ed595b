"""Words as a tree of letters that kernels can walk."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Floats, Ints, Longs, starts_of
from respell.kernels import inline_kernel, kernel
from respell.search.strings import BOUNDARY, Strings, Symbols, span, symbol_at

ROOT = 0
NO_NODE = -1
NO_LETTER = -1
_SYMBOL_BITS = 21


class Trie(NamedTuple):
    """A node for each prefix, ordered by length and then by symbols."""

    symbols: Symbols
    """The last symbol of each prefix. The root has NO_LETTER, or among bytes the boundary."""
    child_starts: Ints
    """The children of node `n` are the nodes from `child_starts[n]` up to `child_starts[n + 1]`."""

    @classmethod
    def of(cls, symbols: Symbols, degrees: Longs | Bytes) -> "Trie":
        """Link nodes, given how many children each has."""
        child_starts = np.ones(len(degrees) + 1, np.int32)
        child_starts[1:] = degrees
        return cls(symbols, np.cumsum(child_starts, out=child_starts))


def build_trie(words: Strings) -> tuple[Trie, Longs]:
    """Return the trie of words of code points, in any order, and the node in which each ends."""
    lengths = np.diff(words.starts)
    nodes, unfinished = np.full(len(lengths), ROOT), np.arange(len(lengths))
    levels, size = [np.zeros(0, np.int64)], 1
    for depth in range(lengths.max(initial=0)):
        unfinished = unfinished[lengths[unfinished] > depth]
        arcs = nodes[unfinished] << _SYMBOL_BITS | words.symbols[words.starts[unfinished] + depth]
        order = np.argsort(arcs, kind="stable")
        arcs, unfinished = arcs[order], unfinished[order]
        is_new = np.diff(arcs, prepend=-1) != 0
        nodes[unfinished] = size - 1 + np.cumsum(is_new)
        levels.append(arcs[is_new])
        size += len(levels[-1])
    arcs = np.concatenate(levels)
    symbols = np.append(NO_LETTER, arcs & ((1 << _SYMBOL_BITS) - 1)).astype(words.symbols.dtype)
    return Trie.of(symbols, np.bincount(arcs >> _SYMBOL_BITS, minlength=size)), nodes


def spell(trie: Trie, node: int) -> str:
    """Return the prefix that a node of a trie of code points stands for."""
    backwards = []
    while node != ROOT:
        backwards.append(chr(trie.symbols[node]))
        # A wider integer would have numpy convert the whole array.
        node = int(trie.child_starts.searchsorted(np.int32(node), "right")) - 1
    return "".join(reversed(backwards))


@inline_kernel
def child_of(trie: Trie, node: int, symbol: int) -> int:
    """Return the child with this symbol, or NO_NODE."""
    low = int(np.int64(trie.child_starts[node]))
    size = trie.child_starts[node + 1] - low
    while size > 1:  # A binary search with no branch that could be mispredicted.
        half = size >> 1
        low, size = low + half * (trie.symbols[low + half] <= symbol), size - half
    return low if size and trie.symbols[low] == symbol else NO_NODE


class WordIndex(NamedTuple):
    """A trie of weighted words of bytes. Each ends in a leaf with the boundary symbol."""

    trie: Trie
    parent: Ints
    word: Ints
    """For each node, the number of the first word below it. Words are numbered in sorted order."""
    look_ahead: Floats
    """For each node, the best weight below it."""

    @classmethod
    def of(cls, trie: Trie, weights: Floats) -> "WordIndex":
        """Index a trie, given the weight of each word."""
        parent, word = np.zeros((2, len(trie.symbols)), np.int32)
        index = cls(trie, parent, word, np.zeros(len(word), np.float32))
        _fill_index(index, weights)
        return index

    def weights(self) -> Floats:
        """Return the weight of each word."""
        leaves = np.flatnonzero(self.trie.symbols == BOUNDARY)[1:]
        weights = np.empty(len(leaves), np.float32)
        weights[self.word[leaves]] = self.look_ahead[leaves]
        return weights


def index_words(words: Strings, weights: Floats) -> WordIndex:
    """Index sorted, distinct words."""
    shared = np.empty(len(weights), np.int64)
    # A word adds a node at each depth from its first own symbol down to its leaf.
    steps = np.zeros(np.diff(words.starts).max(initial=0) + 2, np.int64)
    _compare_neighbours(words, shared, steps)
    places = 1 + starts_of(np.cumsum(steps))
    symbols, degrees = np.zeros(places[-1], np.uint8), np.zeros(places[-1], np.uint8)
    _add_nodes(words, shared, places, symbols, degrees)
    return WordIndex.of(Trie.of(symbols, degrees), weights)


@kernel
def _compare_neighbours(words: Strings, shared: Longs, steps: Longs) -> None:
    """Count the symbols that each word shares with the one before, and note where its nodes lie."""
    for row in range(len(shared)):
        word, depth = words.symbols[span(words, row)], 0
        before = words.symbols[words.starts[max(row - 1, 0)] : words.starts[row]]
        while depth < len(before) and before[depth] == word[depth]:
            depth += 1
        shared[row] = depth
        steps[depth] += 1
        steps[len(word) + 1] -= 1


@kernel
def _add_nodes(
    words: Strings, shared: Longs, places: Longs, symbols: Bytes, degrees: Bytes
) -> None:
    """`places` has the next free node of each depth, so a parent is the last one of its depth."""
    for row in range(len(shared)):
        word = words.symbols[span(words, row)]
        for depth in range(shared[row], len(word) + 1):
            degrees[places[depth - 1] - 1 if depth else ROOT] += 1
            symbols[places[depth]] = symbol_at(word, depth)
            places[depth] += 1


@kernel
def _fill_index(index: WordIndex, weights: Floats) -> None:
    (symbols, child_starts), parent, word, look_ahead = index
    # Loops over each node's few children would be mispredicted all the time, so there are none.
    for node in range(1, len(symbols)):
        if child_starts[node] < len(symbols):
            parent[child_starts[node]] += 1
    for node in range(1, len(symbols)):
        parent[node] += parent[node - 1]
    # First `word` counts the words below each node.
    for node in range(len(symbols) - 1, ROOT, -1):
        word[node] += symbols[node] == BOUNDARY
        word[parent[node]] += word[node]
    word[ROOT] = number = 0
    for node in range(1, len(symbols)):
        number = number if parent[node] == parent[node - 1] else word[parent[node]]
        word[node], number = number, number + word[node]
    for node in range(len(symbols) - 1, ROOT, -1):
        own = weights[word[node]] if symbols[node] == BOUNDARY else look_ahead[node]
        look_ahead[node], look_ahead[parent[node]] = own, max(look_ahead[parent[node]], own)
    look_ahead[ROOT] = 1.0


@inline_kernel
def word_ending_at(index: WordIndex, node: int) -> int:
    """Return the number of the word that a node spells, or -1."""
    first = index.trie.child_starts[node]
    is_word = first < index.trie.child_starts[node + 1] and index.trie.symbols[first] == BOUNDARY
    return int(np.int64(index.word[node])) if is_word else -1


@inline_kernel
def find_word(index: WordIndex, word: Bytes) -> int:
    """Return the word's number, or -1."""
    node = ROOT
    for position in range(len(word)):
        node = child_of(index.trie, node, symbol_at(word, position))
        if node == NO_NODE:
            return -1
    return word_ending_at(index, node)


@kernel
def find_words(index: WordIndex, words: Strings) -> Longs:
    """Return the number of each word, or -1."""
    numbers = np.empty(len(words.starts) - 1, np.int64)
    for row in range(len(numbers)):
        numbers[row] = find_word(index, words.symbols[span(words, row)])
    return numbers

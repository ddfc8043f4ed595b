"""Beam search through a trie for the words that the direct model would write for a source."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Doubles, Floats, Ints
from respell.kernels import inline_kernel, leaf_kernel, prefetch
from respell.models.adaptive.char_lm import (
    DEPTH,
    CharLM,
    Queries,
    ask,
    distribution,
    history_after,
    locate,
)
from respell.models.adaptive.edit_model import (
    DELETE,
    EditModel,
    edit_context,
    insertion,
    substitution,
)
from respell.models.adaptive.settings import SearchSettings
from respell.search.strings import BOUNDARY, LONGEST_WORD, SPACE, symbol_at
from respell.search.trie import ROOT, WordIndex

_ROOM = 2048
_FREE = -1
_UNGROWN = -1
_NEARLY_ONE = 0.999


class SearchSpace(NamedTuple):
    """The nodes of a trie of words, or of the trie of all strings, which grows with the search."""

    symbol: Bytes
    parent: Ints
    first: Ints
    """The children of node `n` are the nodes `first[n]:last[n]`."""
    last: Ints
    look_ahead: Floats

    @classmethod
    def of(cls, index: WordIndex) -> "SearchSpace":
        """Return a view of some words."""
        symbols, child_starts = index.trie
        return cls(symbols, index.parent, child_starts[:-1], child_starts[1:], index.look_ahead)

    @classmethod
    def of_all_strings(cls, size: int) -> "SearchSpace":
        """Return a root that has not grown, and room for more nodes."""
        parent, first, last = np.empty((3, size), np.int32)
        space = cls(np.empty(size, np.uint8), parent, first, last, np.empty(size, np.float32))
        space.symbol[ROOT], parent[ROOT], first[ROOT] = BOUNDARY, ROOT, _UNGROWN
        space.look_ahead[ROOT] = 1.0
        return space


class Hypotheses(NamedTuple):
    """Trie nodes that a prefix of the source can lead to."""

    node: Ints
    probability: Doubles
    score: Doubles
    """The probability times the node's look-ahead."""


class Beam(NamedTuple):
    """Room for one search."""

    current: Hypotheses
    following: Hypotheses
    place: Ints
    """A hash from nodes to their place in `following`, so that paths to one node merge."""
    slot: Ints
    """For each hypothesis in `following`, its slot in that hash."""
    row_of: Ints
    """For a source position and the symbol written last, the row of `actions` that is theirs."""
    actions: Floats
    letters: Floats
    hopeful: Ints
    sizes: Ints
    """How many rows of `actions`, and how many nodes of a growing trie, are in use."""
    edits: Queries
    histories: Queries
    insertion_room: int
    bisections: int


def new_beam(symbols: int, settings: SearchSettings) -> Beam:
    """Make room for an alphabet of this size."""
    return Beam(
        Hypotheses(np.empty(_ROOM, np.int32), np.empty(_ROOM), np.empty(_ROOM)),
        Hypotheses(np.empty(_ROOM, np.int32), np.empty(_ROOM), np.empty(_ROOM)),
        np.zeros(2 * _ROOM, np.int32),
        np.zeros(_ROOM, np.int32),
        np.empty((LONGEST_WORD + 1, symbols), np.int32),
        np.empty(((LONGEST_WORD + 1) * symbols, 2 * symbols), np.float32),
        np.empty(symbols, np.float32),
        np.empty(symbols, np.int32),
        np.zeros(2, np.int32),
        Queries.of(_ROOM),
        Queries.of(_ROOM),
        settings.insertion_room,
        settings.bisections,
    )


@inline_kernel
def begin_source(beam: Beam, strings: SearchSpace, source: Bytes) -> None:
    """Forget the last source's strings and action probabilities, which its searches shared."""
    strings.first[ROOT] = _UNGROWN
    for i in range(len(source) + 1):
        for symbol in range(beam.row_of.shape[1]):
            beam.row_of[i, symbol] = _FREE
    beam.sizes[0] = 0


@leaf_kernel
def search(
    model: EditModel,
    char_lm: CharLM,
    trie: SearchSpace,
    source: Bytes,
    beam: Beam,
    width: int,
    margin: float,
    results: int,
) -> int:
    """Leave up to `results` leaves in `beam.current`, and return how many.

    After each source letter, at most `width` hypotheses stay, none with less than `margin` times
    the best score. Nodes that have not grown do so under the character LM.
    """
    current = beam.current
    _set(current, 0, ROOT, 1.0, 1.0)
    beam.sizes[1] = 1
    size, floor, widest = 1, 0.0, beam.insertion_room * width
    for i in range(len(source) + 1):
        at_end = i == len(source)
        count, best, hypothesis, prepared = 0, 0.0, 0, 0
        # Insertions join the hypotheses that are being worked through.
        while hypothesis < size:
            if hypothesis == prepared:
                _prepare(model, char_lm, trie, source, i, current.node[prepared:size], beam)
                prepared = size
            node, probability = current.node[hypothesis], current.probability[hypothesis]
            hypothesis += 1
            actions = beam.actions[beam.row_of[i, trie.symbol[node]]]
            if not at_end:
                deleted = probability * actions[DELETE]
                count = _merge(beam, count, node, deleted, deleted * trie.look_ahead[node])
            for nth in range(_find_hopeful(trie, node, actions, best * margin / probability, beam)):
                child = int(np.int64(beam.hopeful[nth]))
                symbol, look_ahead = (
                    trie.symbol[np.uint64(child)],
                    trie.look_ahead[np.uint64(child)],
                )
                swapped = probability * actions[substitution(symbol)]
                if swapped * look_ahead > best * margin and (symbol == BOUNDARY) == at_end:
                    count = _merge(beam, count, child, swapped, swapped * look_ahead)
                    best = max(best, swapped * look_ahead)
                added = probability * actions[insertion(symbol)]
                if added * look_ahead > max(floor, best * margin) and size < widest:
                    _set(current, size, child, added, added * look_ahead)
                    size += 1
        size, floor = _keep_best(beam, count, results if at_end else width, margin)
    return size


@inline_kernel
def _find_hopeful(trie: SearchSpace, node: int, actions: Floats, least: float, beam: Beam) -> int:
    """List the children that some action may give a score of `least`. Return their number.

    Most fall short, and a branch on that would be mispredicted all the time.
    """
    count, bound = np.uint64(0), np.float32(least * _NEARLY_ONE)
    for child in range(np.uint64(trie.first[node]), np.uint64(trie.last[node])):
        symbol = trie.symbol[child]
        action = actions[substitution(symbol)] + actions[insertion(symbol)]
        beam.hopeful[count] = child
        count += np.uint64(action * trie.look_ahead[child] >= bound)
    return int(np.int64(count))


@inline_kernel
def _prepare(
    model: EditModel,
    char_lm: CharLM,
    trie: SearchSpace,
    source: Bytes,
    i: int,
    nodes: Ints,
    beam: Beam,
) -> None:
    """Get the children of the nodes, and the probabilities of their actions at position `i`."""
    around, edits, histories = edit_context(source, i, 0), 0, 0
    for at in range(len(nodes)):
        node = nodes[at]
        first, written = trie.first[node], int(np.int64(trie.symbol[node]))
        if first == _UNGROWN:
            histories = ask(char_lm.counts, beam.histories, histories, _history(trie, node), node)
        else:  # A lexicon is far larger than the processor's cache.
            prefetch(trie.symbol, first)
            prefetch(trie.look_ahead, first)
            prefetch(trie.first, first)
            prefetch(trie.parent, node)
        if beam.row_of[i, written] == _FREE:
            edits = ask(model.counts, beam.edits, edits, around | written << 32, beam.sizes[0])
            beam.row_of[i, written] = beam.sizes[0]
            beam.sizes[0] += 1
    locate(model.counts, beam.edits, edits)
    locate(char_lm.counts, beam.histories, histories)
    prior = model.prior[symbol_at(source, i)]
    for query in range(edits):
        actions = beam.actions[beam.edits.places[query]]
        distribution(model.counts, prior, beam.edits.heads[query], actions)
    for query in range(histories):
        node, letters = beam.histories.places[query], beam.letters
        if trie.first[node] == _UNGROWN:
            distribution(char_lm.counts, char_lm.prior, beam.histories.heads[query], letters)
            letters[SPACE] = letters[BOUNDARY] * char_lm.split
            if beam.histories.contexts[query] == 0:
                letters[SPACE] = letters[BOUNDARY] = 0.0
            beam.sizes[1] = _grow(trie, beam.sizes[1], node, letters)


@inline_kernel
def _history(trie: SearchSpace, node: int) -> int:
    history = 0
    for distance in range(DEPTH):
        if trie.symbol[node] == SPACE:
            break
        history |= history_after(0, trie.symbol[node]) >> 8 * distance
        node = trie.parent[node]
    return history


@inline_kernel
def spell(trie: SearchSpace, leaf: int, out: Bytes) -> int:
    """Write the word that ends in `leaf` to `out`; return its length, or 0 if it is too long."""
    length, node = 0, trie.parent[leaf]
    while node != ROOT:
        length, node = length + 1, trie.parent[node]
    if length > LONGEST_WORD:
        return 0
    node = trie.parent[leaf]
    for position in range(length - 1, -1, -1):
        out[position], node = trie.symbol[node], trie.parent[node]
    return length


@inline_kernel
def _set(hypotheses: Hypotheses, at: int, node: int, probability: float, score: float) -> None:
    hypotheses.node[at], hypotheses.probability[at] = node, probability
    hypotheses.score[at] = score


@inline_kernel
def _merge(beam: Beam, count: int, node: int, probability: float, score: float) -> int:
    """Add a hypothesis to `following`, keeping the better of two at one node."""
    following, slot = beam.following, node & (2 * _ROOM - 1)
    # The hash is never cleared: an entry counts only if a live hypothesis points back at it.
    while beam.place[slot] < count and beam.slot[beam.place[slot]] == slot:
        at = beam.place[slot]
        if following.node[at] == node:
            if score > following.score[at]:
                _set(following, at, node, probability, score)
            return count
        slot = (slot + 1) & (2 * _ROOM - 1)
    if count == _ROOM:
        return count
    beam.place[slot], beam.slot[count] = count, slot
    _set(following, count, node, probability, score)
    return count + 1


@inline_kernel
def _keep_best(beam: Beam, count: int, width: int, margin: float) -> tuple[int, float]:
    """Make the best hypotheses current, the very best first; return their number and floor."""
    found, kept = beam.following, beam.current
    top = 0
    for at in range(count):
        top = at if found.score[at] > found.score[top] else top
    if count == 0 or found.score[top] == 0.0:
        return 0, 0.0
    # Bisecting for a floor that lets `width` through is much cheaper than sorting.
    low, floor = found.score[top] * margin, found.score[top]
    for _ in range(beam.bisections):
        middle, above = np.sqrt(low) * np.sqrt(floor), 0
        for at in range(count):
            above += found.score[at] > middle
        low, floor = (middle, floor) if above > width else (low, middle)
    _set(kept, 0, found.node[top], found.probability[top], found.score[top])
    size = 1
    for at in range(count):
        if found.score[at] > floor and at != top:
            _set(kept, size, found.node[at], found.probability[at], found.score[at])
            size += 1
    return size, floor


@inline_kernel
def _grow(trie: SearchSpace, size: int, node: int, letters: Floats) -> int:
    """Give a node of the trie of all strings its children, and return the trie's new size.

    A string weighs the square root of its probability under the character LM.
    """
    trie.first[node] = trie.last[node] = size
    if size + len(letters) > len(trie.symbol):
        return size
    trie.last[node], weight = size + len(letters), trie.look_ahead[node]
    symbol, parent = trie.symbol[size:], trie.parent[size:]
    first, look_ahead = trie.first[size:], trie.look_ahead[size:]
    for child in range(len(letters)):
        symbol[child], parent[child], first[child] = child, node, _UNGROWN
    for child in range(len(letters)):
        look_ahead[child] = weight * np.sqrt(letters[child])
    return size + len(letters)

"""The modern words in frequency bands, and the exact k best of them for each historical word.

Both follow Makarov & Clematide (2020, Appendix). Each band is a minimal acceptor, compiled with
pynini and then held in flat arrays.

A modern word m scores ED(h, m) + max(log(#h / #m), 0) + 1 / #m for the historical word h, where the
edit distance ignores diacritics. Lower is better, and a tie goes to the earlier word.

With k = 150 the last candidate is so far off that a best-first search visits much of an automaton.
So one depth-first walk serves hundreds of queries of like length instead. Each has a SIMD lane that
holds its column of the edit distance table as bit vectors (Myers 1999), and words with a common
prefix share its columns. The walk skips what is too short, too long or too rare for every lane.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from respell.arrays import Bools, Doubles, Ints, Longs, starts_of
from respell.errors import RespellError
from respell.files import StrPath
from respell.kernels import inline_kernel, kernel
from respell.modern.archive import load_archive, save_archive
from respell.modern.counts import BAND_LIMITS, ModernCounts
from respell.text.folding import strip_marks

if TYPE_CHECKING:  # Only building the bands needs it.
    import pynini

_KIND = "frequency bands 1"


class Acceptors(NamedTuple):
    """Acyclic automata whose strings are *keys*: words without their diacritics.

    Keys are numbered in the order in which a depth-first walk from each root in turn meets them.
    """

    roots: Ints
    """The start state of each band that has words, the most frequent band first."""
    arc_starts: Longs
    """The arcs out of state `s` are `arc_starts[s]:arc_starts[s + 1]`, ordered by letter."""
    letters: Ints
    """For each arc, a position in the alphabet."""
    targets: Ints
    final: Bools
    key_counts: Ints
    """For each state, how many strings lead from it to a final state."""
    shortest: Ints
    """For each state, the length of the shortest such string."""
    longest: Ints
    word_starts: Longs
    """Key `k` stands for the words `word_starts[k]:word_starts[k + 1]`."""


@dataclass(frozen=True)
class Bands:
    """The lexicon, ordered by falling band, then by key, then by word."""

    words: list[str]
    counts: Longs
    alphabet: str
    acceptors: Acceptors

    @cached_property
    def ids(self) -> dict[str, int]:
        """The position of each word in `words`."""
        return {word: i for i, word in enumerate(self.words)}

    def save(self, path: StrPath) -> None:
        """Write the bands to one file."""
        header = {"words": self.words, "alphabet": self.alphabet}
        save_archive(path, _KIND, header, {"counts": self.counts, **self.acceptors._asdict()})

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        header, arrays = load_archive(path, _KIND)
        counts = arrays.pop("counts")
        return cls(header["words"], counts, header["alphabet"], Acceptors(**arrays))


# The authors' filter, and control characters: pynini takes NUL for the empty string.
_NEVER_A_CANDIDATE = re.compile(r"[\d.,!?_\-\x00-\x1f]")


def build_bands(modern: ModernCounts, limits: Sequence[int] = BAND_LIMITS) -> Bands:
    """Band the words by their count in running text, where each list that has them adds one."""
    counts = modern.in_text + modern.in_lists + (modern.in_tables > 0)
    return band_words(dict(zip(modern.words, counts.tolist(), strict=True)), limits)


def band_words(counts: Mapping[str, int], limits: Sequence[int] = BAND_LIMITS) -> Bands:
    """Build one minimal acceptor for each frequency band."""
    bands = np.searchsorted(sorted(limits), list(counts.values())).tolist()
    entries = sorted(
        (-band, key, word)
        for band, (word, count) in zip(bands, counts.items(), strict=True)
        if count > 0 and not _NEVER_A_CANDIDATE.search(word) and (key := strip_marks(word))
    )
    if not entries:
        raise RespellError(
            "the modern corpus has no words", fix="Give it running text or a word list."
        )
    words_per_key = [len(list(group)) for _, group in groupby(entries, lambda entry: entry[:2])]
    automata = (
        _minimal_acceptor(key for _, key, _ in band)
        for _, band in groupby(entries, lambda entry: entry[0])
    )
    alphabet, acceptors = _export(automata, starts_of(words_per_key))
    words = [word for _, _, word in entries]
    return Bands(words, np.array([counts[word] for word in words], np.int64), alphabet, acceptors)


def _minimal_acceptor(keys: Iterable[str]) -> "pynini.Fst":
    import pynini

    # Unescaped brackets would be read as symbols, and the default token type is bytes.
    acceptor: pynini.Fst = pynini.string_map(
        map(pynini.escape, keys), input_token_type="utf8", output_token_type="utf8"
    )
    acceptor.optimize().topsort().arcsort("ilabel")
    return acceptor


def _export(automata: Iterable["pynini.Fst"], word_starts: Longs) -> tuple[str, Acceptors]:
    import pywrapfst

    roots: list[int] = []
    arc_counts: list[int] = []
    is_final: list[bool] = []
    arcs: list[tuple[int, int]] = []
    for automaton in automata:
        offset, never = len(is_final), pywrapfst.Weight.zero(automaton.weight_type())
        roots.append(offset + automaton.start())
        for state in automaton.states():
            arc_counts.append(automaton.num_arcs(state))
            is_final.append(automaton.final(state) != never)
            arcs.extend((arc.ilabel, offset + arc.nextstate) for arc in automaton.arcs(state))
    labels, targets = np.array(arcs, np.int32).T.copy()
    code_points, letters = np.unique(labels, return_inverse=True)
    arc_starts, final = starts_of(arc_counts), np.array(is_final)
    return "".join(map(chr, code_points)), Acceptors(
        np.array(roots, np.int32),
        arc_starts,
        letters.astype(np.int32),
        targets,
        final,
        *_measure_suffixes(arc_starts, targets, final),
        word_starts,
    )


@kernel
def _measure_suffixes(arc_starts: Longs, targets: Ints, final: Bools) -> tuple[Ints, Ints, Ints]:
    """Return the number, least length and greatest length of the strings from each state."""
    counts = final.astype(np.int32)
    shortest, longest = np.zeros_like(counts), np.zeros_like(counts)
    # The states are in topological order.
    for state in range(len(final) - 1, -1, -1):
        for target in targets[arc_starts[state] : arc_starts[state + 1]]:
            if counts[state] == 0 or shortest[target] + 1 < shortest[state]:
                shortest[state] = shortest[target] + 1
            longest[state] = max(longest[state], longest[target] + 1)
            counts[state] += counts[target]
    return counts, shortest, longest


LONGEST_QUERY = 64
"""Longer words do not fit a bit vector, and get no candidates."""
EDIT = 1 << 20
"""One edit in the fixed-point unit of scores, which makes ties exact on every machine."""

_LANE_TYPES = (np.uint16, np.uint64)
_LANES = 256
# A heap entry is a score above a word id, so that one comparison orders by both.
_ID_BITS = 32
_VACANT = (1000 * EDIT) << _ID_BITS

Lanes = NDArray[np.unsignedinteger[Any]]


class _Rarity(NamedTuple):
    """The terms of the score that depend on the modern word's count, for each word."""

    log_counts: Longs
    inverse_counts: Longs


class _Queries(NamedTuple):
    matches: Lanes
    """For each letter of the alphabet and each query, a bit for each position that has it."""
    last_bits: Lanes
    lengths: Lanes
    log_counts: Longs


class _Columns(NamedTuple):
    """For each depth of the walk and each query, a column of the edit distance table."""

    rises: Lanes
    """A bit for each cell that is one more than the cell above."""
    falls: Lanes
    distances: Lanes
    """The bottom cell."""


def nearest_words(
    bands: Bands, words: Sequence[str], counts: Sequence[int], k: int, log_base: float
) -> Ints:
    """Return a row of `k` word ids for each word, the best first, with -1 for none."""
    keys = [strip_marks(word) for word in words]
    log_counts = _fixed_point(np.log(np.array(counts, np.float64)) / np.log(log_base))
    rarity = _Rarity(
        _fixed_point(np.log(bands.counts) / np.log(log_base)), _fixed_point(1 / bands.counts)
    )
    acceptors = bands.acceptors
    sizes = acceptors.key_counts[acceptors.roots]
    first_keys = np.cumsum(sizes) - sizes
    first_words = acceptors.word_starts[first_keys]
    commonest = _Rarity(
        np.maximum.reduceat(rarity.log_counts, first_words),
        np.minimum.reduceat(rarity.inverse_counts, first_words),
    )
    nearest = np.full((len(words), k), -1, np.int32)
    for batch, lane_type in _batches(keys):
        queries = _encode([keys[i] for i in batch], log_counts[batch], bands.alphabet, lane_type)
        heaps = np.full((len(batch), k), _VACANT)
        for band, (root, first_key) in enumerate(zip(acceptors.roots, first_keys, strict=True)):
            floors = np.maximum(queries.log_counts - commonest.log_counts[band], 0)
            floors += commonest.inverse_counts[band]
            _search_band(acceptors, root, first_key, rarity, queries, floors, heaps)
        heaps.sort()
        nearest[batch] = np.where(heaps == _VACANT, -1, heaps % (1 << _ID_BITS))
    return nearest


def _fixed_point(values: Doubles) -> Longs:
    return np.rint(values * EDIT).astype(np.int64)


def _batches(keys: Sequence[str]) -> Iterator[tuple[Longs, type]]:
    """Group the queries by length, each in the narrowest lane that holds it."""
    lengths = np.array([len(key) for key in keys], np.int64)
    order = np.argsort(lengths, kind="stable")
    narrower = 0
    for lane_type in _LANE_TYPES:
        width = np.iinfo(lane_type).bits
        fitting = order[(narrower < lengths[order]) & (lengths[order] <= width)]
        for start in range(0, len(fitting), _LANES):
            yield fitting[start : start + _LANES], lane_type
        narrower = width


def _encode(keys: Sequence[str], log_counts: Longs, alphabet: str, lane_type: type) -> _Queries:
    matches: Lanes = np.zeros((len(alphabet), len(keys)), lane_type)
    for lane, key in enumerate(keys):
        for position, letter in enumerate(key):
            if (row := alphabet.find(letter)) >= 0:
                matches[row, lane] |= 1 << position
    last_bits: Lanes = np.array([1 << (len(key) - 1) for key in keys], lane_type)
    return _Queries(matches, last_bits, np.array([len(key) for key in keys], lane_type), log_counts)


@kernel
def _search_band(
    acceptors: Acceptors,
    root: int,
    key: int,
    rarity: _Rarity,
    queries: _Queries,
    floors: Longs,
    heaps: Longs,
) -> None:
    """Offer one band's words to each query's heap. `floors` bound their frequency penalties."""
    limits = np.empty_like(queries.lengths)
    shortest, longest = acceptors.longest[root] + 1, 0
    for lane in range(len(limits)):
        limit = limits[lane] = _distance_limit(heaps[lane, 0], floors[lane])
        if limit > 0:
            length = int(np.int64(queries.lengths[lane]))
            shortest, longest = min(shortest, length - limit + 1), max(longest, length + limit - 1)

    shape = (acceptors.longest[root] + 1, len(limits))
    columns = _Columns(
        np.zeros(shape, limits.dtype), np.zeros(shape, limits.dtype), np.zeros(shape, limits.dtype)
    )
    columns.rises[0] = ~columns.falls[0]
    columns.distances[0] = queries.lengths
    next_arcs, last_arcs = np.empty(shape[0], np.int64), np.empty(shape[0], np.int64)
    next_arcs[0], last_arcs[0] = acceptors.arc_starts[root], acceptors.arc_starts[root + 1]
    depth = 0
    while depth >= 0:
        arc = next_arcs[depth]
        if arc == last_arcs[depth]:
            depth -= 1
            continue
        next_arcs[depth] += 1
        state = acceptors.targets[arc]
        if (
            depth + 1 + acceptors.shortest[state] > longest
            or depth + 1 + acceptors.longest[state] < shortest
        ):
            key += acceptors.key_counts[state]
            continue
        depth += 1
        _advance(columns, depth, queries.matches[acceptors.letters[arc]], queries.last_bits)
        next_arcs[depth] = acceptors.arc_starts[state]
        last_arcs[depth] = acceptors.arc_starts[state + 1]
        if acceptors.final[state]:
            if _any_below(columns.distances[depth], limits):
                for word in range(acceptors.word_starts[key], acceptors.word_starts[key + 1]):
                    _offer(word, columns.distances[depth], rarity, queries, floors, heaps, limits)
            key += 1


@inline_kernel
def _advance(columns: _Columns, depth: int, matches: Lanes, last_bits: Lanes) -> None:
    """Compute every lane's column at `depth` from the one before, given the new letter."""
    # numba widens all arithmetic to 64 bits. Narrowing it again keeps the SIMD lanes narrow.
    narrow = matches.dtype.type
    one = narrow(1)
    for lane in range(len(matches)):
        rises, falls = columns.rises[depth - 1, lane], columns.falls[depth - 1, lane]
        match = matches[lane]
        level = narrow((((match & rises) + rises) ^ rises) | match | falls)
        grows, shrinks = narrow(falls | ~(level | rises)), narrow(rises & level)
        columns.distances[depth, lane] = (
            columns.distances[depth - 1, lane]
            + narrow(narrow(grows & last_bits[lane]) != 0)
            - narrow(narrow(shrinks & last_bits[lane]) != 0)
        )
        grows = narrow(grows << one | one)
        columns.rises[depth, lane] = shrinks << one | ~(level | grows)
        columns.falls[depth, lane] = grows & level


@inline_kernel
def _any_below(distances: Lanes, limits: Lanes) -> bool:
    found = False
    for lane in range(len(limits)):
        found |= distances[lane] < limits[lane]
    return found


@inline_kernel
def _distance_limit(worst: int, floor: int) -> int:
    """Return the least distance at which a later word cannot beat the heap entry `worst`."""
    return max(((worst >> _ID_BITS) - floor + EDIT - 1) // EDIT, 0)


@inline_kernel
def _offer(
    word: int,
    distances: Lanes,
    rarity: _Rarity,
    queries: _Queries,
    floors: Longs,
    heaps: Longs,
    limits: Lanes,
) -> None:
    for lane in range(len(limits)):
        if distances[lane] < limits[lane]:
            score = np.int64(distances[lane]) * EDIT + rarity.inverse_counts[word]
            score += max(queries.log_counts[lane] - rarity.log_counts[word], 0)
            entry = score << _ID_BITS | word
            if entry < heaps[lane, 0]:
                _replace_worst(heaps[lane], entry)
                limits[lane] = _distance_limit(heaps[lane, 0], floors[lane])


@inline_kernel
def _replace_worst(heap: Longs, entry: int) -> None:
    parent, child = 0, 1
    while child < len(heap):
        if child + 1 < len(heap):
            child += heap[child + 1] > heap[child]
        if heap[child] <= entry:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = entry

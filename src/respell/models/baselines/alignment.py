"""Monotone alignment of the letters of word pairs, and the ways to rewrite the parts of words."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from respell.arrays import Doubles, Ints, Longs
from respell.documents.pairs import Pair
from respell.kernels import kernel
from respell.search.strings import Strings, pack_text
from respell.text.folding import strip_marks

Step = tuple[str, str]
"""A historical and a modern letter. One of them is empty in an insertion or a deletion."""

LONGEST_WORD = 100
"""Longer tokens are no words, and aligning takes the square of the length."""
_NOTHING = 0


def align(pairs: Iterable[Pair], iterations: int = 0, prior: float = 0.5) -> dict[Pair, list[Step]]:
    """Align each distinct pair, leaving out those with an empty or overlong side.

    The first alignment is a Levenshtein one. Each iteration of Viterbi EM aligns again, under the
    joint probabilities of the last one's steps (Ristad & Yianilos 1998).
    """
    kept = [pair for pair in dict.fromkeys(pairs) if all(0 < len(w) <= LONGEST_WORD for w in pair)]
    words = pack_text([word for pair in kept for word in pair])
    code_points, letters = np.unique(words.symbols, return_inverse=True)
    alphabet = ["", *map(chr, code_points)]
    words = Strings(letters.astype(np.int32) + 1, words.starts)
    first_costs = _levenshtein_costs(alphabet)
    steps, starts = _cheapest_steps(words, first_costs)
    for _ in range(iterations):
        counts = prior * np.exp(-first_costs)
        np.add.at(counts, (steps[:, 0], steps[:, 1]), 1)
        steps, starts = _cheapest_steps(words, np.log(counts.sum() / counts))
    spelled = [(alphabet[old], alphabet[new]) for old, new in steps.tolist()]
    bounds = pairwise(starts.tolist())
    return {pair: spelled[start:end] for pair, (start, end) in zip(kept, bounds, strict=True)}


def _levenshtein_costs(alphabet: list[str]) -> Doubles:
    """Return unit costs, with a discount that settles ties for letters of the same base."""
    bases = np.array([strip_marks(letter).lower() or letter for letter in alphabet])
    costs = np.where(bases[:, None] == bases, 1 - 0.5 / LONGEST_WORD, 1.0)
    np.fill_diagonal(costs, 0.0)
    return costs


@kernel
def _cheapest_steps(words: Strings, costs: Doubles) -> tuple[Ints, Longs]:
    """Align word 2k with word 2k + 1. Return all steps, shape (n, 2), and each pair's bounds."""
    pair_count = len(words.starts) // 2
    steps, starts = np.empty((len(words.symbols), 2), np.int32), np.zeros(pair_count + 1, np.int64)
    # rest[i, j] is the cost of turning old[i:] into new[j:], and moves[i, j] its first step.
    rest = np.empty((LONGEST_WORD + 1, LONGEST_WORD + 1))
    moves = np.empty((LONGEST_WORD + 1, LONGEST_WORD + 1, 2), np.int64)
    for pair in range(pair_count):
        old = words.symbols[words.starts[2 * pair] : words.starts[2 * pair + 1]]
        new = words.symbols[words.starts[2 * pair + 1] : words.starts[2 * pair + 2]]
        for i in range(len(old), -1, -1):
            for j in range(len(new), -1, -1):
                rest[i, j] = 0.0 if i == len(old) and j == len(new) else np.inf
                for read, written in ((1, 1), (1, 0), (0, 1)):
                    if i + read <= len(old) and j + written <= len(new):
                        cost = costs[old[i] if read else _NOTHING, new[j] if written else _NOTHING]
                        cost += rest[i + read, j + written]
                        # Rounding must not settle ties, or equal words would align unequally.
                        if cost < rest[i, j] - 1e-9:
                            rest[i, j], moves[i, j, 0], moves[i, j, 1] = cost, read, written
        i, j, size = 0, 0, starts[pair]
        while i < len(old) or j < len(new):
            read, written = moves[i, j, 0], moves[i, j, 1]
            steps[size, 0] = old[i] if read else _NOTHING
            steps[size, 1] = new[j] if written else _NOTHING
            i, j, size = i + read, j + written, size + 1
        starts[pair + 1] = size
    return steps[: starts[-1]], starts


# Lone surrogates are in no valid text, so they can mark the ends of any word.
BEFORE_WORD, AFTER_WORD = "\ud800", "\ud801"

Symbols = TypeVar("Symbols", str, tuple[str, ...])
Option = TypeVar("Option")


class Spans(NamedTuple):
    """A lattice for each word. A word of n symbols has n + 1 positions, and spans join them."""

    word_starts: Longs
    """The positions of word `w` are `word_starts[w]:word_starts[w + 1]`."""
    span_starts: Longs
    """The spans that leave position `p` are `span_starts[p]:span_starts[p + 1]`."""
    ends: Longs
    """The position that each span leads to."""
    first_options: Longs
    """The options of span `s` are `first_options[s]:option_ends[s]`. Equal spans share them."""
    option_ends: Longs


def find_spans(
    words: Iterable[Symbols], options_of: Callable[[Symbols], Sequence[Option]], longest: int
) -> tuple[Spans, list[Option]]:
    """Find each span of up to `longest` symbols that has options, and list those options."""
    options: list[Option] = []
    known: dict[Symbols, tuple[int, int]] = {}
    word_starts, span_starts, spans = [0], [0], []
    for word in words:
        for start in range(len(word) + 1):
            for end in range(start + 1, min(start + longest, len(word)) + 1):
                source = word[start:end]
                if source not in known:
                    first = len(options)
                    options += options_of(source)
                    known[source] = first, len(options)
                first, last = known[source]
                if first < last:
                    spans.append((word_starts[-1] + end, first, last))
            span_starts.append(len(spans))
        word_starts.append(word_starts[-1] + len(word) + 1)
    columns = np.array(spans, np.int64).reshape(-1, 3).T.copy()
    return Spans(np.array(word_starts), np.array(span_starts), *columns), options

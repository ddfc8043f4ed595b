"""The ways to rewrite the parts of many words, as flat arrays."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from respell.arrays import Longs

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

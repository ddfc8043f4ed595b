"""A back-off bigram model as flat arrays, in the form that lattice search reads."""

from typing import NamedTuple

from respell.arrays import Floats, Ints, Longs


class BigramModel(NamedTuple):
    """ln p(v | u) is the listed value if the pair is listed, else `backoff[u] + unigram[v]`.

    All values are natural logarithms. The model must be interpolated, as KenLM's are: a listed
    value is never below the backed-off one. The unknown word is in no listed pair.
    """

    unigram: Floats
    backoff: Floats
    starts: Longs
    """The pairs that begin with word `u` are `starts[u]:starts[u + 1]`."""
    successors: Ints
    """The second word of each pair, ascending for each `u`."""
    bigram: Floats
    sentence_start: int
    sentence_end: int
    unknown: int

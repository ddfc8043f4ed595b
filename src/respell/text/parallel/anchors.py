"""Cut two versions of a long text at places that correspond, as patience diff does."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

Cut = tuple[int, int]
"""A place in the old words, and one in the modern words."""

SHORT = 60
"""A stretch of up to this many words is not cut further."""

_CONTEXTS = (3, 2, 1, 1)
_SOUNDS = str.maketrans("pfwvdgkqzx", "buuutcccss", "aeiouh")
_DOUBLED = re.compile(r"(.)\1+")


def stretches(old: Sequence[str], modern: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Yield corresponding stretches that cover both texts. The words are skeletons."""
    keys = list(map(_key, old)), list(map(_key, modern))
    cuts = [(0, 0), (len(old), len(modern))]
    # What comes twice in a book may come only once between two cuts.
    for context in _CONTEXTS:
        found = [cut for ends in pairwise(cuts) for cut in _cuts_between(*ends, keys, context)]
        cuts = sorted([*cuts, *found])
    for start, end in pairwise(_spaced(cuts)):
        yield range(start[0], end[0]), range(start[1], end[1])


@lru_cache(maxsize=1 << 16)
def _key(word: str) -> str:
    """Return the consonants of a word, with those that spelling confuses made the same."""
    return _DOUBLED.sub(r"\1", word.translate(_SOUNDS).replace("u", ""))


def _cuts_between(
    start: Cut, end: Cut, keys: tuple[list[str], list[str]], context: int
) -> list[Cut]:
    """Return the longest chain of places with the same unique `context` words on either side."""
    if min(end[0] - start[0], end[1] - start[1]) <= SHORT:
        return []
    old, modern = (_unique(*side, context) for side in zip(keys, start, end, strict=True))
    return _longest_chain([(at, modern[gram]) for gram, at in old.items() if gram in modern])


def _unique(keys: Sequence[str], start: int, end: int, context: int) -> dict[str, int]:
    places: dict[str, int] = {}
    for at in range(start + context, end - context + 1):
        gram = " ".join(keys[at - context : at + context])
        places[gram] = -1 if gram in places else at
    # Two short words meet by chance.
    return {gram: at for gram, at in places.items() if at >= 0 and len(gram) > 6}


def _longest_chain(cuts: Sequence[Cut]) -> list[Cut]:
    """Return a longest subsequence that rises in the modern text too."""
    tails: list[int] = []
    lengths = []
    for _, place in cuts:
        lengths.append(length := bisect_left(tails, place))
        tails[length : length + 1] = [place]
    chain: list[Cut] = []
    for cut, length in zip(reversed(cuts), reversed(lengths), strict=True):
        if length == len(tails) - len(chain) - 1:
            chain.append(cut)
    return chain[::-1]


def _spaced(cuts: Sequence[Cut]) -> list[Cut]:
    """Drop cuts where they are dense, but none at the edge of a long stretch."""
    kept = [cuts[0]]
    for cut, following in pairwise(cuts[1:]):
        if max(following[0] - kept[-1][0], following[1] - kept[-1][1]) > SHORT:
            kept.append(cut)
    return [*kept, cuts[-1]]

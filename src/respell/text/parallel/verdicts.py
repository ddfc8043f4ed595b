"""Tell the steps of an alignment that are one word in two spellings from those that are not."""

from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import LCSseq, Levenshtein

from respell.text.parallel.steps import Side, Step

_ALIKE, _VERY_ALIKE, _FAINTLY_ALIKE = 0.5, 0.75, 0.33
_ALIKE_WHEN_JOINED = 0.68
_NEIGHBOURS = 3
_USUALLY = 10


def are_same_words(steps: Sequence[Step], old: Side, modern: Side) -> list[bool]:
    """Judge each step by its two spellings, by its neighbours, and by the rest of the text."""
    pairs = [(_joined(old, step.old), _joined(modern, step.modern)) for step in steps]
    is_link = [bool(step.old and step.modern) for step in steps]
    likeness = [_likeness(*pair) * linked for pair, linked in zip(pairs, is_link, strict=True)]
    # Beyond its ends, a text has nothing against it.
    alike = [True] * _NEIGHBOURS + [x >= _ALIKE for x in likeness] + [True] * _NEIGHBOURS
    linked = [True, *is_link, True]
    before = [sum(alike[i : i + _NEIGHBOURS]) for i in range(len(steps) + _NEIGHBOURS + 1)]
    after = before[_NEIGHBOURS + 1 :]
    is_inside = [
        is_link[i] and linked[i] and linked[i + 2] and min(before[i], after[i]) >= _NEIGHBOURS - 1
        for i in range(len(steps))
    ]
    counts = Counter(pair for pair, inside in zip(pairs, is_inside, strict=True) if inside)
    totals = Counter(pair[0] for pair, inside in zip(pairs, is_inside, strict=True) if inside)

    def is_same(i: int) -> bool:
        word, count = pairs[i][0], counts[pairs[i]]
        support = max(before[i] * (i > 0), after[i] * (i < len(steps) - 1))
        if support < _NEIGHBOURS and before[i] + after[i] <= _NEIGHBOURS:
            return False
        if max(map(len, steps[i])) > 1 and likeness[i] < _ALIKE_WHEN_JOINED:
            return False  # A word that one side lacks may happen to fill out an abbreviation.
        if count > 1 and (likeness[i] >= _FAINTLY_ALIKE or 2 * count > totals[word]):
            return True
        if likeness[i] < _VERY_ALIKE and counts[word, word] >= _USUALLY:
            return False  # The editor has changed `he` to `we`.
        if not is_inside[i]:
            return likeness[i] >= (_ALIKE if linked[i] and linked[i + 2] else _VERY_ALIKE)
        return likeness[i] >= _ALIKE or _abbreviates(*pairs[i])

    return [is_link[i] and is_same(i) for i in range(len(steps))]


def _joined(side: Side, words: range) -> str:
    return "".join(side.words[words.start : words.stop])


def _likeness(old: str, modern: str) -> float:
    if old != modern and (old.isdigit() or modern.isdigit()):
        return 0.0  # Verses and pages are numbered anew.
    if old == "&" and len(modern) <= len("and"):
        return _VERY_ALIKE
    return Levenshtein.normalized_similarity(old, modern)


def _abbreviates(old: str, modern: str) -> bool:
    return old[:1] == modern[:1] and old.isalpha() and LCSseq.similarity(old, modern) == len(old)

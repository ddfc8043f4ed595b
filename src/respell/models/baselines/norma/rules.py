"""Rewrite rules with one letter of context on each side (Bollmann, Petran & Dipper 2011).

A word is read as *slots*: its letters, and the gaps around them in which letters may be inserted.
Each slot ends in the historical letter that follows it, so a run of slots names a rule's source
and its right context at once. The left context is the last letter of the output.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from respell.models.baselines.alignment import Step
from respell.models.baselines.norma.lexicon import Lexicon
from respell.models.baselines.norma.search import Rewrite, cheapest_words
from respell.models.baselines.spans import AFTER_WORD, find_spans

Slots = tuple[str, ...]
_MOST_SLOTS = 7
"""Four letters and the gaps between them. A longer rule hardly ever applies to another word."""


class ContextRules:
    """Rewrites a word only if every one of its slots has been seen in its context."""

    def __init__(self, alignments: Iterable[Sequence[Step]]) -> None:
        rules: Counter[tuple[Slots, str, str]] = Counter()
        rivals: Counter[tuple[str, str]] = Counter()
        for steps in alignments:
            slots, read, after = _slots("".join(old for old, _ in steps)), 0, ""
            for length, target in _pieces(steps):
                rules[slots[read : read + length], target, after] += 1
                rivals[slots[read], after] += 1
                read, after = read + length, target[-1:] or after
        # The floor makes a rule dear when it is the only one in a context that is rare.
        floor = 2 * rules.total() / max(len(rules), 1)
        self.rewrites: defaultdict[Slots, list[Rewrite]] = defaultdict(list)
        for (source, target, after), count in rules.items():
            cost = max(rivals[source[0], after], floor) / count
            self.rewrites[source].append(Rewrite(cost, target, after))

    def search(self, words: Sequence[str], lexicons: Sequence[Lexicon]) -> list[str | None]:
        """Return for each word the cheapest output that is in a lexicon, if there is one."""
        return cheapest_words(
            *find_spans(map(_slots, words), self._rewrites_of, _MOST_SLOTS), lexicons
        )

    def _rewrites_of(self, source: Slots) -> list[Rewrite]:
        return sorted(self.rewrites.get(source, ()))


def _slots(word: str) -> Slots:
    padded = word + AFTER_WORD
    slots = [padded[0]]
    for letter, following in pairwise(padded):
        slots += [letter + following, following]
    return tuple(slots)


def _pieces(steps: Sequence[Step]) -> Iterator[tuple[int, str]]:
    """Yield the number of slots and the target of each rule. Adjacent edits make one rule."""
    inserted = ""
    for is_copy, group in groupby(steps, lambda step: step[0] == step[1]):
        source, target = map("".join, zip(*group, strict=True))
        if not source:
            inserted = target
            continue
        for old, new in zip(source, target, strict=True) if is_copy else [(source, target)]:
            yield 1, inserted
            yield 2 * len(old) - 1, new
            inserted = ""
    yield 1, inserted

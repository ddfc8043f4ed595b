"""A Levenshtein distance whose edits span several letters, at costs learned from word pairs."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from respell.models.baselines.alignment import Step
from respell.models.baselines.norma.lexicon import Lexicon
from respell.models.baselines.norma.search import ANY_LETTER, Rewrite, cheapest_words
from respell.models.baselines.settings import NormaSettings
from respell.models.baselines.spans import find_spans

# Norma's own constants.
_SMOOTHING = 0.5
_PAIRS_PER_SOURCE = 6.293
_NATS_PER_UNIT = 7
_UNSEEN_COST = 1.0

_STRIDE = 0.5


class WeightedDistance:
    """Copying is free. A letter is inserted only as part of an edit that has been seen."""

    def __init__(self, alignments: Collection[Sequence[Step]], settings: NormaSettings) -> None:
        self.settings = settings
        edits: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for steps in alignments:
            for start in range(len(steps)):
                source = target = ""
                for old, new in steps[start : start + settings.longest_edit]:
                    source, target = source + old, target + new
                    edits[source][target] += 1
        floor = len(alignments) / _PAIRS_PER_SOURCE
        self.rewrites: dict[str, list[Rewrite]] = {}
        for source, targets in edits.items():
            total = max(floor, targets.total()) + _SMOOTHING * len(targets)
            self.rewrites[source] = [
                Rewrite(math.log(total / (count + _SMOOTHING)) / _NATS_PER_UNIT, target)
                for target, count in targets.items()
                if target != source
            ]

    def search(self, words: Sequence[str], lexicons: Sequence[Lexicon]) -> list[str | None]:
        """Return for each word the nearest one in a lexicon, if one is near enough."""
        spans, rewrites = find_spans(words, self._rewrites_of, self.settings.longest_edit)
        return cheapest_words(spans, rewrites, lexicons, self.settings.max_distance, _STRIDE)

    def _rewrites_of(self, source: str) -> list[Rewrite]:
        rewrites = self.rewrites.get(source, [])
        if len(source) == 1:
            unseen = [Rewrite(_UNSEEN_COST, ""), Rewrite(_UNSEEN_COST, ANY_LETTER)]
            rewrites = [Rewrite(0.0, source), *rewrites, *unseen]
        return sorted(rewrites)

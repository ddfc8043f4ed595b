"""Drills: training runs under users' conditions, whose outcomes the general ranker learns from.

They use the official training and dev sets, and never a test set.
"""

import hashlib
from collections import Counter
from itertools import chain

from respell.experiment.config import Drill
from respell.experiment.corpora import Segments
from respell.experiment.splits import sample
from respell.formats.pairs import Pair, historical_side
from respell.models.base import TrainingData


def drill_data(train: Segments, dev: Segments, drill: Drill, examples: int) -> TrainingData:
    """Return a drill's labels and text, and as `dev` the tokens that the ranker will learn from."""
    seed = drill.model_dump_json()
    if drill.unchanged is not None:
        replaced = _pairs_to_modernize(train + dev, drill.unchanged)
        train, dev = _modernized(train, replaced), _modernized(dev, replaced)
    # Dev sets come first: being other texts than the training sets, they are more like new text.
    held_out, _ = sample(dev, examples, seed)
    more, train = sample(train, examples - sum(map(len, held_out)), seed)
    labelled, train = sample(train, drill.labels, seed)
    text, _ = sample(train, drill.text, seed)
    return TrainingData(labelled, historical_side(text), held_out + more)


def _pairs_to_modernize(segments: Segments, unchanged: float) -> set[Pair]:
    """Pick old spellings at random until, without them, this share of the tokens is modern."""
    counts = Counter(chain.from_iterable(segments))
    old = [pair for pair in counts if pair.historical != pair.modern]
    excess = sum(counts[pair] for pair in old) - (1 - unchanged) * counts.total()
    chosen = set()
    for pair in sorted(old, key=lambda pair: hashlib.sha256(pair.modern.encode()).digest()):
        if excess <= 0:
            break
        chosen.add(pair)
        excess -= counts[pair]
    return chosen


def _modernized(segments: Segments, replaced: set[Pair]) -> Segments:
    return [
        [Pair(pair.modern, pair.modern) if pair in replaced else pair for pair in segment]
        for segment in segments
    ]

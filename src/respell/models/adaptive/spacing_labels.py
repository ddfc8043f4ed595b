"""Where labels put spaces: how often they merged and split, by the words and pieces involved."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Longs
from respell.models.adaptive.tally import Tally, joined, tally

# The rate that is expected without labels, and how many labelled tokens that is worth.
_USUAL_RATE, _STRENGTH = 0.003, 1000.0
_SMOOTHING = 0.5


class Rates(NamedTuple):
    """How often something happened, and how often it could have, under each of some keys."""

    events: Tally
    chances: Tally
    overall: float

    @classmethod
    def of(cls, keys: list[Longs], happened: Bools) -> "Rates":
        """Count chances that each have a key of every kind."""
        tagged = [_tagged(kind, of_kind) for kind, of_kind in enumerate(keys)]
        events = np.concatenate([of_kind[happened] for of_kind in tagged])
        overall = (int(happened.sum()) + _STRENGTH * _USUAL_RATE) / (len(happened) + _STRENGTH)
        return cls(tally(events), tally(np.concatenate(tagged)), overall)

    @classmethod
    def empty(cls) -> "Rates":
        """Return the rates without labels."""
        return cls.of([np.zeros(0, np.int64)], np.zeros(0, np.bool_))

    @property
    def readiness(self) -> float:
        """The natural logarithm of the overall rate over the usual one."""
        return float(np.log(self.overall / _USUAL_RATE))

    def counts(self, kind: int, keys: Longs) -> tuple[Doubles, Doubles]:
        """Return how often it happened under each key, and how often not."""
        events = self.events.of(_tagged(kind, keys))
        return events, self.chances.of(_tagged(kind, keys)) - events

    def lift(self, kind: int, keys: Longs) -> Doubles:
        """Return ln of how much more often than overall it happened under each key."""
        events, others = self.counts(kind, keys)
        expected = (events + others) * self.overall
        return np.asarray(np.log((events + _SMOOTHING) / (expected + _SMOOTHING)))


def _tagged(kind: int, keys: Longs) -> Longs:
    return joined(np.full(len(keys), kind + 1), keys)

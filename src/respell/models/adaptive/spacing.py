"""Where the spaces go: merges and splits compete with the tokens' own forms, in one lattice.

The forms of a token share a weight of one. Those of a proposal share exp(weights · features), where
the feature `gain` is how much better the channel and the lexicon explain the tokens that way. The
bigram model then weighs each two words that meet.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Longs
from respell.models.adaptive.capitals import Capitals
from respell.models.adaptive.merges import gap_keys, propose_merges
from respell.models.adaptive.shortlist import Shortlist
from respell.models.adaptive.spacing_labels import Rates
from respell.models.adaptive.spacing_proposals import Channel, Proposals
from respell.models.adaptive.splits import Clitics, propose_splits
from respell.modern.bigram import BigramModel
from respell.search.spans import Readings, associations, posteriors

WEIGHTS = Path(__file__).with_name("spacing.json")
CONTEXT_WEIGHT = 0.5
"""The exponent of the bigram model."""

Weights = Mapping[str, Mapping[str, float]]
"""For `merge` and for `split`, the weight of each feature."""

_LEAST_FORM = 0.01


class SpacingLabels(NamedTuple):
    """What labels showed of merges and splits."""

    merges: Rates
    splits: Rates
    clitics: Clitics

    @classmethod
    def empty(cls) -> "SpacingLabels":
        """Return what no labels show."""
        return cls(Rates.empty(), Rates.empty(), Clitics.of({}, {}))


class Weighed(NamedTuple):
    """The readings of some proposals, with their probabilities in context."""

    proposal: Longs
    ranks: tuple[Longs, ...]
    """For each word of the reading, its place in that word's shortlist."""
    probability: Doubles


class Lattice(NamedTuple):
    """The words of some sentences, and the proposals to merge and split them."""

    bigram: BigramModel
    tokens: Shortlist
    sentence_starts: Longs
    proposed: list[Proposals]

    def weigh(self, weights: Weights | None = None) -> list[tuple[Proposals, Weighed]]:
        """Run forward-backward over the tokens' own forms and all the proposals."""
        if not self.proposed:
            return []
        bigram, weights = self.bigram, weights or shipped_weights()
        start = np.arange(len(self.tokens.columns))
        own = _readings(
            bigram, Proposals(start, start + 1, (self.tokens,), {}), np.zeros(len(start))
        )
        others = [_readings(bigram, each, log_weights(each, weights)) for each in self.proposed]
        parts = [readings for readings, _ in (own, *others)]
        readings = Readings._make(map(np.concatenate, zip(*parts, strict=True)))
        found = posteriors(bigram, readings, self.sentence_starts, CONTEXT_WEIGHT)
        _, *shares = np.split(found, np.cumsum([len(part.start) for part in parts[:-1]]))
        weighed = (
            Weighed(proposal, tuple(ranks), probability)
            for (_, (proposal, *ranks)), probability in zip(others, shares, strict=True)
        )
        return list(zip(self.proposed, weighed, strict=True))


def propose(
    channel: Channel,
    labels: SpacingLabels,
    capitals: Capitals,
    tokens: Shortlist,
    is_free: Bools,
    joinable: Bools,
) -> list[Proposals]:
    """Propose to split the tokens that are free, and to merge those that are joinable."""
    found = [propose_splits(channel, tokens, is_free, labels.splits, labels.clitics)]
    if joinable.any():
        gaps = gap_keys(tokens, capitals)
        found += [propose_merges(channel, tokens, joinable, gaps, labels.merges, n) for n in (2, 3)]
    return [proposals for proposals in found if proposals is not None]


@cache
def shipped_weights() -> Weights:
    """Return the weights that come with the package."""
    weights: Weights = json.loads(WEIGHTS.read_bytes())
    return weights


def kind_of(proposals: Proposals) -> str:
    """Return `merge` or `split`."""
    return "split" if len(proposals.words) > 1 else "merge"


def log_weights(proposals: Proposals, weights: Weights) -> Doubles:
    """Return each proposal's log-odds against its tokens' own forms, out of context."""
    of_kind = weights[kind_of(proposals)]
    return np.asarray(sum(of_kind[name] * values for name, values in proposals.features.items()))


def _readings(
    bigram: BigramModel, proposals: Proposals, log_weight: Doubles
) -> tuple[Readings, tuple[Longs, ...]]:
    """Return a reading for each likely choice of forms; then its proposal, and those choices."""
    shares = proposals.words[0].log_shares()
    if len(proposals.words) > 1:
        shares = shares[:, :, None] + proposals.words[1].log_shares()[:, None, :]
    proposal, *ranks = choices = np.nonzero(shares >= np.log(_LEAST_FORM))
    words = [
        shortlist.words(bigram.unknown)[proposal, rank]
        for shortlist, rank in zip(proposals.words, ranks, strict=True)
    ]
    weight = log_weight[proposal] + shares[choices]
    if len(words) > 1:
        weight += CONTEXT_WEIGHT * associations(bigram, *words)
    start, end = proposals.start[proposal], proposals.end[proposal]
    return Readings(start, end, words[0], words[-1], weight), choices

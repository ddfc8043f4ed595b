"""Where the spaces go: merges and splits compete with the tokens' own forms, in one lattice.

The forms of a token share a weight of one. Those of a proposal share exp(weights · features), where
the feature `gain` is how much better the channel and the lexicon explain the tokens that way. The
bigram model then weighs each two words that meet.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Longs
from respell.models.adaptive.ranking import LEAST_ALTERNATIVE, MOST_ALTERNATIVES, Shortlist
from respell.models.adaptive.settings import SegmentationSettings
from respell.models.adaptive.splits_and_merges import (
    Clitics,
    Proposals,
    Rates,
    SpanReader,
    gap_keys,
    propose_merges,
    propose_splits,
)
from respell.models.adaptive.text import Alphabet
from respell.models.adaptive.truecasing import Capitals
from respell.models.base import Alternative, Prediction
from respell.search.lattice import BigramModel
from respell.search.spans import Readings, associations, posteriors
from respell.text.casing import lower
from respell.text.table import TokenTable

WEIGHTS = Path(__file__).with_name("spacing.json")

Weights = Mapping[str, Mapping[str, float]]
"""For `merge` and for `split`, the weight of each feature."""

# The other weights are fitted without a pack, so this one was set on dev text.
_WEIGHTS_OF_PACKS = {"rare_piece": 3.0}
_LEAST_FORM = 0.01

Forms = defaultdict[str, float]
"""The probabilities of the forms of one span of tokens."""

_NEGLIGIBLE = 1e-3


class SegmentationLabels(NamedTuple):
    """What labels showed of merges and splits."""

    merges: Rates
    splits: Rates
    clitics: Clitics

    @classmethod
    def empty(cls) -> "SegmentationLabels":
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
    context_weight: float

    def weigh(self, weights: Weights | None = None) -> list[tuple[Proposals, Weighed]]:
        """Run forward-backward over the tokens' own forms and all the proposals."""
        if not self.proposed:
            return []
        bigram, weights = self.bigram, weights or shipped_weights()
        start = np.arange(len(self.tokens.columns))
        read = partial(_readings, bigram, self.context_weight)
        own = read(Proposals(start, start + 1, (self.tokens,), {}), np.zeros(len(start)))
        others = [read(each, log_weights(each, weights)) for each in self.proposed]
        parts = [readings for readings, _ in (own, *others)]
        readings = Readings._make(map(np.concatenate, zip(*parts, strict=True)))
        found = posteriors(bigram, readings, self.sentence_starts, self.context_weight)
        _, *shares = np.split(found, np.cumsum([len(part.start) for part in parts[:-1]]))
        weighed = (
            Weighed(proposal, tuple(ranks), probability)
            for (_, (proposal, *ranks)), probability in zip(others, shares, strict=True)
        )
        return list(zip(self.proposed, weighed, strict=True))


def propose(
    reader: SpanReader,
    labels: SegmentationLabels,
    capitals: Capitals,
    tokens: Shortlist,
    is_free: Bools,
    joinable: Bools,
) -> list[Proposals]:
    """Propose to split the tokens that are free, and to merge those that are joinable."""
    found = [propose_splits(reader, tokens, is_free, labels.splits, labels.clitics)]
    if joinable.any():
        gaps = gap_keys(tokens, capitals)
        found += propose_merges(reader, tokens, joinable, gaps, labels.merges)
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
    of_kind = {**weights[kind_of(proposals)], **_WEIGHTS_OF_PACKS}
    return np.asarray(sum(of_kind[name] * values for name, values in proposals.features.items()))


def _readings(
    bigram: BigramModel, context_weight: float, proposals: Proposals, log_weight: Doubles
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
        weight += context_weight * associations(bigram, *words)
    start, end = proposals.start[proposal], proposals.end[proposal]
    return Readings(start, end, words[0], words[-1], weight), choices


def resegment(
    predictions: Sequence[Prediction],
    alphabet: Alphabet,
    weighed: Iterable[tuple[Proposals, Weighed]],
    settings: SegmentationSettings,
) -> dict[int, Prediction]:
    """Return the predictions that change, by their tokens.

    A token gets its likeliest form, split or not. Tokens are merged only where that is likelier
    than not, so no two merges overlap, and where it should mend more words than it breaks.
    """
    spans: defaultdict[tuple[int, int], Forms] = defaultdict(lambda: defaultdict(float))
    for proposals, readings in weighed:
        found = _forms(predictions, alphabet, proposals, readings, settings.unknown_form)
        for start, end, form, probability in found:
            spans[start, end][form] += probability
    taken: defaultdict[int, float] = defaultdict(float)
    for span, forms in spans.items():
        for token in range(*span):
            taken[token] += sum(forms.values())

    changed = {}
    for token, share in taken.items():
        prediction = predictions[token]
        own = _scaled(prediction, 1 - share)
        splits: Mapping[str, float] = spans.get((token, token + 1), {})
        is_split = max(splits.values(), default=0.0) > own[prediction.word]
        changed[token] = _prediction(splits, own) if is_split else _prediction(own, splits)
    for (start, end), forms in spans.items():
        share = sum(forms.values())
        if end - start == 1 or share <= 0.5:
            continue
        at_stake = (1 - share) * sum(each.confidence or 0.0 for each in predictions[start:end])
        if settings.merge_worth * max(forms.values()) > at_stake:
            word, confidence = _in_a_row(predictions[start:end], " ")
            merged = changed[start] = _prediction(forms, {word: confidence * (1 - share)})
            changed |= dict.fromkeys(range(start + 1, end), Prediction("", merged.confidence))
    return changed


def _forms(
    predictions: Sequence[Prediction],
    alphabet: Alphabet,
    proposals: Proposals,
    readings: Weighed,
    unknown_form: float,
) -> Iterator[tuple[int, int, str, float]]:
    """Yield the span, the form and the probability of each reading that matters."""
    for reading in np.flatnonzero(readings.probability > _NEGLIGIBLE).tolist():
        proposal, probability = readings.proposal[reading], float(readings.probability[reading])
        start, end = int(proposals.start[proposal]), int(proposals.end[proposal])
        rows = [
            (words.table, words.rows[proposal, ranks[reading]])
            for words, ranks in zip(proposals.words, readings.ranks, strict=True)
        ]
        form = " ".join(alphabet.decode(table.forms, row) for table, row in rows)
        table, row = rows[0]
        if end - start > 1 and table.word[row] < 0 and not proposals.features["labelled"][proposal]:
            # A compound that no list has is spelled better by its parts than by the search.
            compound, _ = _in_a_row(predictions[start:end], "")
            yield start, end, compound, probability * (1 - unknown_form)
            probability *= unknown_form
        yield start, end, form, probability


def _in_a_row(predictions: Sequence[Prediction], between: str) -> tuple[str, float]:
    confidence = prod(prediction.confidence or 0.0 for prediction in predictions)
    return between.join(prediction.word for prediction in predictions), confidence


def _scaled(prediction: Prediction, share: float) -> dict[str, float]:
    forms = [(prediction.word, prediction.confidence or 0.0), *prediction.alternatives]
    return {word: probability * max(share, 0.0) for word, probability in forms}


def _prediction(chosen: Mapping[str, float], others: Mapping[str, float]) -> Prediction:
    """Take the best form of `chosen`. All the rest are its alternatives."""
    best = max(chosen, key=chosen.__getitem__)
    forms = {form: chosen.get(form, 0.0) + others.get(form, 0.0) for form in {**chosen, **others}}
    confidence = min(forms.pop(best), 1.0)
    likely = [Alternative(*form) for form in forms.items() if form[1] >= LEAST_ALTERNATIVE]
    likely.sort(key=lambda alternative: -alternative.probability)
    return Prediction(best, confidence, tuple(likely[:MOST_ALTERNATIVES]))


class Phrases:
    """Finds the runs of tokens that have a fixed label."""

    def __init__(self, fixed: Mapping[str, Prediction], language: str) -> None:
        self._language = language
        self._entries = {tuple(old.split()): new for old, new in fixed.items() if " " in old}
        self._first_words = {words[0] for words in self._entries if words}
        self._longest = max(map(len, self._entries), default=0)

    def find(self, tokens: TokenTable, joinable: Bools) -> Iterator[tuple[int, list[Prediction]]]:
        """Yield each run's start and its predictions: the leftmost run, then the longest."""
        if not self._entries:
            return
        words, done = tokens.respelled(lambda token: lower(token, self._language)), 0
        for start in np.flatnonzero(words.where(self._first_words.__contains__)).tolist():
            if start >= done:
                for end in range(min(start + self._longest, len(words)), start + 1, -1):
                    entry = self._entries.get(tuple(words.texts(start, end)))
                    if entry and joinable[start + 1 : end].all():
                        yield start, _shared_out(entry, end - start)
                        done = end
                        break


def _shared_out(entry: Prediction, tokens: int) -> list[Prediction]:
    """Give each token a word if there are as many, and else all to the first."""
    words = entry.word.split()
    if len(words) != tokens:
        words = [entry.word, *[""] * (tokens - 1)]
    return [Prediction(word, entry.confidence) for word in words]

"""Where the spaces go: merges and splits compete with the tokens' own forms, in one lattice.

The forms of a token share a weight of one. Those of a proposal share exp(weights · features), where
the feature `gain` is how much better the channel and the lexicon explain the tokens that way. The
bigram model then weighs each two words that meet.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Longs, gather_rows, row_of_each
from respell.models.adaptive.ranking import LEAST_ALTERNATIVE, MOST_ALTERNATIVES, Shortlist
from respell.models.adaptive.settings import DEFAULTS, SegmentationSettings
from respell.models.adaptive.splits_and_merges import Proposals
from respell.models.adaptive.text import Alphabet
from respell.models.base import Alternative, Prediction
from respell.models.predictions import Predictions
from respell.search.lattice import BigramModel
from respell.search.spans import Readings, associations, posteriors
from respell.text.casing import lower
from respell.text.table import TokenTable

WEIGHTS = Path(__file__).with_name("spacing.json")

Weights = Mapping[str, Mapping[str, float]]
"""For `merge` and for `split`, the weight of each feature."""

Forms = defaultdict[str, float]
"""The probabilities of the forms of one span of tokens."""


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
    settings: SegmentationSettings

    def weigh(self, weights: Weights | None = None) -> list[tuple[Proposals, Weighed]]:
        """Run forward-backward over the proposals and the own forms of the tokens around them."""
        if not self.proposed:
            return []
        weights, settings = weights or shipped_weights(), self.settings
        near = np.flatnonzero(is_near := self._near_proposals())
        read = partial(_readings, self.bigram, settings)
        own = read(Proposals(near, near + 1, (self.tokens.select(near),), {}), np.zeros(len(near)))
        others = [read(each, log_weights(each, weights, settings)) for each in self.proposed]
        parts = [readings for readings, _ in (own, *others)]
        start, end, *rest = map(np.concatenate, zip(*parts, strict=True))
        before = np.append(0, np.cumsum(is_near))
        readings, sentences = Readings(before[start], before[end], *rest), self.sentence_starts
        found = posteriors(self.bigram, readings, before[sentences], settings.context_weight)
        _, *shares = np.split(found, np.cumsum([len(part.start) for part in parts[:-1]]))
        weighed = (
            Weighed(proposal, tuple(ranks), probability)
            for (_, (proposal, *ranks)), probability in zip(others, shares, strict=True)
        )
        return list(zip(self.proposed, weighed, strict=True))

    def _near_proposals(self) -> Bools:
        """Find the tokens that bear on a proposal. Nothing does across one with a sole reading."""
        sentence = row_of_each(self.sentence_starts)
        is_covered, goes_on = np.zeros(len(sentence), np.bool_), np.diff(sentence) == 0
        for each in self.proposed:
            is_covered[each.start[:, None] + np.arange(each.end[0] - each.start[0])] = True
        is_open = is_covered | (self.tokens.log_shares()[:, 1] >= np.log(self.settings.least_form))
        stretch = np.append(0, np.cumsum(~(goes_on & is_open[1:] & is_open[:-1])))
        is_inside = (np.bincount(stretch, is_covered) > 0)[stretch]
        is_before, is_after = is_inside[1:] & goes_on, is_inside[:-1] & goes_on
        return np.asarray(is_inside | np.append(is_before, False) | np.append(False, is_after))


@cache
def shipped_weights() -> Weights:
    """Return the weights that come with the package."""
    weights: Weights = json.loads(WEIGHTS.read_bytes())
    return weights


def kind_of(proposals: Proposals) -> str:
    """Return `merge` or `split`."""
    return "split" if len(proposals.words) > 1 else "merge"


def log_weights(
    proposals: Proposals, weights: Weights, settings: SegmentationSettings = DEFAULTS.segmentation
) -> Doubles:
    """Return each proposal's log-odds against its tokens' own forms, out of context."""
    of_kind = {**weights[kind_of(proposals)], "rare_piece": settings.rare_piece}
    return np.asarray(sum(of_kind[name] * values for name, values in proposals.features.items()))


def _readings(
    bigram: BigramModel, settings: SegmentationSettings, proposals: Proposals, log_weight: Doubles
) -> tuple[Readings, tuple[Longs, ...]]:
    """Return a reading for each likely choice of forms; then its proposal, and those choices."""
    shares = proposals.words[0].log_shares()
    if len(proposals.words) > 1:
        shares = shares[:, :, None] + proposals.words[1].log_shares()[:, None, :]
    proposal, *ranks = choices = np.nonzero(shares >= np.log(settings.least_form))
    words = [
        shortlist.words(bigram.unknown)[proposal, rank]
        for shortlist, rank in zip(proposals.words, ranks, strict=True)
    ]
    weight = log_weight[proposal] + shares[choices]
    if len(words) > 1:
        weight += settings.context_weight * associations(bigram, *words)
    start, end = proposals.start[proposal], proposals.end[proposal]
    return Readings(start, end, words[0], words[-1], weight), choices


def resegment(
    predictions: Predictions,
    places: Longs,
    alphabet: Alphabet,
    weighed: Sequence[tuple[Proposals, Weighed]],
    settings: SegmentationSettings,
) -> Predictions:
    """Split and merge the tokens at `places`, which are those of the lattice.

    A token gets its likeliest form, split or not. Tokens are merged only where that is likelier
    than not, so no two merges overlap, and where it should mend more words than it breaks.
    """
    if not weighed:
        return predictions
    spans = _Spans(predictions.select(places), alphabet, weighed, settings)
    tokens, reading = gather_rows(np.c_[spans.start, spans.end].ravel(), 2 * np.arange(len(spans)))
    probability = np.repeat(spans.probability, np.diff(reading))
    share = np.bincount(tokens, probability, len(places))
    confidences = predictions.confidences.copy()
    confidences[places] *= np.maximum(1 - share, 0)

    # Nearly always a token keeps its form, and loses only some of its confidence.
    is_split = spans.end - spans.start == 1
    splits = np.bincount(spans.start[is_split], spans.probability[is_split], len(places))
    changes = {
        at: spans.of_token(at) for at in np.flatnonzero(splits > confidences[places]).tolist()
    }
    for size in (2, 3):
        merges = np.bincount(spans.start, spans.probability * (spans.end - spans.start == size))
        for start in np.flatnonzero(merges > 0.5).tolist():
            changes.update(enumerate(spans.merged(start, start + size), start))
    doubted = dict(zip(places[tokens].tolist(), tokens.tolist(), strict=True))

    def alternatives(token: int) -> tuple[Alternative, ...]:
        if token in doubted:
            return spans.of_token(doubted[token]).alternatives
        return predictions.alternatives(token)

    kept = Predictions(predictions.strings, predictions.forms, confidences, alternatives)
    return kept.replaced({int(places[at]): change for at, change in changes.items()})


class _Spans:
    """The readings that matter. Their forms are spelled out only when they are asked for."""

    def __init__(
        self,
        predictions: Predictions,
        alphabet: Alphabet,
        weighed: Sequence[tuple[Proposals, Weighed]],
        settings: SegmentationSettings,
    ) -> None:
        self._predictions, self._alphabet = predictions, alphabet
        self._weighed, self._settings, columns = weighed, settings, []
        for part, (proposals, (proposal, _, probability)) in enumerate(weighed):
            kept = np.flatnonzero(probability > settings.negligible)
            span = proposals.start[proposal[kept]], proposals.end[proposal[kept]]
            columns.append((*span, probability[kept], np.full(len(kept), part), kept))
        self.start, self.end, self.probability, self._part, self._reading = map(
            np.concatenate, zip(*columns, strict=True)
        )

    def __len__(self) -> int:
        return len(self.start)

    def of_token(self, token: int) -> Prediction:
        """Return the prediction of a token that is not merged."""
        covering = np.flatnonzero((self.start <= token) & (token < self.end))
        prediction, splits = self._predictions[token], self._forms(covering, token, token + 1)
        own = _scaled(prediction, 1 - sum(self.probability[covering].tolist()))
        is_split = max(splits.values(), default=0.0) > own[prediction.word]
        return _prediction(splits, own) if is_split else _prediction(own, splits)

    def merged(self, start: int, end: int) -> list[Prediction]:
        """Return the predictions of some tokens as one word, or none if that is not worth it."""
        forms = self._forms(np.flatnonzero(self.start == start), start, end)
        share, apart = sum(forms.values()), self._predictions[start:end]
        at_stake = (1 - share) * sum(each.confidence or 0.0 for each in apart)
        if self._settings.merge_worth * max(forms.values()) <= at_stake:
            return []
        confidence = prod(each.confidence or 0.0 for each in apart) * (1 - share)
        merged = _prediction(forms, {" ".join(each.word for each in apart): confidence})
        return [merged, *[Prediction("", merged.confidence)] * (end - start - 1)]

    def _forms(self, among: Longs, start: int, end: int) -> Forms:
        forms, unknown_form = Forms(float), self._settings.unknown_form
        for at in among.tolist():
            if self.start[at] != start or self.end[at] != end:
                continue
            (proposals, readings), reading = self._weighed[self._part[at]], self._reading[at]
            proposal, probability = readings.proposal[reading], float(self.probability[at])
            rows = [
                (words.table, words.rows[proposal, ranks[reading]])
                for words, ranks in zip(proposals.words, readings.ranks, strict=True)
            ]
            table, row = rows[0]
            is_unknown_merge = end - start > 1 and table.word[row] < 0
            if is_unknown_merge and not proposals.features["labelled"][proposal]:
                # A compound that no list has is spelled better by its parts than by the search.
                compound = "".join(map(self._predictions.word, range(start, end)))
                forms[compound] += probability * (1 - unknown_form)
                probability *= unknown_form
            forms[" ".join(self._alphabet.decode(x.forms, row) for x, row in rows)] += probability
        return forms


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

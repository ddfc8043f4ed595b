"""From weighed merges and splits to predictions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import prod

import numpy as np

from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.ranking import LEAST_ALTERNATIVE, MOST_ALTERNATIVES
from respell.models.adaptive.spacing import Weighed
from respell.models.adaptive.spacing_proposals import Proposals
from respell.models.base import Alternative, Prediction

Forms = defaultdict[str, float]
"""The probabilities of the forms of one span of tokens."""

_NEGLIGIBLE = 1e-3
# A merged word that is right counts for more than one word, and for less than its two tokens.
_MERGE_WORTH = 1.1
# A searched form that is no known word, against the forms of its tokens run together.
_UNKNOWN_FORM = 0.25


def respace(
    predictions: Sequence[Prediction],
    alphabet: Alphabet,
    weighed: Iterable[tuple[Proposals, Weighed]],
) -> dict[int, Prediction]:
    """Return the predictions that change, by their tokens.

    A token gets its likeliest form, split or not. Tokens are merged only where that is likelier
    than not, so no two merges overlap, and where it should mend more words than it breaks.
    """
    spans: defaultdict[tuple[int, int], Forms] = defaultdict(lambda: defaultdict(float))
    for proposals, readings in weighed:
        for start, end, form, probability in _forms(predictions, alphabet, proposals, readings):
            spans[start, end][form] += probability
    taken: defaultdict[int, float] = defaultdict(float)
    for span, forms in spans.items():
        for token in range(*span):
            taken[token] += sum(forms.values())

    changed = {}
    for token, share in taken.items():
        own = _scaled(predictions[token], 1 - share)
        splits: Mapping[str, float] = spans.get((token, token + 1), {})
        is_split = max(splits.values(), default=0.0) > own[predictions[token].word]
        changed[token] = _prediction(splits, own) if is_split else _prediction(own, splits)
    for (start, end), forms in spans.items():
        share = sum(forms.values())
        at_stake = (1 - share) * sum(each.confidence or 0.0 for each in predictions[start:end])
        if end - start > 1 and share > 0.5 and _MERGE_WORTH * max(forms.values()) > at_stake:
            word, confidence = _in_a_row(predictions[start:end], " ")
            merged = changed[start] = _prediction(forms, {word: confidence * (1 - share)})
            changed |= dict.fromkeys(range(start + 1, end), Prediction("", merged.confidence))
    return changed


def _forms(
    predictions: Sequence[Prediction], alphabet: Alphabet, proposals: Proposals, readings: Weighed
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
            yield start, end, compound, probability * (1 - _UNKNOWN_FORM)
            probability *= _UNKNOWN_FORM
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

"""A second pair of edit models, which learns from labels alone and reads from right to left.

In the first pair a few labels drown among EM's guesses. This one keeps the conventions of whoever
labelled the words, and sees the modern letter after an edit, where the first sees the one before.
"""

from respell.arrays import Floats, Longs
from respell.kernels import kernel
from respell.models.adaptive.edits import align, new_grid
from respell.models.adaptive.estimate import Estimate, WeightedPairs, count_own, maximize
from respell.models.adaptive.scoring import SECOND_CHANNEL, SECOND_DIRECT
from respell.models.adaptive.strings import Strings, backwards, span


def learn_second_opinion(initial: Estimate, sources: Strings, pairs: WeightedPairs) -> Estimate:
    """Count the labelled pairs backwards."""
    sources, pairs = backwards(sources), pairs._replace(forms=backwards(pairs.forms))
    return maximize(maximize(initial, sources, pairs), sources, pairs)


@kernel
def add_second_opinion(
    estimate: Estimate, first_type: int, starts: Longs, forms: Strings, scores: Floats
) -> None:
    """Score columns of candidates, each of which begins with its historical word."""
    grid, forms = new_grid(), backwards(forms)
    for column in range(len(starts) - 1):
        source = forms.symbols[span(forms, starts[column])]
        count_own(estimate, first_type + column, -1)
        for row in range(starts[column], starts[column + 1]):
            target = forms.symbols[span(forms, row)]
            scores[row, SECOND_CHANNEL] = align(estimate.channel.model, target, source, grid)
            scores[row, SECOND_DIRECT] = align(estimate.direct.model, source, target, grid)
        count_own(estimate, first_type + column, +1)

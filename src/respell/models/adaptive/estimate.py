"""Edit models counted from weighted pairs, in such a way that any one word can be left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Doubles, Floats, Longs, starts_of
from respell.kernels import leaf_kernel
from respell.models.adaptive.contexts import ONE, Events, add_events, count_events
from respell.models.adaptive.edits import EditModel, edit_events
from respell.models.adaptive.strings import Strings, select


class WeightedPairs(NamedTuple):
    """Historical types with modern forms to learn edits from."""

    types: Longs
    forms: Strings
    weights: Doubles


class Editor(NamedTuple):
    """An edit model, and the events that each historical type added to it."""

    model: EditModel
    events: Events
    starts: Longs


class Estimate(NamedTuple):
    """The edit model in both directions."""

    channel: Editor
    """p(historical | modern)"""
    direct: Editor
    """q(modern | historical)"""

    def private(self) -> "Estimate":
        """Return a copy for one thread, since leaving a word out changes the counts meanwhile."""
        return Estimate(*map(_private, self))

    def for_new_words(self) -> "Estimate":
        """Forget which type added what: a new word has added nothing."""
        return Estimate(*(Editor(editor.model, _NO_EVENTS, starts_of([])) for editor in self))


_NO_EVENTS = Events(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32))


def _private(editor: Editor) -> Editor:
    if not len(editor.events.weights):
        return editor
    counts = editor.model.counts._replace(entries=editor.model.counts.entries.copy())
    return editor._replace(model=editor.model._replace(counts=counts))


def initial_estimate(
    priors: Sequence[Floats], plain: Bytes, concentration: float, discount: float
) -> Estimate:
    """Return a channel and a direct model that have counted nothing."""
    counts = count_events(_NO_EVENTS, concentration, discount)
    models = (EditModel(counts, prior, plain) for prior in priors)
    return Estimate(*(Editor(model, _NO_EVENTS, starts_of([])) for model in models))


def maximize(estimate: Estimate, sources: Strings, pairs: WeightedPairs) -> Estimate:
    """Align the pairs with the present models, and count the edits anew: the M-step."""
    order = np.argsort(pairs.types, kind="stable")
    historical, modern = select(sources, pairs.types[order]), select(pairs.forms, order)
    weights = np.ceil(pairs.weights[order] * ONE).astype(np.int32)
    first_pairs = starts_of(np.bincount(pairs.types))

    def recount(model: EditModel, source: Strings, target: Strings) -> Editor:
        events, starts = edit_events(model, source, target, weights)
        counts = count_events(events, model.counts.concentration, model.counts.discount)
        return Editor(model._replace(counts=counts), events, starts[first_pairs])

    channel = recount(estimate.channel.model, modern, historical)
    return Estimate(channel, recount(estimate.direct.model, historical, modern))


@leaf_kernel
def count_own(estimate: Estimate, historical_type: int, sign: int) -> None:
    """Take a type's own events out of both models (`sign` -1), or put them back (+1).

    Scored without them, a word cannot confirm EM's last guess for it, and a labelled word looks
    to the ranker as a new one will.
    """
    for model, events, starts in (estimate.channel, estimate.direct):
        if historical_type + 1 < len(starts):
            first, last = starts[historical_type], starts[historical_type + 1]
            add_events(model.counts, events, first, last, sign)

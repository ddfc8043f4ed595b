"""Expectation-maximization for the edit models, with new candidates in every iteration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Doubles, Floats, Longs, starts_of
from respell.models.adaptive.alphabet import Strings, concatenate, select
from respell.models.adaptive.candidates import NO_EVENTS, Candidates
from respell.models.adaptive.contexts import ONE, count_events
from respell.models.adaptive.edits import EditModel, edit_events
from respell.models.adaptive.proposals import OwnEvents
from respell.models.adaptive.scoring import Editors
from respell.models.adaptive.settings import AdaptiveSettings

_LEAST_POSTERIOR = 0.1


class WeightedPairs(NamedTuple):
    """Historical types with modern forms to learn edits from."""

    types: Longs
    forms: Strings
    weights: Doubles


@dataclass(frozen=True)
class Estimate:
    """The edit models, and what each historical type contributed to them."""

    editors: Editors
    own: tuple[OwnEvents, OwnEvents]


def initial_estimate(
    channel_prior: Floats, direct_prior: Floats, plain: Bytes, settings: AdaptiveSettings
) -> Estimate:
    """Return edit models that have counted nothing."""
    counts = count_events(NO_EVENTS.events, settings.concentration, settings.discount)
    channel, direct = (EditModel(counts, prior, plain) for prior in (channel_prior, direct_prior))
    return Estimate(Editors(channel, direct, settings.direct_weight), (NO_EVENTS, NO_EVENTS))


def guessed_pairs(
    table: Candidates, posterior: Doubles, labelled: WeightedPairs, settings: AdaptiveSettings
) -> WeightedPairs:
    """Add to the labelled pairs the likely forms of the types that have no label."""
    types = table.column
    rows = np.flatnonzero((posterior >= _LEAST_POSTERIOR) & ~np.isin(types, labelled.types))
    return WeightedPairs(
        np.append(labelled.types, types[rows]),
        concatenate([labelled.forms, select(table.forms, rows)]),
        np.append(labelled.weights, settings.unlabelled_weight * posterior[rows]),
    )


def maximize(editors: Editors, sources: Strings, pairs: WeightedPairs) -> Estimate:
    """Align the pairs with the present models, and count the edits (the M-step)."""
    order = np.argsort(pairs.types, kind="stable")
    historical, modern = select(sources, pairs.types[order]), select(pairs.forms, order)
    weights = np.ceil(pairs.weights[order] * ONE).astype(np.int32)
    first_pairs = starts_of(np.bincount(pairs.types))

    def recount(model: EditModel, source: Strings, target: Strings) -> tuple[EditModel, OwnEvents]:
        events, starts = edit_events(model, source, target, weights)
        counts = count_events(events, model.counts.concentration, model.counts.discount)
        return model._replace(counts=counts), OwnEvents(events, starts[first_pairs])

    channel, own_channel = recount(editors.channel, modern, historical)
    direct, own_direct = recount(editors.direct, historical, modern)
    return Estimate(editors._replace(channel=channel, direct=direct), (own_channel, own_direct))

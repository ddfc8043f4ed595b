"""The kernel that gathers and scores the candidates of historical words."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Floats, Ints, Longs
from respell.kernels import inline_kernel, kernel, leaf_kernel
from respell.models.adaptive.alphabet import LONGEST_WORD, Strings, key_of, span
from respell.models.adaptive.beam import Beam, begin_source, new_beam, search
from respell.models.adaptive.contexts import Events, add_events
from respell.models.adaptive.edits import Grid, new_grid
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.scoring import SCORES, TOTAL, Editors, expands, score_candidate
from respell.models.adaptive.trie import ROOT, UNGROWN, Trie, empty_trie, spell

# Why a candidate is offered.
SEARCHED, ITSELF, EXPANSION, LABEL = range(4)
_DROPPED = 4

_MARGIN = 1e-6
_OPEN_BEAM = 6
_OPEN_MARGIN = 1e-3
_OPEN_RESULTS = 4
_OPEN_NODES = 100_000
_EXPANSIONS = 2
_LONGEST_ABBREVIATION = 5


class OwnEvents(NamedTuple):
    """What each historical word added to one edit model."""

    events: Events
    starts: Longs


class Labels(NamedTuple):
    """The modern forms that each historical word is labelled with."""

    forms: Strings
    starts: Longs


class Offers(NamedTuple):
    """Rows of candidates, with room to spare."""

    spelled: Bytes
    length: Longs
    key: Longs
    word: Ints
    origin: Bytes
    scores: Floats


@kernel
def propose(
    editors: Editors,
    lexicon: Lexicon,
    sources: Strings,
    labels: Labels,
    own: tuple[OwnEvents, OwnEvents],
    first: int,
    last: int,
    width: int,
    kept: int,
) -> tuple[Offers, Longs]:
    """Return the candidates of `sources[first:last]`, and where each word's candidates start.

    A word's own events leave both edit models while it is scored. So EM cannot confirm its own
    guesses, and a labelled word looks to the ranker as an unseen one does.
    """
    searched = kept + kept // 2
    most = searched + _OPEN_RESULTS + _EXPANSIONS + 1
    room = (last - first) * most + labels.starts[last] - labels.starts[first]
    offers = Offers(
        np.empty((room, LONGEST_WORD), np.uint8),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.uint8),
        np.empty((room, SCORES), np.float32),
    )
    starts = np.zeros(last - first + 1, np.int64)
    beam, grid, strings = new_beam(len(editors.direct.plain)), new_grid(), empty_trie(_OPEN_NODES)
    for row in range(first, last):
        source, start = sources.symbols[span(sources, row)], starts[row - first]
        _count_own(editors, own, row, -1)
        end = _offer(offers, start, start, source, ITSELF)
        end = _offer_expansions(editors, lexicon, source, offers, start, end)
        begin_source(beam, source)
        found = search(
            editors.direct, lexicon.spelling, lexicon.trie, source, beam, width, _MARGIN, searched
        )
        end = _offer_found(lexicon.trie, beam, found, offers, start, end)
        strings.first[ROOT] = UNGROWN
        found = search(
            editors.direct,
            lexicon.spelling,
            strings,
            source,
            beam,
            _OPEN_BEAM,
            _OPEN_MARGIN,
            _OPEN_RESULTS,
        )
        end = _offer_found(strings, beam, found, offers, start, end)
        _score(editors, lexicon, source, grid, offers, start, end)
        _drop_worst(offers, start, end, kept)

        unlabelled = end
        for label in range(labels.starts[row], labels.starts[row + 1]):
            end = _offer(offers, start, end, labels.forms.symbols[span(labels.forms, label)], LABEL)
        _score(editors, lexicon, source, grid, offers, unlabelled, end)
        _count_own(editors, own, row, +1)
        starts[row - first + 1] = _close_ranks(offers, start, end)
    return offers, starts


@leaf_kernel
def _count_own(editors: Editors, own: tuple[OwnEvents, OwnEvents], row: int, sign: int) -> None:
    for model, (events, starts) in ((editors.channel, own[0]), (editors.direct, own[1])):
        if row + 1 < len(starts):
            add_events(model.counts, events, starts[row], starts[row + 1], sign)


@leaf_kernel
def _offer(offers: Offers, start: int, end: int, form: Bytes, origin: int) -> int:
    """Add a form to the candidates `start:end` unless it is among them; return their new end."""
    key = key_of(form)
    for at in range(start, end):
        if offers.key[at] == key:
            if offers.origin[at] == _DROPPED:
                offers.origin[at] = origin
            return end
    for position in range(len(form)):
        offers.spelled[end, position] = form[position]
    offers.length[end], offers.key[end], offers.origin[end] = len(form), key, origin
    return end + (len(form) > 0)


@inline_kernel
def _offer_found(trie: Trie, beam: Beam, found: int, offers: Offers, start: int, end: int) -> int:
    for leaf in beam.current.node[:found]:
        length = spell(trie, leaf, offers.spelled[end])
        end = _offer(offers, start, end, offers.spelled[end, :length], SEARCHED)
    return end


@inline_kernel
def _offer_expansions(
    editors: Editors, lexicon: Lexicon, source: Bytes, offers: Offers, start: int, end: int
) -> int:
    """Offer the commonest words that a short token could abbreviate: edits never reach them."""
    if len(source) <= _LONGEST_ABBREVIATION:
        frequent, full = lexicon.frequent, end + _EXPANSIONS
        for row in range(len(frequent.starts) - 1):
            word = frequent.symbols[span(frequent, row)]
            if end < full and expands(editors.direct.plain, source, word):
                end = _offer(offers, start, end, word, EXPANSION)
    return end


@inline_kernel
def _score(
    editors: Editors,
    lexicon: Lexicon,
    source: Bytes,
    grid: Grid,
    offers: Offers,
    start: int,
    end: int,
) -> None:
    for at in range(start, end):
        target = offers.spelled[at, : offers.length[at]]
        offers.word[at] = score_candidate(editors, lexicon, source, target, grid, offers.scores[at])


@inline_kernel
def _drop_worst(offers: Offers, start: int, end: int, kept: int) -> None:
    for at in range(start, end):
        better = 0
        for other in range(start, end):
            better += offers.scores[other, TOTAL] > offers.scores[at, TOTAL]
        if better >= kept and offers.origin[at] == SEARCHED:
            offers.origin[at] = _DROPPED


@inline_kernel
def _close_ranks(offers: Offers, start: int, end: int) -> int:
    """Move the candidates that stay over those that were dropped, and return their new end."""
    to = start
    for at in range(start, end):
        if offers.origin[at] != _DROPPED:
            for position in range(offers.length[at]):
                offers.spelled[to, position] = offers.spelled[at, position]
            for column in range(SCORES):
                offers.scores[to, column] = offers.scores[at, column]
            offers.length[to], offers.key[to] = offers.length[at], offers.key[at]
            offers.word[to], offers.origin[to] = offers.word[at], offers.origin[at]
            to += 1
    return to

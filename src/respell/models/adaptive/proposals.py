"""The kernel that gathers and scores the candidates of historical words."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Floats, Ints, Longs
from respell.kernels import inline_kernel, kernel, leaf_kernel
from respell.models.adaptive.beam import Beam, begin_source, new_beam, search
from respell.models.adaptive.edits import Grid, new_grid
from respell.models.adaptive.estimate import Estimate, count_own
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.scoring import (
    CHANNEL,
    DIRECT,
    SCORES,
    TOTAL,
    UNIGRAM,
    expands,
    same_end,
    score_candidate,
)
from respell.models.adaptive.strings import LONGEST_WORD, Strings, key_of, span
from respell.models.adaptive.trie import ROOT, UNGROWN, Trie, empty_trie, spell

# Why a candidate is offered.
SEARCHED, ITSELF, EXPANSION, LABEL, OTHERS_LABEL = range(5)
_DROPPED = 5

# The width, margin and number of results of the searches through all strings and through labels.
_OPEN_SEARCH = 6, 1e-3, 4
_LABEL_SEARCH = 20, 1e-4, 3
_LEXICON_MARGIN = 1e-6
_OPEN_NODES = 100_000
_EXPANSIONS = 4
_LONGEST_ABBREVIATION = 6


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
    estimate: Estimate,
    lexicon: Lexicon,
    labelled_forms: Trie,
    sources: Strings,
    labels: Labels,
    first: int,
    last: int,
    width: int,
    kept: int,
    direct_weight: float,
) -> tuple[Offers, Longs]:
    """Return the candidates of `sources[first:last]`, and where each word's candidates start."""
    lexicon_search = width, _LEXICON_MARGIN, kept + kept // 2
    most = 1 + _EXPANSIONS + lexicon_search[2] + _OPEN_SEARCH[2] + _LABEL_SEARCH[2]
    room = (last - first) * most + labels.starts[last] - labels.starts[first]
    offers = Offers(
        np.empty((room, LONGEST_WORD), np.uint8),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.uint8),
        np.zeros((room, SCORES), np.float32),
    )
    direct = estimate.direct.model
    starts = np.zeros(last - first + 1, np.int64)
    beam, grid, strings = new_beam(len(direct.plain)), new_grid(), empty_trie(_OPEN_NODES)
    for row in range(first, last):
        source, start = sources.symbols[span(sources, row)], starts[row - first]
        count_own(estimate, row, -1)
        end = _offer(offers, start, start, source, ITSELF)
        end = _offer_expansions(estimate, lexicon, source, offers, start, end)
        begin_source(beam, source)
        strings.first[ROOT] = UNGROWN
        for trie, limits in ((lexicon.trie, lexicon_search), (strings, _OPEN_SEARCH)):
            found = search(direct, lexicon.spelling, trie, source, beam, *limits)
            end = _offer_found(trie, beam, found, offers, start, end, SEARCHED)
        _score(estimate, lexicon, direct_weight, source, grid, offers, start, end)
        _drop_worst(offers, start, end, kept)

        # What labels bring comes last, so that it can be told from what is offered without them.
        unlabelled = end
        found = search(direct, lexicon.spelling, labelled_forms, source, beam, *_LABEL_SEARCH)
        end = _offer_found(labelled_forms, beam, found, offers, start, end, OTHERS_LABEL)
        for label in range(labels.starts[row], labels.starts[row + 1]):
            end = _offer(offers, start, end, labels.forms.symbols[span(labels.forms, label)], LABEL)
        _score(estimate, lexicon, direct_weight, source, grid, offers, unlabelled, end)
        count_own(estimate, row, +1)
        starts[row - first + 1] = _close_ranks(offers, start, end)
    return offers, starts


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
def _offer_found(
    trie: Trie, beam: Beam, found: int, offers: Offers, start: int, end: int, origin: int
) -> int:
    for leaf in beam.current.node[:found]:
        length = spell(trie, leaf, offers.spelled[end])
        end = _offer(offers, start, end, offers.spelled[end, :length], origin)
    return end


@inline_kernel
def _offer_expansions(
    estimate: Estimate, lexicon: Lexicon, source: Bytes, offers: Offers, start: int, end: int
) -> int:
    """Offer the commonest words that a short token could abbreviate: edits never reach them.

    Only the first may end otherwise, since most abbreviations keep the last letter.
    """
    if len(source) <= _LONGEST_ABBREVIATION:
        frequent, plain, first = lexicon.frequent, estimate.direct.model.plain, end
        for row in range(len(frequent.starts) - 1):
            word = frequent.symbols[span(frequent, row)]
            if expands(plain, source, word) and (
                end == first or len(source) == 1 or same_end(plain, source, word)
            ):
                end = _offer(offers, start, end, word, EXPANSION)
                if end == first + _EXPANSIONS:
                    break
    return end


@inline_kernel
def _score(
    estimate: Estimate,
    lexicon: Lexicon,
    direct_weight: float,
    source: Bytes,
    grid: Grid,
    offers: Offers,
    start: int,
    end: int,
) -> None:
    for at in range(start, end):
        target, scores = offers.spelled[at, : offers.length[at]], offers.scores[at]
        offers.word[at] = score_candidate(estimate, lexicon, source, target, grid, scores)
        scores[TOTAL] = scores[UNIGRAM] + scores[CHANNEL] + direct_weight * scores[DIRECT]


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

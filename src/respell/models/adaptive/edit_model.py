"""A contextual stochastic edit distance (Cotterell, Peng & Eisner 2014).

Having read `source[:i]` and written `target[:j]`, the model substitutes, deletes or inserts, with
probabilities that sum to one. Its context grows in six steps: s[i], t[j-1], s[i+1], s[i-1],
s[i+2], s[i-2]. The same code is the channel p(x | y) and the direct model q(y | x).

A second pair of models learns from labels alone, and reads from right to left.
In the first pair a few labels drown among EM's guesses. This one keeps the conventions of whoever
labelled the words, and sees the modern letter after an edit, where the first sees the one before.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from respell.arrays import Bytes, Doubles, Floats, Ints, Longs, starts_of
from respell.kernels import inline_kernel, leaf_kernel
from respell.models.adaptive.char_lm import (
    ONE,
    Events,
    Memo,
    PitmanYorLM,
    Queries,
    add_events,
    ask,
    count_events,
    forget,
    locate,
    memo_slot,
    probabilities,
)
from respell.models.adaptive.settings import EditPriorSettings
from respell.models.adaptive.text import Alphabet, WeightedPairs
from respell.search.strings import (
    BOUNDARY,
    HYPHEN,
    LONGEST_WORD,
    Strings,
    backwards,
    select,
    span,
    symbol_at,
)

DELETE = 0
"""Substituting the boundary: it deletes a letter, and at the end of the source it ends the word."""

# Of alignments that tie but for rounding, the same one should win everywhere.
_TIE = 1.0 + 1e-6


def plain_symbols(alphabet: Alphabet) -> Bytes:
    """For each symbol, the first one that is the same letter in another shape, as `s` is for `ſ`.

    Diacritics and punctuation all map to the hyphen.
    """
    letters = [_plain(character) for character in alphabet.characters]
    return np.array([letters.index(letter) for letter in letters], np.uint8)


def _plain(character: str) -> str:
    if character in "\0 " or unicodedata.category(character) in ("Co", "Mc"):
        return character
    return unicodedata.normalize("NFKD", character)[0] if character.isalpha() else "-"


def edit_prior(
    alphabet: Alphabet, target_letters: frozenset[str], odds: EditPriorSettings
) -> Floats:
    """Return p(action | source symbol), for actions as this module numbers them.

    Only copying writes a character outside `target_letters`.
    """
    characters = alphabet.characters
    letters = [_plain(character) for character in characters]
    related = np.array(
        [[letter in group for group in odds.related] for letter in letters], np.int64
    )
    is_mark = np.array([unicodedata.category(character) == "Mn" for character in characters])
    plain = plain_symbols(alphabet)
    is_target = np.array([character in target_letters for character in characters])
    is_target[: HYPHEN + 1] = True
    reach = np.where(is_target, 1.0, odds.foreign_letter)

    substitute = np.where(related @ related.T, odds.related_letter, odds.other_letter)
    # A letter that the target lacks (ſ) most likely stands for its plain form.
    same_letter = np.where(is_target | (plain == HYPHEN), odds.same_letter, 1.0)[:, None]
    are_alike = (plain[:, None] == plain) & (is_mark[:, None] == is_mark)
    substitute = np.where(are_alike, same_letter, substitute) * reach
    np.fill_diagonal(substitute, np.where(is_target, 1.0, odds.same_letter))
    substitute[:, BOUNDARY] = np.where(is_mark, odds.delete_mark, odds.delete)
    substitute[BOUNDARY] = 0.0
    substitute[BOUNDARY, BOUNDARY] = 1.0
    insert = np.where(is_mark, odds.insert_mark, odds.insert) * reach
    insert[BOUNDARY] = 0.0

    weights = np.stack([substitute, np.broadcast_to(insert, substitute.shape)], axis=2)
    weights = weights.reshape(len(characters), -1)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


class EditModel(NamedTuple):
    """The probabilities of edits."""

    counts: PitmanYorLM
    prior: Floats
    plain: Bytes
    """For each symbol, its letter in the plain shape."""


class Grid(NamedTuple):
    """Room for aligning one pair of words."""

    before: Ints
    """The fewest edits up to each cell."""
    after: Ints
    band: Longs
    """For each row, then for each column, a bit for each cell that an alignment may pass."""
    best: Doubles
    action: Ints
    """The last action of the best path to each cell."""
    edits: Doubles
    """For each cell of the band in turn, the probabilities of deleting, swapping and adding."""
    memo: Memo
    queries: Queries
    slack: int
    """Alignments that take more edits than the fewest possible plus this are not looked at."""


def new_grid(slack: int) -> Grid:
    """Make room for the longest words."""
    shape = (LONGEST_WORD + 2, LONGEST_WORD + 2)
    before, after, action = np.empty((3, *shape), np.int32)
    band = np.empty((2, shape[0]), np.int64)
    edits, queries = np.empty((before.size, 3)), Queries.of(before.size)
    memo = Memo.of(1024, 3)
    return Grid(before, after, band, np.empty(shape), action, edits, memo, queries, slack)


@inline_kernel
def substitution(symbol: int) -> int:
    """Return the action that reads a letter and writes `symbol`."""
    return 2 * int(np.int64(symbol))


@inline_kernel
def insertion(symbol: int) -> int:
    """Return the action that writes `symbol` and reads nothing."""
    return 2 * int(np.int64(symbol)) + 1


@inline_kernel
def edit_context(source: Bytes, i: int, written: int) -> int:
    """Pack the context at source position `i`, given the symbol written last."""
    return (
        symbol_at(source, i) << 40
        | int(np.int64(written)) << 32
        | symbol_at(source, i + 1) << 24
        | symbol_at(source, i - 1) << 16
        | symbol_at(source, i + 2) << 8
        | symbol_at(source, i - 2)
    )


@leaf_kernel
def measure(plain: Bytes, source: Bytes, target: Bytes, grid: Grid) -> int:
    """Return the edit distance of plain letters, and mark in `grid` the band around it."""
    n, m, before, after, band = len(source), len(target), grid.before, grid.after, grid.band
    # `after` counts its rows and columns from the ends of the words.
    for j in range(m + 1):
        before[0, j] = after[0, j] = j
        band[1, j] = 0
    for i in range(n):
        ahead = behind = before[i + 1, 0] = after[i + 1, 0] = i + 1
        first, last = plain[source[i]], plain[source[np.uint64(n - 1 - i)]]
        for j in range(m):
            changed = before[i, j] + (first != plain[target[j]])
            ahead = min(min(changed, before[i, j + 1] + 1), ahead + 1)
            changed = after[i, j] + (last != plain[target[np.uint64(m - 1 - j)]])
            behind = min(min(changed, after[i, j + 1] + 1), behind + 1)
            before[i + 1, j + 1], after[i + 1, j + 1] = ahead, behind
    most_edits = before[n, m] + grid.slack
    for i in range(n + 1):
        cells, rest = 0, after[n - i]
        for j in range(m + 1):
            is_inside = 1 if before[i, j] + rest[np.uint64(m - j)] <= most_edits else 0
            cells |= is_inside << j
            band[1, j] |= is_inside << i
        band[0, i] = cells
    return int(np.int64(before[n, m]))


@leaf_kernel
def best_path(model: EditModel, source: Bytes, target: Bytes, grid: Grid, side: int) -> float:
    """Return ln p(target, best alignment | source), leaving that alignment in `grid`.

    `side` is 0 if the words were measured in this order, and 1 if in the other. The grid's memo
    serves one model for each side.
    """
    _weigh_edits(model, source, target, grid, side)
    n, m, best, cell = len(source), len(target), grid.best, 0
    for j in range(m + 2):
        best[0, j] = j == 0
    for i in range(n + 1):
        for j in range(m + 2):
            best[i + 1, j] = 0.0
        cells = grid.band[side, i]
        while cells:
            j, cells = trailing_zeros(cells) & 63, cells & (cells - 1)
            here, p, symbol = best[i, j], grid.edits[cell], symbol_at(target, j)
            _relax(grid, i + 1, j, here * p[0], DELETE)
            _relax(grid, i + 1, j + 1, here * p[1], substitution(symbol))
            _relax(grid, i, j + 1, here * p[2], insertion(symbol))
            cell += 1
    return float(np.log(max(best[n + 1, m + 1], 1e-300)))


@inline_kernel
def _weigh_edits(model: EditModel, source: Bytes, target: Bytes, grid: Grid, side: int) -> None:
    """Fill in `grid.edits`."""
    memo, queries, cell, asked = grid.memo, grid.queries, 0, 0
    for i in range(len(source) + 1):
        around, cells = edit_context(source, i, 0), grid.band[side, i]
        while cells:
            j, cells = trailing_zeros(cells) & 63, cells & (cells - 1)
            context, symbol = around | symbol_at(target, j - 1) << 32, symbol_at(target, j)
            key = context << 9 | symbol << 1 | side
            known, p = memo.values[memo_slot(memo, key)], grid.edits[cell]
            p[0], p[1], p[2] = known[0], known[1], known[2]
            if memo.keys[memo_slot(memo, key)] != key:
                asked = ask(model.counts, queries, asked, context, cell << 8 | symbol)
            cell += 1
    locate(model.counts, queries, asked)
    for query in range(asked):
        context, heads = queries.contexts[query], queries.heads[query]
        p, symbol = grid.edits[queries.places[query] >> 8], queries.places[query] & 0xFF
        key, prior = context << 9 | symbol << 1 | side, model.prior[context >> 40]
        swap, add = substitution(symbol), insertion(symbol)
        p[0], p[1], p[2] = probabilities(model.counts, prior, heads, DELETE, swap, add)
        known, memo.keys[memo_slot(memo, key)] = memo.values[memo_slot(memo, key)], key
        known[0], known[1], known[2] = p[0], p[1], p[2]


@inline_kernel
def _relax(grid: Grid, i: int, j: int, probability: float, action: int) -> None:
    # A later offer is an insertion or a deletion. It wins ties, so that in `nn` for `n` the letter
    # is copied first, and the written letter tells the model that the second is a double.
    if probability * _TIE >= grid.best[i, j]:
        grid.best[i, j], grid.action[i, j] = probability, action


def align(
    model: EditModel, sources: Strings, targets: Strings, slack: int
) -> tuple[Doubles, Longs]:
    """Return ln p(target, best alignment | source) and the edit distance of each pair."""
    return _aligned(model, sources, targets, np.zeros(len(sources.starts) - 1, np.int32), slack)[2:]


def _aligned(
    model: EditModel, sources: Strings, targets: Strings, weights: Ints, slack: int
) -> tuple[Events, Longs, Doubles, Longs]:
    """Return the actions on the best alignments and where each pair's start; then as `align`."""
    room = len(sources.symbols) + len(targets.symbols) + len(weights)
    events = Events(np.empty(room, np.int64), *np.empty((2, room), np.int32))
    starts, scores = np.zeros(len(weights) + 1, np.int64), np.empty(len(weights))
    distances = np.empty(len(weights), np.int64)
    _list_actions(model, sources, targets, new_grid(slack), events, starts, scores, distances)
    contexts, outcomes = events.contexts[: starts[-1]], events.outcomes[: starts[-1]]
    return Events(contexts, outcomes, weights.repeat(np.diff(starts))), starts, scores, distances


@leaf_kernel
def _list_actions(
    model: EditModel,
    sources: Strings,
    targets: Strings,
    grid: Grid,
    events: Events,
    starts: Longs,
    scores: Doubles,
    distances: Longs,
) -> None:
    count = 0
    for pair in range(len(scores)):
        source, target = sources.symbols[span(sources, pair)], targets.symbols[span(targets, pair)]
        distances[pair] = measure(model.plain, source, target, grid)
        scores[pair] = best_path(model, source, target, grid, 0)
        i, j, action = len(source), len(target), DELETE
        while True:
            events.contexts[count] = edit_context(source, i, symbol_at(target, j - 1))
            events.outcomes[count] = action
            count += 1
            if i == 0 and j == 0:
                break
            action = grid.action[i, j]
            i, j = i - (action % 2 == 0), j - (action != DELETE)
        starts[pair + 1] = count


class CountedEditModel(NamedTuple):
    """An edit model, and the events that each historical type added to it."""

    model: EditModel
    events: Events
    starts: Longs


class EditModels(NamedTuple):
    """The edit model in both directions."""

    channel: CountedEditModel
    """p(historical | modern)"""
    direct: CountedEditModel
    """q(modern | historical)"""

    def private(self) -> "EditModels":
        """Return a copy for one thread, since leaving a word out changes the counts meanwhile."""
        return EditModels(*map(_private, self))

    def for_new_words(self) -> "EditModels":
        """Forget which type added what: a new word has added nothing."""
        return EditModels(
            *(CountedEditModel(counted.model, _NO_EVENTS, starts_of([])) for counted in self)
        )


_NO_EVENTS = Events(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32))


def _private(counted: CountedEditModel) -> CountedEditModel:
    if not len(counted.events.weights):
        return counted
    counts = counted.model.counts._replace(entries=counted.model.counts.entries.copy())
    return counted._replace(model=counted.model._replace(counts=counts))


def untrained_edit_models(
    priors: Sequence[Floats], plain: Bytes, concentration: float, discount: float
) -> EditModels:
    """Return a channel and a direct model that have counted nothing."""
    counts = count_events(_NO_EVENTS, concentration, discount)
    models = (EditModel(counts, prior, plain) for prior in priors)
    return EditModels(*(CountedEditModel(model, _NO_EVENTS, starts_of([])) for model in models))


def maximize(
    edit_models: EditModels, sources: Strings, pairs: WeightedPairs, slack: int
) -> EditModels:
    """Align the pairs with the present models, and count the edits anew: the M-step."""
    order = np.argsort(pairs.types, kind="stable")
    historical, modern = select(sources, pairs.types[order]), select(pairs.forms, order)
    weights = np.ceil(pairs.weights[order] * ONE).astype(np.int32)
    first_pairs = starts_of(np.bincount(pairs.types))

    def recount(model: EditModel, source: Strings, target: Strings) -> CountedEditModel:
        events, starts, *_ = _aligned(model, source, target, weights, slack)
        counts = count_events(events, model.counts.concentration, model.counts.discount)
        return CountedEditModel(model._replace(counts=counts), events, starts[first_pairs])

    channel = recount(edit_models.channel.model, modern, historical)
    return EditModels(channel, recount(edit_models.direct.model, historical, modern))


@leaf_kernel
def count_own(edit_models: EditModels, historical_type: int, sign: int, grid: Grid) -> None:
    """Take a type's own events out of both models (`sign` -1), or put them back (+1).

    Scored without them, a word cannot confirm EM's last guess for it, and a labelled word looks
    to the ranker as a new one will. The grid forgets what no longer holds.
    """
    changed = False
    for model, events, starts in (edit_models.channel, edit_models.direct):
        if historical_type + 1 < len(starts):
            first, last = starts[historical_type], starts[historical_type + 1]
            add_events(model.counts, events, first, last, sign)
            changed |= last > first
    if changed:
        forget(grid.memo)


def learn_right_to_left(
    initial: EditModels, sources: Strings, pairs: WeightedPairs, slack: int
) -> EditModels:
    """Count the labelled pairs backwards."""
    sources, pairs = backwards(sources), pairs._replace(forms=backwards(pairs.forms))
    return maximize(maximize(initial, sources, pairs, slack), sources, pairs, slack)

"""The hierarchical Pitman-Yor LM, and the character LM of modern words that is built on it.

The LM counts outcomes in nested contexts, each smoothed towards the next shorter context.
With c the count of an outcome in a context, m = min(c, 1), and N and M their sums over outcomes,

    p(outcome | context) = (c - d·m + (α + d·M) · p(outcome | shorter context)) / (N + α),

the usual approximation to a Pitman-Yor process (Teh 2006). Both edit models and the character
LM are such tables.
"""

from typing import NamedTuple

import numpy as np

from respell.arrays import (
    Bytes,
    Doubles,
    Floats,
    Ints,
    Longs,
    row_of_each,
    run_starts,
    starts_of,
    summed,
)
from respell.kernels import inline_kernel, leaf_kernel, prefetch
from respell.models.adaptive.settings import LexiconSettings
from respell.search.strings import BOUNDARY, SPACE, Strings, scrambled, span, symbol_at

DEPTH = 6
"""A context is this many one-byte symbols in one integer, the most telling in the top byte."""
ONE = 256
"""Counts are in 256ths, so that taking events out and putting them back is exact."""

_OUTCOME_BITS = 9
_EMPTY = 0
# The fields that each context starts with in `entries`.
_TOTAL, _KINDS, _SIZE, _HEADER = range(4)
# With more outcomes than this, indexing an outcome is worth its room against scanning for it.
_MOST_LISTED = 5


class Events(NamedTuple):
    """Weighted observations."""

    contexts: Longs
    outcomes: Ints
    weights: Ints


class PitmanYorLM(NamedTuple):
    """A hash table from contexts to their outcomes."""

    slots: Longs
    """Rows of (key, where the context starts in `entries`)."""
    entries: Ints
    """For each context N, M and a size. Then come that many pairs (outcome, count) or, if the
    size is negative, the counts of that many outcomes from 0 up."""
    depth: int
    concentration: float
    discount: float


class ContextCounts(NamedTuple):
    """The counts of a Pitman-Yor LM as plain lists."""

    keys: Longs
    starts: Longs
    """Context `i` has the outcomes `starts[i]:starts[i + 1]`, in rising order."""
    outcomes: Ints
    counts: Ints
    depth: int
    concentration: float
    discount: float

    @classmethod
    def of(cls, table: PitmanYorLM) -> "ContextCounts":
        """List the contexts in the order of their keys."""
        keys, heads = table.slots[table.slots[:, 0] != _EMPTY].T
        order = np.argsort(keys)
        sizes = table.entries[heads[order] + _SIZE]
        starts = starts_of(np.abs(sizes, dtype=np.int64))
        context = row_of_each(starts)
        nth, is_dense = np.arange(starts[-1]) - starts[context], sizes[context] < 0
        at = heads[order][context] + _HEADER + np.where(is_dense, nth, 2 * nth + 1)
        outcomes = np.where(is_dense, nth, table.entries[at - 1]).astype(np.int32)
        seen = np.flatnonzero(table.entries[at])
        starts = np.searchsorted(seen, starts)
        return cls(keys[order], starts, outcomes[seen], table.entries[at[seen]], *table[2:])

    def indexed(self) -> PitmanYorLM:
        """Make the hash table."""
        sizes = np.diff(self.starts)
        room = np.where(sizes > _MOST_LISTED, self.outcomes[self.starts[1:] - 1] + 1, 2 * sizes)
        heads = starts_of(room + _HEADER)
        # Most lookups end at a context that is not there, so a small table is kept very sparse.
        least = max(min(4 * len(sizes), 500_000), 3 * len(sizes) // 2, 3)
        slots = np.zeros((1 << least.bit_length(), 2), np.int64)
        table = PitmanYorLM(slots, np.zeros(heads[-1], np.int32), *self[4:])
        _fill(table, self, heads)
        return table


def count_events(
    events: Events, concentration: float, discount: float, depth: int = DEPTH
) -> PitmanYorLM:
    """Count the events in the first `depth` levels of their contexts."""
    contexts = events.contexts >> 8 * (DEPTH - depth)
    outcomes, weights = events.outcomes, events.weights
    levels = []
    for level in range(depth, 0, -1):
        distinct, sums = summed(contexts << _OUTCOME_BITS | outcomes, weights.astype(np.int64))
        contexts, weights = distinct >> _OUTCOME_BITS, sums.astype(np.int32)
        outcomes = (distinct & (1 << _OUTCOME_BITS) - 1).astype(np.int32)
        levels.append((contexts << 3 | level, outcomes, weights))
        contexts = contexts >> 8
    keys, outcomes, weights = (np.concatenate(column) for column in zip(*levels, strict=True))
    firsts = run_starts(keys)
    listed = keys[firsts], np.append(firsts, len(keys)), outcomes, weights
    return ContextCounts(*listed, depth, float(concentration), float(discount)).indexed()


@leaf_kernel
def _fill(table: PitmanYorLM, listed: ContextCounts, heads: Longs) -> None:
    entries = table.entries
    for context in range(len(listed.keys)):
        slot, head = _slot(table.slots, listed.keys[context]), heads[context]
        table.slots[slot, 0], table.slots[slot, 1] = listed.keys[context], head
    for context in range(len(listed.keys)):
        head, first = heads[context], listed.starts[context]
        size = listed.starts[context + 1] - first
        is_dense = size > _MOST_LISTED
        entries[head + _SIZE] = head + _HEADER - heads[context + 1] if is_dense else size
        for nth in range(size):
            outcome, count = listed.outcomes[first + nth], listed.counts[first + nth]
            entries[head + _TOTAL] += count
            entries[head + _KINDS] += min(count, ONE)
            if not is_dense:
                entries[head + _HEADER + 2 * nth] = outcome
            entries[head + _HEADER + (outcome if is_dense else 2 * nth + 1)] = count


@inline_kernel
def _key(context: int, level: int) -> int:
    return (context >> 8 * (DEPTH - level)) << 3 | level


@inline_kernel
def _home(slots: Longs, key: int) -> int:
    return (scrambled(key) >> 36) & (len(slots) - 1)


@inline_kernel
def _slot(slots: Longs, key: int) -> int:
    slot = _home(slots, key)
    while slots[np.uint64(slot), 0] != key and slots[np.uint64(slot), 0] != _EMPTY:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


class Queries(NamedTuple):
    """Room for contexts that are looked up together."""

    contexts: Longs
    heads: Longs
    """For each context, how many of its levels were ever seen, and where each is in `entries`."""
    places: Longs
    """For each context, what the caller wants it for."""

    @classmethod
    def of(cls, size: int) -> "Queries":
        """Make room for so many."""
        contexts, places = np.empty((2, size), np.int64)
        return cls(contexts, np.empty((size, DEPTH + 1), np.int64), places)


@inline_kernel
def ask(table: PitmanYorLM, queries: Queries, count: int, context: int, place: int) -> int:
    """Add a context to the first `count`, and return their new number.

    Waiting for memory takes longer than all the arithmetic, so the loads of many contexts are
    started here and in `locate`, before any is used.
    """
    queries.contexts[count], queries.places[count] = context, place
    for level in range(2, table.depth + 1):
        prefetch(table.slots, 2 * _home(table.slots, _key(context, level)))
    return count + 1


@leaf_kernel
def locate(table: PitmanYorLM, queries: Queries, count: int) -> None:
    """Fill in the heads of the first `count` contexts."""
    for query in range(count):
        heads, seen = queries.heads[query], 0
        while seen < table.depth:
            slot = np.uint64(_slot(table.slots, _key(queries.contexts[query], seen + 1)))
            if table.slots[slot, 0] == _EMPTY:
                break
            seen += 1
            heads[seen] = table.slots[slot, 1]
            prefetch(table.entries, heads[seen])
            prefetch(table.entries, heads[seen] + _HEADER + 2)
        heads[0] = seen


@inline_kernel
def probabilities(
    table: PitmanYorLM, prior: Floats, heads: Longs, first: int, second: int, third: int
) -> tuple[float, float, float]:
    """Return the probabilities of three outcomes: an edit needs three, and they share the work."""
    p1, p2, p3 = np.float64(prior[first]), np.float64(prior[second]), np.float64(prior[third])
    entries, strength, discount = table.entries, table.concentration * ONE, table.discount
    for level in range(1, heads[0] + 1):
        head = heads[level]
        if entries[head + _TOTAL] == 0:
            break
        size, body = entries[head + _SIZE], head + _HEADER
        c1 = c2 = c3 = 0
        if size < 0:
            c1 = entries[np.uint64(body + first)] if first < -size else 0
            c2 = entries[np.uint64(body + second)] if second < -size else 0
            c3 = entries[np.uint64(body + third)] if third < -size else 0
        while size > 0:
            outcome, count = entries[np.uint64(body)], entries[np.uint64(body + 1)]
            c1 = count if outcome == first else c1
            c2 = count if outcome == second else c2
            c3 = count if outcome == third else c3
            size, body = size - 1, body + 2
        backoff = strength + discount * entries[head + _KINDS]
        scale = 1.0 / (entries[head + _TOTAL] + strength)
        p1 = (c1 - discount * min(c1, ONE) + backoff * p1) * scale
        p2 = (c2 - discount * min(c2, ONE) + backoff * p2) * scale
        p3 = (c3 - discount * min(c3, ONE) + backoff * p3) * scale
    return float(p1), float(p2), float(p3)


class Memo(NamedTuple):
    """Recent results of `probabilities`: the candidates of a word ask much the same."""

    keys: Longs
    values: Doubles

    @classmethod
    def of(cls, size: int, values: int) -> "Memo":
        """Make room for some values under each of `size` keys, a power of two."""
        return cls(np.full(size, -1), np.zeros((size, values)))


@inline_kernel
def forget(memo: Memo) -> None:
    """Empty the memo."""
    for slot in range(len(memo.keys)):
        memo.keys[slot] = -1


@inline_kernel
def memo_slot(memo: Memo, key: int) -> int:
    """Return the one place at which the memo can have a key."""
    return (scrambled(key) >> 44) & (len(memo.keys) - 1)


@leaf_kernel
def distribution(table: PitmanYorLM, prior: Floats, heads: Longs, out: Floats) -> None:
    """Write the probability of every outcome to `out`."""
    entries, strength, discount = table.entries, table.concentration * ONE, table.discount
    for outcome in range(len(out)):
        out[outcome] = 0.0
    remaining = 1.0
    for level in range(heads[0], 0, -1):
        head = heads[level]
        scale = remaining / (entries[head + _TOTAL] + strength)
        size, body = entries[head + _SIZE], entries[head + _HEADER :]
        for outcome in range(-size):
            out[outcome] += (body[outcome] - discount * min(body[outcome], np.int32(ONE))) * scale
        for nth in range(size):
            count = body[2 * nth + 1]
            out[body[2 * nth]] += (count - discount * min(count, ONE)) * scale
        remaining = (strength + discount * entries[head + _KINDS]) * scale
    for outcome in range(len(out)):
        out[outcome] += np.float32(remaining) * prior[outcome]


@leaf_kernel
def add_events(table: PitmanYorLM, events: Events, first: int, last: int, sign: int) -> None:
    """Take out (`sign` -1) or put back (+1) events that the table was counted from."""
    entries = table.entries
    for event in range(first, last):
        for level in range(1, table.depth + 1):
            prefetch(table.slots, 2 * _home(table.slots, _key(events.contexts[event], level)))
    for event in range(first, last):
        weight, outcome = sign * events.weights[event], events.outcomes[event]
        for level in range(1, table.depth + 1):
            head = table.slots[_slot(table.slots, _key(events.contexts[event], level)), 1]
            at = head + _HEADER + outcome
            if entries[head + _SIZE] > 0:
                at = head + _HEADER + 1
                while entries[at - 1] != outcome:
                    at += 2
            entries[head + _KINDS] += min(entries[at] + weight, ONE) - min(entries[at], ONE)
            entries[head + _TOTAL] += weight
            entries[at] += weight


class CharLM(NamedTuple):
    """The probability of a letter after the few before it."""

    counts: PitmanYorLM
    prior: Floats
    split: float
    """The probability that a token stands for one more word."""


def learn_char_lm(words: Strings, symbols: int, settings: LexiconSettings) -> CharLM:
    """Count each word once: unknown words look like rare ones, not like frequent ones."""
    size = len(words.symbols) + len(words.starts) - 1
    events = Events(
        np.empty(size, np.int64), np.empty(size, np.int32), np.full(size, ONE, np.int32)
    )
    _list_letters(words, events)
    prior = np.bincount(events.outcomes, minlength=symbols) + settings.letter_count
    counts = count_events(events, settings.concentration, settings.discount, settings.history)
    return CharLM(counts, (prior / prior.sum()).astype(np.float32), settings.split)


@inline_kernel
def history_after(history: int, symbol: int) -> int:
    """Return the context after one more symbol; a space starts a new word."""
    return 0 if symbol == SPACE else history >> 8 | int(np.int64(symbol)) << 8 * (DEPTH - 1)


@leaf_kernel
def _list_letters(words: Strings, events: Events) -> None:
    count = 0
    for row in range(len(words.starts) - 1):
        word, history = words.symbols[span(words, row)], 0
        for position in range(len(word) + 1):
            symbol = symbol_at(word, position)
            events.contexts[count], events.outcomes[count] = history, symbol
            history = history_after(history, symbol)
            count += 1


@inline_kernel
def char_lm_score(
    model: CharLM, word: Bytes, memo: Memo, queries: Queries, letters: Doubles
) -> tuple[float, float]:
    """Return ln p(word), and ln p of its least likely letter. `letters` is room for each p."""
    counts, history, asked = model.counts, 0, 0
    unused = 8 * (DEPTH - counts.depth)
    for position in range(len(word) + 1):
        symbol = symbol_at(word, position)
        key = history >> unused << 8 | symbol
        letters[position] = memo.values[memo_slot(memo, key), 0]
        if memo.keys[memo_slot(memo, key)] != key:
            asked = ask(counts, queries, asked, history, position)
        history = history_after(history, symbol)
    locate(counts, queries, asked)
    for query in range(asked):
        position, heads = queries.places[query], queries.heads[query]
        symbol = symbol_at(word, position)
        letter, end, _ = probabilities(counts, model.prior, heads, symbol, BOUNDARY, BOUNDARY)
        letters[position] = end * model.split if symbol == SPACE else letter
        key = queries.contexts[query] >> unused << 8 | symbol
        slot = memo_slot(memo, key)
        memo.keys[slot], memo.values[slot, 0] = key, letters[position]
    product, least = 1.0, 1.0
    for position in range(len(word) + 1):
        product, least = max(product * letters[position], 1e-300), min(least, letters[position])
    return float(np.log(product)), float(np.log(least))

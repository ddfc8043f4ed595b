"""Runs of two or three tokens that may be one word.

Searching every pair would take far longer than all the rest. So a run is searched only if its
tokens' forms spell a word between them, the training text has it in one piece, or labels favour it.
"""

from itertools import product

import numpy as np

from respell.arrays import Bools, Doubles, Longs
from respell.models.adaptive.capitals import Capitals
from respell.models.adaptive.lookup import frequencies, has_any, run_together
from respell.models.adaptive.scoring import DISTANCE
from respell.models.adaptive.shortlist import Shortlist
from respell.models.adaptive.spacing_labels import Rates
from respell.models.adaptive.spacing_proposals import USUAL_LENGTH, Channel, Proposals, squashed
from respell.models.adaptive.strings import (
    LONGEST_WORD,
    SPACE,
    Strings,
    concatenate,
    keys_of,
    pack,
    select,
)
from respell.models.adaptive.tally import joined

_PAIR, _LEFT, _RIGHT, _KINDS = range(4)
# ln of how much commoner than its parts in a row a word must be; or else the labels' lift.
_LEAST_GAIN, _LEAST_LIFT = 0.5, 2.0
_MOST_EDITS = 0.45  # For each letter.
_FREQUENCY_BANDS = np.log([1e-5, 1e-4, 1e-3])


def gap_keys(tokens: Shortlist, capitals: Capitals) -> list[Longs]:
    """Describe the gap before each token: by both words, by each, and by their kinds."""
    rows, index = np.unique(tokens.best, return_inverse=True)
    is_noun = (capitals.of(select(tokens.table.forms, rows)) > 0)[index]
    kinds = 2 * np.searchsorted(_FREQUENCY_BANDS, tokens.unigram) + is_noun
    right = tokens.table.key[tokens.best]
    left = np.roll(right, 1)
    return [joined(left, right), left, right, joined(np.roll(kinds, 1), kinds)]


def propose_merges(
    channel: Channel, tokens: Shortlist, joinable: Bools, gaps: list[Longs], rates: Rates, size: int
) -> Proposals | None:
    """Propose runs of `size` tokens. `joinable` and `gaps` are for the gap before each token."""
    second = np.flatnonzero(joinable)
    if size == 3:
        second = np.flatnonzero(joinable & np.append(joinable[1:], False))
    runs = second[:, None] + np.arange(-1, size - 1)
    lengths = np.diff(tokens.table.forms.starts)[tokens.written]
    runs = runs[lengths[runs].sum(axis=1) + size <= LONGEST_WORD]
    lifts = [rates.lift(kind, keys)[runs[:, 1:]].min(axis=1) for kind, keys in enumerate(gaps)]

    written = run_together(tokens.table.forms, tokens.written[runs])
    spaced = _with_spaces(tokens, runs)
    is_labelled = channel.model.labels.historical.of(keys_of(spaced)) > 0
    in_one_piece = channel.model.guesses.historical.of(keys_of(written))
    chosen = np.flatnonzero(
        is_labelled
        | (in_one_piece > 0)
        | (sum(lifts[_LEFT:]) > _LEAST_LIFT)
        | _spell_a_word(channel, tokens, runs)
    )
    if not len(chosen):
        return None
    # A labelled run is a type of the training text, spaces and all.
    merged = channel.shortlist(
        select(concatenate([written, spaced]), chosen + len(runs) * is_labelled[chosen])
    )
    is_sound = _is_one_word(merged, is_labelled[chosen])
    if not is_sound.any():
        return None
    chosen, merged = chosen[is_sound], merged.select(np.flatnonzero(is_sound))
    runs = runs[chosen]
    together, apart = rates.counts(_PAIR, gaps[_PAIR][runs[:, 1]])
    features = _features(channel, tokens, runs, merged, is_labelled[chosen]) | {
        "labelled_together": np.log1p(together) * (size == 2),
        "labelled_apart": np.log1p(apart) * (size == 2),
        "labels_left": lifts[_LEFT][chosen],
        "labels_right": lifts[_RIGHT][chosen],
        "labels_kinds": lifts[_KINDS][chosen],
        "labels_overall": np.full(len(runs), rates.readiness),
    }
    return Proposals(runs[:, 0], runs[:, -1] + 1, (merged,), features)


def _with_spaces(tokens: Shortlist, runs: Longs) -> Strings:
    forms = tokens.table.forms
    rows = np.full((len(runs), 2 * runs.shape[1] - 1), len(forms.starts) - 1)
    rows[:, ::2] = tokens.written[runs]
    return run_together(concatenate([forms, pack([bytes([SPACE])])]), rows)


def _is_one_word(merged: Shortlist, is_labelled: Bools) -> Bools:
    """Refuse a form with a space, and one that is far from its tokens: they fit no word at all."""
    table = merged.table
    most_edits = _MOST_EDITS * np.diff(table.forms.starts)[merged.written]
    is_near = is_labelled | (table.scores[merged.best, DISTANCE] <= most_edits)
    return np.asarray(is_near & ~has_any(select(table.forms, merged.best), [SPACE]))


def _spell_a_word(channel: Channel, tokens: Shortlist, runs: Longs) -> Bools:
    """Tell which runs spell a common enough word, each token as written or in a likely form."""
    size, lexicon = runs.shape[1], channel.model.finder.lexicon
    options = np.column_stack([tokens.written, tokens.rows[:, : 2 if size == 2 else 1]])
    is_tried = np.column_stack(
        [tokens.written != tokens.best, tokens.probability[:, : options.shape[1] - 1] > 0.01]
    )
    least = np.exp(tokens.unigram[runs].sum(axis=1) + _LEAST_GAIN)
    found = np.zeros(len(runs), np.bool_)
    for choice in product(range(options.shape[1]), repeat=size):
        tried = np.flatnonzero(is_tried[runs, choice].all(axis=1))
        words = run_together(tokens.table.forms, options[runs[tried], choice])
        found[tried] |= frequencies(lexicon, words) > least[tried]
    return found


def _features(
    channel: Channel, tokens: Shortlist, runs: Longs, merged: Shortlist, is_labelled: Bools
) -> dict[str, Doubles]:
    guesses, table, ones = channel.model.guesses, merged.table, np.ones(len(runs))
    gain = merged.evidence() - tokens.evidence()[runs].sum(axis=1)
    by_lexicon = merged.unigram - tokens.unigram[runs].sum(axis=1)
    last = tokens.select(runs[:, -1])
    uses = np.maximum(
        guesses.modern.of(last.table.key[last.best]),
        guesses.historical.of(last.table.key[last.written]),
    )
    overuse = (uses + 2) / (np.exp(last.unigram) * guesses.tokens + 2)
    looks_modern = tokens.look_modern()[runs].all(axis=1) * ones
    lengths = np.diff(tokens.table.forms.starts)[tokens.written]
    return channel.circumstances(len(runs)) | {
        "three_tokens": ones * (runs.shape[1] == 3),
        # The space in a labelled run is no edit to be paid for.
        "gain": squashed(np.where(is_labelled, np.maximum(gain, 0), gain)),
        "edits": np.clip(gain - by_lexicon, -10, 3) * ~is_labelled,
        "labelled": is_labelled * ones,
        "known": (table.word[merged.best] >= 0) * ones,
        "in_modern_text": channel.in_modern_text(table, merged.best),
        "length": np.log(np.diff(table.forms.starts)[merged.best] / USUAL_LENGTH),
        "single_letter": ones * (lengths[runs].min(axis=1) == 1),
        "written_whole": np.log1p(guesses.historical.of(table.key[merged.written])),
        # A text with far too many of `self` has it where today's has `myself`.
        "overused_end": np.log(np.maximum(overuse, 1)),
        # Without bigrams, any two common words would seem to be too rare in a row.
        "looks_modern_and_no_text": looks_modern * channel.lack_of_text,
    }

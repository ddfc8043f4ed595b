"""Tokens that may be two words.

Every cut of every token is looked up, which is cheap. The pieces of its best cuts are searched.
"""

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from respell.arrays import Bools, Doubles, Longs, gather_rows, row_of_each, starts_of
from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.candidates import Candidates
from respell.models.adaptive.lookup import cut_out, frequencies, has_any
from respell.models.adaptive.scoring import SEPARATORS
from respell.models.adaptive.shortlist import Shortlist, log_evidence
from respell.models.adaptive.spacing_labels import Rates
from respell.models.adaptive.spacing_proposals import USUAL_LENGTH, Channel, Proposals, squashed
from respell.models.adaptive.strings import (
    HYPHEN,
    SPACE,
    Strings,
    concatenate,
    keys_of,
    pack,
    select,
)
from respell.models.adaptive.tally import Tally, joined, tally
from respell.search.spans import associations

HEAD, TAIL = range(2)

_MOST_CUTS = 2
# ln of how much likelier than the whole token its pieces must seem at first sight.
_LEAST_GAIN = 0.5
# One piece must be this common: two rarer words make a compound, which is to stay whole.
_FUNCTION_WORD = 5e-4
# A piece of so many letters may be an unknown spelling of a word, of this probability.
_SHORTEST_UNKNOWN, _UNKNOWN = 4, 1e-7
# In a text shorter than this, a few repeats do not make a word common.
_SHORT_TEXT = 10_000


class Clitics(NamedTuple):
    """The words that labels made of pieces, as `es` of the `s` in `machts`."""

    heads: Tally
    """By the key of a piece, its row in `forms` plus one."""
    tails: Tally
    forms: Strings

    @classmethod
    def of(cls, heads: Mapping[bytes, bytes], tails: Mapping[bytes, bytes]) -> "Clitics":
        """Index the words of the pieces."""
        rows = np.split(np.arange(1.0, len(heads) + len(tails) + 1), [len(heads)])
        keys = keys_of(pack(list(heads))), keys_of(pack(list(tails)))
        forms = pack([*heads.values(), *tails.values()])
        return cls(tally(keys[HEAD], rows[HEAD]), tally(keys[TAIL], rows[TAIL]), forms)

    def spelled_out(self, side: int, pieces: Strings) -> Strings:
        """Return the pieces, with its word in place of each clitic."""
        rows = (self.tails if side else self.heads).of(keys_of(pieces)).astype(np.int64)
        own = np.arange(len(rows))
        chosen = np.where(rows > 0, len(rows) + rows - 1, own)
        return select(concatenate([pieces, self.forms]), chosen)


class Cuts(NamedTuple):
    """Ways to cut words in two."""

    word: Longs
    pieces: tuple[Strings, Strings]


def all_cuts(words: Strings, alphabet: Alphabet) -> Cuts:
    """Cut before each letter but the first. Hyphens and spaces already part a word."""
    lengths = np.diff(words.starts)
    starts = starts_of((lengths - 1) * ~has_any(words, [SPACE, HYPHEN]))
    word = row_of_each(starts)
    at = np.arange(starts[-1]) - starts[word] + 1
    is_letter = np.array([unicodedata.category(c)[0] == "L" for c in alphabet.characters])
    is_cut = is_letter[words.symbols[words.starts[word] + at]]
    word, at = word[is_cut], at[is_cut]
    return Cuts(word, (cut_out(words, word, 0 * at, at), cut_out(words, word, at, lengths[word])))


def propose_splits(
    channel: Channel, tokens: Shortlist, is_free: Bools, rates: Rates, clitics: Clitics
) -> Proposals | None:
    """Propose to cut the tokens that are free, unless their best form has a space already."""
    table = tokens.table
    types = select(table.forms, table.starts[:-1])
    cuts = all_cuts(types, channel.alphabet)
    lifts = [rates.lift(side, keys_of(pieces)) for side, pieces in enumerate(cuts.pieces)]
    pieces = [clitics.spelled_out(side, pieces) for side, pieces in enumerate(cuts.pieces)]
    is_clitic = sum(np.diff(side.starts) for side in pieces) > np.diff(types.starts)[cuts.word]
    kept = _promising(channel, table, cuts.word, pieces, lifts)

    free = np.flatnonzero(is_free & (table.scores[tokens.best, SEPARATORS] == 0))
    of_type = starts_of(np.bincount(cuts.word[kept], minlength=len(table.starts) - 1))
    chosen, starts = gather_rows(of_type, tokens.columns[free])
    if not len(chosen):
        return None
    start, chosen = free[row_of_each(starts)], kept[chosen]
    both = channel.shortlist(concatenate([select(side, chosen) for side in pieces]))
    head, tail = (both.select(half) for half in np.split(np.arange(2 * len(chosen)), 2))
    features = _features(channel, tokens.select(start), head, tail) | {
        "clitic": is_clitic[chosen].astype(np.float64),
        "labels_head": lifts[HEAD][chosen],
        "labels_tail": lifts[TAIL][chosen],
        "labels_overall": np.full(len(chosen), rates.readiness),
    }
    return Proposals(start, start + 1, (head, tail), features)


def _promising(
    channel: Channel, table: Candidates, word: Longs, pieces: list[Strings], lifts: list[Doubles]
) -> Longs:
    """Choose each type's best cuts, by how common their pieces are as they are written."""
    lexicon, guesses = channel.model.finder.lexicon, channel.model.guesses
    shares = []
    for side in pieces:
        repeats = np.maximum(guesses.historical.of(keys_of(side)) - 1, 0)
        share = np.maximum(frequencies(lexicon, side), repeats / max(guesses.tokens, _SHORT_TEXT))
        is_long = np.diff(side.starts) >= _SHORTEST_UNKNOWN
        shares.append(np.maximum(share, np.where(is_long, _UNKNOWN, 1e-30)))
    gain = np.log(shares[HEAD] * shares[TAIL]) - log_evidence(table)[word]
    gain += np.maximum(np.maximum(*lifts), 0)
    kept = np.flatnonzero((gain > _LEAST_GAIN) & (np.maximum(*shares) > _FUNCTION_WORD))
    kept = kept[np.lexsort((-gain[kept], word[kept]))]
    rank = np.arange(len(kept)) - np.searchsorted(word[kept], word[kept])
    return kept[rank < _MOST_CUTS]


def _features(
    channel: Channel, token: Shortlist, head: Shortlist, tail: Shortlist
) -> dict[str, Doubles]:
    model, table, ones = channel.model, token.table, np.ones(len(token.columns))
    pieces = head.evidence() + tail.evidence()
    words = (piece.words(model.bigram.unknown)[:, 0].copy() for piece in (head, tail))
    first, second = (piece.table.key[piece.best] for piece in (head, tail))
    guesses, is_known = model.guesses, table.word[token.best] >= 0
    rarer = np.maximum(np.minimum(head.unigram, tail.unigram), -20) + 10
    expected = guesses.modern.of(first) * guesses.modern.of(second) / max(guesses.tokens, 1)
    return channel.circumstances(len(ones)) | {
        "gain": squashed(pieces - token.evidence()),
        "edits": np.clip(pieces - head.unigram - tail.unigram, -15, 0),
        "length": np.log(np.diff(table.forms.starts)[token.written] / USUAL_LENGTH),
        "association": associations(model.bigram, *words),
        "written_apart": np.log(
            (guesses.bigrams.of(joined(first, second)) + 0.1) / (expected + 0.1)
        ),
        "rarer_piece": rarer,
        "common_pieces_of_no_word": np.maximum(rarer, 0) * ~is_known,
        "certainty_of_whole": np.log(np.maximum(token.probability[:, 0], 0.01)),
        "known": is_known * ones,
        "in_modern_text": channel.in_modern_text(table, token.best),
        "looks_modern": token.look_modern() * ones,
        "labelled_whole": np.log1p(model.labels.historical.of(table.key[token.written])),
    }

"""Filters that make a collection fit to train on, and its text for lmplz."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from respell.arrays import Bools, Ints, Longs
from respell.files import atomic_write
from respell.modern.collection import LINE_END, Collection

_BLOCK = 1 << 22


def drop_overlap(
    collection: Collection, held_out: Iterable[Sequence[str]], length: int
) -> tuple[Collection, int]:
    """Drop each line that shares `length` words in a row with a held-out text, and count them."""
    ids = {word: index for index, word in enumerate(collection.words)}
    tokens = collection.tokens
    ngrams: set[tuple[int, ...]] = set()
    watched = np.zeros(len(ids) + 1, np.bool_)
    for text in held_out:
        numbered = [ids.get(word, len(ids)) for word in text]
        ngrams.update(zip(*(numbered[start:] for start in range(length)), strict=False))
        watched[numbered] = True
    line_ends = np.flatnonzero(tokens == LINE_END)
    dropped = np.zeros(len(line_ends), np.bool_)
    for first in range(0, len(tokens), _BLOCK):
        # The blocks overlap by enough for `length` words with sentence ends between them.
        places = first + np.flatnonzero(tokens[first : first + _BLOCK + 64 * length] >= 0)
        words, lines = tokens[places], np.searchsorted(line_ends, places)
        for start in _runs(watched[words], length).tolist():
            last = start + length - 1
            if lines[start] == lines[last] and tuple(words[start : last + 1].tolist()) in ngrams:
                dropped[lines[start]] = True
    kept = np.repeat(~dropped, np.diff(line_ends, prepend=-1))
    return replace(collection, tokens=tokens[kept]), int(dropped.sum())


def _runs(flags: Bools, length: int) -> Longs:
    """Return where `length` true flags in a row begin."""
    if len(flags) < length:
        return np.zeros(0, np.int64)
    return np.flatnonzero(sliding_window_view(flags, length).all(axis=1))


def drop_rare_characters(
    collection: Collection, threshold: float, spared: str = ""
) -> tuple[Collection, str]:
    """Drop the words with a character of relative frequency up to `threshold`; return those too.

    This is the filter of Makarov & Clematide (2020, Appendix). A list entry counts as one token.
    Words that no longer occur anywhere leave the vocabulary as well. No character of `spared`
    is rare.
    """
    tokens, words = collection.tokens, collection.words
    occurrences = np.bincount(tokens[tokens >= 0], minlength=len(words))
    occurrences += collection.in_lists + (collection.in_tables > 0)
    characters: Counter[str] = Counter()
    for word, occurrence in zip(words, occurrences.tolist(), strict=True):
        for character in word:
            characters[character] += occurrence
    most = threshold * characters.total()
    rare = {character for character, total in characters.items() if total <= most} - set(spared)
    kept = np.array([rare.isdisjoint(word) for word in words], np.bool_) & (occurrences > 0)
    return _keep_words(collection, kept), "".join(sorted(rare))


def _keep_words(collection: Collection, kept: Bools) -> Collection:
    # The two markers are negative, so they index the two entries at the end.
    new_ids = np.concatenate([np.cumsum(kept) - 1, [-2, -1]]).astype(np.int32)
    stays = np.concatenate([kept, [True, True]])
    return Collection(
        [word for word, keep in zip(collection.words, kept.tolist(), strict=True) if keep],
        new_ids[collection.tokens[stays[collection.tokens]]],
        collection.in_tables[kept],
        collection.in_lists[kept],
    )


def write_sentences(path: Path, collection: Collection) -> None:
    """Write the running text, a sentence a line with spaces between its words."""
    tokens = collection.tokens
    is_word = tokens >= 0
    last_in_sentence = is_word & ~np.roll(is_word, -1)
    size = len(collection.words)
    forms: Ints = np.where(last_in_sentence, tokens + size, tokens)[is_word]
    pieces = np.array([word + end for end in " \n" for word in collection.words], object)
    with atomic_write(path) as file:
        for start in range(0, len(forms), _BLOCK):
            file.write("".join(pieces[forms[start : start + _BLOCK]]))

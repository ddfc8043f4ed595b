"""Finding a correction's word again, against rapidfuzz and under random edits."""

import random

import numpy as np
from rapidfuzz.distance import LCSseq

from respell.api.corrections import TokenIndex
from respell.documents.corrections import Correction
from respell.documents.plain_text import PlainText
from respell.text.tokens import Tokenizer

TOKENIZER = Tokenizer("en")


def index_of(words):
    return TokenIndex.of(PlainText([" ".join(words)], TOKENIZER).passages(), TOKENIZER)


def test_shared_context_is_the_longest_common_subsequence():
    rng = random.Random(0)
    index = index_of(rng.choices("abcde", k=80))
    types = index.types.tolist()
    for size in (0, 1, 8, 32):
        side, starts = rng.choices(range(7), k=size), range(-size - 4, 81)
        expected = [LCSseq.similarity(side, types[max(x, 0) : x + size + 4]) for x in starts]
        assert index._common(np.array(side, np.int32), np.array(starts)).tolist() == expected


def test_after_random_edits_a_correction_is_at_its_own_word_or_nowhere():
    rng, vocabulary = random.Random(0), [f"w{n}" for n in range(1, 300)]

    def draw(count):
        return rng.choices(vocabulary, [1 / n for n in range(1, 300)], k=count)

    index = index_of(words := draw(3000))
    corrections = {x: Correction(modern="x", **index.anchor(x, x + 1)) for x in range(0, 3000, 7)}
    edited = list(enumerate(words))
    for _ in range(100):
        at = rng.randrange(len(edited))
        edited[at : at + rng.choice([0, 1, 1, 12])] = [(None, x) for x in draw(rng.randrange(3))]
    now = {was: at for at, (was, _) in enumerate(edited) if was in corrections}
    index = index_of(word for _, word in edited)
    found = {was: index.find(correction) for was, correction in corrections.items()}
    assert all(found[was] in (at, None) for was, at in now.items())
    assert sum(found[was] == at for was, at in now.items()) > 0.97 * len(now)
    # A deleted word may have been typed in again, or the same word may have moved up to its place.
    deleted = found.keys() - now.keys()
    assert sum(found[was] is None for was in deleted) > 0.9 * len(deleted)

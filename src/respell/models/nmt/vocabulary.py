"""Words as sequences of characters or of subwords (Sennrich et al. 2016), and their ids."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr
from functools import cached_property
from io import StringIO
from typing import Self

from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from respell.text.folding import strip_marks

PAD, BOUNDARY = 0, 1
"""BOUNDARY ends every sequence, and starts the decoder."""
_RESERVED = ("", "")
_RUN_OR_SPACE = re.compile(r"\S+|\s")


class Vocabulary:
    """One vocabulary for both sides. A word is the plain concatenation of its pieces."""

    def __init__(self, pieces: Sequence[str], codes: str) -> None:
        """`codes` is subword-nmt's list of merges, or empty for characters."""
        self.pieces, self.codes = list(pieces), codes
        self._bpe = BPE(StringIO(codes), separator="") if codes else None

    @classmethod
    def learn(cls, counts: Counter[str], merges: int) -> Self:
        """Learn the merges from the words of both sides. Every character is a piece as well."""
        segmenter = cls([], _learn_codes(counts, merges))
        pieces = {piece for word in counts for piece in (*word, *segmenter.segment(word))}
        return cls([*_RESERVED, *sorted(pieces)], segmenter.codes)

    def segment(self, word: str) -> list[str]:
        """Split a word into its pieces, which never span a space."""
        if self._bpe is None:
            return list(word)
        return [
            piece
            for run in _RUN_OR_SPACE.findall(word)
            for piece in ([run] if run.isspace() else self._bpe.segment_tokens([run]))
        ]

    def encode(self, word: str) -> list[int] | None:
        """Return a word's ids and BOUNDARY, or None if it has a character like no known one.

        An unseen character is read in its other case, or without its diacritics.
        """
        ids = self._ids
        letters = [letter if letter in ids else self._stand_in(letter) for letter in word]
        if None in letters:
            return None
        pieces = self.segment("".join(filter(None, letters)))
        known = (part for piece in pieces for part in ([piece] if piece in ids else piece))
        return [*map(ids.__getitem__, known), BOUNDARY]

    def decode(self, ids: Iterable[int]) -> str:
        """Return the word that the ids spell."""
        return "".join(self.pieces[i] for i in ids)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {piece: i for i, piece in enumerate(self.pieces) if piece}

    def _stand_in(self, letter: str) -> str | None:
        plain = strip_marks(unicodedata.normalize("NFKD", letter))
        forms = letter.swapcase(), plain, plain.swapcase()
        return next((form for form in forms if all(part in self._ids for part in form)), None)


def _learn_codes(counts: Counter[str], merges: int) -> str:
    lines = [f"{run} {n}" for word, n in counts.items() for run in word.split() if len(run) > 1]
    if not merges or not lines:
        return ""
    codes = StringIO()
    with redirect_stderr(StringIO()):
        learn_bpe(lines, codes, merges, is_dict=True)
    # subword-nmt cannot read back a list that has only its header.
    return codes.getvalue() if codes.getvalue().count("\n") > 1 else ""

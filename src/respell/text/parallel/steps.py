"""The best monotonic alignment of two sequences of words, with splits, merges and gaps."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cdist

from respell.arrays import Doubles, Longs
from respell.kernels import kernel
from respell.text.folding import skeleton
from respell.text.parallel.anchors import stretches

_MOVES = ((1, 1), (2, 1), (3, 1), (1, 2), (1, 3), (1, 0), (0, 1))
"""How many old and how many modern words a step may have: the links, and then the gaps."""
_LINK_KINDS = 5
# A link scores its similarity less this. Two unlike words still cost less than a gap.
_NEUTRAL_SIMILARITY, _OPEN_GAP, _GAP_WORD = 0.3, 0.4, 0.02
_WINDOW = 300
_LONGEST_WORD = 100
_ALIKE = str.maketrans("kzwq", "csuc", "'")
_DOUBLED = re.compile(r"(.)\1+")


class Side(NamedTuple):
    """The words of one version."""

    words: Sequence[str]
    """As `comparable` gives them."""
    joinable: Sequence[bool]
    """Whether each may be one word with the one before."""


class Step(NamedTuple):
    """Words that stand in the same place. In a gap, one side has none."""

    old: range
    modern: range


@lru_cache(maxsize=1 << 16)
def comparable(word: str) -> str:
    """Return `word` without the differences that say nothing of which word it is."""
    return _DOUBLED.sub(r"\1", skeleton(word[:_LONGEST_WORD]).translate(_ALIKE))


def align_words(old: Side, modern: Side) -> Iterator[Step]:
    """Yield steps that cover both sides, in time that grows with their length."""
    for old_words, modern_words in stretches(old.words, modern.words):
        while old_words or modern_words:
            steps = _best_steps(old, old_words[:_WINDOW], modern, modern_words[:_WINDOW])
            if max(len(old_words), len(modern_words)) > _WINDOW:
                steps = _sure_start(steps)
            yield from steps
            old_words = range(steps[-1].old.stop, old_words.stop)
            modern_words = range(steps[-1].modern.stop, modern_words.stop)


def _sure_start(steps: list[Step]) -> list[Step]:
    """Keep the first half of a window's path. Its end was forced into the window's corner."""
    return steps[: (len(steps) + 1) // 2]


def _best_steps(old: Side, rows: range, modern: Side, columns: range) -> list[Step]:
    moves = _best_moves(_link_scores(old, rows, modern, columns))
    steps, i, j, in_gap = [], len(rows), len(columns), bool(moves[2, -1, -1])
    while i or j:
        move = moves[int(in_gap), i, j]
        down, right = _MOVES[move // 2]
        i, j, in_gap = i - down, j - right, bool(move % 2)
        first, second = rows.start + i, columns.start + j
        steps.append(Step(range(first, first + down), range(second, second + right)))
    return steps[::-1]


def _link_scores(old: Side, rows: range, modern: Side, columns: range) -> Doubles:
    """Return the score of each kind of link, by the places where it starts."""
    scores = np.full((_LINK_KINDS, len(rows), len(columns)), -np.inf)
    if rows and columns:
        scores[:3] = _joined_scores(old, rows, modern.words[columns.start : columns.stop])
        splits = _joined_scores(modern, columns, old.words[rows.start : rows.stop])
        scores[3:] = splits[1:].transpose(0, 2, 1)
    return scores


def _joined_scores(side: Side, span: range, others: Sequence[str]) -> Doubles:
    """Score one, two and three words of a side against each other word."""
    scores = np.full((3, len(span), len(others)), -np.inf)
    other_lengths = np.array(list(map(len, others)))
    allowed, shorter = np.ones(len(span), bool), None
    for more in range(min(3, len(span))):
        starts = span[: len(span) - more]
        joined = ["".join(side.words[at : at + more + 1]) for at in starts]
        edits = cdist(joined, others, scorer=Levenshtein.distance, dtype=np.int32)
        longer = np.maximum(np.array([len(word) or 1 for word in joined])[:, None], other_lengths)
        score = 1 - edits / longer - _NEUTRAL_SIMILARITY
        # Of two strings that are as many edits away, the one with more letters in common is nearer.
        distance = edits - cdist(joined, others, scorer=LCSseq.similarity, dtype=np.int32) / 1000
        if shorter is not None:
            allowed = allowed[:-1] & side.joinable[span.start + more : span.stop]
            # The first word and the last must each account for letters, or they are just added.
            helps = distance < np.minimum(shorter[:-1], shorter[1:])
            score[~(helps & allowed[:, None])] = -np.inf
        scores[more, : len(starts)], shorter = score, distance
    return scores


@kernel
def _best_moves(scores: Doubles) -> Longs:
    """Fill Gotoh's tables, of the paths that end in a link and of those that end in a gap.

    A move is twice its kind, plus 1 if it follows a gap. A third table says which path is better.
    """
    rows, columns = scores.shape[1] + 1, scores.shape[2] + 1
    totals = np.full((2, rows, columns), -np.inf)
    moves = np.zeros((3, rows, columns), np.int64)
    totals[0, 0, 0] = 0.0
    for i in range(rows):
        for j in range(columns):
            for kind, (down, right) in enumerate(_MOVES):
                if down > i or right > j:
                    continue
                is_gap = int(kind >= _LINK_KINDS)
                score = -_GAP_WORD if is_gap else scores[kind, i - down, j - right]
                for follows_gap in range(2):
                    total = totals[follows_gap, i - down, j - right] + score
                    total -= _OPEN_GAP * (is_gap > follows_gap)
                    if total > totals[is_gap, i, j]:
                        totals[is_gap, i, j], moves[is_gap, i, j] = total, 2 * kind + follows_gap
            moves[2, i, j] = totals[1, i, j] > totals[0, i, j]
    return moves

"""What the edit models and the lexicon say of one candidate for one historical word."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Floats
from respell.kernels import inline_kernel, leaf_kernel
from respell.models.adaptive.alphabet import BOUNDARY, HYPHEN, SPACE
from respell.models.adaptive.edits import EditModel, Grid, align, symbol_at
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.spelling import SPLIT, spelling_score
from respell.models.adaptive.trie import ROOT, child_of, find_word

# The columns of a candidate's scores. Probabilities are natural logarithms.
(
    TOTAL,
    CHANNEL,
    DIRECT,
    UNIGRAM,
    SPELLING,
    WORST_LETTER,
    COMPOUND,
    UNKNOWN_ENDING,
    DISTANCE,
    SEPARATORS,
    EXPANDS,
    SAME_START,
    SAME_END,
    EVIDENCE,
) = range(14)
SCORES = 14

_UNKNOWN_WORD = 0.03
_SHORTEST_PART = 3
_NO_COMPOUND = 1e-16


class Editors(NamedTuple):
    """The edit model in both directions."""

    channel: EditModel
    """p(historical | modern)"""
    direct: EditModel
    """q(modern | historical)"""
    direct_weight: float


@leaf_kernel
def score_candidate(
    editors: Editors, lexicon: Lexicon, source: Bytes, target: Bytes, grid: Grid, scores: Floats
) -> int:
    """Fill in the scores, and return the target's number in the lexicon, or -1."""
    scores[CHANNEL] = align(editors.channel, target, source, grid)
    scores[DIRECT] = align(editors.direct, source, target, grid)
    scores[DISTANCE] = grid.after[0, 0]
    scores[SPELLING], scores[WORST_LETTER] = spelling_score(lexicon.spelling, target)
    word = find_word(lexicon.trie, target)
    scores[SEPARATORS], in_parts = _in_parts(lexicon, target)
    unlisted = _UNKNOWN_WORD * np.exp(np.float64(scores[SPELLING]))
    scores[UNIGRAM] = np.log(_probability(lexicon, word) + in_parts + unlisted)
    scores[TOTAL] = scores[UNIGRAM] + scores[CHANNEL] + editors.direct_weight * scores[DIRECT]

    plain = editors.direct.plain
    scores[EXPANDS] = expands(plain, source, target)
    scores[SAME_START] = plain[source[0]] == plain[target[0]]
    scores[SAME_END] = plain[source[-1]] == plain[target[-1]]
    scores[COMPOUND], scores[UNKNOWN_ENDING] = _morphology(lexicon, target)
    scores[EVIDENCE] = 0.0  # Training fills this in from the word's contexts.
    return word


@inline_kernel
def expands(plain: Bytes, source: Bytes, target: Bytes) -> bool:
    """Tell whether the source could abbreviate the target, as `mto` does `muito`."""
    if len(target) <= len(source) or plain[source[0]] != plain[target[0]]:
        return False
    found = 0
    for symbol in target:
        found += found < len(source) and plain[source[found]] == plain[symbol]
    return found == len(source)


@inline_kernel
def _probability(lexicon: Lexicon, word: int) -> float:
    return 0.0 if word < 0 else float(np.float64(lexicon.probability[word]))


@inline_kernel
def _in_parts(lexicon: Lexicon, target: Bytes) -> tuple[int, float]:
    """Return the number of spaces and hyphens, and the probability of the words between them."""
    probability, start, separators = 1.0, 0, 0
    for position in range(len(target)):
        if target[position] == SPACE or target[position] == HYPHEN:
            part = find_word(lexicon.trie, target[start:position])
            probability *= SPLIT * _probability(lexicon, part)
            start, separators = position + 1, separators + 1
    if separators == 0:
        return 0, 0.0
    return separators, probability * _probability(lexicon, find_word(lexicon.trie, target[start:]))


@inline_kernel
def _morphology(lexicon: Lexicon, target: Bytes) -> tuple[float, int]:
    """Return ln p of the best split into two words, and how many letters no word begins with."""
    trie, node, best = lexicon.trie, ROOT, _NO_COMPOUND
    for length in range(1, len(target) + 1):
        node = child_of(trie, node, symbol_at(target, length - 1))
        if node < 0:
            return float(np.log(best)), len(target) - length + 1
        is_word = trie.symbol[trie.first[node]] == BOUNDARY
        if is_word and _SHORTEST_PART <= length <= len(target) - _SHORTEST_PART:
            head = _probability(lexicon, trie.first[trie.first[node]])
            best = max(best, head * _probability(lexicon, find_word(trie, target[length:])))
    return float(np.log(best)), 0

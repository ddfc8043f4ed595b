"""What the edit models and the lexicon say of one candidate for one historical word."""

import numpy as np

from respell.arrays import Bytes, Floats
from respell.kernels import inline_kernel, leaf_kernel
from respell.models.adaptive.edits import Grid, align
from respell.models.adaptive.estimate import Estimate
from respell.models.adaptive.lexicon import Lexicon
from respell.models.adaptive.spelling import SPLIT, spelling_score
from respell.models.adaptive.strings import BOUNDARY, HYPHEN, SPACE, symbol_at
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
    SECOND_CHANNEL,
    SECOND_DIRECT,
    EVIDENCE,
    CONTEXT_SHARE,
) = range(17)
SCORES = 17

_SHORTEST_PART = 3
_NO_COMPOUND = 1e-16


@leaf_kernel
def score_candidate(
    estimate: Estimate, lexicon: Lexicon, source: Bytes, target: Bytes, grid: Grid, scores: Floats
) -> int:
    """Fill in CHANNEL to SAME_END, and return the target's number in the lexicon, or -1."""
    scores[CHANNEL] = align(estimate.channel.model, target, source, grid)
    scores[DIRECT] = align(estimate.direct.model, source, target, grid)
    scores[DISTANCE] = grid.after[0, 0]
    scores[SPELLING], scores[WORST_LETTER] = spelling_score(lexicon.spelling, target)
    word = find_word(lexicon.trie, target)
    scores[SEPARATORS], in_parts = _in_parts(lexicon, target)
    unlisted = lexicon.unknown_share * np.exp(np.float64(scores[SPELLING]))
    scores[UNIGRAM] = np.log(_probability(lexicon, word) + in_parts + unlisted)

    plain = estimate.direct.model.plain
    scores[EXPANDS] = expands(plain, source, target)
    scores[SAME_START] = plain[source[0]] == plain[target[0]]
    scores[SAME_END] = same_end(plain, source, target)
    scores[COMPOUND], scores[UNKNOWN_ENDING] = _morphology(lexicon, target)
    return word


@inline_kernel
def expands(plain: Bytes, source: Bytes, target: Bytes) -> bool:
    """Tell whether the source could abbreviate the target, as `mto` and `m.to` do `muito`."""
    if plain[source[0]] != plain[target[0]]:
        return False
    found, skipped = 0, False
    for symbol in target:
        if found < len(source) and plain[source[found]] == plain[symbol]:
            found += 1
        elif plain[symbol] != HYPHEN:
            skipped = True
        while found < len(source) and plain[source[found]] == HYPHEN:
            found += 1
    return skipped and found == len(source)


@inline_kernel
def same_end(plain: Bytes, source: Bytes, target: Bytes) -> bool:
    """Tell whether two words end in the same letter, whatever marks follow it."""
    i, j = len(source) - 1, len(target) - 1
    while i > 0 and plain[source[i]] == HYPHEN:
        i -= 1
    while j > 0 and plain[target[j]] == HYPHEN:
        j -= 1
    return bool(plain[source[i]] == plain[target[j]])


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

"""The modern language as the adaptive model sees it: its words, their spelling and their pairs."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Floats, Longs, row_of_each, run_starts, starts_of
from respell.errors import RespellError
from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.corpus import EDGE
from respell.models.adaptive.endings import EndingPairs, count_endings, ending_classes
from respell.models.adaptive.spelling import SpellingModel, learn_spelling
from respell.models.adaptive.strings import Strings, keys_of, select, sorted_order
from respell.models.adaptive.trie import Trie, build_trie
from respell.models.adaptive.vocabulary import Vocabulary
from respell.modern.bigram import BigramModel
from respell.modern.counts import ModernCounts

_LOOK_AHEAD = 0.6
_SPELLING_SAMPLE = 300_000
_FREQUENT = 3000
_BIGRAM_DISCOUNT = 0.8
# Historical text is about other things than the modern text, so its pairs are trusted only so far.
_UNIGRAM_SHARE = 0.2


class Lexicon(NamedTuple):
    """Modern words, numbered in the order of their symbols."""

    trie: Trie
    probability: Floats
    sources: Floats
    """For each word, its count or frequency in each source."""
    source_sizes: Doubles
    unknown_share: float
    """The weight of the spelling model, which stands for all other words."""
    spelling: SpellingModel
    frequent: Strings
    """The commonest words, in falling order: what abbreviations stand for."""


def build_lexicon(
    vocabulary: Vocabulary, alphabet: Alphabet
) -> tuple[Lexicon, BigramModel, EndingPairs]:
    """Index the words that the alphabet can spell."""
    encoded, entries = alphabet.encode_all(vocabulary.words)
    weights = vocabulary.probabilities()[entries]
    if not weights.any():
        raise RespellError(
            "there are no modern words to normalize towards",
            fix="Give modern text or a word list with --modern, or a --lang that wordfreq has.",
        )
    order = sorted_order(encoded)
    order = order[weights[order] > 0]
    firsts = run_starts(keys_of(encoded)[order])
    words = select(encoded, order[firsts])
    probability = np.add.reduceat(weights[order], firsts) / weights.sum()
    # Among equally rare words, such as those of a word list, a shuffle picks from A to Z.
    shuffled = np.random.default_rng(0).permutation(len(firsts))
    by_frequency = shuffled[np.argsort(-probability[shuffled], kind="stable")]
    lexicon = Lexicon(
        trie=build_trie(words, (probability**_LOOK_AHEAD).astype(np.float32)),
        probability=probability.astype(np.float32),
        sources=np.add.reduceat(vocabulary.counts.astype(np.float32)[entries[order]], firsts),
        source_sizes=vocabulary.counts.sum(axis=0),
        unknown_share=vocabulary.unknown_share(),
        spelling=learn_spelling(select(words, by_frequency[:_SPELLING_SAMPLE]), len(alphabet)),
        frequent=select(words, by_frequency[:_FREQUENT]),
    )
    numbers = np.full(len(vocabulary.words), -1)
    numbers[entries[order]] = row_of_each(np.append(firsts, len(order)))
    left, right, counts = _renumbered_pairs(vocabulary.modern, numbers, len(firsts))
    classes = np.append(ending_classes(words, np.arange(len(firsts)), lexicon.probability), EDGE)
    endings = count_endings(classes[left], classes[right], counts)
    return lexicon, _bigram_model(left, right, counts, probability), endings


def _renumbered_pairs(
    modern: ModernCounts, numbers: Longs, boundary: int
) -> tuple[Longs, Longs, Doubles]:
    """Return the sorted pairs of the lexicon's words and the sentence boundary, with counts."""
    left, right = np.append(numbers[: len(modern.words)], boundary)[modern.pairs].T
    known = (left >= 0) & (right >= 0)
    pairs, index = np.unique((left << 32 | right)[known], return_inverse=True)
    counts = np.bincount(index, modern.pair_counts[known]).astype(np.float64)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def _bigram_model(left: Longs, right: Longs, counts: Doubles, probability: Doubles) -> BigramModel:
    """Interpolate absolutely discounted pair counts with the unigram mixture."""
    boundary, unknown = len(probability), len(probability) + 1
    sentence_end = (counts[right == boundary].sum() + 1) / (counts.sum() + 20)
    unigram = np.append(probability, [sentence_end, 1.0])
    totals = np.bincount(left, counts, unknown + 1)
    excess = (1 - _UNIGRAM_SHARE) * (counts - _BIGRAM_DISCOUNT) / totals[left]
    backoff = 1 - np.bincount(left, excess, unknown + 1)
    return BigramModel(
        unigram=np.log(unigram).astype(np.float32),
        backoff=np.log(backoff).astype(np.float32),
        starts=starts_of(np.bincount(left, minlength=unknown + 1)),
        successors=right.astype(np.int32),
        bigram=np.log(excess + backoff[left] * unigram[right]).astype(np.float32),
        sentence_start=boundary,
        sentence_end=boundary,
        unknown=unknown,
    )

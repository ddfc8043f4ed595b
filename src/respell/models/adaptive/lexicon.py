"""The modern language as the adaptive model sees it: its words, their spelling and their pairs."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Floats, Longs, starts_of
from respell.errors import RespellError
from respell.models.adaptive.alphabet import Alphabet, Strings, letters_of, pack, select
from respell.models.adaptive.spelling import SpellingModel, learn_spelling
from respell.models.adaptive.trie import Trie, build_trie
from respell.modern.bigram import BigramModel
from respell.modern.counts import ModernCounts
from respell.modern.frequencies import word_frequencies

IN_TEXT, IN_TABLES, IN_LISTS, IN_WORDFREQ = range(4)

# Each source's share of the unigram mixture, and the size at which it has earned half of that.
_SHARES = np.array([0.6, 0.1, 0.01, 0.3])
_HALF_SIZES = np.array([3e5, 3e5, 1e3, 0.0])
_LOOK_AHEAD = 0.6
_RAREST_LETTER = 2e-5
_MOST_LETTERS = 200
_SPELLING_SAMPLE = 300_000
_FREQUENT = 2000
_BIGRAM_DISCOUNT = 0.8
# Historical text is about other things than the modern text, so its pairs are trusted only so far.
_UNIGRAM_SHARE = 0.2


@dataclass(frozen=True)
class Vocabulary:
    """Modern words, and what each source says of them. The words of `modern` come first."""

    words: list[str]
    counts: Doubles
    """A column for each source."""
    modern: ModernCounts

    @classmethod
    def of(cls, language: str, modern: ModernCounts) -> "Vocabulary":
        """Add wordfreq to the user's sources."""
        attested = dict(zip(modern.words, (modern.in_text + modern.in_lists).tolist(), strict=True))
        frequencies = word_frequencies(language, attested)
        words = list(attested | frequencies)
        counts = np.zeros((len(words), 4))
        counts[: len(attested), :3] = np.c_[modern.in_text, modern.in_tables, modern.in_lists]
        counts[:, IN_WORDFREQ] = [frequencies.get(word, 0.0) for word in words]
        return cls(words, counts, modern)

    def probabilities(self) -> Doubles:
        """Return the unigram mixture."""
        sizes = np.maximum(self.counts.sum(axis=0), 1e-9)
        shares = _SHARES * self.counts.any(axis=0) * sizes / (sizes + _HALF_SIZES)
        return np.asarray((self.counts * (shares / sizes)).sum(axis=1) / max(shares.sum(), 1e-300))

    def letters(self) -> list[str]:
        """Return the letters of the language, without those of stray foreign words."""
        probabilities = self.probabilities()
        commonest = np.argsort(-probabilities, kind="stable")[:100_000].tolist()
        text = letters_of("".join(self.words[word] for word in commonest))
        counts = Counter(text).most_common(_MOST_LETTERS)
        return [letter for letter, count in counts if count >= _RAREST_LETTER * len(text)]


class Lexicon(NamedTuple):
    """Modern words, numbered in the order of their symbols."""

    trie: Trie
    probability: Floats
    sources: Floats
    """For each word, a column for each source: its count there, or its frequency in wordfreq."""
    source_sizes: Doubles
    spelling: SpellingModel
    frequent: Strings
    """The commonest words, in falling order: what abbreviations stand for."""


def build_lexicon(vocabulary: Vocabulary, alphabet: Alphabet) -> tuple[Lexicon, BigramModel]:
    """Index the words that the alphabet can spell."""
    encoded = list(map(alphabet.encode, vocabulary.words))
    probabilities = vocabulary.probabilities()
    usable = compress(range(len(encoded)), (probabilities > 0).tolist())
    distinct = {word: index for index in usable if (word := encoded[index])}
    if not distinct:
        raise RespellError(
            "there are no modern words to normalize towards",
            fix="Give modern text or a word list with --modern, or a --lang that wordfreq has.",
        )
    spelled = sorted(distinct)
    words, order = pack(spelled), np.array([distinct[word] for word in spelled])
    probability = probabilities[order] / probabilities[order].sum()
    # Among equally rare words, such as those of a word list, a shuffle picks from A to Z.
    shuffled = np.random.default_rng(0).permutation(len(order))
    by_frequency = shuffled[np.argsort(-probability[shuffled], kind="stable")]
    lexicon = Lexicon(
        trie=build_trie(words, (probability**_LOOK_AHEAD).astype(np.float32)),
        probability=probability.astype(np.float32),
        sources=vocabulary.counts[order].astype(np.float32),
        source_sizes=vocabulary.counts.sum(axis=0),
        spelling=learn_spelling(select(words, by_frequency[:_SPELLING_SAMPLE]), len(alphabet)),
        frequent=select(words, by_frequency[:_FREQUENT]),
    )
    return lexicon, _bigram_model(vocabulary.modern, order, probability)


def _bigram_model(modern: ModernCounts, order: Longs, probability: Doubles) -> BigramModel:
    """Interpolate absolutely discounted pair counts with the unigram mixture."""
    boundary, unknown = len(order), len(order) + 1
    numbers = np.full(len(modern.words) + 1, unknown)
    from_modern = np.flatnonzero(order < len(modern.words))
    numbers[order[from_modern]], numbers[-1] = from_modern, boundary
    left, right = numbers[modern.pairs].T
    known = np.flatnonzero((left != unknown) & (right != unknown))
    known = known[np.argsort(left[known] * unknown + right[known])]
    left, right, counts = left[known], right[known], modern.pair_counts[known]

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

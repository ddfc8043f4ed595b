"""The modern language as the adaptive model sees it: its words, their spelling and their pairs."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Floats, Ints, Longs, row_of_each, run_starts, starts_of
from respell.errors import RespellError
from respell.models.adaptive.char_lm import CharLM, learn_char_lm
from respell.models.adaptive.settings import DEFAULTS, LexiconSettings
from respell.models.adaptive.text import EDGE, Alphabet, taken_apart
from respell.modern.counts import ModernCounts, word_frequencies
from respell.search.count_table import CountTable, count_keys, joined
from respell.search.lattice import BigramModel
from respell.search.strings import BOUNDARY, Strings, keys_of, select, sorted_order
from respell.search.trie import ROOT, WordIndex, find_words, index_words

IN_TEXT, IN_TABLES, IN_LISTS, IN_WORDFREQ = range(4)


class Vocabulary(NamedTuple):
    """The words of `modern`, then wordfreq's; a word may be among both."""

    words: list[str]
    counts: Doubles
    """A column for each source."""
    modern: ModernCounts
    settings: LexiconSettings

    def probabilities(self) -> Doubles:
        """Return the unigram mixture."""
        sizes = np.maximum(self.counts.sum(axis=0), 1e-9)
        shares = np.array(self.settings.shares) * self.counts.any(axis=0) * sizes
        shares /= sizes + self.settings.half_sizes
        return np.asarray((self.counts * (shares / sizes)).sum(axis=1) / max(shares.sum(), 1e-300))

    def unknown_share(self) -> float:
        """Weigh the character LM by the share of running words that the best source lacks.

        wordfreq's frequencies fall short of one by that much, and in a text it is the share of
        words seen once (Good 1953).
        """
        text, frequencies = self.counts[:, IN_TEXT], self.counts[:, IN_WORDFREQ]
        seen_once = (np.count_nonzero(text == 1) + 1) / (text.sum() + 1)
        share = self.settings.unknown_scale * min(1 - frequencies.sum(), seen_once)
        return float(np.clip(share, 0.03, 0.6))

    def letters(self) -> list[str]:
        """Return the letters of the language, without those of stray foreign words."""
        commonest = np.argsort(-self.probabilities(), kind="stable")[:100_000].tolist()
        text = taken_apart("".join(self.words[word] for word in commonest))
        counts = Counter(text).most_common(self.settings.most_letters)
        least = self.settings.rarest_letter * len(text)
        return [letter for letter, count in counts if count >= least]


def gather_vocabulary(
    language: str, modern: ModernCounts, settings: LexiconSettings = DEFAULTS.lexicon
) -> Vocabulary:
    """Add wordfreq to the user's sources."""
    attested = zip(modern.words, (modern.in_text + modern.in_lists).tolist(), strict=True)
    words, frequencies = word_frequencies(language, attested)
    counts = np.zeros((len(modern.words) + len(words), 4))
    counts[: len(modern.words), :3] = np.c_[modern.in_text, modern.in_tables, modern.in_lists]
    counts[len(modern.words) :, IN_WORDFREQ] = frequencies
    return Vocabulary([*modern.words, *words], counts, modern, settings)


class SuffixClassLM(NamedTuple):
    """Bigram counts over classes of words."""

    pairs: CountTable
    singles: CountTable
    total: float


def suffix_classes(
    forms: Strings, words: Ints | Longs, probability: Floats, settings: LexiconSettings
) -> Longs:
    """Return each form's class: its last two letters, or its number if it is a common word."""
    ends = forms.starts[1:]
    last_but_one = forms.symbols[np.maximum(ends - 2, forms.starts[:-1])].astype(np.int64)
    is_common = (words >= 0) & (probability[words] > settings.common_word)
    return np.where(is_common, -1 - words, last_but_one << 8 | forms.symbols[ends - 1])


def count_suffix_classes(left: Longs, right: Longs, counts: Doubles) -> SuffixClassLM:
    """Count pairs of classes."""
    return SuffixClassLM(
        count_keys(joined(left, right), counts), count_keys(left, counts), float(counts.sum())
    )


class Lexicon(NamedTuple):
    """Modern words, numbered in the order of their symbols."""

    trie: WordIndex
    probability: Floats
    sources: Floats
    """For each word, its count or frequency in each source."""
    source_sizes: Doubles
    unknown_share: float
    """The weight of the character LM, which stands for all other words."""
    char_lm: CharLM
    frequent: Strings
    """The commonest words, in falling order: what abbreviations stand for."""


ModernLanguage = tuple[Lexicon, BigramModel, SuffixClassLM]


def build_lexicon(vocabulary: Vocabulary, alphabet: Alphabet) -> ModernLanguage:
    """Index the words that the alphabet can spell."""
    settings = vocabulary.settings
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
        trie=index_words(words, (probability**settings.look_ahead).astype(np.float32)),
        probability=probability.astype(np.float32),
        sources=np.add.reduceat(vocabulary.counts.astype(np.float32)[entries[order]], firsts),
        source_sizes=vocabulary.counts.sum(axis=0),
        unknown_share=vocabulary.unknown_share(),
        char_lm=learn_char_lm(
            select(words, by_frequency[: settings.char_lm_words]), len(alphabet), settings
        ),
        frequent=select(words, by_frequency[: settings.frequent_words]),
    )
    numbers = np.full(len(vocabulary.words), -1)
    numbers[entries[order]] = row_of_each(np.append(firsts, len(order)))
    left, right, counts = _renumbered_pairs(vocabulary.modern, numbers, len(firsts))
    classes = suffix_classes(words, np.arange(len(firsts)), lexicon.probability, settings)
    classes = np.append(classes, EDGE)
    suffix_lm = count_suffix_classes(classes[left], classes[right], counts)
    totals = np.bincount(left, counts, len(firsts) + 2).astype(np.float64)
    if vocabulary.modern.is_pruned:  # The pairs that were left out still count towards backing off.
        totals[:-2] = np.maximum(totals[:-2], lexicon.sources[:, IN_TEXT])
    return lexicon, _bigram_model(left, right, counts, totals, probability, settings), suffix_lm


def _renumbered_pairs(
    modern: ModernCounts, numbers: Longs, boundary: int
) -> tuple[Longs, Longs, Doubles]:
    """Return the sorted pairs of the lexicon's words and the sentence boundary, with counts."""
    left, right = np.append(numbers[: len(modern.words)], boundary)[modern.pairs].T
    known = (left >= 0) & (right >= 0)
    pairs, index = np.unique((left << 32 | right)[known], return_inverse=True)
    counts = np.bincount(index, modern.pair_counts[known]).astype(np.float64)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def _bigram_model(
    left: Longs,
    right: Longs,
    counts: Doubles,
    totals: Doubles,
    probability: Doubles,
    settings: LexiconSettings,
) -> BigramModel:
    """Interpolate absolutely discounted pair counts with the unigram mixture."""
    boundary, unknown = len(probability), len(probability) + 1
    sentence_end = (counts[right == boundary].sum() + 1) / (counts.sum() + 20)
    unigram = np.append(probability, [sentence_end, 1.0])
    excess = (1 - settings.unigram_share) * (counts - settings.bigram_discount) / totals[left]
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


class Frequencies:
    """Answers for one word at a time, where calling a kernel would cost more than its work."""

    def __init__(self, lexicon: Lexicon) -> None:
        symbols, child_starts = lexicon.trie.trie
        self._symbols, self._child_starts = symbols.tobytes(), child_starts.data
        self._word, self._probability = lexicon.trie.word.data, lexicon.probability

    def of(self, word: bytes) -> float:
        """Return the word's probability, or 0 if the lexicon lacks it."""
        node = ROOT
        for symbol in (*word, BOUNDARY):
            node = self._symbols.find(
                symbol, self._child_starts[node], self._child_starts[node + 1]
            )
            if node < 0:
                return 0.0
        return float(self._probability[self._word[node]])


def frequencies(lexicon: Lexicon, words: Strings) -> Doubles:
    """Return each word's probability, or 0 if the lexicon lacks it."""
    numbers = find_words(lexicon.trie, words)
    return np.where(numbers >= 0, lexicon.probability[numbers].astype(np.float64), 0.0)

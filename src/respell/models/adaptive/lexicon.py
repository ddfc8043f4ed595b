"""The modern language as the adaptive model sees it: its words, their spelling and their pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from respell.arrays import Doubles, Floats, Ints, Longs, row_of_each, run_starts, starts_of
from respell.errors import RespellError
from respell.models.adaptive.char_lm import CharLM, learn_char_lm
from respell.models.adaptive.settings import DEFAULTS, LexiconSettings
from respell.models.adaptive.text import EDGE, Alphabet, as_lines, taken_apart
from respell.modern.counts import ModernCounts, summed_pairs, word_frequencies
from respell.search.count_table import CountTable, count_keys, grouped, joined
from respell.search.lattice import BigramModel
from respell.search.strings import BOUNDARY, Strings, keys_of, select, sorted_order
from respell.search.trie import ROOT, WordIndex, find_words, index_words
from respell.text.table import gather

IN_TEXT, IN_TABLES, IN_LISTS, IN_WORDFREQ = range(4)


class _Part(NamedTuple):
    """What one source adds to a vocabulary."""

    entries: slice
    counts: Mapping[int, NDArray[Any]]
    """For the kinds of source that it is of."""
    pairs: Ints
    pair_counts: Longs


class Vocabulary(NamedTuple):
    """The words of each source in turn, wordfreq's last. A word may be in several."""

    lines: list[bytes]
    probability: Doubles
    """The unigram mixture."""
    letters: list[str]
    """Those of the language, without the letters of stray foreign words."""
    commonest: str
    parts: list[_Part]
    sizes: Doubles
    """Of each kind of source."""
    is_pruned: bool
    settings: LexiconSettings


def gather_vocabulary(
    language: str, modern: Sequence[ModernCounts], settings: LexiconSettings = DEFAULTS.lexicon
) -> Vocabulary:
    """Add wordfreq to the other sources."""
    attested = (zip(x.words, (x.in_text + x.in_lists).data, strict=True) for x in modern)
    listed, frequencies = word_frequencies(language, chain.from_iterable(attested))
    words: list[str] = []
    parts = []
    for source in modern:
        entries = slice(len(words), len(words) + len(source.words))
        counts: dict[int, NDArray[Any]]
        counts = {IN_TEXT: source.in_text, IN_TABLES: source.in_tables, IN_LISTS: source.in_lists}
        parts.append(_Part(entries, counts, source.pairs, source.pair_counts))
        words += source.words
    no_pairs = np.zeros((0, 2), np.int32), np.zeros(0, np.int64)
    parts.append(_Part(slice(len(words), None), {IN_WORDFREQ: frequencies}, *no_pairs))
    words += listed
    sizes, probability = _mixture(parts, len(words), settings)

    commonest = gather(words, np.argsort(-probability, kind="stable")[: settings.alphabet_words])
    text = taken_apart("".join(commonest))
    counted = Counter(text).most_common(settings.most_letters)
    letters = [letter for letter, count in counted if count >= settings.rarest_letter * len(text)]
    is_pruned, first = any(source.is_pruned for source in modern), "".join(commonest[:1])
    return Vocabulary(
        as_lines(words), probability, letters, first, parts, sizes, is_pruned, settings
    )


def _mixture(
    parts: list[_Part], entries: int, settings: LexiconSettings
) -> tuple[Doubles, Doubles]:
    """Return the size of each kind of source, and the probability of each entry."""
    sizes, probability = np.zeros(len(settings.shares)), np.zeros(entries)
    for part in parts:
        for kind, counts in part.counts.items():
            # Rounding breaks ties between words, and `sum` would add in another order.
            sizes[kind] = np.cumsum(np.append(sizes[kind], counts))[-1]
    least = np.maximum(sizes, 1e-9)
    shares = np.array(settings.shares) * (sizes > 0) * least / (least + settings.half_sizes)
    for part in parts:
        for kind, counts in part.counts.items():
            probability[part.entries] += counts * (shares[kind] / least[kind])
    probability /= max(shares.sum(), 1e-300)
    return sizes, probability


def _unknown_share(vocabulary: Vocabulary) -> float:
    """Weigh the character LM by the share of running words that the best source lacks.

    wordfreq's frequencies fall short of one by that much, and in a text it is the share of words
    seen once (Good 1953).
    """
    once = sum(np.count_nonzero(part.counts.get(IN_TEXT, 0) == 1) for part in vocabulary.parts)
    sizes, settings = vocabulary.sizes, vocabulary.settings
    share = min(
        1 - vocabulary.parts[-1].counts[IN_WORDFREQ].sum(), (once + 1) / (sizes[IN_TEXT] + 1)
    )
    return float(np.clip(settings.unknown_scale * share, *settings.unknown_range))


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


def _count_suffix_classes(classes: Longs, pairs: Ints, counts: Longs) -> SuffixClassLM:
    """Count pairs of words by their classes. `counts` is overwritten."""
    distinct, _, numbers = grouped(classes)
    size, numbers = len(distinct), numbers.astype(np.int32)
    codes = numbers[pairs[:, 0]] * np.int64(size) + numbers[pairs[:, 1]]
    pairs, counts = summed_pairs(codes, counts, size)
    left, right, weights = distinct[pairs[:, 0]], distinct[pairs[:, 1]], counts.astype(np.float64)
    return SuffixClassLM(
        count_keys(joined(left, right), weights), count_keys(left, weights), float(weights.sum())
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
    words, numbers, probability = _distinct_words(vocabulary, alphabet)
    sources = np.zeros((len(probability), len(vocabulary.sizes)), np.float32)
    for part in vocabulary.parts:
        own = numbers[part.entries]
        for kind, counts in part.counts.items():
            rows = np.flatnonzero((counts > 0) & (own >= 0))
            np.add.at(sources[:, kind], own[rows], counts[rows].astype(np.float32))
    rounded = probability.astype(np.float32)

    pairs, counts = _renumbered_pairs(vocabulary, numbers, len(probability))
    totals = np.bincount(pairs[:, 0], counts, len(probability) + 2).astype(np.float64)
    if vocabulary.is_pruned:  # The pairs that were left out still count towards backing off.
        totals[:-2] = np.maximum(totals[:-2], sources[:, IN_TEXT])
    bigram = _bigram_model(pairs, counts, totals, probability, settings)
    classes = suffix_classes(words, np.arange(len(probability)), rounded, settings)
    suffix_lm = _count_suffix_classes(np.append(classes, EDGE), pairs, counts)
    del numbers, pairs, counts, totals, classes

    # Among equally rare words, such as those of a word list, a shuffle picks from A to Z.
    shuffled = np.random.default_rng(0).permutation(len(probability))
    ranked = shuffled[np.argsort(-probability[shuffled], kind="stable")]
    char_lm = learn_char_lm(
        select(words, ranked[: settings.char_lm_words]), len(alphabet), settings
    )
    lexicon = Lexicon(
        trie=index_words(words, (probability**settings.look_ahead).astype(np.float32)),
        probability=rounded,
        sources=sources,
        source_sizes=vocabulary.sizes,
        unknown_share=_unknown_share(vocabulary),
        char_lm=char_lm,
        frequent=select(words, ranked[: settings.frequent_words]),
    )
    return lexicon, bigram, suffix_lm


def _distinct_words(vocabulary: Vocabulary, alphabet: Alphabet) -> tuple[Strings, Ints, Doubles]:
    """Return the sorted words, the number of each entry's word or -1, and their probabilities."""
    encoded, entries = alphabet.encode_lines(vocabulary.lines)
    weights = vocabulary.probability[entries]
    if not weights.any():
        raise RespellError(
            "there are no modern words to normalize towards",
            fix="Give modern text or a word list with --modern, or a --lang that wordfreq has.",
        )
    order = sorted_order(encoded)
    order = order[weights[order] > 0]
    firsts = run_starts(keys_of(encoded)[order])
    numbers = np.full(len(vocabulary.probability), -1, np.int32)
    numbers[entries[order]] = row_of_each(np.append(firsts, len(order)))
    probability = np.add.reduceat(weights[order], firsts) / weights.sum()
    return select(encoded, order[firsts]), numbers, probability


def _renumbered_pairs(vocabulary: Vocabulary, numbers: Ints, boundary: int) -> tuple[Ints, Longs]:
    """Return the sorted pairs of the lexicon's words and the sentence boundary, with counts."""
    size, end = sum(len(part.pairs) for part in vocabulary.parts), 0
    codes, counts = np.empty(size, np.int64), np.empty(size, np.int64)
    for part in vocabulary.parts:
        left, right = np.append(numbers[part.entries], np.int32(boundary))[part.pairs].T
        known = (left >= 0) & (right >= 0)
        rows = slice(end, end := end + int(np.count_nonzero(known)))
        codes[rows] = left[known] * np.int64(boundary + 1) + right[known]
        counts[rows] = part.pair_counts[known]
    return summed_pairs(codes[:end], counts[:end], boundary + 1)


def _bigram_model(
    pairs: Ints, counts: Longs, totals: Doubles, probability: Doubles, settings: LexiconSettings
) -> BigramModel:
    """Interpolate absolutely discounted pair counts with the unigram mixture."""
    (left, right), boundary, unknown = pairs.T, len(probability), len(probability) + 1
    sentence_end = (counts[right == boundary].sum() + 1) / (counts.sum() + settings.sentence_length)
    unigram = np.append(probability, [sentence_end, 1.0])
    excess = (1 - settings.unigram_share) * (counts - settings.bigram_discount) / totals[left]
    backoff = 1 - np.bincount(left, excess, unknown + 1)
    excess += backoff[left] * unigram[right]
    return BigramModel(
        unigram=np.log(unigram).astype(np.float32),
        backoff=np.log(backoff).astype(np.float32),
        starts=starts_of(np.bincount(left, minlength=unknown + 1)),
        successors=right.astype(np.int32),
        bigram=np.log(excess, out=excess).astype(np.float32),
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

"""How common the modern words and their pairs are: in the user's files, and in wordfreq."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Self

import numpy as np

from respell.arrays import Doubles, Ints, Longs, run_starts, summed
from respell.modern.archive import load_archive, save_archive
from respell.modern.collection import Collection, collect

BAND_LIMITS = (1, 2, 5, 10, 10**2, 10**3, 10**4, 10**5, 10**6)
"""The highest count in each of Makarov & Clematide's frequency bands but the tenth."""

_FORMAT = "counts 1"
_ARRAYS = ("in_text", "in_tables", "in_lists", "pairs", "pair_counts")
_BLOCK = 1 << 22


@dataclass(frozen=True)
class ModernCounts:
    """How often each word, lower-case and composed, occurs in each kind of source."""

    words: list[str]
    in_text: Longs
    """The count in running text."""
    in_tables: Doubles
    """The summed count in frequency lists."""
    in_lists: Ints
    """The number of word lists that have the word."""
    pairs: Ints
    """The bigrams of the running text, shape (n, 2), sorted. The id `len(words)` is the start of
    a sentence on the left, and its end on the right."""
    pair_counts: Longs
    is_pruned: bool = False
    """Whether rare pairs were left out, so that those of a word do not add up to its count."""

    @classmethod
    def empty(cls) -> Self:
        """Return the counts of no text at all."""
        return cls.of(collect([], str.split))

    @classmethod
    def of(cls, collection: Collection) -> Self:
        """Count a collection."""
        boundary = len(collection.words)
        pairs, pair_counts = _count_pairs(collection.tokens, boundary)
        in_text = np.bincount(pairs[:, 0], pair_counts, boundary + 1)[:boundary].astype(np.int64)
        return cls(
            collection.words, in_text, collection.in_tables, collection.in_lists, pairs, pair_counts
        )

    @classmethod
    def listing(cls, words: list[str]) -> Self:
        """Return the counts of one word list."""
        zeros = np.zeros(len(words), np.int64)
        no_pairs = np.zeros((0, 2), np.int32), zeros[:0]
        return cls(words, zeros, np.zeros(len(words)), np.ones(len(words), np.int32), *no_pairs)

    def save(self, path: Path) -> None:
        """Write the counts as one file of plain arrays."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        save_archive(path, _FORMAT, {"words": self.words}, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        header, arrays = load_archive(path, _FORMAT)
        return cls(header["words"], **{name: arrays[name] for name in _ARRAYS}, is_pruned=False)


def _count_pairs(tokens: Ints, boundary: int) -> tuple[Ints, Longs]:
    """Count bigrams a block at a time, so that memory grows with the types, not the tokens."""
    base = boundary + 1
    block_codes, block_counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    previous = np.int64(boundary)
    for start in range(0, len(tokens), _BLOCK):
        # As unsigned numbers, the markers lie above all the words.
        words = np.minimum(tokens[start : start + _BLOCK].view(np.uint32), boundary)
        codes = np.append(previous, words[:-1])
        codes *= base
        codes += words
        codes.sort()
        codes = codes[: codes.searchsorted(base * base - 1)]  # Two markers in a row are no pair.
        firsts, previous = run_starts(codes), np.int64(words[-1])
        block_codes.append(codes[firsts])
        block_counts.append(np.diff(firsts, append=len(codes)))
    codes, counts = np.concatenate(block_codes), np.concatenate(block_counts)
    del block_codes, block_counts
    return summed_pairs(codes, counts, base)


def summed_pairs(codes: Longs, counts: Longs, base: int) -> tuple[Ints, Longs]:
    """Do what `summed` does, for pairs that have the codes `first * base + second`."""
    codes, counts = summed(codes, counts)
    pairs = np.empty((len(codes), 2), np.int32)
    np.divmod(codes, base, pairs[:, 0], pairs[:, 1], casting="unsafe")
    return pairs, counts


def word_list(modern: ModernCounts, min_count: int) -> dict[str, int]:
    """Return the words that are frequent enough, with their counts.

    A word counts once for each token of running text, and once for each list that has it.
    """
    counts = (modern.in_text + modern.in_lists + (modern.in_tables > 0)).tolist()
    entries = zip(modern.words, counts, strict=True)
    return {word: count for word, count in entries if count >= min_count}


def repeated_words(modern: ModernCounts, min_count: int, exponent: float) -> Iterator[str]:
    """Yield the word list, with the frequent words more than once unless `exponent` is 0."""
    for word, count in word_list(modern, min_count).items():
        yield from repeat(word, int((count / min_count) ** exponent))


# German writes ß after a long vowel or a diphthong, unless the two s belong to two parts of a
# compound (aus-sehen, Kreis-stadt). The stems are few enough to list.
_STEM_WITH_SHARP_S = re.compile(
    r"""( (?: bei | hei | (?<![kp])rei | (?<!be|hs)(?<!aus|hin)wei | lei | mei | gei )
          (?=ss(?!ag|t[aäeoöruü]\w\w))
        | (?<!d)ie | drau | str[aä]u | scheu | preu | äu
        | au (?=ssen(?!d)(?!e\w) | sser(?!ie|vi))
        | gr[oö] | bl[oö] | st[oö] | kl[oö] | flö | so (?=ssen?$)
        | f[uü] (?!ssel) | gr[uü] | bü (?!ssel) | sü | mü (?=ssig)
        | (?:ein|geld)bu | bu (?=ssgeld|ssfert)
        | stra | sp[aä] | mä | gefä | gesä | fr[aä] | verg[aä] | ^(?:be)?s[aä] (?=ss(?:en?|t)?$)
        | ^[aä] (?=ss(?:en)?$) | ma (?=ss(?![aeiy])) | (?:er|aus|an|mut)ma (?!ssiv|ssak)
        )ss""",
    re.VERBOSE,
)


def word_frequencies(
    language: str, attested: Iterable[tuple[str, int]]
) -> tuple[list[str], Doubles]:
    """Return wordfreq's words for the language and their frequencies, or none if it lacks it.

    wordfreq has `strasse` for `straße` and `λόγοσ` for `λόγος`. A word gets back the spelling
    with the highest count in `attested`, or else the one that the language's rules give.
    """
    import wordfreq  # It takes a tenth of a second, and a saved model has no need of it.

    # Asked for a language that it lacks, wordfreq would answer with a related one.
    is_there = language in wordfreq.available_languages()
    by_centibel = wordfreq.get_frequency_list(language) if is_there else []
    words = list(chain.from_iterable(by_centibel))
    frequencies = 10 ** (-np.arange(len(by_centibel)) / 100)
    if language == "el":
        words = [f"{word[:-1]}ς" if word[1:].endswith("σ") else word for word in words]
    if language == "de":
        counts = {word: 0 for word in words if "ss" in word}
        spellings: dict[str, str] = {}
        for word, count in attested:
            if ("ss" in word or "ß" in word) and count and (key := word.casefold()) in counts:
                best = counts[key], spellings.get(key, "")
                counts[key], spellings[key] = max(best, (count, word))
        words = [
            (spellings.get(word) or restore_sharp_s(word)) if "ss" in word else word
            for word in words
        ]
    return words, np.repeat(frequencies, list(map(len, by_centibel)))


def restore_sharp_s(word: str) -> str:
    """Write ß where German spelling since 1996 has it."""
    return _STEM_WITH_SHARP_S.sub(r"\1ß", word)

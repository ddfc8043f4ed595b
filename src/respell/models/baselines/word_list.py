"""The modern word list that both reimplemented tools take."""

from collections.abc import Iterator
from itertools import repeat

from respell.modern.counts import ModernCounts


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

"""Tell modern spelling from old by wordfreq's common words, where it has the language."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import wordfreq

# One in a million. Below that, wordfreq has many old spellings too.
_CENTIBELS = 600


def count_common(words: Iterable[str], language: str) -> int:
    """Count the words that are common today. In a language without a built-in list, none is."""
    common = _common_words(language)
    return sum(word.replace("ß", "ss").lower() in common for word in words)


@lru_cache(maxsize=1)
def _common_words(language: str) -> frozenset[str]:
    if language not in wordfreq.available_languages():
        return frozenset()
    return frozenset(chain.from_iterable(wordfreq.get_frequency_list(language)[:_CENTIBELS]))

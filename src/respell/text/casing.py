"""Lower a word's case, and give a lower-case word the case of another."""

import re
from collections.abc import Container

from rapidfuzz.distance import Levenshtein

_DOTLESS_I_LANGUAGES = frozenset({"az", "crh", "gag", "tr"})
_SIGMA_AT_THE_END = re.compile(r"(?<=[^\W\d])σ\b")


def lower_dotted_i(text: str, language: str) -> str:
    """Lower just the capitals that `str.lower` gets wrong: Turkish has the pairs I ı and İ i."""
    if language in _DOTLESS_I_LANGUAGES:
        text = text.replace("I", "ı")
    return text.replace("İ", "i")


def lower(text: str, language: str) -> str:
    """Return `text` in lower case."""
    return lower_dotted_i(text, language).lower()


def restore_case(word: str, source: str, language: str) -> str:
    """Return the lower-case `word` in the case pattern of `source`.

    Printers doubled a first capital for ornament (`VVhen`, `GOtt`), so that gives one capital.
    """
    if "σ" in word and not source.endswith("σ"):
        word = _SIGMA_AT_THE_END.sub("ς", word)
    # ß had no capital, and stands in words of capitals as it is.
    cased = [letter for letter in source if letter != "ß" and _has_case(letter)]
    if all(letter.islower() for letter in cased):
        return word
    if len(cased) > 1 and not any(letter.islower() for letter in cased):
        parts = word.split("ß") if "ß" in source else [word]
        return "ß".join(_upper(part, language) for part in parts)
    capitals = _inner_capitals(word, source, language)
    if not cased[0].islower():
        capitals.update(_initials(word, language))
    return _with_capitals(word, capitals, language)


def capitalized(word: str, language: str) -> str:
    """Return `word` with a capital for its first letter, and the rest as it is."""
    return _with_capitals(word, _initials(word, language), language)


def _initials(word: str, language: str) -> range:
    """Find the first letter. The Dutch `ij` is one, written as two."""
    first = next((i for i, letter in enumerate(word) if _has_case(letter)), 0)
    return range(first, first + (2 if language == "nl" and word.startswith("ij", first) else 1))


def _with_capitals(word: str, places: Container[int], language: str) -> str:
    return "".join(
        _upper(letter, language).title() if i in places else letter for i, letter in enumerate(word)
    )


def _inner_capitals(word: str, source: str, language: str) -> set[int]:
    """Find the letters of `word` that start a later part of `source`, as in `HauptStadt`."""
    return {
        block.b + i - block.a
        for block in Levenshtein.editops(lower(source, language), word).as_matching_blocks()
        for i in range(max(block.a, 1), block.a + block.size)
        if source[i].isupper() and not source[i - 1].isupper()
    }


def _upper(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language in _DOTLESS_I_LANGUAGES else text).upper()


def _has_case(letter: str) -> bool:
    return letter.lower() != letter.upper()

"""The token preprocessing of the histnorm benchmark (Bollmann 2019)."""

import re
import unicodedata

_DIGIT = re.compile(r"\d")


def is_word(token: str) -> bool:
    """Tell whether the benchmark keeps a token: it is neither empty nor all punctuation."""
    return any(not unicodedata.category(character).startswith("P") for character in token)


def lower(token: str) -> str:
    """Compose and lower-case a token."""
    return unicodedata.normalize("NFC", token).lower()


def zero_digits(token: str) -> str:
    """Replace each digit by 0."""
    return _DIGIT.sub("0", token)

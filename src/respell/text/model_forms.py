"""Which tokens a model is shown, and in what form: the same in training and afterwards."""

from respell.text.casing import lower_dotted_i
from respell.text.tokens import plain_form

MAX_WORD_CHARACTERS = 100
"""A longer token is no word. It is left as it is, and teaches nothing."""


def has_word_length(token: str) -> bool:
    """Tell whether a model is shown `token` at all."""
    return 0 < len(token) <= MAX_WORD_CHARACTERS


def model_form(token: str, language: str) -> str:
    """Return `token` as a model is to see it."""
    return lower_dotted_i(plain_form(token), language)

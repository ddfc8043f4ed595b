"""Forms of a word that ignore some of its detail."""

import unicodedata


def strip_marks(word: str) -> str:
    """Return `word` decomposed (NFD) and without its combining marks: `mögen` gives `mogen`."""
    if word.isascii():
        return word
    decomposed = unicodedata.normalize("NFD", word)
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))


def round_letters(word: str) -> str:
    """Return `word` with today's shapes for the long s and the r rotunda."""
    return word.replace("ſ", "s").replace("ꝛ", "r")

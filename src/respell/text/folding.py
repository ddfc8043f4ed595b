"""Forms of a word that ignore some of its detail."""

import unicodedata


def strip_marks(word: str) -> str:
    """Return `word` decomposed (NFD) and without its combining marks: `mögen` gives `mogen`."""
    if word.isascii():
        return word
    decomposed = unicodedata.normalize("NFD", word)
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))

"""Find Roman numerals, and tell them from the words that have the same letters."""

import re
from collections.abc import Sequence

import numpy as np

from respell.arrays import Bools
from respell.text.folding import skeleton
from respell.text.table import Memo, TokenTable
from respell.text.tokens import is_word
from respell.text.word_lists import Frequency

# Old numerals may add where we subtract (iiij), end in j, and have a turned C for thousands.
_NUMERAL = re.compile(
    r"(?=.)m{0,4}(cm|cd|d?c{0,4})(xc|xl|l?x{0,4})(ix|iv|v?i{0,3}[ij]?)|[ci]+ↄ[ↄmdclxvij]*"
)
_LIKE_A_WORD = re.compile(r"[mdclv]?(i|j|ij|ii)|[mdcl](i[xv]|v)|.|m[dcl]|d[cl]|c[mdl]|cl[ij]")
_SMALL = re.compile(r"v[ij]|l([ij]|i[xv]|v)")
_TWO_STROKES = re.compile(r"[vl]?i[ij]")
_IJ_IS_A_VOWEL = frozenset({"af", "da", "fi", "fy", "is", "nb", "nl", "nn", "sv"})
# So many tokens on each side may show that letters are a number.
_REACH = 2
# Word lists count numerals too, but none is as frequent as this.
_MIN_WORD_FREQUENCY = 4e-5
_COUNTED = re.compile(
    r"§|act[eo]?|actus|anno|art|arti[ck]\w+|band|book|buch|cant[oe]|cap|capit\w+|caput|chap"
    r"|chapter|chapitre|fol|folio|kap|kapit\w+|lib|liber|libro|liure|liuro|num|pag|pagina|psal"
    r"|psalm\w*|scene?|scena|siglo|tom|tom[eo]|tit|titul\w+|uers|uol"
)


def is_plain_numeral(token: str) -> bool:
    """Tell a numeral that cannot be a word, such as `xiij`."""
    letters = _as_numeral(token)
    return bool(letters) and not _LIKE_A_WORD.fullmatch(letters)


def find_numerals(table: TokenTable, language: str, frequency: Frequency) -> Bools:
    """Tell for each token whether it is a numeral."""
    found = table.where(_may_be_numeral)
    places, bounds = np.flatnonzero(found), table.sentence_starts
    sentences = np.searchsorted(bounds, places, "right")
    firsts = np.maximum(places - _REACH, bounds[sentences - 1]).tolist()
    lasts = np.minimum(places + _REACH + 1, bounds[sentences]).tolist()
    for at, first, last in zip(places.tolist(), firsts, lasts, strict=True):
        found[at] = _is_numeral(table.texts(first, last), at - first, language, frequency)
    return found


def _is_numeral(tokens: Sequence[str], at: int, language: str, frequency: Frequency) -> bool:
    letters = _letters(tokens[at])
    return (
        not _LIKE_A_WORD.fullmatch(letters)
        or _is_likelier_a_number(letters, language, frequency)
        or _stands_like_a_number(tokens, at, frequency)
    )


def _as_numeral(token: str) -> str:
    """Return the letters of a token if they make a numeral, and else none."""
    letters = _letters(token)
    return letters if not letters.strip("mdclxvijↄ") and _NUMERAL.fullmatch(letters) else ""


_may_be_numeral = Memo(_as_numeral).__getitem__


def _letters(token: str) -> str:
    """In a list of tokens, the dots that set a numeral off may be part of it."""
    return token.lower().replace(".", "")


def _is_likelier_a_number(letters: str, language: str, frequency: Frequency) -> bool:
    if _TWO_STROKES.fullmatch(letters):
        return language not in _IJ_IS_A_VOWEL or letters == "vii"
    if _SMALL.fullmatch(letters):
        return frequency(letters.replace("j", "i")) < _MIN_WORD_FREQUENCY
    return False


def _stands_like_a_number(tokens: Sequence[str], at: int, frequency: Frequency) -> bool:
    token, near = tokens[at], (tokens[max(at - _REACH, 0) : at][::-1], tokens[at + 1 :][:_REACH])
    before, after = (next((t for t in side if t != "."), "") for side in near)
    has_dot_before = token.startswith(".") or tuple(near[0][:1]) == (".",)
    has_dot_after = token.endswith(".") or tuple(near[1][:1]) == (".",)
    # `j` is also a spelling of `i` and `y`, which seldom stand before a dot.
    if has_dot_after and (has_dot_before or token in ("j", "j.")):
        return True
    if token.isupper():
        is_long = len(_letters(token)) > 1
        neighbours = [word for word in (before, after) if is_word(word)]
        stands_out = not any(word.isupper() and len(word) > 1 for word in neighbours)
        if stands_out and (is_long or has_dot_after):
            return True
    is_numbered = _COUNTED.fullmatch(skeleton(before).rstrip(".")) or any(
        map(is_plain_numeral, (before, after))
    )
    # `Il libro di Pietro` and `le livre dix fois` count nothing.
    return bool(is_numbered) and (
        has_dot_before
        or has_dot_after
        or not is_word(after)
        or frequency(_letters(token)) < _MIN_WORD_FREQUENCY
    )

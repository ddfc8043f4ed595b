"""What an edit model believes before it has seen a word."""

import unicodedata

import numpy as np

from respell.arrays import Bytes, Floats
from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.strings import BOUNDARY, HYPHEN

# Letters that scribes and printers exchanged, whatever their language.
_RELATED = (
    *("aeiouyæœø", "uvw", "ijy", "ckq", "cszßʒȝ", "dtðþ"),
    *("fv", "bp", "bv", "mn", "gj", "gk", "rꝛ"),
    *("еѣєэ", "иіѵйы", "оѡ", "уѹꙋѫю", "яѧꙗ", "фѳ", "зѕꙁ", "ъь"),
)

# Weights relative to copying.
_SAME_LETTER = 0.1
_RELATED_LETTER = 0.015
_OTHER_LETTER = 0.001
_DELETE = 0.02
_DELETE_MARK = 0.3
_INSERT = 0.002
_INSERT_MARK = 0.02


def plain_symbols(alphabet: Alphabet) -> Bytes:
    """For each symbol, the first one that is the same letter in another shape, as `s` is for `ſ`.

    Diacritics and punctuation all map to the hyphen.
    """
    letters = [_plain(character) for character in alphabet.characters]
    return np.array([letters.index(letter) for letter in letters], np.uint8)


def _plain(character: str) -> str:
    if character in "\0 " or unicodedata.category(character) in ("Co", "Mc"):
        return character
    return unicodedata.normalize("NFKD", character)[0] if character.isalpha() else "-"


def edit_prior(alphabet: Alphabet, target_letters: frozenset[str]) -> Floats:
    """Return p(action | source symbol), for actions as `edits` numbers them.

    Only copying writes a character outside `target_letters`.
    """
    characters = alphabet.characters
    letters = [_plain(character) for character in characters]
    related = np.array([[letter in group for group in _RELATED] for letter in letters], np.int64)
    is_mark = np.array([unicodedata.category(character) == "Mn" for character in characters])
    plain = plain_symbols(alphabet)
    is_target = np.array([character in target_letters for character in characters])
    is_target[: HYPHEN + 1] = True
    reach = np.where(is_target, 1.0, 1e-4)

    substitute = np.where(related @ related.T, _RELATED_LETTER, _OTHER_LETTER)
    # A letter that the target lacks (ſ) most likely stands for its plain form.
    same_letter = np.where(is_target | (plain == HYPHEN), _SAME_LETTER, 1.0)[:, None]
    are_alike = (plain[:, None] == plain) & (is_mark[:, None] == is_mark)
    substitute = np.where(are_alike, same_letter, substitute) * reach
    np.fill_diagonal(substitute, np.where(is_target, 1.0, _SAME_LETTER))
    substitute[:, BOUNDARY] = np.where(is_mark, _DELETE_MARK, _DELETE)
    substitute[BOUNDARY] = 0.0
    substitute[BOUNDARY, BOUNDARY] = 1.0
    insert = np.where(is_mark, _INSERT_MARK, _INSERT) * reach
    insert[BOUNDARY] = 0.0

    weights = np.stack([substitute, np.broadcast_to(insert, substitute.shape)], axis=2)
    weights = weights.reshape(len(characters), -1)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

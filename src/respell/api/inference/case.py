"""The case of every modern form.

| The form is | Its case is |
|---|---|
| the document's | as it stands there |
| an override's | that of the entry if it has capitals, else that of the text |
| a truecasing model's | the model's, which weighs the text's case against the modern word's |
| another model's | that of the text |

A model sees no lines, so at last the capitals that start lines of verse are given back.
"""

from collections.abc import Sequence

import numpy as np
import regex

from respell.api.inference.rules import Entry
from respell.arrays import Bools, code_points
from respell.models.predictions import Predictions
from respell.text.casing import capitalized, lower, restore_case
from respell.text.table import TokenTable, Trait
from respell.text.tokens import plain_form
from respell.text.typography import set_like, typeset_like

_INNER_CAPITAL = regex.compile(r"(?<=\p{L}\p{M}*)\p{Lu}")


def case_predictions(
    predictions: Predictions, table: TokenTable, language: str, *, are_truecased: bool
) -> Predictions:
    """Give a model's forms their case, and the typography of their tokens."""
    if are_truecased:
        return predictions.rewritten(table, table.has(Trait.TYPESET), typeset_like)
    every = np.ones(len(table), np.bool_)
    return predictions.rewritten(table, every, lambda word, token: set_like(word, token, language))


def case_override(
    entry: Entry, tokens: Sequence[str], language: str, predicted: str, *, starts_sentence: bool
) -> str:
    """Return an override's modern form. `predicted` is what the model made of the first token."""
    historical, modern, written = (
        entry.historical,
        entry.modern or "",
        " ".join(map(plain_form, tokens)),
    )
    first = _initial(modern)
    is_in_capitals = written.isupper() and _capitals(written) > 1
    if not _capitals(historical + modern) or (is_in_capitals and not historical.isupper()):
        modern = restore_case(modern, written, language)
        if len(tokens) > 1 and not is_in_capitals:  # `aller Hand` is not `allerHand`.
            modern = _INNER_CAPITAL.sub(lambda capital: lower(capital[0], language), modern)
    elif _initial(written).isupper():
        if starts_sentence or not _initial(historical).isupper():
            modern = modern.replace(first, restore_case(first, "Aa", language), 1)
    elif _has_one_case(historical, modern) and not _initial(predicted).isupper():
        # In `Vnd, Und` the capital is only that of the place where the user met the word.
        modern = lower(modern, language)
    return modern


def case_verse(
    predictions: Predictions, table: TokenTable, text: str, language: str
) -> Predictions:
    """Give a line's first word its capital back, if a line beside it starts with one too."""
    # A certain word is the user's or the document's own.
    tokens = _verse_capitals(table, text) & (predictions.confidences != 1)
    return predictions.rewritten(table, tokens, lambda word, token: capitalized(word, language))


def _verse_capitals(table: TokenTable, text: str) -> Bools:
    words, letters = np.flatnonzero(table.has(Trait.LETTER_FIRST)), code_points(text)
    line_ends = np.flatnonzero((letters == ord("\n")) | (letters == ord("\r")))
    first_lines = np.searchsorted(line_ends, table.starts[words])
    last_lines = np.searchsorted(line_ends, table.ends[words])
    firsts = words[first_lines > np.append(-1, last_lines[:-1])]
    result = np.zeros(len(table), np.bool_)
    if 2 * len(firsts) <= len(table):  # A list of tokens has one a line.
        capitals = np.pad(table.has(Trait.CAPITAL_FIRST)[firsts], 1)
        result[firsts] = capitals[1:-1] & (capitals[:-2] | capitals[2:])
    return result


def _has_one_case(historical: str, modern: str) -> bool:
    """Tell whether both forms are all capitals, or both start with one and `modern` has no more."""
    if historical.isupper() and modern.isupper():
        return True
    return _initial(historical).isupper() and _initial(modern).isupper() and _capitals(modern) == 1


def _initial(word: str) -> str:
    return next(filter(str.isalpha, word), "")


def _capitals(word: str) -> int:
    return sum(map(str.isupper, word))

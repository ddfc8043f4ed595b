"""Write an override's modern form in place of the tokens that it covers."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from respell.text.casing import lower, restore_case
from respell.text.tokens import Tokenizer, is_word, plain_form
from respell.text.typography import corresponding_position


def cased_like(
    modern: str, historical: str, written: str, language: str, *, starts_sentence: bool
) -> str:
    """Return the form for `written`, from an override of `historical` in whatever case.

    An entry in small letters leaves the case to the text. Any other says what the case is.
    """
    if modern == lower(modern, language) and historical == lower(historical, language):
        return restore_case(modern, written, language)
    if sum(map(str.isupper, written)) > 1 and written.isupper() and not historical.isupper():
        return restore_case(modern, written, language)
    first, first_written, first_entry = map(_initial, (modern, written, historical))
    if first_written.isupper() and (starts_sentence or not first_entry.isupper()):
        return modern.replace(first, restore_case(first, "Aa", language), 1)
    if first_written.islower() and first_entry.isupper():
        # In `Vnd, Und` the capital is only that of the place where the user met the word.
        return restore_case(lower(modern, language), written, language)
    return modern


def share_out(
    modern: str,
    tokens: Sequence[str],
    spaced: Sequence[bool],
    joinable: Sequence[bool],
    tokenizer: Tokenizer,
) -> list[str]:
    """Return a form for each token, so that together they read `modern`.

    Tokens are merged where `modern` lacks their boundary. If the format forbids that, each gets
    the letters that correspond to it, or stays as it is if there are none.
    """
    if len(tokens) == 1:
        return [modern]
    words = [" " * (i > 0 and spaced[i]) + plain_form(token) for i, token in enumerate(tokens)]
    cuts = _cuts(modern, words, tokenizer)
    boundaries = {edge for token in tokenizer.tokens(modern) for edge in (token.start, token.end)}
    forms, head, start = [""] * len(tokens), 0, 0
    for i, cut in enumerate(cuts, 1):
        before, after = modern[start:cut], modern[cut:]
        has_space = before[-1:].isspace() or after[:1].isspace()
        is_clean = before.strip() and after.strip() and cut in boundaries and has_space == spaced[i]
        if is_clean or not joinable[i]:
            forms[head] = before.strip() or tokens[head]
            head, start = i, cut
    forms[head] = modern[start:].strip() or tokens[head]
    return forms


def _cuts(modern: str, words: Sequence[str], tokenizer: Tokenizer) -> list[int]:
    """Return where in `modern` each word but the first starts."""
    tokens = tokenizer.tokens(modern)
    if [is_word(token.text) for token in tokens] == list(map(is_word, words)):
        return [before.end for before, _ in pairwise(tokens)]
    kinds = list(map(is_word, words))
    if sum(kinds) == 1 and all(is_word(token.text) for token in tokens):
        # An abbreviation has lost its marks, and its one word gets all the letters.
        return [len(modern) * (i >= kinds.index(True)) for i in range(len(words) - 1)]
    ends = accumulate(map(len, words[:-1]))
    return [corresponding_position(end, "".join(words), modern) for end in ends]


def _initial(word: str) -> str:
    return next(filter(str.isalpha, word), "")

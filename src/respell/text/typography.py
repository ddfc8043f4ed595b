"""Set a modern word the way its historical token was set."""

from rapidfuzz.distance import Levenshtein

from respell.text.casing import lower, restore_case
from respell.text.tokens import LINE_BREAK, plain_form


def set_like(word: str, token: str, language: str) -> str:
    """Give `word` the case and apostrophes of `token`. An unchanged word is `token` itself."""
    if word == token:
        return token
    source = plain_form(token)
    if lower(word, language) == lower(source, language):
        return token
    return typeset_like(restore_case(word, source, language), token)


def typeset_like(word: str, token: str) -> str:
    """Like `set_like`, for a word that has its case."""
    if word in (token, plain_form(token)):
        return token
    return word.replace("'", "’") if "’" in token else word


def break_like(word: str, token: str) -> str:
    """Break `word` over the lines that `token` is broken over, at the corresponding letters."""
    if word == token or not LINE_BREAK.search(token):
        return word
    first_half, line_break, rest = LINE_BREAK.split(token, maxsplit=1)
    cut = corresponding_position(len(plain_form(first_half)), plain_form(token), word)
    cut = max(1, min(cut, len(word) - 1))
    return f"{word[:cut].rstrip()}{line_break}{break_like(word[cut:].lstrip(), rest)}"


def corresponding_position(position: int, source: str, word: str) -> int:
    """Return the place in `word` that is most like `position` in `source`."""
    for step in Levenshtein.opcodes(source.lower(), word.lower()):
        if step.src_start <= position < step.src_end:
            return min(step.dest_start + position - step.src_start, step.dest_end)
    return len(word)

"""Find where sentences end, the same way for historical and for modern text."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

from respell.arrays import Longs, row_of_each, starts_of
from respell.text.table import TokenTable, intern
from respell.text.tokens import Token, Tokenizer

MAX_SENTENCE_TOKENS = 200
"""A longer sentence is cut, so that text without punctuation needs no more memory than any."""

_SENTENCE_END = regex.compile(
    r"""
    [.!?…\u037e։׃؟۔।॥።。]
    (?<!\b(?:\p{Lu}|\d\d?)\.)  # The dot of an initial or an ordinal ends nothing.
    ["'’”“»«›‹)\]]*+ \s++ (?!\p{Ll})
    """,
    regex.VERBOSE,
)
_BLANK_LINE = regex.compile(r"(?>\r\n?|\n)[^\S\r\n]*+[\r\n]|[\f\u2029]")


def token_table(text: str, tokenizer: Tokenizer) -> TokenTable:
    """Return the tokens and the sentences of `text`."""
    starts, ends = tokenizer.spans(text)
    strings, types = intern(list(map(text.__getitem__, map(slice, starts.tolist(), ends.tolist()))))
    return TokenTable(strings, types, _bounds(text, starts), np.zeros(len(types), np.uint8), starts)


def split_sentences(text: str, tokens: Sequence[Token]) -> list[list[Token]]:
    """Split the tokens of `text` into sentences."""
    bounds = _bounds(text, np.array([token.start for token in tokens], np.int64))
    return [list(tokens[start:end]) for start, end in pairwise(bounds.tolist())]


def sentence_ends(text: str) -> list[int]:
    """Return the offsets after blank lines, and after final marks before a new start."""
    patterns = _SENTENCE_END, _BLANK_LINE
    return sorted({match.end() for x in patterns for match in x.finditer(text, concurrent=False)})


def within_limit(bounds: Longs) -> Longs:
    """Return the bounds of sentences without the empty ones, and with the long ones cut."""
    firsts = starts_of(-(-np.diff(bounds) // MAX_SENTENCE_TOKENS))
    sentence = row_of_each(firsts)
    starts = bounds[sentence] + MAX_SENTENCE_TOKENS * (np.arange(firsts[-1]) - firsts[sentence])
    return np.append(starts, bounds[-1])


def _bounds(text: str, starts: Longs) -> Longs:
    return within_limit(np.searchsorted(starts, [0, *sentence_ends(text), len(text)]))


def ends_sentence(chunk: str) -> bool:
    """Tell whether a sentence ends with what stands between two spaces, if a capital comes next."""
    return _SENTENCE_END.search(f"{chunk} ", concurrent=False) is not None


def modern_sentences(tokenizer: Tokenizer, line: str) -> list[str]:
    """Return the words of a line of modern text, with an empty word between its sentences."""
    first, *others = _SENTENCE_END.split(line)
    words = tokenizer.modern_words(first)
    for sentence in filter(None, others):
        words += ["", *tokenizer.modern_words(sentence)]
    return words

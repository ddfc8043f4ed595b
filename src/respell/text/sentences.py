"""Find where sentences end, the same way for historical and for modern text."""

from collections.abc import Iterable

import regex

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


def split_sentences(text: str, tokens: Iterable[Token]) -> list[list[Token]]:
    """Split the tokens of `text` at blank lines, and at final marks before a new start."""
    matches = (*_SENTENCE_END.finditer(text), *_BLANK_LINE.finditer(text))
    ends = sorted([len(text), *(match.end() for match in matches)], reverse=True)
    sentences: list[list[Token]] = []
    for token in tokens:
        if not sentences or token.start >= ends[-1] or len(sentences[-1]) == MAX_SENTENCE_TOKENS:
            sentences.append([])
            while token.start >= ends[-1]:
                ends.pop()
        sentences[-1].append(token)
    return sentences


def modern_sentences(tokenizer: Tokenizer, line: str) -> list[str]:
    """Return the words of a line of modern text, with an empty word between its sentences."""
    first, *others = _SENTENCE_END.split(line)
    words = tokenizer.modern_words(first)
    for sentence in filter(None, others):
        words += ["", *tokenizer.modern_words(sentence)]
    return words

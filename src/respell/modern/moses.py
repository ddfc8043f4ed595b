"""Modern text as the benchmark's words: Moses tokenization, then the benchmark's preprocessing."""

import re
from itertools import chain

from sacremoses import MosesTokenizer

from respell.text.benchmark import is_word, lower, zero_digits

_SENTENCE_ENDS = frozenset(".!?")
# Moses splits this punctuation off any word. Most chunks look like this, and skip its fifty rules.
_LATIN_WORD = re.compile(r"""[("„“«»¿¡]*([A-Za-zÀ-ÖØ-öø-ž]+)([,;:)"“”«»!?]*)(\.?)""")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\ufeff"))


class MosesWords(dict[str, tuple[str, ...]]):
    """A tokenizer that works on each distinct chunk between spaces once, and remembers it."""

    def __init__(self, language: str) -> None:
        self._moses = MosesTokenizer(language)
        self._abbreviations = frozenset(self._moses.NONBREAKING_PREFIXES)

    def __call__(self, line: str) -> list[str]:
        """Return the words of a line, with an empty string after each sentence."""
        return list(chain.from_iterable(map(self.__getitem__, line.split())))

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        plain = _LATIN_WORD.fullmatch(chunk)
        if plain and not (plain[3] and plain[1] in self._abbreviations):
            ends = [mark for mark in plain[2] + plain[3] if mark in _SENTENCE_ENDS]
            words = (plain[1].lower(), *[""] * len(ends))
        else:
            words = self.by_moses(chunk)
        self[chunk] = words
        return words

    def by_moses(self, chunk: str) -> tuple[str, ...]:
        """Tokenize a chunk with sacremoses itself."""
        tokens = self._moses.tokenize(chunk.translate(_INVISIBLE), escape=False)
        return tuple(
            "" if token in _SENTENCE_ENDS else zero_digits(lower(token))
            for token in tokens
            if token in _SENTENCE_ENDS or is_word(token)
        )

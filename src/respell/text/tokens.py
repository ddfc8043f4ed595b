"""Split text into words and punctuation, the same way for historical and for modern text."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import regex

from respell.arrays import Bytes, Longs, code_points
from respell.files import composed
from respell.text.casing import lower, lower_dotted_i
from respell.text.marks import LINE_BREAK, token_pattern

MAX_WORD_CHARACTERS = 100
"""A longer token is no word. It is left as it is, and teaches nothing."""

# Editions encode the letters that Unicode lacks as private-use characters. ⁊ is the word "et".
_FIRST = r"[\p{L}\p{Nd}\p{Co}⁊]"
_LETTER = r"[\p{L}\p{M}\p{Nd}\p{Co}⁊]"
# Soft hyphens and zero-width joiners, the Catalan l·l, and the marks in Hebrew abbreviations.
_JOINERS = r"""[\xad\u200c\u200d]++|(?<=[lL])·(?=[lL])|(?<=\p{Hebrew})["׳״](?=\p{Hebrew})"""
_APOSTROPHE = "['’]"
# Here an apostrophe ends an elided word (l'ame). Elsewhere it is part of one (serv'd).
_ELIDING_LANGUAGES = frozenset({"ca", "co", "fr", "fur", "it", "oc", "rm", "sc", "scn", "wa"})

_WORD_START = regex.compile(_FIRST)
_STUB = regex.compile(
    rf"{_APOSTROPHE}(?:(?<=(?<!\w)(?P<stub>\p{{L}}{{1,2}}).)(?!\w)|(?<!\w.)(?P<stub>\p{{Ll}}{{1,2}})(?!\w))"
)
_ET_CETERA = regex.compile(r"(?P<stub>&)(?P<stub>c)a?\b")
_ENGLISH_ELISION = regex.compile(rf"(th?)({_APOSTROPHE})([aehiouvy]{_LETTER}{{2,}})", regex.I)
_DIGIT = regex.compile(r"\p{Nd}")
_BLANK, _PLAIN_LETTER, _ACCENT, _STOP, _OTHER = range(5)
_KINDS = [regex.compile(x) for x in (r"[ \t\r\n]", r"\p{L}", r"\p{M}", "[,;.!?/]")]


class Token(NamedTuple):
    """A word or a punctuation mark, and where it stands: `text[start:end]`."""

    text: str
    start: int
    end: int


class Tokenizer:
    """The tokens of one language. Hyphens and virgules separate words."""

    def __init__(self, language: str) -> None:
        self.language = language
        joiners = _JOINERS if language in _ELIDING_LANGUAGES else f"{_JOINERS}|{_APOSTROPHE}"
        self._word = regex.compile(f"{_FIRST}{_LETTER}*+(?:(?:{joiners}){_LETTER}++)*+")
        self._pattern = rf"{token_pattern(_FIRST, _LETTER, joiners, language)}|[^\s\ufeff]"
        self._has_stubs = language not in _ELIDING_LANGUAGES
        self._words_of_chunk = lru_cache(maxsize=1 << 16)(self._find_words)

    def __reduce__(self) -> tuple[type["Tokenizer"], tuple[str]]:
        return type(self), (self.language,)

    @cached_property
    def _token(self) -> regex.Pattern[str]:
        # Most words are followed by what no word goes on with, which is quick to see.
        return regex.compile(rf"\p{{L}}++(?=[ \n][^¬⸗]|[,;.]\s)|[,.;:/]|{self._pattern}")

    def tokens(self, text: str) -> list[Token]:
        """Return the tokens of `text`. Only white space lies between them."""
        return [Token(match[0], *match.span()) for match in self._token.finditer(text)]

    def spans(self, text: str) -> tuple[Longs, Longs]:
        """Return the starts and the ends of the same tokens.

        Between two spaces there is mostly a plain word, a stop or both. Only the rest is matched.
        """
        kinds = _kinds(f" {text} ")
        before, kind, after = kinds[:-2], kinds[1:-1], kinds[2:]
        is_filled, is_stop = kind != _BLANK, kind == _STOP
        is_odd = (kind == _OTHER) | (is_stop & (after != _BLANK))
        is_odd |= (kind == _ACCENT) & (before == _BLANK)
        firsts, odd = np.flatnonzero(is_filled & (before == _BLANK)), np.flatnonzero(is_odd)
        opens = (is_filled & (before == _BLANK)) | is_stop
        closes = is_filled & ((after == _BLANK) | (after == _STOP))
        # A word may go on with a hyphen that stands apart, so matching starts a word earlier.
        resumed = firsts[np.maximum(np.searchsorted(firsts, odd - 1, "right") - 1, 0)]
        matched, done = list[int](), 0
        for start, place in zip(resumed.tolist(), odd.tolist(), strict=True):
            if place >= done:
                start = max(start, done)
                # By default `regex` would hand the GIL to another thread at every token.
                for match in self._token.finditer(text, start, concurrent=False):
                    matched += match.span()
                    if (done := matched[-1]) > place and kinds[done + 1] == _BLANK:
                        break
                else:
                    done = len(text)
                opens[start:done] = closes[start:done] = False
        bounds = np.array(matched, np.int64)
        opens[bounds[::2]] = closes[bounds[1::2] - 1] = True
        return np.flatnonzero(opens), np.flatnonzero(closes) + 1

    def stubs(self, text: str) -> frozenset[int]:
        """Return where the remains of elided words start, as in `th'`, `'em` and `&c`.

        Their apostrophes cannot be told from quotation marks, and must stay. So must they.
        """
        matches = list(_ET_CETERA.finditer(text, concurrent=False))
        if self._has_stubs and ("'" in text or "’" in text):
            matches += _STUB.finditer(text, concurrent=False)
        return frozenset(start for match in matches for start in match.starts("stub"))

    def modern_words(self, line: str) -> list[str]:
        """Return the words of one line as a lexicon has them: lower-case, with 0 for a digit."""
        words = []
        for chunk in lower(composed(line), self.language).split():
            # Most chunks are just letters, and this test is far cheaper than the pattern.
            if chunk.isalpha():
                words.append(chunk)
            else:
                words += self._words_of_chunk(chunk)
        return words

    def _find_words(self, chunk: str) -> list[str]:
        return [_DIGIT.sub("0", plain_form(word)) for word in self._word.findall(chunk)]


def _kinds(text: str) -> Bytes:
    """Return the kind of each character. Each distinct one is looked at once."""
    counts = np.bincount(points := code_points(text))
    characters = "".join(map(chr, np.flatnonzero(counts).tolist()))
    kinds = np.full(len(counts), _OTHER, np.uint8)
    for kind, pattern in enumerate(_KINDS):
        kinds[list(map(ord, pattern.findall(characters, concurrent=False)))] = kind
    return kinds.take(points)


def elided_parts(token: str, language: str) -> list[str]:
    """Return a word's apostrophes and what they part, where they end elisions."""
    if language == "en" and (match := _ENGLISH_ELISION.fullmatch(token)):
        return list(match.groups())
    if language not in _ELIDING_LANGUAGES or not is_spelled(token):
        return [token]
    return list(filter(None, regex.split(f"({_APOSTROPHE})", token)))


def is_word(token: str) -> bool:
    """Tell whether `token` has a letter or a digit in it."""
    return token.isalpha() or _WORD_START.search(token, concurrent=False) is not None


def is_spelled(token: str) -> bool:
    """Tell a word from punctuation and from a number, which have no other spelling."""
    return token.isalpha() or (is_word(token) and not any(map(str.isdigit, token)))


def unbroken(word: str) -> str:
    """Return `word` in one piece, without the hyphens and line ends that a printer put into it."""
    if len(word) > 2 and not word.isalpha():
        word = LINE_BREAK.sub("", word, concurrent=False)
    return word.replace("\xad", "")


def plain_form(token: str) -> str:
    """Return `token` without typography: in NFC, in one piece, and with straight apostrophes."""
    if not token.isalpha() and is_word(token):
        token = unbroken(token).replace("’", "'").replace("\xa0", " ")
    return composed(token)


def has_word_length(token: str) -> bool:
    """Tell whether a model is shown `token` at all."""
    return 0 < len(token) <= MAX_WORD_CHARACTERS


def model_form(token: str, language: str) -> str:
    """Return `token` as a model is to see it, in training and afterwards."""
    return lower_dotted_i(plain_form(token), language)

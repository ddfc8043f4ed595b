"""Modern text with the case of its words.

A chunk is what stands between two spaces. A text has ten times more chunks than distinct ones, so
each is tokenized once, and the rest is done on arrays.
"""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from respell.arrays import Bytes, Ints, Longs
from respell.files import composed, read_text
from respell.modern.collection import LINE_END, SENTENCE_END, Collection, Collector, Kind
from respell.modern.wikipedia import read_paragraphs
from respell.search.count_table import Numbering
from respell.search.strings import Strings, keys_of, select
from respell.text.casing import lower
from respell.text.sentences import ends_sentence, modern_sentences
from respell.text.tokens import Tokenizer

_CASES = 3
UNTOLD, SMALL, CAPITAL = range(_CASES)

# A code is a word's id or a marker, then a bit for "the sentence plainly goes on", then the case.
_CASE, _GOES_ON, _FLAG_BITS = 3, 4, 3
_NO_WORD = min(LINE_END, SENTENCE_END) - 1
_BLOCK_CHARACTERS = _BLOCK_TOKENS = 1 << 19
# No word starts or ends with one of these.
_MARKS = ".,;:!?()[]\"'„“”‚‘’»«›‹-–—"
# With fewer capitals inside its sentences than this, a file was put into lower case.
_LEAST_CAPITALS = 0.002


class CasedText(NamedTuple):
    """A collection, and what each of its tokens tells of its word's case."""

    collection: Collection
    cases: Bytes
    """UNTOLD where a capital could have another cause: a sentence, a line, a quotation."""

    def count_cases(self) -> tuple[Longs, Longs]:
        """Return how often each word is told to be small, and to have a capital."""
        words, tokens = self.collection.words, self.collection.tokens
        counts = np.zeros(_CASES * (len(words) - LINE_END), np.int64)
        for first in range(0, len(tokens), _BLOCK_TOKENS):
            block = slice(first, first + _BLOCK_TOKENS)
            np.add.at(counts, _CASES * (tokens[block] - LINE_END) + self.cases[block], 1)
        counts = counts.reshape(-1, _CASES)[-LINE_END:]
        return counts[:, SMALL], counts[:, CAPITAL]


def collect_cased(paths: Iterable[Path], tokenizer: Tokenizer, max_tokens: int) -> CasedText:
    """Read what `collect` reads with `modern_sentences`.

    Where the limit cuts the text, some words from past the cut are listed but never used.
    """

    def tokenize(entry: str) -> list[str]:
        is_plain = entry.isalpha()
        return (
            [lower(entry, tokenizer.language)] if is_plain else modern_sentences(tokenizer, entry)
        )

    collector = Collector(tokenize)
    coder = _Coder(tokenizer, collector.ids)
    tokens, cases = array("i"), bytearray()
    for path, kind in collector.texts(paths):
        first = len(cases)
        for block in _blocks(path, kind) if max_tokens > 0 else ():
            codes = coder.codes(block)
            if (words := int(np.count_nonzero(codes >= 0))) >= max_tokens:
                is_last = (codes == LINE_END << _FLAG_BITS) & (np.cumsum(codes >= 0) >= max_tokens)
                codes = codes[: is_last.argmax() + 1]
            more_tokens, more_cases = _decoded(codes)
            tokens.frombytes(more_tokens.tobytes())
            cases += more_cases.tobytes()
            if (max_tokens := max_tokens - words) <= 0:
                break
        small, capital = cases.count(SMALL, first), cases.count(CAPITAL, first)
        if capital <= _LEAST_CAPITALS * (small + capital):
            cases[first:] = bytes([UNTOLD]) * (len(cases) - first)
    return CasedText(collector.collection(np.asarray(tokens, np.int32)), np.asarray(cases))


def _blocks(path: Path, kind: Kind) -> Iterator[str]:
    """Yield whole lines, many at a time, each with a line feed. Blank lines may be added."""
    is_dump = kind is Kind.WIKIPEDIA_DUMP
    held, size = ["\n"], 0
    for piece in map("{}\n".format, read_paragraphs(path)) if is_dump else read_text(path):
        held.append(piece.replace("\r", "\n"))
        if (size := size + len(piece)) >= _BLOCK_CHARACTERS and "\n" in held[-1]:
            lines, end, rest = "".join(held).rpartition("\n")
            held, size = [end, rest], 0
            yield lines + end
    yield "".join([*held, "\n"])


class _Coder:
    """Turns text into codes, and keeps those of each chunk that it has met."""

    def __init__(self, tokenizer: Tokenizer, ids: Mapping[str, int]) -> None:
        self._tokenizer, self._ids, self._numbering = tokenizer, ids, Numbering()
        self._codes, self._starts = array("i"), array("q", [0])

    def codes(self, text: str) -> Ints:
        """Return the codes of some whole lines."""
        # Joining files leaves their byte order marks at the starts of lines.
        text = text.replace("\n\ufeff", "\n")
        encoded = np.frombuffer(bytearray(text, "utf-8", "surrogatepass"), np.uint8)
        # Here a chunk ends in its space or line feed.
        ends = np.flatnonzero((encoded == ord(" ")) | (encoded == ord("\n"))) + 1
        chunks = Strings(encoded, np.append(0, ends))
        numbers, unseen = self._numbering.number(keys_of(chunks))
        self._learn(select(chunks, unseen).symbols.tobytes().decode(errors="surrogatepass"))
        known = Strings(np.frombuffer(self._codes, np.int32), np.frombuffer(self._starts, np.int64))
        return select(known, numbers).symbols

    def _learn(self, chunks: str) -> None:
        chunks = composed(chunks).replace("\n", "\n ")
        lowered = iter(lower(chunks, self._tokenizer.language).split())
        for chunk in chunks.split(" ")[:-1]:
            for part in chunk.split():  # There are other spaces than ASCII's.
                self._add_codes(part, next(lowered).strip(_MARKS))
            if chunk[-1:] == "\n":
                self._codes.append(LINE_END << _FLAG_BITS)
            self._starts.append(len(self._codes))

    def _add_codes(self, chunk: str, bare: str) -> None:
        """`bare` is the chunk in lower case, without the marks around it."""
        codes, first = self._codes, len(self._codes)
        goes_on = chunk[-1].isalpha() or chunk[-1] == ","
        for word in (bare,) if bare.isalpha() else self._tokenizer.modern_words(chunk):
            codes.append(self._ids[word] << _FLAG_BITS)
        if len(codes) == first:
            codes.append(_NO_WORD << _FLAG_BITS)
        else:
            codes[-1] |= _GOES_ON * goes_on
            if chunk[0].islower():
                codes[first] |= SMALL
            elif chunk[0].isupper() and not chunk[1:2].isupper():
                codes[first] |= CAPITAL
        if not goes_on and ends_sentence(chunk):
            codes.append(SENTENCE_END << _FLAG_BITS)


def _decoded(codes: Ints) -> tuple[Ints, Bytes]:
    """Return the tokens and the cases of some whole lines."""
    tokens, flags = codes >> _FLAG_BITS, codes.astype(np.uint8)
    cases = flags & _CASE
    is_false_end = (tokens == SENTENCE_END) & (np.roll(cases, -1) == SMALL)
    is_kept = (tokens != _NO_WORD) & ~is_false_end
    cases *= np.roll(flags, 1) & _GOES_ON != 0
    return tokens[is_kept], cases[is_kept]

"""Read a bigram model from an ARPA file into flat arrays."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from respell.arrays import Floats, Ints, starts_of
from respell.errors import RespellError
from respell.files import StrPath, read_lines
from respell.modern.archive import load_archive, save_archive
from respell.modern.bigram import BigramModel

_KIND = "word bigrams 1"
_SYMBOLS = ("<s>", "</s>", "<unk>")
_FIX = "Train it again with lmplz, at order 2."


@dataclass(frozen=True)
class WordBigrams:
    """A bigram model with the words that its ids stand for."""

    words: list[str]
    model: BigramModel

    def ids_of(self, words: Iterable[str]) -> Ints:
        """Return each word's id, or the unknown word's."""
        ids, unknown = self._ids, self.model.unknown
        return np.array([ids.get(word, unknown) for word in words], np.int32)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words) if word not in _SYMBOLS}

    def save(self, path: StrPath) -> None:
        """Write the model in a form that loads at once."""
        arrays = {name: np.asarray(value) for name, value in self.model._asdict().items()}
        save_archive(path, _KIND, {"words": self.words}, arrays)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        header, arrays = load_archive(path, _KIND)
        fields = {name: value if value.ndim else value.item() for name, value in arrays.items()}
        return cls(header["words"], BigramModel._make(fields[name] for name in BigramModel._fields))


def read_arpa(path: StrPath) -> WordBigrams:
    """Read a bigram model that `lmplz` wrote, and turn its log10 values into natural logarithms."""
    lines = filter(None, read_lines(path))
    try:
        _expect(lines, "\\data\\")
        word_count = int(next(lines).removeprefix("ngram 1="))
        pair_count = int(next(lines).removeprefix("ngram 2="))
        _expect(lines, "\\1-grams:")
        entries = [line.split("\t") for line in islice(lines, word_count)]
        ids = {entry[1]: i for i, entry in enumerate(entries)}
        unigram = _natural([float(entry[0]) for entry in entries])
        backoff = _natural([float(entry[2]) if entry[2:] else 0.0 for entry in entries])
        _expect(lines, "\\2-grams:")
        firsts, seconds, values = array("i"), array("i"), array("d")
        for line in islice(lines, pair_count):
            value, pair = line.split("\t")
            first, second = pair.split(" ")
            firsts.append(ids[first])
            seconds.append(ids[second])
            values.append(float(value))
        _expect(lines, "\\end\\")
        start, end, unknown = (ids[symbol] for symbol in _SYMBOLS)
    except (ValueError, LookupError, StopIteration):
        raise RespellError(
            "this is not a complete bigram model in ARPA format", path=path, fix=_FIX
        ) from None
    order = np.lexsort((seconds, firsts))
    model = BigramModel(
        unigram=unigram,
        backoff=backoff,
        starts=starts_of(np.bincount(firsts, minlength=word_count)),
        successors=np.array(seconds, np.int32)[order],
        bigram=_natural(values)[order],
        sentence_start=start,
        sentence_end=end,
        unknown=unknown,
    )
    return WordBigrams([entry[1] for entry in entries], model)


def _expect(lines: Iterator[str], heading: str) -> None:
    if next(lines) != heading:
        raise ValueError(heading)


def _natural(log10_values: Sequence[float]) -> Floats:
    return np.asarray(np.array(log10_values) * math.log(10), np.float32)

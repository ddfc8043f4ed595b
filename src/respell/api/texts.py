"""Many short strings, normalized together so that each does not pay for a call of its own."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from numbers import Real
from typing import NamedTuple, TypeVar

from respell.documents.passages import Passage, words_of
from respell.documents.views import in_one_piece
from respell.models.base import Alternative
from respell.models.predictions import Predictions

_T = TypeVar("_T")
Normalize = Callable[[str], Iterable[tuple[Passage, Predictions]]]

_BATCH_CHARACTERS = 1 << 20
_SEPARATOR = "\N{PARAGRAPH SEPARATOR}"
# No word, sentence or verse goes on over this, and every writer leaves it as it is.
_BETWEEN = f"\n\n{_SEPARATOR}\n\n"


class Word(NamedTuple):
    """A word or a punctuation mark of a text, and its modern form."""

    token: str
    """As it is written: `text[start:end]`. It has a space in it where words were merged."""
    word: str
    start: int
    end: int
    confidence: float | None
    alternatives: tuple[Alternative, ...]


def normalized_texts(texts: Iterable[_T], normalize: Callable[[str], str]) -> list[_T | str]:
    """Return each string in modern spelling, and each missing value as it is."""
    if isinstance(texts, str | bytes):
        raise TypeError("normalize_texts takes several strings; for one, see normalize")
    if getattr(texts, "ndim", 1) > 1:  # A data frame would give the names of its columns.
        raise TypeError('normalize_texts takes one column, such as frame["text"]')
    results: list[_T | str] = list(texts)
    for value in results:
        if not isinstance(value, str) and not _is_missing(value):
            raise TypeError(f"normalize_texts takes strings and missing values, not {value!r:.60}")
    modern: dict[str, str] = {}
    for batch in _batches(dict.fromkeys(x for x in results if isinstance(x, str))):
        joined = normalize(_BETWEEN.join(batch))
        modern.update(zip(batch, joined.split(_BETWEEN, len(batch) - 1), strict=True))
    return [modern[value] if isinstance(value, str) else value for value in results]


def words_of_texts(texts: Iterable[str], normalize: Normalize) -> Iterator[list[Word]]:
    """Yield the words of each text."""
    for batch in _batches(texts):
        starts = list(accumulate((len(text) + len(_BETWEEN) for text in batch), initial=0))
        words: list[list[Word]] = [[] for _ in batch]
        offset = 0
        for passage, predictions in normalize(_BETWEEN.join(batch)):
            for word in words_of(passage, predictions.words()):
                number = bisect_right(starts, offset + word.start) - 1
                start, end = (offset + at - starts[number] for at in (word.start, word.end))
                _, confidence, others = predictions[word.first]
                others = tuple(Alternative(in_one_piece(form), p) for form, p in others)
                form = in_one_piece(word.fitted(passage.text))
                words[number].append(
                    Word(batch[number][start:end], form, start, end, confidence, others)
                )
            offset += len(passage.text)
        yield from words


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Group texts. One that has the separator in it is alone, so that it is not cut there."""
    batch: list[str] = []
    size = 0
    for text in texts:
        weight = _BATCH_CHARACTERS if _SEPARATOR in text else len(text) + len(_BETWEEN)
        if batch and size + weight > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += weight
    if batch:
        yield batch


def _is_missing(value: object) -> bool:
    """Know None, NaN and pandas' own two, without importing pandas."""
    is_nan = isinstance(value, Real) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")

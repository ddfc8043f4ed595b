"""A normalized document in columns, so that even a book opens and is searched at once."""

import hashlib
import json
import logging
import math
import os
import zipfile
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from platformdirs import user_cache_path

from respell.api.corrections import TokenIndex
from respell.arrays import Bools, Doubles, Ints, Longs, starts_of
from respell.documents.passages import Passage
from respell.errors import RespellError
from respell.files import atomic_write
from respell.models.base import Alternative, Prediction
from respell.models.predictions import Predictions
from respell.text.table import gather
from respell.text.tokens import Tokenizer
from respell.version import __version__

_CACHE_FORMAT = 1
# The arrays of a text, with their types as `array` and numpy name them.
_COLUMNS = {
    **dict.fromkeys(["starts", "ends", "other_starts"], "q"),
    **dict.fromkeys(["starts_sentence", "is_aside"], "B"),
    **dict.fromkeys(["lines", "pages", "page_lines", "forms", "other_forms"], "i"),
    **dict.fromkeys(["confidences", "other_probabilities"], "d"),
}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Text:
    """The tokens of a document with the model's predictions. Each array has a row for a token."""

    index: TokenIndex
    reading: str
    """The text of all passages."""
    starts: Longs
    ends: Longs
    starts_sentence: Bools
    is_aside: Bools
    lines: Ints
    pages: Ints
    page_lines: Ints
    """Those of the book. They are places in `strings`, as `forms` and `other_forms` are."""
    strings: list[str]
    forms: Ints
    """The empty string, number 0, is the form of a token that was merged into the one before."""
    confidences: Doubles
    """Not a number where the model gives none."""
    other_starts: Longs
    """The bounds of each token's alternatives in the next two arrays."""
    other_forms: Ints
    other_probabilities: Doubles

    @classmethod
    def of(cls, normalized: Iterable[tuple[Passage, Predictions]], language: str) -> Self:
        """Take in a document as it is normalized."""
        texts: list[str] = []
        strings = {"": 0}
        columns: dict[str, array[Any]] = {name: array(code) for name, code in _COLUMNS.items()}

        def numbers(words: Iterable[str]) -> Ints:
            return np.array([strings.setdefault(word, len(strings)) for word in words], np.int32)

        def passages() -> Iterator[Passage]:
            offset = 0
            for passage, predictions in normalized:
                table, places = passage.columns, list(passage.places())
                others = list(map(predictions.alternatives, range(len(table))))
                parts: dict[str, Any] = {
                    "starts": offset + table.starts,
                    "ends": offset + table.ends,
                    "starts_sentence": table.opens_sentence(),
                    "is_aside": np.full(len(table), passage.is_aside),
                    "lines": [place.line for place in places],
                    "pages": numbers(place.page for place in places),
                    "page_lines": numbers(place.page_line or "" for place in places),
                    "forms": numbers(predictions.words()),
                    "confidences": predictions.confidences,
                    "other_starts": list(map(len, others)),
                    "other_forms": numbers(other.word for each in others for other in each),
                    "other_probabilities": [other.probability for each in others for other in each],
                }
                for name, column in columns.items():
                    column.frombytes(np.asarray(parts[name], column.typecode).tobytes())
                texts.append(passage.text)
                offset += len(passage.text)
                yield passage

        index = TokenIndex.of(passages(), Tokenizer(language))
        arrays: dict[str, Any] = {name: np.array(column) for name, column in columns.items()}
        arrays |= {name: arrays[name] != 0 for name in ("starts_sentence", "is_aside")}
        arrays["other_starts"] = starts_of(arrays["other_starts"])
        return cls(index, "".join(texts), strings=list(strings), **arrays)

    def __len__(self) -> int:
        return len(self.starts)

    def tokens(self, start: int, end: int) -> list[str]:
        """Return some tokens as they are written."""
        spans = zip(self.starts[start:end].tolist(), self.ends[start:end].tolist(), strict=True)
        return [self.reading[first:last] for first, last in spans]

    def prediction(self, token: int) -> Prediction:
        """Return what the model made of one token."""
        confidence = self.confidences.item(token)
        return Prediction(
            self.strings[self.forms[token]],
            None if math.isnan(confidence) else confidence,
            self._alternatives(token),
        )

    def predictions(self, start: int, end: int) -> Predictions:
        """Return what it made of some tokens."""
        used, forms = np.unique(self.forms[start:end], return_inverse=True)
        strings, confidences = (
            gather(self.strings, used.astype(np.int64)),
            self.confidences[start:end],
        )
        return Predictions(strings, forms, confidences, lambda at: self._alternatives(start + at))

    def _alternatives(self, token: int) -> tuple[Alternative, ...]:
        rows = slice(*self.other_starts[token : token + 2].tolist())
        words = (self.strings[number] for number in self.other_forms[rows].tolist())
        return tuple(map(Alternative, words, self.other_probabilities[rows].tolist()))


class Cache:
    """One normalized text for each document, in the user's cache folder. It may be deleted."""

    def __init__(self, *name: Path) -> None:
        self._path = user_cache_path("respell") / "editor" / f"{digest(*map(str, name))}.zip"

    def has(self, key: str) -> bool:
        """Tell whether a text was saved under this key."""
        return self._read(key, "key") is not None

    def _read(self, key: str, *names: str) -> list[Any] | None:
        with (
            suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile),
            zipfile.ZipFile(self._path) as archive,
        ):
            if archive.read("key").decode() == _versioned(key):
                return list(map(archive.read, names))
        return None

    def load(self, key: str) -> Text | None:
        """Return the text, if it was saved under this key."""
        if not (parts := self._read(key, "header", "arrays")):
            return None
        (fields, shapes), offset = json.loads(parts[0]), 0
        for name, kind, size in shapes:
            fields[name] = np.frombuffer(parts[1], kind, size, offset).copy()
            offset += fields[name].nbytes
        index = TokenIndex(*(fields.pop(name) for name in TokenIndex.__dataclass_fields__))
        return Text(index, **fields)

    def save(self, key: str, text: Text) -> None:
        """Keep the text. Where that fails, the next start is only slower."""
        fields: dict[str, Any] = {
            name: getattr(part, name)
            for part in (text.index, text)
            for name in part.__dataclass_fields__
            if name != "index"
        }
        arrays = {name: x for name, x in fields.items() if isinstance(x, np.ndarray)}
        header = {name: x for name, x in fields.items() if name not in arrays}
        # All arrays are one member, since a book may be a thousand files with a page each.
        shapes = [(name, x.dtype.str, len(x)) for name, x in arrays.items()]
        try:
            # It holds the user's text, so nobody else may look in.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                atomic_write(self._path, binary=True) as file,
                zipfile.ZipFile(file, "w") as archive,
            ):
                archive.writestr("key", _versioned(key))
                archive.writestr("header", json.dumps([header, shapes]))
                archive.writestr("arrays", b"".join(x.tobytes() for x in arrays.values()))
        except (OSError, RespellError) as error:
            _log.info("The normalized text could not be kept for the next start: %s", error)

    def clear(self) -> None:
        """Forget the text."""
        self._path.unlink(missing_ok=True)


def digest(*parts: object) -> str:
    """Return a key for some plain values. A `Path` stands for its content, or for its files'."""
    summary = hashlib.sha256()
    for part in parts:
        if not isinstance(part, Path):
            summary.update(ascii(part).encode())
        elif part.is_dir():
            summary.update(digest(*sorted(part.iterdir())).encode())
        else:
            # A pipe cannot be looked into, so it is never the same.
            content = part.read_bytes() if part.is_file() else os.urandom(16)
            summary.update(hashlib.sha256(content).digest())
    return summary.hexdigest()[:32]


def _versioned(key: str) -> str:
    return f"{_CACHE_FORMAT} {__version__} {key}"

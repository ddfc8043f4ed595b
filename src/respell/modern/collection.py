"""Running text, word lists and frequency lists over one vocabulary."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from respell.arrays import Doubles, Ints
from respell.files import read_lines
from respell.modern.sources import Kind, files_under, read_frequencies, recognize
from respell.modern.wikipedia import read_paragraphs

Tokenizer = Callable[[str], list[str]]
"""Turns a line into finished words. An empty string among them ends a sentence."""

SENTENCE_END, LINE_END = -1, -2


@dataclass(frozen=True)
class Collection:
    """All that was read of a modern language."""

    words: list[str]
    tokens: Ints
    """The running text as word ids, with SENTENCE_END inside lines and LINE_END after each."""
    in_tables: Doubles
    in_lists: Ints


class Collector:
    """Numbers words as they first appear, and counts those of lists."""

    def __init__(self, tokenize: Tokenizer) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__, {"": SENTENCE_END})
        self._tokenize = tokenize
        self._in_tables: defaultdict[int, float] = defaultdict(float)
        self._in_lists: Counter[int] = Counter()

    def texts(self, paths: Iterable[Path]) -> Iterator[Iterator[str]]:
        """Yield the lines of each file of running text, and count the lists on the way."""
        for path in files_under(paths):
            kind = recognize(path)
            if kind is Kind.WORD_LIST:
                self._in_lists.update({w for line in read_lines(path) for w in self._ids_of(line)})
            elif kind is Kind.FREQUENCY_LIST:
                for entry, frequency in read_frequencies(path):
                    for word in self._ids_of(entry):
                        self._in_tables[word] += frequency
            else:
                yield _running_text(path, kind)

    def _ids_of(self, entry: str) -> list[int]:
        """Return the id of a list's entry, or nothing unless it is exactly one word."""
        words = [word for word in self._tokenize(entry) if word]
        return [self.ids[words[0]]] if len(words) == 1 else []

    def collection(self, tokens: Ints) -> Collection:
        """Put the lists together with the running text."""
        words = list(self.ids)[1:]
        tables, lists = np.zeros(len(words)), np.zeros(len(words), np.int32)
        tables[list(self._in_tables)] = list(self._in_tables.values())
        lists[list(self._in_lists)] = list(self._in_lists.values())
        return Collection(words, tokens, tables, lists)


def collect(
    paths: Iterable[Path], tokenize: Tokenizer, max_tokens: int | None = None
) -> Collection:
    """Read files and folders. Running text ends with the line that reaches `max_tokens`."""
    collector, tokens = Collector(tokenize), array("i")
    budget = float("inf") if max_tokens is None else max_tokens
    for lines in collector.texts(paths):
        for words in map(tokenize, lines if budget > 0 else ()):
            tokens.extend(map(collector.ids.__getitem__, words))
            tokens.append(LINE_END)
            budget -= len(words) - words.count("")
            if budget <= 0:
                break
    return collector.collection(np.asarray(tokens, np.int32))


def _running_text(path: Path, kind: Kind) -> Iterator[str]:
    """Yield the lines, opening the file only when the first is asked for."""
    yield from read_paragraphs(path) if kind is Kind.WIKIPEDIA_DUMP else read_lines(path)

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


def collect(
    paths: Iterable[Path], tokenize: Tokenizer, max_tokens: int | None = None
) -> Collection:
    """Read files and folders. Running text ends with the line that reaches `max_tokens`."""
    ids: defaultdict[str, int] = defaultdict(count().__next__, {"": SENTENCE_END})
    tokens = array("i")
    in_tables: defaultdict[int, float] = defaultdict(float)
    in_lists: Counter[int] = Counter()
    budget = float("inf") if max_tokens is None else max_tokens

    def ids_of(entry: str) -> list[int]:
        """Return the id of a list's entry, or nothing unless it is exactly one word."""
        words = [word for word in tokenize(entry) if word]
        return [ids[words[0]]] if len(words) == 1 else []

    for path in files_under(paths):
        kind = recognize(path)
        if kind is Kind.WORD_LIST:
            in_lists.update({word for line in read_lines(path) for word in ids_of(line)})
        elif kind is Kind.FREQUENCY_LIST:
            for entry, frequency in read_frequencies(path):
                for word in ids_of(entry):
                    in_tables[word] += frequency
        elif budget > 0:
            for words in map(tokenize, _running_text(path, kind)):
                tokens.extend(map(ids.__getitem__, words))
                tokens.append(LINE_END)
                budget -= len(words) - words.count("")
                if budget <= 0:
                    break

    words = list(ids)[1:]
    tables, lists = np.zeros(len(words)), np.zeros(len(words), np.int32)
    tables[list(in_tables)] = list(in_tables.values())
    lists[list(in_lists)] = list(in_lists.values())
    return Collection(words, np.asarray(tokens, np.int32), tables, lists)


def _running_text(path: Path, kind: Kind) -> Iterator[str]:
    return read_paragraphs(path) if kind is Kind.WIKIPEDIA_DUMP else read_lines(path)

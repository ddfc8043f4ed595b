"""Files of the modern language, told apart by their content."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from pathlib import Path

from respell.files import read_lines

_SAMPLE_LINES = 200
_CLEAR_MAJORITY = 0.9
_COUNT = r"(?P<count>\d{1,15}(?:\.\d+)?(?:[eE][-+]?\d{1,2})?)"
_WORD = r"(?P<word>[^\s,;]+)"
_GAP = r"(?:\s*[,;]\s*|\s+)"
_WORD_THEN_COUNT = re.compile(_WORD + _GAP + _COUNT)
_COUNT_THEN_WORD = re.compile(_COUNT + _GAP + _WORD)


class Kind(Enum):
    """What a file holds."""

    TEXT = auto()
    WORD_LIST = auto()
    FREQUENCY_LIST = auto()
    WIKIPEDIA_DUMP = auto()


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the given files, and the files in the given folders that are not hidden."""
    for path in paths:
        if path.is_dir():
            yield from files_under(sorted(path.glob("[!.]*")))
        else:
            yield path


def recognize(path: Path) -> Kind:
    """Tell from its first lines what a file holds."""
    sample = list(islice(filter(None, map(str.strip, read_lines(path))), _SAMPLE_LINES))
    if any("<mediawiki" in line[:200] for line in sample[:2]):
        return Kind.WIKIPEDIA_DUMP
    # The first line may be a header.
    rows = sample[1:] or sample
    enough = _CLEAR_MAJORITY * len(rows)
    if sum(_parse_frequency(line) is not None for line in rows) > enough:
        return Kind.FREQUENCY_LIST
    if sum(len(line.split()) == 1 for line in rows) > enough:
        return Kind.WORD_LIST
    return Kind.TEXT


def read_frequencies(path: Path) -> Iterator[tuple[str, float]]:
    """Yield the entries of a frequency list, whichever column comes first."""
    return filter(None, map(_parse_frequency, map(str.strip, read_lines(path))))


def _parse_frequency(line: str) -> tuple[str, float] | None:
    entry = _WORD_THEN_COUNT.fullmatch(line) or _COUNT_THEN_WORD.fullmatch(line)
    return (entry["word"], float(entry["count"])) if entry else None

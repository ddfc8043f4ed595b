"""The modern words in frequency bands, each band a minimal acceptor held in flat arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from respell.arrays import Bools, Ints, Longs
from respell.files import StrPath
from respell.modern.archive import load_archive, save_archive

_KIND = "frequency bands 1"


class Acceptors(NamedTuple):
    """Acyclic automata whose strings are *keys*: words without their diacritics.

    Keys are numbered in the order in which a depth-first walk from each root in turn meets them.
    """

    roots: Ints
    """The start state of each band that has words, the most frequent band first."""
    arc_starts: Longs
    """The arcs out of state `s` are `arc_starts[s]:arc_starts[s + 1]`, ordered by letter."""
    letters: Ints
    """For each arc, a position in the alphabet."""
    targets: Ints
    final: Bools
    key_counts: Ints
    """For each state, how many strings lead from it to a final state."""
    shortest: Ints
    """For each state, the length of the shortest such string."""
    longest: Ints
    word_starts: Longs
    """Key `k` stands for the words `word_starts[k]:word_starts[k + 1]`."""


@dataclass(frozen=True)
class Bands:
    """The lexicon, ordered by falling band, then by key, then by word."""

    words: list[str]
    counts: Longs
    alphabet: str
    acceptors: Acceptors

    @cached_property
    def ids(self) -> dict[str, int]:
        """The position of each word in `words`."""
        return {word: i for i, word in enumerate(self.words)}

    def save(self, path: StrPath) -> None:
        """Write the bands to one file."""
        header = {"words": self.words, "alphabet": self.alphabet}
        save_archive(path, _KIND, header, {"counts": self.counts, **self.acceptors._asdict()})

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        header, arrays = load_archive(path, _KIND)
        counts = arrays.pop("counts")
        return cls(header["words"], counts, header["alphabet"], Acceptors(**arrays))

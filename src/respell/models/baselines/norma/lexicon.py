"""The words that a search may end in."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from respell.arrays import Floats
from respell.files import StrPath
from respell.modern.archive import load_archive, save_archive
from respell.modern.letter_trie import LetterTrie, build_trie, pack

_KIND = "lexicon trie 1"


class Lexicon(NamedTuple):
    """A trie of words."""

    trie: LetterTrie
    counts: Floats
    """For each node, the count of the word that ends there, or 0."""


def build_lexicon(counts: Mapping[str, int]) -> Lexicon:
    """Build the trie of words with the given counts."""
    words = [word for word in counts if word]
    trie, nodes = build_trie(pack(words))
    by_node = np.zeros(len(trie.letters), np.float32)
    by_node[nodes] = [counts[word] for word in words]
    return Lexicon(trie, by_node)


def save_lexicon(path: StrPath, lexicon: Lexicon) -> None:
    """Write the lexicon in a form that loads at once."""
    save_archive(path, _KIND, {}, {"counts": lexicon.counts, **lexicon.trie._asdict()})


def load_lexicon(path: StrPath) -> Lexicon:
    """Read what `save_lexicon` wrote."""
    _, arrays = load_archive(path, _KIND)
    return Lexicon(LetterTrie(arrays["letters"], arrays["child_starts"]), arrays["counts"])

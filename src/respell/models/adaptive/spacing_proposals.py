"""What the proposers of merges and of splits take and give."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Longs
from respell.models.adaptive.alphabet import Alphabet
from respell.models.adaptive.candidates import Candidates
from respell.models.adaptive.generative import CandidateCache, Generative
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.shortlist import Shortlist
from respell.models.adaptive.strings import Strings, keys_of, select
from respell.models.adaptive.vocabulary import IN_TEXT

USUAL_LENGTH = 8


class Proposals(NamedTuple):
    """Ways to read the tokens `start[p]:end[p]` as another number of words."""

    start: Longs
    end: Longs
    words: tuple[Shortlist, ...]
    """The forms of each of those words."""
    features: dict[str, Doubles]


class Channel(NamedTuple):
    """The noisy channel, ready to read strings that are no tokens."""

    alphabet: Alphabet
    model: Generative
    cache: CandidateCache
    settings: AdaptiveSettings
    threads: int

    def shortlist(self, strings: Strings) -> Shortlist:
        """Search for the forms of at least one string."""
        _, firsts, index = np.unique(keys_of(strings), return_index=True, return_inverse=True)
        table = self.cache.columns(select(strings, firsts), self.threads)
        return Shortlist.out_of_context(table, self.model, self.settings).select(index)

    @property
    def lack_of_text(self) -> float:
        """1 without modern running text, and near 0 with millions of words."""
        return float(1e6 / (self.model.finder.lexicon.source_sizes[IN_TEXT] + 1e6))

    def circumstances(self, proposals: int) -> dict[str, Doubles]:
        """Return the features that are the same for every proposal."""
        # 1 if the training text is modern already, and 0 if it is plainly old.
        modernity = np.clip((self.model.unchanged - 0.9) / 0.08, 0, 1)
        values = {"bias": 1.0, "no_text": self.lack_of_text, "modernity": modernity}
        return {name: np.full(proposals, value) for name, value in values.items()}

    def in_modern_text(self, table: Candidates, rows: Longs) -> Doubles:
        """Return ln(1 + count) of each form in the modern text, up to where more tells no more."""
        words = table.word[rows]
        counts = self.model.finder.lexicon.sources[words, IN_TEXT] * (words >= 0)
        return np.asarray(np.log1p(np.minimum(counts, 30)), np.float64)


def squashed(log_ratio: Doubles) -> Doubles:
    """Keep small differences, and shrink large ones."""
    return np.asarray(4 * np.arcsinh(log_ratio / 4))

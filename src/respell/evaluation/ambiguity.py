"""How far a corpus's historical words determine their modern forms."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from respell.arrays import Bools


class Normalizations:
    """The statistics of Makarov & Clematide (2020, Table 3 and Figure 1), over some pairs."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._forms: dict[str, Counter[str]] = defaultdict(Counter)
        for historical, modern in pairs:
            self._forms[historical][modern] += 1
        self._tokens = sum(forms.total() for forms in self._forms.values())
        if not self._tokens:
            raise ValueError("there are no pairs to describe")

    @property
    def unchanged(self) -> float:
        """I: the percentage of tokens that are their own modern form."""
        return 100 * sum(forms[word] for word, forms in self._forms.items()) / self._tokens

    @property
    def oracle_accuracy(self) -> float:
        """NC: the percentage of tokens that have their word's most frequent modern form."""
        return 100 * sum(max(forms.values()) for forms in self._forms.values()) / self._tokens

    @property
    def entropy(self) -> float:
        """H: the conditional entropy of a token's modern form given its historical one, in bits.

        The paper gives no formula. This one yields all its figures; a mean over types does not.
        """
        bits = (
            count * math.log2(forms.total() / count)
            for forms in self._forms.values()
            for count in forms.values()
        )
        return math.fsum(bits) / self._tokens

    def ambiguous(self, historical: Sequence[str]) -> Bools:
        """Tell for each word whether it has several modern forms. An unknown word has none."""
        return np.array([len(self._forms.get(word, ())) > 1 for word in historical], np.bool_)

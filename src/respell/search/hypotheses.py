"""What a search over sentences of candidates takes, and the ranked paths that it gives."""

from typing import NamedTuple

import numpy as np

from respell.arrays import Doubles, Ints, Longs, row_of_each, starts_of


class Layout(NamedTuple):
    """Sentences whose tokens each have a column of candidates, as `build_lattice` takes them."""

    column_starts: Longs
    words: Ints
    """The language model's id of each candidate."""
    token_columns: Longs
    sentence_starts: Longs


class Hypotheses(NamedTuple):
    """Up to k paths through each sentence, the best first."""

    choices: Ints
    """Shape (tokens, k): the position in the token's column that each path takes."""
    scores: Doubles
    """Shape (sentences, k), in nats. A path that does not exist has -inf, and valid choices."""


def path_posteriors(layout: Layout, hypotheses: Hypotheses) -> Doubles:
    """Return p(candidate | sentence) for each token's candidates, if these were the only paths."""
    shares = np.exp(hypotheses.scores - hypotheses.scores[:, :1])
    shares /= shares.sum(axis=1, keepdims=True)
    cell_starts = starts_of(np.diff(layout.column_starts)[layout.token_columns])
    cells = cell_starts[:-1, None] + hypotheses.choices
    weights = shares[row_of_each(layout.sentence_starts)]
    return np.bincount(cells.ravel(), weights.ravel(), cell_starts[-1]).astype(np.float64)

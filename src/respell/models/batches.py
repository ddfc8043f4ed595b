"""The batches of one epoch of a network's training."""

import numpy as np

from respell.arrays import Longs


def shuffled_batches(
    rows: Longs, lengths: Longs, size: int, per_pool: int, rng: np.random.Generator
) -> list[Longs]:
    """Cut random pools of the rows into batches of like length, which need little padding."""
    rows = rng.permutation(rows)
    pools = np.arange(len(rows)) // (size * per_pool)
    rows = rows[np.lexsort((lengths[rows], pools))]
    return [rows[start : start + size] for start in rng.permutation(range(0, len(rows), size))]

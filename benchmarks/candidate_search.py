"""Time the search through the frequency bands against batched rapidfuzz on the same lexicon."""

# The bands are `work/bands/de/*/bands.npz` once a German `hmm` cell has been computed. With the
# `open-text` collection, which is about the size of `public`, 150 candidates among 712,813 words
# for 3,505 types of the dev set take 0.45 ms a type. rapidfuzz's `cdist` takes 6.76 ms for the
# distances alone. That is CPU time on one core of a shared AMD EPYC with AVX-512.

import argparse
import random
import time
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from respell.documents.pairs import read_pairs
from respell.experiment.corpora import preprocess
from respell.modern.bands import EDIT, Bands, nearest_words
from respell.text.folding import strip_marks

CANDIDATES, LOG_BASE, TARGET = 150, 200, 2
BATCH, CHECKED = 512, 200


def best_by_distances(bands, distances, count):
    """Rank the whole lexicon by the Appendix's score."""
    ratios = round(np.log(count) / np.log(LOG_BASE) * EDIT) - np.rint(
        np.log(bands.counts) / np.log(LOG_BASE) * EDIT
    )
    scores = distances * float(EDIT) + np.maximum(ratios, 0) + np.rint(EDIT / bands.counts)
    close = np.flatnonzero(scores <= np.partition(scores, CANDIDATES)[CANDIDATES])
    return close[np.argsort(scores[close], kind="stable")][:CANDIDATES]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bands", type=Path, help="a language's frequency bands")
    parser.add_argument("corpus", type=Path, help="token pairs, whose historical types are sought")
    arguments = parser.parse_args()
    bands = Bands.load(arguments.bands)
    pairs = preprocess(chain.from_iterable(read_pairs(arguments.corpus)))
    counts = Counter(pair.historical for pair in pairs if strip_marks(pair.historical))
    # rapidfuzz also packs queries into SIMD lanes, which are narrowest when lengths are alike.
    words = sorted(counts, key=lambda word: len(strip_marks(word)))
    keys, lexicon = list(map(strip_marks, words)), list(map(strip_marks, bands.words))
    nearest_words(bands, ["compile", "compile the wide lanes"], [1, 1], CANDIDATES, LOG_BASE)

    start = time.process_time()
    nearest = nearest_words(bands, words, [counts[word] for word in words], CANDIDATES, LOG_BASE)
    ours = time.process_time() - start

    theirs, checked = 0.0, random.Random(0).sample(range(len(words)), min(CHECKED, len(words)))
    for first in range(0, len(words), BATCH):
        start = time.process_time()
        batch = keys[first : first + BATCH]
        distances = cdist(batch, lexicon, scorer=Levenshtein.distance, dtype=np.uint8)
        theirs += time.process_time() - start
        for i in (i for i in checked if first <= i < first + BATCH):
            expected = best_by_distances(bands, distances[i - first], counts[words[i]])
            np.testing.assert_array_equal(nearest[i], expected)

    print(f"{len(words):,} queries, {len(lexicon):,} words, {len(checked)} lists compared")
    print(f"respell, the {CANDIDATES} best:       {1000 * ours / len(words):.3f} ms a query")
    print(f"rapidfuzz, distances alone:  {1000 * theirs / len(words):.3f} ms a query")
    print(f"{theirs / ours:.1f} times as fast; the target is {TARGET}")
    return theirs < TARGET * ours


if __name__ == "__main__":
    raise SystemExit(main())

from dataclasses import replace

import numpy as np

from respell.models.baselines.word_list import repeated_words, word_list
from respell.modern.counts import ModernCounts

MODERN = replace(
    ModernCounts.empty(),
    words=["und", "vnd", "uns"],
    in_text=np.array([20, 0, 0]),
    in_tables=np.array([0.0, 90.0, 5.0]),
    in_lists=np.array([0, 0, 1]),
)


def test_each_list_counts_once_and_rare_words_go():
    assert word_list(MODERN, 2) == {"und": 20, "uns": 2}


def test_frequent_words_are_repeated():
    assert list(repeated_words(MODERN, 2, 0)) == ["und", "uns"]
    assert list(repeated_words(MODERN, 2, 0.5)) == ["und", "und", "und", "uns"]

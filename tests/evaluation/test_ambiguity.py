import math

import pytest

from respell.evaluation.ambiguity import Normalizations

PAIRS = [("the", "the")] * 3 + [("the", "thee")] + [("vnto", "unto")] * 4


def test_statistics_are_over_tokens():
    corpus = Normalizations(PAIRS)
    assert (corpus.unchanged, corpus.oracle_accuracy) == (100 * 3 / 8, 100 * 7 / 8)
    entropy_of_the = -(0.75 * math.log2(0.75) + 0.25 * math.log2(0.25))
    assert corpus.entropy == pytest.approx(entropy_of_the / 2)


def test_only_a_word_with_several_forms_is_ambiguous():
    corpus = Normalizations(PAIRS)
    assert corpus.ambiguous(["vnto", "the", "thee"]).tolist() == [False, True, False]
    assert corpus.oracle_accuracy == 100 * 7 / 8


def test_no_pairs():
    with pytest.raises(ValueError, match="no pairs"):
        Normalizations([])

import random
from collections import Counter

import pytest

from respell.models.nmt.vocabulary import BOUNDARY, Vocabulary


def random_words(seed, count):
    rng = random.Random(seed)
    parts = ["a", "b", "ab", "ſ", "@@", "</w>", " ", "\xa0", "#", "A"]
    return ["".join(rng.choices(parts, k=rng.randint(1, 6))) for _ in range(count)]


@pytest.mark.parametrize("merges", [0, 1, 20, 5000])
def test_words_round_trip(merges):
    vocabulary = Vocabulary.learn(Counter(random_words(0, 200)), merges)
    stored = Vocabulary(vocabulary.pieces, vocabulary.codes)
    for word in random_words(1, 300):
        assert stored.decode(vocabulary.encode(word)) == word
    assert (max(map(len, vocabulary.pieces)) > 1) == (merges > 0)


def test_the_most_frequent_pair_of_tokens_is_merged_first():
    vocabulary = Vocabulary.learn(Counter({"vnd": 9, "sch": 2, "schon": 2, "scho": 2}), 2)
    assert [vocabulary.segment(word) for word in ("vnd", "sch")] == [["vnd"], ["s", "c", "h"]]


@pytest.mark.parametrize("words", [["a", "b"], ["ab"]])
def test_words_with_nothing_to_merge_stay_characters(words):
    assert Vocabulary.learn(Counter(words), 100).segment("ab") == ["a", "b"]


def test_an_unseen_character_is_read_as_its_nearest_known_one():
    vocabulary = Vocabulary.learn(Counter(["saft", "Ä"]), 0)
    assert vocabulary.decode(vocabulary.encode("ſÁﬅäF\u0364")) == "sastÄf"
    assert vocabulary.encode("saþ") is None
    assert vocabulary.encode("") == [BOUNDARY]

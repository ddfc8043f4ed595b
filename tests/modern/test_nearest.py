import math
import random

import pytest
from rapidfuzz.distance import Levenshtein

from respell.modern.bands import EDIT, LONGEST_QUERY, band_words, nearest_words
from respell.text.folding import strip_marks


def random_word(rng, letters, longest):
    return rng.choice("abc") + "".join(rng.choices(letters, k=rng.randrange(longest)))


def brute_force(bands, word, count, k, base):
    def score(i):
        modern = int(bands.counts[i])
        ratio = round(math.log(count, base) * EDIT) - round(math.log(modern, base) * EDIT)
        distance = Levenshtein.distance(strip_marks(word), strip_marks(bands.words[i]))
        return distance * EDIT + max(ratio, 0) + round(EDIT / modern)

    best = sorted(range(len(bands.words)), key=score)[:k]
    return best + [-1] * (k - len(best))


def nearest(counts, word, count=1, k=3):
    bands = band_words(counts)
    return [bands.words[i] for i in nearest_words(bands, [word], [count], k, 200)[0] if i >= 0]


@pytest.mark.parametrize(
    ("seed", "size", "longest", "queries", "k"),
    [(0, 300, 5, 300, 10), (1, 400, 20, 40, 150), (2, 20, 8, 20, 50), (3, 200, 64, 30, 1)],
)
def test_the_search_equals_brute_force(seed, size, longest, queries, k):
    rng = random.Random(seed)
    bands = band_words(
        {random_word(rng, "abcäá[ß", longest): int(10 ** rng.expovariate(0.9)) for _ in range(size)}
    )
    words = [random_word(rng, "abcäſ\u0364", longest) for _ in range(queries)]
    counts = [rng.choice([1, 1, 3, 5000]) for _ in words]
    base = rng.choice([2, 200])
    expected = [brute_force(bands, *query, k, base) for query in zip(words, counts, strict=True)]
    assert nearest_words(bands, words, counts, k, base).tolist() == expected
    # Alone in its batch, a query lets the walk skip the most.
    for word, count, row in zip(words[:20], counts, expected, strict=False):
        assert nearest_words(bands, [word], [count], k, base).tolist() == [row]


@pytest.mark.parametrize("length", [15, 16, 17, LONGEST_QUERY])
def test_a_query_may_fill_its_lane(length):
    counts = {"a" * length: 5, "a" * (length - 1) + "b": 5, "a" * (length - 2) + "bb": 5}
    assert nearest(counts, "a" * (length - 2) + "bb") == list(counts)[::-1]


def test_diacritics_cost_nothing():
    assert nearest({"mögen": 5, "morgen": 5}, "mo\u0364gen", k=1) == ["mögen"]


def test_a_frequent_word_prefers_frequent_candidates():
    counts = {"vnd": 2, "und": 100_000}
    assert nearest(counts, "vnd", count=1) == ["vnd", "und"]
    assert nearest(counts, "vnd", count=1000) == ["und", "vnd"]


def test_ties_go_by_spelling():
    assert nearest({"cx": 7, "ax": 7, "äx": 7, "bx": 7}, "zx") == ["ax", "äx", "bx"]


@pytest.mark.parametrize("word", ["", "\u0364", "a" * (LONGEST_QUERY + 1)])
def test_no_letters_or_too_many_give_no_candidates(word):
    assert nearest({"a": 1}, word) == []

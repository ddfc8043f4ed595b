"""The edit model and the beam search, against plain dynamic programming over every alignment."""

import random
from functools import cache

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from respell.models.adaptive import edit_model
from respell.models.adaptive.beam import SearchSpace, begin_source, new_beam, search
from respell.models.adaptive.char_lm import (
    Memo,
    Queries,
    char_lm_score,
    distribution,
    learn_char_lm,
    locate,
)
from respell.models.adaptive.edit_model import (
    count_own,
    edit_prior,
    maximize,
    new_grid,
    plain_symbols,
    untrained_edit_models,
)
from respell.models.adaptive.settings import DEFAULTS
from respell.models.adaptive.text import Alphabet, WeightedPairs
from respell.search.strings import pack
from respell.search.trie import index_words

LETTERS = "anuv"
ALPHABET = Alphabet.of(LETTERS, {})
PRIOR = edit_prior(ALPHABET, frozenset(LETTERS), DEFAULTS.edit_prior)
UNTRAINED = untrained_edit_models((PRIOR, PRIOR), plain_symbols(ALPHABET), 2.0, 0.5)
SLACK = DEFAULTS.search.slack
RNG = random.Random(0)
WORDS = sorted({"".join(RNG.choices("anu", k=RNG.randint(1, 5))) for _ in range(60)})
OLD = [word.replace("u", "v").replace("an", "ann") for word in WORDS]


def strings(words):
    return pack([ALPHABET.encode(word) for word in words])


def learned(first=0):
    types = np.arange(first, len(WORDS))
    pairs = WeightedPairs(types, strings(WORDS[first:]), np.ones(len(types)))
    return maximize(UNTRAINED, strings(OLD), pairs, SLACK)


def score(model, source, target):
    return edit_model.align(model, strings([source]), strings([target]), SLACK)[0][0]


def best_path(model, source, target):
    source, target = strings([source]).symbols, [*ALPHABET.encode(target)]

    @cache
    def rest(i, j):
        p = np.empty(2 * len(ALPHABET), np.float32)
        queries = Queries.of(1)
        queries.contexts[0] = edit_model.edit_context(source, i, target[j - 1] if j else 0)
        locate(model.counts, queries, 1)
        prior = model.prior[source[i] if i < len(source) else 0]
        distribution(model.counts, prior, queries.heads[0], p)
        assert p.sum() == pytest.approx(1, rel=1e-5)
        if (i, j) == (len(source), len(target)):
            return float(p[0])
        ways = [p[0] * rest(i + 1, j)] if i < len(source) else []
        if j < len(target):
            ways.append(p[2 * target[j] + 1] * rest(i, j + 1))
            if i < len(source):
                ways.append(p[2 * target[j]] * rest(i + 1, j + 1))
        return float(max(ways))

    return np.log(rest(0, 0))


def test_an_alignment_is_the_best_of_all_for_a_likely_pair_and_never_better():
    model = learned().direct.model
    for old, word, other in zip(OLD, WORDS, reversed(WORDS), strict=True):
        assert score(model, old, word) == pytest.approx(best_path(model, old, word), abs=1e-4)
        assert score(model, old, other) <= best_path(model, old, other) + 1e-4


def test_with_enough_slack_every_alignment_is_the_best_of_all():
    model, others = learned().direct.model, WORDS[::-1]
    expected = [best_path(model, *pair) for pair in zip(OLD, others, strict=True)]
    scores, _ = edit_model.align(model, strings(OLD), strings(others), 20)
    assert scores == pytest.approx(expected, abs=1e-4)


def test_many_pairs_are_aligned_as_each_is_alone():
    model, others = learned().direct.model, WORDS[::-1]
    scores, distances = edit_model.align(model, strings(OLD * 2), strings(WORDS + others), SLACK)
    pairs = list(zip(OLD * 2, WORDS + others, strict=True))
    assert scores.tolist() == [score(model, *pair) for pair in pairs]
    assert distances.tolist() == [Levenshtein.distance(*pair) for pair in pairs]


def test_edits_carry_over_to_new_words():
    channel, direct = (counted.model for counted in learned())
    # At the end of a word: before a vowel, these few words have a real `nn` as often as not.
    assert score(direct, "avvvann", "auuuan") > score(direct, "avvvann", "auuuann") + 1
    assert score(channel, "uanauu", "vannavv") > score(channel, "uanauu", "uanauu") + 5


def test_a_word_left_out_scores_as_if_it_had_never_been_counted():
    edit_models, without = learned(), learned(first=1).direct.model
    with_own = score(edit_models.direct.model, OLD[0], WORDS[0])
    count_own(edit_models, 0, -1, new_grid(SLACK))
    left_out = score(edit_models.direct.model, OLD[0], WORDS[0])
    assert left_out == pytest.approx(score(without, OLD[0], WORDS[0]))
    assert left_out < with_own


@pytest.mark.parametrize("source", ["vann", "a", "nvnna", "annv"])
def test_a_wide_beam_finds_the_best_words(source):
    model, char_lm = (
        learned().direct.model,
        learn_char_lm(strings(WORDS), len(ALPHABET), DEFAULTS.lexicon),
    )
    weights = np.random.default_rng(0).uniform(0.01, 1, len(WORDS)).astype(np.float32)
    index, beam = index_words(strings(WORDS), weights), new_beam(len(ALPHABET), DEFAULTS.search)
    space, symbols = SearchSpace.of(index), strings([source]).symbols
    begin_source(beam, SearchSpace.of_all_strings(1), symbols)
    count = search(model, char_lm, space, symbols, beam, 200, 1e-12, 3)

    scores = np.log(weights) + [best_path(model, source, word) for word in WORDS]
    found = index.word[beam.current.node[:count]]
    assert 2 <= count <= 3
    assert sorted(found) == sorted(np.argsort(-scores)[:count])
    assert np.log(beam.current.score[:count]) == pytest.approx(scores[found], abs=1e-4)


def test_the_char_lm_prefers_what_looks_like_the_lexicon():
    char_lm = learn_char_lm(strings(WORDS), len(ALPHABET), DEFAULTS.lexicon)
    room = Memo.of(4, 1), Queries.of(9), np.empty(9)
    like, unlike, again = (
        char_lm_score(char_lm, strings([word]).symbols, *room)
        for word in ("nauna", "navna", "nauna")
    )
    assert again == like
    assert like[0] > unlike[0] + 3
    assert like[1] > unlike[1]

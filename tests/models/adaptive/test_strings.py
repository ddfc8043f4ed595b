import random
from collections import Counter

import numpy as np
import pytest

from respell.arrays import summed
from respell.models.adaptive.text import Alphabet, taken_apart
from respell.search.count_table import Numbering, count_keys, grouped, joined, pair_key
from respell.search.strings import LONGEST_WORD, backwards, key_after, keys_of, pack, sorted_order
from respell.search.trie import find_words, index_words

ALPHABET = Alphabet.of("abs\u0308'7", {"ſ": 1})


def random_words(seed, symbols=b"\x01\x03\xfe", longest=18):
    rng = random.Random(seed)
    stem = bytes(rng.choices(symbols, k=longest))
    return [
        stem[: rng.randrange(longest)] + bytes(rng.choices(symbols, k=rng.randint(1, 3)))
        for _ in range(300)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_words_are_sorted_as_python_sorts_them(seed):
    words = random_words(seed)
    assert [words[i] for i in sorted_order(pack(words))] == sorted(words)


def test_keys_are_those_that_saved_models_hold():
    def key(word):
        state = 0x2545F4914F6CDD1D
        for symbol in word:
            state = (state ^ state >> 29 ^ symbol) * 0x5851F42D4C957F2D % 2**64
        return state

    words = random_words(0)
    keys = keys_of(pack(words))
    assert keys.view(np.uint64).tolist() == list(map(key, words))
    longer = keys_of(pack([word + b"\7" for word in words]))
    assert [key_after(key, 7) for key in keys.tolist()] == longer.tolist()
    assert list(map(pair_key, keys, longer)) == joined(keys, longer).tolist()


def test_backwards():
    assert backwards(pack([b"abc", b"", b"de"])).symbols.tobytes() == b"cbaed"


@pytest.mark.parametrize("seed", range(5))
def test_a_trie_has_exactly_its_words(seed):
    others = random_words(seed)
    words = sorted(set(others[::2]))
    weights = np.random.default_rng(seed).random(len(words), np.float32)
    index = index_words(pack(words), weights)
    assert index.weights().tolist() == weights.tolist()
    numbers = [words.index(word) if word in words else -1 for word in others]
    assert find_words(index, pack(others)).tolist() == numbers
    prefixes = [b""]
    for parent, symbol, look_ahead in list(
        zip(index.parent, index.trie.symbols, index.look_ahead, strict=True)
    )[1:]:
        prefixes.append(prefixes[parent] + bytes([symbol]))
        assert (
            look_ahead == weights[[(word + b"\0").startswith(prefixes[-1]) for word in words]].max()
        )


def test_encoding_many_words_equals_encoding_each():
    rng = random.Random(0)
    words = ["".join(rng.choices("abäs'-7 x\0\nſ", k=rng.randrange(4))) for _ in range(500)]
    words += ["a" * LONGEST_WORD, "ä" * LONGEST_WORD]
    encoded, kept = ALPHABET.encode_all(words)
    assert kept.tolist() == [i for i, word in enumerate(words) if ALPHABET.encode(word)]
    assert [ALPHABET.decode(encoded, row) for row in range(len(kept))] == [words[i] for i in kept]
    assert ALPHABET.decode_all(encoded) == [words[i] for i in kept]


def test_marks_are_put_into_their_canonical_order(monkeypatch):
    monkeypatch.setattr("respell.models.adaptive.text._BLOCK", 7)
    alphabet, rng = Alphabet.of(taken_apart("aẹôü한"), {}), random.Random(0)
    words = ["".join(rng.choices("aẹôüậ한\u0323\u0308😀", k=rng.randrange(6))) for _ in range(500)]
    encoded, kept = alphabet.encode_all(words)
    expected = pack(list(filter(None, map(alphabet.encode, words))))
    assert len(kept) == len(expected.starts) - 1 > 100
    assert [part.tolist() for part in encoded] == [part.tolist() for part in expected]


@pytest.mark.parametrize(("token", "read"), [("ãb", "ab"), ("ª", "a"), ("a\u00adſ", "aſ")])
def test_unknown_letters_are_read_as_their_plain_forms(token, read):
    assert ALPHABET.encode_nearest(token) == ALPHABET.encode(read) is not None


@pytest.mark.parametrize("token", ["", "'", "a7", "λόγος", "\u0308"])
def test_what_is_no_word_has_no_symbols(token):
    assert ALPHABET.encode_nearest(token) is None


def test_a_tally_counts_as_a_counter_does():
    keys = np.random.default_rng(0).integers(-50, 50, 200)
    asked, counter = np.arange(-60, 60), Counter(keys.tolist())
    assert count_keys(keys).of(asked).tolist() == [counter[key] for key in asked.tolist()]
    assert not count_keys(keys[:0]).of(asked).any()


def test_keys_are_grouped_and_numbered_as_dicts_would_do_it():
    keys = np.random.default_rng(0).integers(-500, 500, 3000)
    distinct, places, groups = grouped(keys)
    assert distinct.tolist() == sorted(set(keys.tolist())) == keys[places].tolist()
    assert (distinct[groups] == keys).all()

    numbering, seen = Numbering(), {}
    for part in np.split(keys, [0, 1, 10, 10, 500]):
        new = [key for key in dict.fromkeys(part.tolist()) if key not in seen]
        numbers, firsts = numbering.number(part)
        assert numbers.tolist() == [seen.setdefault(key, len(seen)) for key in part.tolist()]
        assert part[firsts].tolist() == new


@pytest.mark.parametrize("bits", [0, 53, 54, 57])
def test_counts_are_summed_whether_or_not_they_fit_beside_their_keys(bits):
    rng = np.random.default_rng(bits)
    keys, counts, expected = rng.integers(64, size=300) << bits, rng.integers(16, size=300), {}
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        expected[key] = expected.get(key, 0) + count
    assert list(zip(*summed(keys, counts), strict=True)) == sorted(expected.items())


def test_joined_keys_keep_their_order():
    a, b, c = np.indices((12, 12, 12)).reshape(3, -1)
    assert len(set(joined(a, joined(b, c)).tolist())) == len(a)

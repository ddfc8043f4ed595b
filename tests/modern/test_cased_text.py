"""Reading modern text with its case."""

import random
from functools import partial

import numpy as np
import pytest

from respell.modern.cased_text import CAPITAL, SMALL, collect_cased
from respell.modern.collection import collect
from respell.modern.counts import ModernCounts
from respell.text.sentences import modern_sentences
from respell.text.tokens import Tokenizer

PIECES = [*"abAÄİΣ1.!,-'»)\u0308\ufeff", "ab", "Ab", *"      \t\xa0\n\r"]


@pytest.mark.parametrize("seed", range(12))
def test_the_counts_are_those_of_reading_line_by_line(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("respell.modern.cased_text._BLOCK_CHARACTERS", 200)
    monkeypatch.setattr("respell.files._BLOCK_BYTES", 150)
    rng = random.Random(seed)
    for name in "ac":
        (tmp_path / name).write_text("".join(rng.choices(PIECES, k=3000)), "utf-8")
    (tmp_path / "b").write_text("Ab\nab\nzz\n")
    tokenizer, most = Tokenizer(rng.choice(["de", "fr", "tr"])), rng.choice([300, 10**6])
    expected = collect([tmp_path], partial(modern_sentences, tokenizer), most)
    assert counted(collect_cased([tmp_path], tokenizer, most).collection) == counted(expected)


def counted(collection):
    counts = ModernCounts.of(collection)
    words = np.array([*counts.words, ""])
    pairs = zip(map(tuple, words[counts.pairs]), counts.pair_counts, strict=True)
    return dict(pairs), set(words[np.flatnonzero(counts.in_lists)])


def told(folder):
    collection, cases = collect_cased([folder], Tokenizer("de"), 1000)
    return [
        " ".join(collection.words[word] for word in collection.tokens[cases == case])
        for case in (SMALL, CAPITAL)
    ]


def test_only_a_capital_without_another_cause_counts(tmp_path):
    (tmp_path / "text").write_text("Der Hund, die USA. Er rief: Komm »Her« zu\nMir ins Haus\n")
    assert told(tmp_path) == ["die rief ins", "hund haus"]


def test_lists_and_files_in_lower_case_tell_nothing(tmp_path):
    (tmp_path / "list").write_text("Hund\nhaus\nBaum\n")
    (tmp_path / "lower").write_text("der hund ist im haus\n")
    (tmp_path / "text").write_text("Ein alter Baum\n")
    assert told(tmp_path) == ["alter", "baum"]

import json
import zipfile
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from respell import RespellError
from respell.api.packs import count_pack
from respell.languages.pack import About, BuildSettings, Pack, read_about

ABOUT = About("qaa", "1500 to 1700", (("The respell authors", "MIT"),), "abc")


def sentences(seed):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abcdäñ"), rng.integers(1, 9))) for _ in range(300)]
    return [[words[n % 300] for n in rng.zipf(1.3, rng.integers(5, 12))] for _ in range(400)]


@pytest.fixture
def saved(tmp_path):
    def save(seed=0, **settings):
        text, path = tmp_path / "modern.txt", tmp_path / "own.pack"
        text.write_text("".join(" ".join(words) + ".\n" for words in sentences(seed)))
        count_pack(ABOUT, [text], [], [], (), BuildSettings(**settings)).save(path)
        return path

    return save


@pytest.mark.parametrize("seed", range(3))
def test_a_saved_pack_has_the_counts_of_its_text(saved, seed):
    pack = Pack.load(saved(seed))
    modern, words = pack.modern, [*pack.modern.words, None]
    assert pack.about == ABOUT
    expected = Counter(word for sentence in sentences(seed) for word in sentence)
    assert dict(zip(modern.words, modern.in_text.tolist(), strict=True)) == expected
    pairs = Counter(pair for one in sentences(seed) for pair in pairwise([None, *one, None]))
    found = zip(modern.pairs.tolist(), modern.pair_counts.tolist(), strict=True)
    assert {(words[left], words[right]): count for (left, right), count in found} == pairs


def test_a_pack_keeps_within_its_settings(saved):
    modern = Pack.load(saved(most_words=40, most_pairs=100)).modern
    assert len(modern.words) == 40
    assert 0 < len(modern.pairs) <= 100


def test_the_same_pack_gives_the_same_bytes(saved, tmp_path):
    path = saved()
    Pack.load(path).save(tmp_path / "again.pack")
    assert (tmp_path / "again.pack").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("size", [0, 100, -30])
def test_a_pack_that_is_cut_short_is_refused(saved, size):
    path = saved()
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(RespellError, match="no pack, or it is damaged"):
        Pack.load(path)


def test_a_pack_of_a_later_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "later.pack", "w") as archive:
        archive.writestr("about.json", json.dumps({"format": 2}))
    with pytest.raises(RespellError, match="has format 2"):
        read_about(tmp_path / "later.pack")

"""Training and using the whole model, on the demo corpus."""

import json
import random
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from respell.documents.pairs import Pair, historical_side, read_pairs
from respell.errors import RespellError
from respell.models.adaptive import features, storage
from respell.models.adaptive.cache import Cache, _extended, taken
from respell.models.adaptive.candidates import EXPANSION
from respell.models.adaptive.model import AdaptiveModel
from respell.models.adaptive.ranker import Ranker
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.training import ranker_examples, train
from respell.models.base import Prediction, TrainingData
from respell.modern.collection import collect
from respell.modern.counts import ModernCounts
from respell.search.strings import keys_of, pack
from respell.text.table import TokenTable

NO_WORDFREQ = "qaa"


@pytest.fixture(scope="module")
def demo(root):
    return {part: read_pairs(root / f"workflow/demo/{part}.tsv") for part in ("train", "test")}


@pytest.fixture(scope="module")
def modern(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("modern") / "modern.txt"
    lines = (" ".join(p.modern for p in sentence) for sentence in chain(*demo.values()))
    path.write_text("\n".join(lines), encoding="utf-8")
    return ModernCounts.of(collect([path], lambda line: line.lower().split()))


@pytest.fixture(scope="module")
def data(demo):
    return TrainingData(demo["train"][:10], historical_side(demo["train"][10:]))


@pytest.fixture(scope="module")
def model(data, modern):
    return train(data, NO_WORDFREQ, modern)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def words(model, text):
    return " ".join(prediction.word for prediction in model.normalize([text.split()])[0])


def accuracy(model, sentences):
    pairs = zip(chain(*sentences), chain(*model.normalize(historical_side(sentences))), strict=True)
    return np.mean([pair.modern.lower() == guess.word.lower() for pair, guess in pairs])


def test_wordfreq_alone_and_no_labels_mend_most_old_spellings(demo):
    model = train(
        TrainingData(unlabelled=historical_side(demo["train"])), "en", ModernCounts.empty()
    )
    unchanged = np.mean([pair.historical == pair.modern for pair in chain(*demo["test"])])
    assert 1 - accuracy(model, demo["test"]) < (1 - unchanged) / 2


def test_modern_text_makes_any_language_work(model, demo):
    assert accuracy(model, demo["test"]) > 0.95


def test_a_sentence_does_not_depend_on_the_others(model, demo, saved, monkeypatch):
    sentences = [[], *historical_side(demo["test"]), [","]]
    monkeypatch.setattr("respell.models.adaptive.ranking._MOST_RANKED_TYPES", 5)
    alone = AdaptiveModel.load(saved)
    assert [alone.normalize([sentence])[0] for sentence in sentences] == model.normalize(sentences)


def test_a_cache_stays_right_when_it_overflows_or_meets_a_word_twice():
    rng, cache, answers = random.Random(0), Cache(most=12), []
    pool = [bytes(rng.choices(range(3, 15), k=rng.randrange(6))) for _ in range(40)]

    def describe(words):
        return {"symbols": pack(words), "lengths": np.array(list(map(len, words)), np.int64)}

    def find(words):
        return cache.find(keys_of(pack(words)), lambda new: describe([words[n] for n in new]))

    for _ in range(100):
        asked = rng.choices(pool, k=rng.randrange(9))
        answers.append((asked, *find(asked)))
    # Each answer is looked at only now, after the cache has grown and shrunk many times.
    for asked, table, entries in answers:
        np.testing.assert_equal(taken(table, entries), describe(asked))
        assert len(table["lengths"]) <= 12 + 8


def test_a_full_cache_keeps_what_is_asked_for_most():
    cache, new = Cache(most=10), []
    for number in range(100):
        cache.of_texts(
            TokenTable.of([["the", str(number)]]),
            lambda texts: new.extend(texts) or np.array(texts, "O"),
        )
    assert new.count("the") == 1


def test_a_cache_that_is_interrupted_as_it_grows_stays_right(monkeypatch):
    cache, interrupted = Cache(most=10), np.array([2])

    def tenths(keys):
        return taken(*cache.find(keys, lambda new: keys[new] / 10)).tolist()

    def until_the_keys(table, more, growth):
        if np.array_equal(more, interrupted):
            raise KeyboardInterrupt
        return _extended(table, more, growth)

    monkeypatch.setattr("respell.models.adaptive.cache._extended", until_the_keys)
    assert tenths(np.array([1])) == [0.1]
    with pytest.raises(KeyboardInterrupt):
        tenths(interrupted)
    assert tenths(np.array([1, 2, 3])) == [0.1, 0.2, 0.3]


def test_a_cache_tells_texts_apart_that_python_stores_as_the_same_bytes():
    texts = ["ab", "\u6261", "\u6162"]
    found = Cache(most=10).of_texts(TokenTable.of([texts]), lambda new: np.array(new, object))
    assert found.tolist() == texts


def test_the_same_seed_gives_the_same_bytes_with_any_threads(data, modern, saved, monkeypatch):
    monkeypatch.setattr("respell.models.adaptive.candidates._BLOCK", 16)
    train(data, NO_WORDFREQ, modern, threads=3).save(saved.with_name("again"))
    for path in saved.iterdir():
        assert path.read_bytes() == (saved.with_name("again") / path.name).read_bytes()


def test_any_token_gets_a_prediction_with_sound_probabilities(model):
    rng = random.Random(0)
    tokens = [
        "".join(rng.choices("aeſvY-' ͤ7\0λ😀", k=rng.choice([1, 2, 5, 56, 99]))) for _ in range(400)
    ]
    for word, confidence, alternatives in model.normalize([tokens])[0]:
        probabilities = [confidence, *(other.probability for other in alternatives)]
        assert word
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0 <= sum(probabilities) <= 1 + 1e-9


@pytest.mark.parametrize("token", [",", "1623", "2nd", "Λόγος", "a" * 80])
def test_what_it_cannot_read_is_copied(model, token):
    assert model.normalize([[token]]) == [[Prediction(token, 1.0)]]


def test_labels_are_obeyed_however_odd(data, modern):
    odd = [Pair("yclept", "called"), Pair("&", "and"), Pair("ij", "2"), Pair("shalbe", "shall be")]
    labelled = TrainingData([*data.labelled, odd], data.unlabelled, dictionary=[Pair("The", "yon")])
    model = train(labelled, NO_WORDFREQ, modern)
    assert words(model, "the ij shalbe & Yclept") == "yon 2 shall be and called"


def test_context_decides_between_two_labels(tmp_path):
    (tmp_path / "modern.txt").write_text("it is better than gold\nand then we left\n" * 50)
    modern = ModernCounts.of(collect([tmp_path / "modern.txt"], str.split))
    texts = ["it is better than gold", "and then we left"] * 3
    labelled = [[Pair(w.replace("than", "then"), w) for w in text.split()] for text in texts]
    model = train(TrainingData(labelled), NO_WORDFREQ, modern)
    assert words(model, "better then gold and then we left") == "better than gold and then we left"


def test_dev_labels_teach_no_word(data, modern):
    with_dev = TrainingData(data.labelled, data.unlabelled, dev=[[Pair("yclept", "called")]] * 20)
    assert words(train(with_dev, NO_WORDFREQ, modern), "yclept") != "called"


def test_the_shipped_weights_are_for_these_features(data, modern, demo):
    condition = TrainingData(data.labelled, data.unlabelled, dev=demo["test"])
    examples = ranker_examples(condition, NO_WORDFREQ, modern, AdaptiveSettings())
    assert examples.names == Ranker.load().features
    assert np.isfinite(examples.values).all()


class Letters(features.Evidence):
    def of_candidates(self, batch):
        return {"letters": np.diff(batch.table.forms.starts).astype(float)}


def test_a_new_source_of_evidence_changes_no_model(model, data, modern, saved, demo, monkeypatch):
    sentences = historical_side(demo["test"])
    expected = model.normalize(sentences)
    monkeypatch.setattr(features, "SOURCES", [Letters(), *reversed(features.SOURCES)])
    assert AdaptiveModel.load(saved).normalize(sentences) == expected
    assert train(data, NO_WORDFREQ, modern).normalize(sentences) == expected


def test_a_ranker_that_reads_an_unknown_feature_is_refused(data, modern, saved, monkeypatch):
    monkeypatch.setattr(features, "SOURCES", features.SOURCES[:-1])
    with pytest.raises(RespellError, match=r"guesses_left.*which this respell lacks"):
        AdaptiveModel.load(saved).normalize([["vnder"]])


def test_settings_reach_the_model_and_are_saved_with_it(model, data, modern, tmp_path):
    settings = AdaptiveSettings(search={"expansions": 0}, lexicon={"split": 0.2})
    assert "search" not in AdaptiveSettings().model_dump()
    other = train(data, NO_WORDFREQ, modern, settings=settings)
    assert EXPANSION in model.channel.table.origin
    assert EXPANSION not in other.channel.table.origin
    other.save(tmp_path / "model")
    assert AdaptiveModel.load(tmp_path / "model").settings == settings


@pytest.mark.parametrize("kind", ["<i4", "<i8", "<f4", "<f8"])
def test_arrays_are_stored_bit_for_bit(tmp_path, kind):
    rng = np.random.default_rng(0)
    noise = np.frombuffer(rng.bytes(48_000), kind)
    arrays = {
        "noise": noise,
        "rising": np.sort(noise.view(f"<i{noise.itemsize}")),
        "few": rng.choice(noise[:300], (3000, 3)),
        "same": np.zeros(3000, kind),
        "empty": noise[:0],
    }
    storage.write_folder(tmp_path / "model", {"language": "en", "features": []}, arrays)
    for name, expected in arrays.items():
        array = storage.read_folder(tmp_path / "model").listed(name)
        assert (array.dtype, array.shape) == (expected.dtype, expected.shape)
        assert array.tobytes() == expected.tobytes()


def test_nothing_to_learn_from_or_towards_is_refused(data, modern):
    with pytest.raises(RespellError, match="no modern words"):
        train(data, NO_WORDFREQ, ModernCounts.empty())
    with pytest.raises(RespellError, match="no historical words"):
        train(TrainingData(unlabelled=[["1", ","]]), NO_WORDFREQ, modern)


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("name", [storage.DESCRIPTION, storage.ARRAYS])
@pytest.mark.parametrize(
    "damage",
    [
        flip_a_byte,
        Path.unlink,
        lambda p: p.write_bytes(p.read_bytes()[:99]),
        lambda p: p.write_text("[]"),
    ],
)
def test_a_damaged_model_is_refused_by_name(saved, name, damage):
    damage(saved / name)
    with pytest.raises(RespellError, match=r"damaged|no model") as refusal:
        AdaptiveModel.load(saved)
    assert str(saved) in str(refusal.value)


def test_an_archive_that_claims_to_be_encrypted_is_damaged(saved):
    content = bytearray((saved / storage.ARRAYS).read_bytes())
    content[content.rindex(b"PK\x01\x02") + 8] ^= 1
    (saved / storage.ARRAYS).write_bytes(content)
    with pytest.raises(RespellError, match="damaged"):
        AdaptiveModel.load(saved)


def test_a_newer_model_is_refused(saved):
    stored = json.loads((saved / storage.DESCRIPTION).read_bytes())
    (saved / storage.DESCRIPTION).write_text(json.dumps(stored | {"version": 5}))
    with pytest.raises(RespellError, match="format 5, from a newer respell"):
        AdaptiveModel.load(saved)


def test_a_model_of_format_1_still_opens_and_answers_the_same():
    """Never write this model again: a change that fails here needs a new format and a migration."""
    folder = Path(__file__).with_name("format-1")
    expected = json.loads(folder.with_suffix(".json").read_bytes())
    model, tokens = AdaptiveModel.load(folder), [token for token, _, _ in expected]
    predictions = model.normalize([tokens])[0]
    read = model.read([tokens], [[True] * len(tokens)])[0]
    assert " ".join(word for word, *_ in read) == "Leave us the river , we love the hill"
    assert [[word, pytest.approx(confidence, abs=1e-3)] for word, confidence, _ in predictions] == [
        entry[1:] for entry in expected
    ]


def test_a_dictionary_alone_is_enough_and_its_forms_become_words(modern):
    dictionary = [Pair("quarrell", "quarrel"), Pair("vnder", "under"), Pair("vsurpe", "usurp")]
    model = train(TrainingData(dictionary=dictionary), NO_WORDFREQ, modern)
    assert words(model, "vnder vsurp") == "under usurp"

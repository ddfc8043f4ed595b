"""Splits, merges and case."""

import copy
import json
import multiprocessing
import os
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import joblib
import pytest

import respell
from respell.documents.pairs import Pair
from respell.models.adaptive import storage
from respell.models.adaptive.model import AdaptiveModel
from respell.models.adaptive.training import learn_conventions, train
from respell.models.base import Reader, TrainingData
from respell.models.predictions import Predictions
from respell.modern.cased_text import collect_cased
from respell.modern.counts import ModernCounts
from respell.text.table import TokenTable
from respell.text.tokens import Tokenizer

NO_WORDFREQ = "qaa"
GERMAN = """Wir haben allerhand Kräuter im Garten, und das Wasser ist gut.
Der Mann will das Kraut zu Hause haben, wenn der Wein im Haus ist.
Der Arzt macht es gut, und die Frau bringt es und trinkt es mit der Hand.
Das Kraut ist gut zu trinken, und der Wein ist sehr gut.
Der Baum ist braun und die Wurzel ist sehr grün, sagt der Vater aller Kinder.
Die Heilung und die Wirkung, die Übung und die Zeitung, die Meinung und die Rettung sind alt.
"""
# As in any real text, a few words are far commoner than the rest.
COMMON_WORDS = "und der die das ist es zu\n" * 30_000
MODERN = GERMAN * 60 + "Wir wollen essen, wenn das Essen gut ist.\n" * 8 + COMMON_WORDS
OLD_GERMAN = """Wir haben aller hand kreuter im garten / vnd das wasser ist Gut
Der man wil das kraut zu hause haben / vnd der wein ist gut zutrinken
Der baum ist Sehr alt vnd die wurtzel ist Sehr gruen vnd sehr Alt
Das sagt der artzt Braun vnd die fraw Braun
"""


def learn(folder, modern, text, language=NO_WORDFREQ, labels=(), dictionary=()):
    (folder / "modern.txt").write_text(modern, "utf-8")
    cased = collect_cased([folder / "modern.txt"] if modern else [], Tokenizer(language), 10**6)
    labelled = [[Pair(*pair.split(">")) for pair in line.split("|")] for line in labels]
    entries = [Pair(*pair.split(">")) for pair in dictionary]
    data = TrainingData(labelled, list(map(str.split, text.splitlines())), dictionary=entries)
    model = train(data, language, ModernCounts.of(cased.collection))
    model.conventions = learn_conventions(model, data, cased)
    return model


def predictions(model, text, joinable=True):
    return model.read([text.split()], [[joinable] * len(text.split())])[0]


def read(model, text, joinable=True):
    return " ".join(word or "+" for word, *_ in predictions(model, text, joinable))


@pytest.fixture(scope="module")
def english(root, tmp_path_factory):
    """No labels, and wordfreq alone."""
    demo = (root / "workflow/demo/train.tsv").read_text("utf-8").split("\n\n")[:150]
    lines = [" ".join(row.split("\t")[0] for row in rows.splitlines()) for rows in demo]
    lines += ["I doe it my selfe , and it shall be so", "looke to thy selfe , it shall be"] * 8
    lines += ["he wil tel vs al , and we shal stil dwel wel vntil they cal"] * 8
    return learn(tmp_path_factory.mktemp("english"), "", "\n".join(lines), "en")


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    labels = [
        "wir>wir|haben>haben|aller hand>allerhand|kreuter>Kräuter",
        "der>der|artzt>Arzt|machts>macht es|vnd>und|bringts>bringt es",
        "das>das|ist>ist|aller hand>allerhand|wein>Wein",
    ]
    folder = tmp_path_factory.mktemp("german")
    return learn(folder, MODERN, OLD_GERMAN * 12, labels=labels * 2)


def test_it_is_a_reader_that_knows_its_words_and_labels(german):
    assert isinstance(german, Reader)
    assert german.frequency("UND") > german.frequency("baum") > 0
    assert german.frequency("vnd") == german.frequency("") == german.frequency("λόγος") == 0
    assert german.has_label("VND", "und")
    assert not german.has_label("vnd", "vnd")


def test_wordfreq_alone_splits_and_merges(english):
    assert read(english, "It shalbe for My selfe") == "It shall be for Myself +"
    assert read(english, "IT SHALBE FOR MY SELFE") == "IT SHALL BE FOR MYSELF +"


def test_a_round_r_that_training_never_met_is_an_r(english):
    assert "ꝛ" not in english.alphabet.characters
    assert read(english, "youꝛ woꝛd") == "your word"


def test_only_joinable_neighbours_are_merged(english):
    assert read(english, "it shalbe my selfe", joinable=False) == "it shall be my self"
    assert "+" not in read(english, "my , selfe")
    assert all(word for word, *_ in chain(*english.read([["my"], ["selfe"]], [[True], [True]])))


def test_a_merge_has_one_confidence_and_the_words_apart_as_an_alternative(english):
    merged, rest = predictions(english, "my selfe")
    assert 0.5 < merged.confidence == rest.confidence < 1
    assert "my self" in dict(merged.alternatives)


def test_wordfreq_alone_leaves_modern_text_alone(english):
    text = "It may be a long way in to the Town , so some one can not be there for ever at all"
    assert read(english, text) == text


def test_labels_teach_merges_and_clitics(german):
    assert read(german, "wir haben aller hand wasser") == "wir haben allerhand + Wasser"
    assert read(german, "die fraw trinkts") == "die Frau trinkt es"


def test_a_dictionary_entry_wins_and_blocks_other_merges_and_splits(tmp_path):
    entries = ["aller>aller", "zutrinken>zutrinken", "zu hause>daheim", "der man>der mann"]
    model = learn(
        tmp_path, MODERN, OLD_GERMAN, labels=["aller hand>allerhand"] * 3, dictionary=entries
    )
    assert read(model, "aller hand zutrinken").lower() == "aller hand zutrinken"
    assert read(model, "der man ist zu hause") == "der Mann ist daheim +"
    assert list(map(model.has_entry, ["Zu hause", "aller", "aller hand"])) == [True, True, False]
    assert "+" not in read(model, "der man ist zu hause", joinable=False)


@pytest.mark.parametrize(
    ("old", "modern"),
    [
        ("der baum vnd die wurtzel", "der Baum und die Wurzel"),
        ("baum vnd wurtzel", "Baum und Wurzel"),
        ("wir wollen essen vnd das essen ist gut", "wir wollen essen und das Essen ist gut"),
        ("die wurtzel ist Alt", "die Wurzel ist alt"),
        ("Alt ist der baum : Alt ist der wein", "Alt ist der Baum : Alt ist der Wein"),
        ("der baum / Alt ist der wein", "der Baum / Alt ist der Wein"),
        ("DER BAVM IST ALT", "DER BAUM IST ALT"),
        ("Der Baum ist Alt und Grün", "Der Baum ist Alt und Grün"),
        ("das sagt der artzt Braun", "das sagt der Arzt Braun"),
        ("der WEin ist gut", "der Wein ist gut"),
    ],
)
def test_case_comes_from_the_modern_text(german, old, modern):
    assert read(german, old) == modern


def test_alternatives_are_in_case_too(german):
    rng = random.Random(0)
    tokens = ["".join(rng.sample("baumhnd", 4)) for _ in range(30)]
    forms = {w for p in predictions(german, " ".join(tokens), False) for w, _ in p.alternatives}
    assert forms & {"Baum", "Hand", "Haus"}
    assert not forms & {"baum", "hand", "haus"}


def test_an_unknown_word_follows_its_ending_but_keeps_a_capital(german):
    truecaser, tokens = german.truecaser, ["die", "lesung", "ist", "Zwölfern", "gut"]
    unchanged = Predictions.of([respell.Prediction(token.lower()) for token in tokens])
    cased = truecaser.truecase(TokenTable.of([tokens]), unchanged).words()
    assert cased == ["die", "Lesung", "ist", "Zwölfern", "gut"]


@pytest.mark.parametrize(
    "modern",
    [MODERN.lower(), "\n".join(GERMAN.split()), "Es ist gut, sagt er zu Hause.\n"],
    ids=["lower case", "word list", "small"],
)
def test_modern_text_that_tells_little_leaves_the_case_alone(tmp_path, modern):
    model = learn(tmp_path, modern, OLD_GERMAN * 3)
    tokens = ["das", "wasser", "ist", "Gut", "im", "Garten", "zu", "hause"]
    cases = [word[0].isupper() for word, *_ in predictions(model, " ".join(tokens), False)]
    assert cases == [token[0].isupper() for token in tokens]


def test_the_case_of_labels_counts_unless_they_are_all_small(tmp_path):
    labels = ["der>der|baum>Baum|im>im|garten>Garten|ist>ist|Alt>alt"] * 10
    model = learn(tmp_path, MODERN.lower(), OLD_GERMAN * 3, labels=labels)
    assert read(model, "im garten ist der baum") == "im Garten ist der Baum"
    model = learn(tmp_path, MODERN, OLD_GERMAN * 3, labels=[x.lower() for x in labels] * 9)
    assert read(model, "im garten ist der baum") == "im Garten ist der Baum"


def test_a_dictionary_sets_the_case_that_it_changes(tmp_path):
    entries = ["makdonald>McDonald", "Wein>wein", "Alt>Alt", "garten>garten"]
    model = learn(tmp_path, MODERN, OLD_GERMAN * 12, dictionary=entries)
    assert (
        read(model, "Wein sagt der Alt makdonald im Wein") == "Wein sagt der Alt McDonald im wein"
    )
    assert read(model, "im garten ist der baum") == "im garten ist der Baum"


def test_any_tokens_are_read_soundly_and_apart_from_other_sentences(german, monkeypatch):
    rng = random.Random(0)
    tokens = [*OLD_GERMAN.split(), "aller", "hand", "", "7", "ͤ", "Λόγος", "a" * 40, "a b", "'", "-"]
    sentences = [rng.choices(tokens, k=rng.randrange(9)) for _ in range(40)]
    joinable = [[rng.random() < 0.8 for _ in sentence] for sentence in sentences]
    together = german.read(sentences, joinable)
    monkeypatch.setattr("respell.models.adaptive.model._BATCH_TOKENS", 20)
    assert german.read(sentences, joinable) == together
    for sentence, flags, answers in zip(sentences, joinable, together, strict=True):
        assert german.read([sentence], [flags]) == [answers]
        for n, (token, (word, confidence, others)) in enumerate(
            zip(sentence, answers, strict=True)
        ):
            assert word or not token or (n and flags[n])
            assert 0 <= confidence + sum(probability for _, probability in others) <= 1 + 1e-6


def misspelled(seed):
    rng = random.Random(seed)
    words = [w + rng.choice(["", *"aehnrst"]) for w in rng.choices(OLD_GERMAN.split(), k=30)]
    return " ".join(words) + " aller hand zutrinken."


def test_any_number_of_threads_get_what_one_gets(german, monkeypatch):
    texts = list(map(misspelled, range(48)))
    expected = [predictions(copy.deepcopy(german), text) for text in texts]
    # So small a cache is emptied again and again while the others read it.
    monkeypatch.setattr("respell.models.adaptive.ranking._MOST_RANKED_TYPES", 60)
    shared = copy.deepcopy(german)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(partial(predictions, shared), texts)) == expected
    assert [predictions(shared, text) for text in texts] == expected


def test_threads_may_share_a_whole_model(german):
    model, texts = respell.Model(copy.deepcopy(german)), list(map(misspelled, range(24)))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.normalize, texts))
    assert found == list(map(respell.Model(german).normalize, texts))


def test_a_model_can_be_copied_and_sent_to_other_processes(german, tmp_path):
    (tmp_path / "keep.txt").write_text("vnd\n", "utf-8")
    model, text = respell.Model(german).with_rules(protect=tmp_path / "keep.txt"), misspelled(0)
    expected = model.normalize(text)
    assert copy.deepcopy(model).normalize(text) == expected
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(model.normalize, text).result() == expected
    # This is how joblib hands large arrays to its workers: mapped, and read-only.
    joblib.dump(model, tmp_path / "mapped")
    assert joblib.load(tmp_path / "mapped", mmap_mode="r").normalize(text) == expected


@pytest.mark.parametrize("prepared", [True, False])
def test_a_saved_model_reads_the_same(german, tmp_path, prepared):
    german.save(tmp_path / "model", prepared=prepared)
    text = OLD_GERMAN + " trinkts"
    loaded = AdaptiveModel.load(tmp_path / "model", prepared=prepared)
    assert predictions(loaded, text) == predictions(german, text)


def test_an_english_model_is_small(english, tmp_path):
    english.save(tmp_path / "model")
    assert sum(path.stat().st_size for path in (tmp_path / "model").iterdir()) < 6e6
    text = "it shalbe for my selfe , vntil they vnderstande"
    assert predictions(AdaptiveModel.load(tmp_path / "model"), text) == predictions(english, text)


def test_a_model_maps_what_a_sound_prepared_one_has(english, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "prepared_models", lambda: tmp_path)
    english.save(saved := tmp_path / "model")
    english.save(tmp_path / "en-ready", prepared=True)
    text = "it shalbe for my selfe , vntil they vnderstande"

    def is_mapped():
        model = AdaptiveModel.load(saved)
        assert predictions(model, text) == predictions(english, text)
        return model.channel.bigram.unigram.base is not None

    assert is_mapped()
    os.utime(file := tmp_path / "en-ready/arrays.bin", (0, 0))  # As a copy of the cache would be.
    assert is_mapped()
    file.write_bytes(bytes(file.stat().st_size))
    assert not is_mapped()

    def shut(folder):
        raise PermissionError(folder)

    monkeypatch.setattr(storage, "read_prepared", shut)  # Root could open any real folder.
    assert not is_mapped()


def test_only_the_parts_that_are_the_same_are_shared(english, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "prepared_models", lambda: tmp_path)
    lexicon = english.channel.generator.lexicon
    other = lexicon._replace(probability=lexicon.probability[::-1].copy())
    about, path = {"language": "en", "features": []}, "channel.generator.lexicon"
    storage.write_prepared(tmp_path / "en-ready", about, {path: lexicon})
    storage.write_folder(tmp_path / "model", about, {path: other})
    stored = storage.read_folder(tmp_path / "model")
    assert f"{path}.sources" in stored.shared
    assert (stored.tree(type(other), path).probability == other.probability).all()
    monkeypatch.setattr(storage, "_code", lambda: 0)  # An upgrade may lay out tables otherwise.
    assert not storage.read_folder(tmp_path / "model").shared


@pytest.mark.parametrize("version", [2, 3])
def test_a_model_of_an_earlier_format_still_opens_and_answers_the_same(version):
    """Never write these again: a change that fails here needs a new format and a migration."""
    folder = Path(__file__).with_name(f"format-{version}")
    expected = json.loads(folder.with_name("format-2.json").read_bytes())
    assert read(AdaptiveModel.load(folder), expected["text"]) == expected["reading"]


def test_training_goes_on_past_a_bad_file_if_asked(tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/bad.pdf").write_bytes(b"%PDF-1.7\n\0")
    (tmp_path / "texts/good.txt").write_text(OLD_GERMAN * 3, "utf-8")
    (tmp_path / "modern.txt").write_text(MODERN, "utf-8")
    files, errors = {"text": tmp_path / "texts", "modern": tmp_path / "modern.txt"}, []
    with pytest.raises(respell.RespellError, match="PDF"):
        respell.train(NO_WORDFREQ, **files)
    model = respell.train(NO_WORDFREQ, **files, on_error=errors.append)
    assert [Path(error.path).name for error in errors] == ["bad.pdf"]
    assert model.normalize("Der baum ist im garten.") == "Der Baum ist im Garten."

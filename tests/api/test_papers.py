"""The papers' systems from a user's files to a saved model and back, with tiny settings."""

import copy
import json
import multiprocessing
import os
import pickle
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from functools import cache
from pathlib import Path

import pytest
import torch
import yaml

import respell
from respell import RespellError
from respell.api import training
from respell.cli.main import main
from respell.documents.pairs import Pair
from respell.experiment.config import parse_studies
from respell.models import base
from respell.models.base import TrainingData
from respell.models.nmt.settings import ARCHITECTURES, STRICT_VARIANTS
from respell.models.registry import SYSTEMS, SystemSettings
from respell.models.wrappers import TextAdapter

WORDS = ["und", "uns", "haus", "maus", "laut", "mut", "das", "hat", "man", "als", "um", "aus"]
FILES = {"labels": ["labels.tsv", "words.csv"], "text": "old.txt", "modern": "modern.txt"}
OLD = "Das Havs, VND 12 Mavs!\n\n(καὶ) & yclept.\n"
NEW = "Das Haus, UND 12 Maus!\n\n(καὶ) und called.\n"
FORMAT_1 = Path(__file__).resolve().with_name("format-1")
ONE_OF_EACH_KIND = [
    *("lookup", "norma-style", "csmt-style", "hmm", "direct", "rnn+rerank", "hmm+direct+rerank"),
    *("att-gru", "bpe-100+hybrid"),
]


def old(text):
    return text.replace("u", "v").replace("U", "V")


def labelled(sentences):
    rows = ([*(f"{old(word)}\t{word}\n" for word in words), ".\t.\n\n"] for words in sentences)
    return "".join(map("".join, rows))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("papers"), random.Random(0)

    def sentences(count):
        return [[rng.choice(WORDS).title(), *rng.choices(WORDS, k=4)] for _ in range(count)]

    files = {
        "modern.txt": "".join(f"{' '.join(words)}.\n" for words in sentences(100)),
        "old.txt": old("".join(f"{' '.join(words)}.\n" for words in sentences(20))),
        "labels.tsv": labelled(sentences(50)) + "&\tund\n",
        "dev.tsv": labelled(sentences(4)),
        "words.csv": "old,new\nyclept,called\n",
        "list.txt": "\n".join([*WORDS, "laus"]),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def tiny(root):
    study = yaml.safe_load((root / "params.yaml").read_bytes())["demo"]
    study["norma"]["min_count"] = 3
    study["word_lstm"]["steps"] = study["character_lstm"]["steps"] = 10
    study["nmt"]["recurrent"]["training"] |= {"epochs": 40, "checkpoint_steps": 30}
    del study["modern"]["collections"]
    study["adaptive"] = {}
    return SystemSettings(**{name: study[name] for name in SystemSettings.model_fields})


@pytest.fixture(autouse=True)
def workplace(folder, tiny, tmp_path, monkeypatch):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setattr(training, "SystemSettings", lambda: tiny)
    with chdir(tmp_path):
        yield


def train(name, language="qaa", **options):
    return respell.train(language, model=name, threads=1, **FILES | options)


@cache
def trained_once(name):
    return train(name, dev="dev.tsv")


def test_the_package_trains_with_the_settings_of_the_benchmark(root):
    study = parse_studies(yaml.safe_load((root / "params.yaml").read_bytes()))["benchmark"]
    found = study.model_dump(include=set(SystemSettings.model_fields))
    del found["modern"]["collections"], found["adaptive"]["ranker"], found["adaptive"]["drills"]
    assert found == SystemSettings().model_dump()


def test_every_system_has_a_name():
    others = {"adaptive", "lookup", "norma-style", "csmt-style", "direct", "hmm", "rnn"}
    others |= {base + end for base in ("hmm", "rnn") for end in ("+rerank", "+direct+rerank")}
    others |= {*STRICT_VARIANTS, "direct@joint"}
    assert set(SYSTEMS) == {*others, *ARCHITECTURES, *(f"{name}+hybrid" for name in ARCHITECTURES)}


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_a_saved_model_needs_nothing_but_its_folder(name, monkeypatch):
    model = trained_once(name)
    unseen = [["Lavs", "hvt", "x" * 90, "to day"], [], ["?"]]
    expected = model.normalize_tokens(unseen)
    assert not list(Path("tmp").glob("respell-*"))
    model.save("model")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pynini", None)
    model = respell.load(Path("model").rename("moved"), threads=1)
    assert (model.name, model.language) == (name, "qaa")
    assert model.normalize_tokens(unseen) == expected
    assert model.normalize(OLD) == NEW
    assert model.normalize("... 1") == "... 1"


def unseen_texts(count):
    rng = random.Random(1)
    words = [old(rng.choice(WORDS)) + rng.choice(["", *"aehnst"]) for _ in range(20 * count)]
    return [" ".join(words[start::count]) + "." for start in range(count)]


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_threads_that_share_a_model_get_what_one_thread_gets(name):
    texts, interval = unseen_texts(8), sys.getswitchinterval()
    expected = list(map(trained_once(name).normalize, texts))
    # This copy has yet to fill its caches.
    model = pickle.loads(pickle.dumps(trained_once(name)))
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(model.normalize, texts)) == expected != texts
    finally:
        sys.setswitchinterval(interval)
    assert model.normalize(texts[0]) == expected[0]


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_a_copy_outlives_the_folder_of_its_model(name):
    trained_once(name).save("model")
    loaded = respell.load("model", threads=1)
    sent, deep = pickle.dumps(loaded), copy.deepcopy(loaded)
    Path("model").rename("moved")
    received = pickle.loads(sent)
    assert received.normalize(OLD) == deep.normalize(OLD) == NEW
    received.save("again")
    assert Path("again/model.json").read_bytes() == Path("moved/model.json").read_bytes()
    assert not list(Path("tmp").glob("respell-*"))


def test_a_model_is_sent_to_a_worker_process():
    models = [trained_once(name) for name in ("csmt-style", "bpe-100+hybrid", "hmm+direct+rerank")]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert [pool.apply(model.normalize, [OLD]) for model in models] == [NEW] * 3


def test_the_command_trains_and_normalizes_a_token_list(capsys):
    Path("old.tsv").write_text("Vnd\nhavs\n,\n\nhvt\n")
    command = "train --lang la --model lookup --labels labels.tsv --text old.txt -o model"
    assert main(command.split()) == 0
    assert "lookup has no use for --text" in capsys.readouterr().err
    assert main(["normalize", "old.tsv", "-m", "model"]) == 0
    assert capsys.readouterr().out == "Vnd\tUnd\nhavs\thaus\n,\t,\n\nhvt\thvt\n"
    assert main(["normalize", "old.tsv", "-m", "model", "--to", "jsonl"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[0])["confidence"] is None
    assert main(["normalize", "old.tsv", "-m", "model", "--min-confidence", ".5", "-o", "a/"]) == 1
    assert "lookup gives no confidences" in capsys.readouterr().err
    assert not Path("a").exists()


@pytest.mark.parametrize(
    ("language", "modern", "word"), [("qaa", "list.txt", "laus"), ("is", (), "eru")]
)
def test_a_word_list_or_wordfreq_is_the_lexicon(language, modern, word):
    assert train("norma-style", language, modern=modern).normalize(old(word)) == word


@pytest.mark.parametrize("without", ["labels", "text"])
def test_a_noisy_channel_learns_from_text_or_from_labels(without):
    assert train("hmm", **{without: ()}).normalize("Das Havs") == "Das Haus"


@pytest.mark.parametrize("name", ["direct", "direct@joint"])
def test_without_dev_a_reranker_is_fitted_to_held_out_labels(caplog, name):
    caplog.set_level("INFO", "respell")
    assert train(name, text=()).normalize(OLD) == NEW
    assert "50 labels are held out" in caplog.text


def test_a_label_for_a_numeral_and_an_entry_for_latin_are_obeyed():
    Path("numerals.tsv").write_text("xiij\t13\nvi\twe\n.\t.\n")
    Path("entries.tsv").write_text("mecum\twith me\nij\ttwo\n")
    model = train("lookup", "en", labels=["numerals.tsv", "entries.tsv"])
    assert model.normalize("xiij, iiij, ij, Henry VI") == "13, iiij, two, Henry VI"
    assert model.normalize("qui non est mecum contra me") == "qui non est with me contra me"


def test_labels_may_change_the_script():
    Path("greek.tsv").write_text("καὶ\tkai\n.\t.\n", "utf-8")
    assert train("lookup", labels="greek.tsv").normalize("καὶ") == "kai"


@pytest.mark.parametrize(("name", "stage"), [("rnn", "the channel"), ("att-rnn", "the network")])
def test_seed_threads_and_progress(name, stage):
    def description(seed):
        shares.clear()
        model = train(name, seed=seed, labels="dev.tsv", progress=lambda *x: shares.append(x))
        model.save("model")
        return Path("model/model.json").read_text()

    shares = []
    torch.set_num_threads(2)
    assert description(1) == description(1) != description(2)
    assert torch.get_num_threads() == 1
    done = [share for shown, share in shares if shown == f"Training {stage}"]
    assert done == sorted(done)
    assert done[0] == 0 < max(share for share in done if share < 1) < done[-1] == 1


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("att-lsmt", {}, r"(?s)Did you mean att-lstm\?.*adaptive.*hmm\+rerank.*bpe-5000"),
        ("transformer", {"labels": ()}, "from labels alone"),
        ("csmt-style", {"modern": ()}, "no built-in word list"),
        ("hmm", {"modern": ()}, "running modern text"),
        ("rnn", {"modern": "list.txt"}, "running modern text"),
        ("hmm+rerank", {"labels": "words.csv"}, "labelled sentences to fit"),
    ],
)
def test_what_a_system_lacks_is_named_before_it_trains(name, options, message):
    stages = set()
    with pytest.raises(RespellError, match=message):
        train(name, progress=lambda stage, share: stages.add(stage), **options)
    assert stages <= {"Reading"}


def test_missing_software_is_named_with_its_fix(monkeypatch):
    train("att-rnn", labels="words.csv").save("model")
    monkeypatch.setenv("PATH", "")
    for package in ("subword_nmt", "kenlm"):
        monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(RespellError, match=r"(?s)kenlm, KenLM's lmplz.*\[papers\].*\./run respell"):
        train("rnn+rerank", text="absent.txt")
    with pytest.raises(RespellError, match=r"(?s)att-rnn needs .*subword-nmt.*\[nmt\]"):
        respell.load("model")


def test_an_interruption_leaves_no_files():
    def interrupt(stage, share):
        if stage == "Modelling the word list":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("csmt-style", progress=interrupt)
    assert not list(Path("tmp").glob("respell-*"))


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("labels.npz", Path.unlink, r"labels\.npz: the model is damaged"),
        ("labels.npz", (b"havs", b"hevs"), r"labels\.npz: the model is damaged"),
        ("model.json", (b"called", b"celled"), r"model\.json: the model is damaged"),
        ("model.json", (b"}", b""), r"model\.json: the model is damaged"),
        ("model.json", (b'"version": 1', b'"version": 2'), "format 2, from a newer respell"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(file, damage, message):
    train("lookup").save("model")
    path = Path("model", file)
    if callable(damage):
        damage(path)
    else:
        path.write_bytes(path.read_bytes().replace(*damage))
    with pytest.raises(RespellError, match=message):
        respell.load("model")


def test_a_part_of_another_version_gets_advice_for_a_model(monkeypatch):
    train("lookup").save("model")
    monkeypatch.setattr(base, "_LABELS", "labelled pairs 2")
    with pytest.raises(RespellError, match=r"(?s)labels\.npz: .*pairs 1.*train a new one"):
        respell.load("model")


def test_a_model_replaces_a_model_and_nothing_else():
    train("norma-style").save("model")
    loaded = respell.load("model")
    loaded.save("model")
    train("lookup").save("model")
    assert sorted(path.name for path in Path("model").iterdir()) == ["labels.npz", "model.json"]
    with pytest.raises(RespellError, match="here no longer"):
        loaded.save("copy")
    Path("model/notes.npz").touch()
    with pytest.raises(RespellError, match=r"holds notes\.npz"):
        train("lookup").save("model")


def test_the_core_install_imports_nothing_of_the_extra(root):
    script = (
        "import sys, respell, respell.cli.commands\n"
        "respell.train('de', model='lookup', labels='labels.tsv')\n"
        "print(*sys.modules)"
    )
    environment = os.environ | {"PYTHONPATH": str(root / "src")}
    modules = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert "respell.models.adaptive.model" in modules.split()
    assert not {"torch", "kenlm", "pynini", "subword_nmt"} & set(modules.split())


def test_a_listed_word_with_a_rare_letter_stays_in_the_lexicon():
    Path("rare.txt").write_text("\n".join([*WORDS, "łódźu"]), "utf-8")
    assert train("norma-style", "is", modern="rare.txt").normalize("łódźv") == "łódźu"


@pytest.mark.parametrize("name", sorted(path.stem for path in FORMAT_1.glob("*.json")))
def test_a_model_of_format_1_still_opens_and_answers_the_same(name):
    """Never write these again: a change that fails here needs a new format and a migration."""
    expected = json.loads((FORMAT_1 / f"{name}.json").read_bytes())
    assert respell.load(FORMAT_1 / name, threads=1).normalize(expected["old"]) == expected["new"]


def test_an_entry_with_several_forms_is_not_forced_to_the_last():
    entries = [Pair("dz", "das"), Pair("dz", "dass"), Pair("vnd", "und"), Pair("Vnd", "Und")]
    data = TrainingData(dictionary=entries)
    assert TextAdapter.of(data, "de", keeps_case=False).fixed == {"vnd": "und"}

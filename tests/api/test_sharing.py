"""What lies above the system, under threads and in copies. The systems here learn nothing."""

import copy
import errno
import io
import multiprocessing
import os
import pickle
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import respell
from respell.api.inference.predictor import Predictor
from respell.api.threads import forking, map_ahead, map_forked
from respell.documents.plain_text import PlainText
from respell.models.base import Alternative
from respell.models.predictions import Predictions
from respell.text.tokens import Tokenizer

WORDS = "vnd Vnd ſo haue ha-\nue xiij quod est enim mecum th' . , \n \n\n to morrow"


class Lettering:
    """Writes u for v."""

    language, caution = "en", None

    def __init__(self, threads=1):
        self.threads, self.calls = threads, []

    def normalize(self, sentences, joinable=None):
        raise AssertionError("a system that reads tables is given tables")

    read = normalize

    def frequency(self, word):
        return 0.0

    def read_table(self, table):
        self.calls.append((threading.get_ident(), self.threads))
        strings = [string.replace("v", "u") for string in table.strings]

        def alternatives(token):
            return (Alternative(table.text(token) + "e", 0.05),)

        return Predictions(strings, table.types, np.full(len(table), 0.9), alternatives)


def text_of(tokens, seed=0):
    return " ".join(random.Random(seed).choices(WORDS.split(" "), k=tokens))


def write_passages(path):
    # Passages are cut by their characters, so padding makes many of few tokens.
    text = text_of(4000).replace(".", "." + " " * 2500)
    if path.suffix == ".tsv":
        text = "".join(f"{token}\t{'x' * 150}\n" for token in text.split())
    path.write_text(text, encoding="utf-8")


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
FILES = [("a.txt", "same"), ("a.txt", "text"), ("a.txt", "jsonl"), ("a.tsv", "same")]


@on_linux
@pytest.mark.parametrize(("name", "to"), FILES)
def test_processes_write_what_one_thread_writes(tmp_path, name, to):
    write_passages(tmp_path / name)
    one, several, outputs = Lettering(), Lettering(3), [io.StringIO(), io.StringIO()]
    with forking():
        summaries = [
            respell.Model(system).normalize_file(tmp_path / name, output, to=to)
            for system, output in zip((one, several), outputs, strict=True)
        ]
    assert outputs[0].getvalue() == outputs[1].getvalue()
    assert summaries[0] == summaries[1]
    assert len(several.calls) < len(one.calls) / 2  # The others were made in other processes.


@on_linux
def test_alternatives_that_a_process_did_not_send_are_worked_out_again(tmp_path):
    write_passages(tmp_path / "a.txt")
    document = PlainText([(tmp_path / "a.txt").read_text("utf-8")], Tokenizer("en"))
    with forking():
        one, several = (list(Predictor(Lettering(n), "en").passages(document)) for n in (1, 2))
    assert list(several[-1][1]) == list(one[-1][1])
    assert any(prediction.alternatives for prediction in several[-1][1])


@on_linux
def test_a_process_that_dies_is_reported():
    with pytest.raises(respell.RespellError, match="worker process was ended"):
        list(map_forked(os._exit, [1, 1, 1], 2))


@on_linux
def test_no_more_processes_start_than_there_are_passages():
    document = PlainText([("Vnd ſo." + " " * 5000) * 150], Tokenizer("en"))
    with forking():
        passages = Predictor(Lettering(32), "en").passages(document)
        workers = [len(multiprocessing.active_children()) for _ in passages]
    assert 2 <= max(workers) < len(workers) < 32


INTERRUPTED = """
import os, signal
from respell.api.threads import map_forked

def interrupt():
    signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
os.register_at_fork(after_in_parent=interrupt, after_in_child=interrupt)
try:
    list(map_forked(abs, [1, 2], 2))
except KeyboardInterrupt:
    print("interrupted")
"""


@on_linux
def test_ctrl_c_while_the_processes_start_is_not_lost():
    command = [sys.executable, "-c", INTERRUPTED]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    assert (done.stdout, done.stderr) == ("interrupted\n", "")


@on_linux
def test_threads_step_in_where_processes_can_have_no_locks(monkeypatch):
    def no_lock(*arguments, **keywords):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("multiprocessing.synchronize.SemLock.__init__", no_lock)
    assert list(map_forked(abs, [-1, -2, -3], 2)) == [1, 2, 3]


@on_linux
def test_a_process_writes_past_the_progress_bar(monkeypatch, capfd):
    monkeypatch.setattr("sys.stderr", io.StringIO())
    list(map_forked(lambda note: print(note, file=sys.stderr), ["Compiling"], 2))
    assert capfd.readouterr().err == "Compiling\n"


@pytest.mark.parametrize(("name", "to"), FILES)
def test_threads_take_a_passage_each_and_write_what_one_writes(tmp_path, name, to):
    write_passages(tmp_path / name)
    outputs = [io.StringIO(), io.StringIO()]
    for system, output in zip((Lettering(), several := Lettering(3)), outputs, strict=True):
        respell.Model(system).normalize_file(tmp_path / name, output, to=to)
    assert outputs[0].getvalue() == outputs[1].getvalue()
    assert "und" in outputs[0].getvalue()
    in_workers = {threads for thread, threads in several.calls if thread != threading.get_ident()}
    assert in_workers == {1}
    assert several.threads == 3


def test_a_stream_is_read_only_a_little_ahead():
    numbers = iter(range(1000))
    squares = map_ahead(lambda number: number**2, numbers, 2)
    assert [next(squares) for _ in range(10)] == [number**2 for number in range(10)]
    assert next(numbers) < 20


def test_the_error_of_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_ahead(lambda number: 1 / number, [1, 2, 0, 3], 2))


def test_threads_that_share_a_model_keep_their_own_thresholds():
    jobs = [(text_of(300, seed), seed % 2) for seed in range(24)]
    expected = [respell.Model(Lettering()).normalize(x, min_confidence=p) for x, p in jobs]
    model = respell.Model(Lettering())
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda job: model.normalize(job[0], min_confidence=job[1]), jobs)
        assert list(results) == expected


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_used_model_is_copied_with_its_rules(tmp_path, clone):
    (rules := tmp_path / "rules.tsv").write_text("to morrow\ttomorrow\n")
    plain = respell.Model(Lettering())
    assert plain.normalize("vnd to morrow") == "und to morrow"
    model = plain.with_rules(overrides=rules)
    assert model.normalize("vnd to morrow") == "und tomorrow"
    rules.unlink()
    assert clone(model).normalize("vnd to morrow") == "und tomorrow"


def test_an_entry_of_many_tokens_can_be_pickled(tmp_path):
    (names := tmp_path / "names.txt").write_text("v " * 390)
    model = pickle.loads(pickle.dumps(respell.Model(Lettering()).with_rules(protect=names)))
    assert model.normalize("v " * 390 + "vnd") == "v " * 390 + "und"


def test_unknown_letters_are_reported_once_for_all_files(tmp_path, caplog):
    (tmp_path / "old").mkdir()
    for name in ("a.txt", "b.txt"):
        (tmp_path / "old" / name).write_text("ba\ue001e la\ue001 \ueec4 o\ue002 no\ue003", "utf-8")
    (names := tmp_path / "names.txt").write_text("no\ue003", "utf-8")
    respell.Model(system := Lettering()).normalize_files(tmp_path / "old", tmp_path / "new")
    assert not caplog.messages
    system.caution = "of a pack"
    model = respell.Model(system).with_rules(protect=names)
    model.normalize_files(tmp_path / "old", tmp_path / "new")
    (message,) = caplog.messages
    assert message.splitlines()[:-1] == [
        "the text has 2 letters that respell does not know:",
        "  U+E001, 4 times, as in ba<U+E001>e",
        "  U+E002, 2 times, as in o<U+E002>",
    ]

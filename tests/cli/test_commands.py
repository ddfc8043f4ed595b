"""The command and the API from end to end, with a really trained model."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, suppress
from pathlib import Path

import pytest

import respell
from respell.cli.main import main

MODERN = """\
We have a very good house under the hill. You must leave us until the evening.
They never give up, and we love them. Come over the river, and bring us every book.
The silver river is under the heaven. We believe you have seen the house.
"""
COMMAND = [sys.executable, "-m", "respell"]
TRAIN = "train --lang qaa --text old.txt old.tsv --labels labels.tsv words.csv --modern modern.txt"


def old(text):
    return text.replace("v", "u").replace(" u", " v").replace("ing", "yng")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    words = MODERN.splitlines()[0].replace(".", " .").split()
    files = {
        "modern.txt": MODERN * 5,
        "old.txt": old(MODERN),
        "old.tsv": "We\nloue\nthe\nriuer\n.\n\nyclept\n",
        "labels.tsv": "".join(f"{old(f' {word}').strip()}\t{word}\n" for word in words),
        "words.csv": "old,new\nyclept,called\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    with chdir(folder):
        assert main(f"{TRAIN} -o model --threads 1".split()) == 0
    return folder


@pytest.fixture
def run(trained, tmp_path, monkeypatch, capsys):
    """Run a command in a copy of the trained folder; return its status, output and errors."""
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(command):
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_text_is_normalized(run):
    assert run("normalize old.txt -m model") == (0, MODERN, "")


def test_several_files_go_into_a_folder_and_are_scored(run):
    assert run("normalize old.txt old.tsv labels.tsv -m model -o new") == (0, "", "")
    assert Path("new/old.txt").read_text() == MODERN
    assert Path("new/old.tsv").read_text() == (
        "We\tWe\nloue\tlove\nthe\tthe\nriuer\triver\n.\t.\n\nyclept\tcalled\n"
    )
    assert json.loads(run("evaluate labels.tsv new/labels.tsv --json")[1])["accuracy"] == 100
    assert "McNemar" in run("evaluate labels.tsv new/labels.tsv --against labels.tsv")[1]


def test_patterns_that_the_shell_left_are_expanded(run):
    Path("old [2].txt").write_text("loue\n")
    assert run("normalize old*.txt -m model") == (0, "love\n" + MODERN, "")
    assert "*.doc: there is no such file" in run("normalize *.doc -m model")[2]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("normalize {} -m model", "My Letters/letter no 1.txt"),
        ("normalize old.tsv {} old.txt -m model", "old.txt copy"),
        ("train --lang de --labels {} -o new", "my labels.tsv"),
    ],
)
def test_a_name_with_spaces_is_told_to_take_quotes(run, command, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("loue\n")
    status, _, errors = run(command.format(name))
    assert status == 1
    assert f'Put it in quotes: "{name}"' in errors


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ("words.csv --column old -o new.xlsx", "new.xlsx has the format of words.csv"),
        ("old.txt -o new.DOCX", "new.DOCX has the format of old.txt"),
        ("old.txt -o new.html", "--to html"),
        ("old.txt -o new.pdf", "new.pdf"),
        ("old.xml -o new.txt", "--to text"),
        ("old.xml --to text -o new.xml", "new.xml is what --to text writes"),
        ("old.txt --to html -o new.html", None),
        ("old.xml --to text -o new.txt", None),
        ("old.tsv -o new.txt", None),
        ("old.txt -o new.out", None),
        ("old.txt old.xml -o new", None),
    ],
)
def test_an_outputs_name_that_promises_another_format_gets_a_warning(run, arguments, warning):
    Path("old.xml").write_text("<TEI><text><body><p>loue</p></body></text></TEI>")
    status, _, errors = run(f"normalize {arguments} -m model")
    assert status == 0
    assert warning in errors if warning else not errors


def test_every_listed_language_has_a_name(run):
    table, _, names = run("languages")[1].partition("Names:")
    codes = {line.split()[0] for line in table.splitlines()[1:]}
    assert set(re.findall(r"\((\w+)\)", names)) == codes
    assert "Ancient Greek (grc)" in names


def test_the_named_encoding_holds_for_text_and_rules(run):
    Path("a.txt").write_text("Grüße hauß\n", "cp850")
    Path("o.tsv").write_text("hauß\tHäuser\nGrüße\tGrüße\n", "cp850")
    command = "normalize a.txt -m model --overrides o.tsv --encoding"
    assert run(f"{command} cp850") == (0, "Grüße Häuser\n", "")
    assert "no encoding 'dos'" in run(f"{command} dos")[2]


def test_min_confidence_goes_by_the_reported_confidence(run):
    def records(options):
        output = run(f"normalize old.txt -m model --to jsonl {options}")[1]
        return list(map(json.loads, output.splitlines()))

    free = records("")
    threshold = min(each["confidence"] for each in free if each["word"] != each["token"]) + 5e-4
    held = records(f"--min-confidence {min(threshold, 1)}")
    assert held != free
    assert [each["word"] for each in held] == [
        each["word" if each["confidence"] >= threshold else "token"] for each in free
    ]


def test_the_api_gives_the_model_of_the_command(run):
    shares = []
    model = respell.train(
        "qaa",
        text=["old.txt", "old.tsv"],
        labels=["labels.tsv", "words.csv"],
        modern="modern.txt",
        progress=lambda stage, share: shares.append(share),
    )
    tokens = [old(MODERN).split()]
    assert model.normalize_tokens(tokens) == respell.load("model").normalize_tokens(tokens)
    assert (min(shares), max(shares)) == (0, 1)


def test_training_warns_of_a_tiny_lexicon_and_goes_on_after_a_bad_file(run):
    Path("bad.pdf").write_text("%PDF-1.4")
    status, _, errors = run(f"{TRAIN} --text bad.pdf -o again --threads 1")
    assert (status, respell.load("again").language) == (1, "qaa")
    assert "bad.pdf: this is a PDF" in errors
    assert "warning: too few modern words" in errors


def test_a_language_code_alone_is_enough_and_a_bad_file_is_left_out(run):
    Path("is.txt").write_text("Hann uar ekki heima, og hún uar þar.\n" * 3, "utf-8")
    Path("bad.xml").write_text("<TEI><text><p>uar")
    status, output, errors = run("normalize bad.xml is.txt --lang isl")
    assert (status, errors.count("bad.xml, line 1")) == (1, 1)
    assert output.startswith("Hann var ekki heima, og hún var þar.\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --lang de -o new", "--text"),
        ("train --lang fo --text old.txt -o new", " de el en "),
        ("train --lang ja --text old.txt --modern modern.txt -o new", "without spaces"),
        ("train --lang de --text absent.txt -o new", "absent.txt: there is no such file"),
        ("train --lang de --labels old.txt -o new", "old.txt, line 1"),
        ("train --lang de --text old.txt --threads 0 -o new", "threads"),
        ("train --lang de --text old.txt -o .", "current folder"),
        ("train --lang de --text old.txt -o old.txt", "old.txt: this is a file"),
        ("train --lang German --text old.txt -o new", "Write de for German."),
        ("normalize old.txt --lang english", "Write en for English."),
        ("normalize absent.txt --lang english", "absent.txt: there is no such file"),
        ("languages Czech", "Write cs for Czech."),
        ("normalize old.txt", "-m/--model --lang"),
        ("normalize old.txt -m absent", "absent"),
        ("normalize old.txt absent.txt -m model -o new", "absent.txt"),
        ("normalize old.txt -m model -o old.txt", "is an input"),
        ("normalize old.txt old.tsv -m model -o .", "is an input"),
        ("normalize old.txt -m model -o model/model.json", "is an input"),
        ("normalize old.txt old.tsv -m model -o words.csv", "not a folder"),
        ("normalize old.txt -m model --min-confidence 80", "from 0 to 1"),
        ("evaluate labels.tsv words.csv", "words.csv, line 2"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(run, command, message):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = files()
    status, output, errors = run(command)
    assert status in (1, 2)
    assert (output, files()) == ("", before)
    assert message in errors


def test_a_damaged_model_is_refused(run):
    largest = max(Path("model").iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:100])
    status, _, errors = run("normalize old.txt -m model")
    assert status == 1
    assert "damaged" in errors


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "train", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--labels" in result.stdout
    assert not {"numpy", "numba", "rich", "regex"} & set(result.stderr.split())


def test_version(run):
    assert run("--version") == (0, f"respell {respell.__version__}\n", "")


def test_a_closed_pipe_ends_the_command_quietly(run):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "evaluate", "labels.tsv", "labels.tsv"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interruption_leaves_no_traceback_and_no_output(run, stop, status):
    os.mkfifo("pipe")
    before = set(Path().iterdir())
    process = subprocess.Popen(
        [*COMMAND, "normalize", "pipe", "-m", "model", "-o", "new.txt"],
        stderr=subprocess.PIPE,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with Path("pipe").open("w"):  # This returns once the command is reading.
        process.send_signal(stop)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert b"Traceback" not in errors
    assert set(Path().iterdir()) == before


def test_progress_is_shown_on_a_terminal(run):
    screen, terminal = os.openpty()
    command = [*COMMAND, "normalize", "old.txt", "-m", "model", "-o", "new.txt"]
    process = subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux reports a terminal's end as an error.
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert process.wait() == 0
    assert b"old.txt: " in shown


def test_normalizing_with_a_saved_model_imports_no_library_that_it_has_no_use_for():
    code = "import sys, respell.cli.commands, respell.api.model; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    slow = {"flask", "langcodes", "openpyxl", "pandas", "rich", "simplemma", "torch", "wordfreq"}
    assert slow.isdisjoint(imported)

"""Run the manual's examples, and hold what they print against the pages.

A `console` block is run, in a fresh copy of examples/ for each page. An `sh` block is not.
"""

import doctest
import io
import json
import re
import shlex
import shutil
import socketserver
import subprocess
import textwrap
import webbrowser
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import openpyxl
import pytest

from respell.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]
WITH_COMMANDS = [page for page in PAGES if "```console" in page.read_text("utf-8")]
COMMAND = re.compile(r"(?m)^\$ (.*)\n((?:(?!\$ |```).*\n)*)")
PROBABILITY = re.compile(r"\b([01]\.\d{2,3})\b")
# Processors differ in the last digits of a sum, which can tip a rounding.
TOLERANCE = 0.011
FIRST_RUN_NOTE = re.compile(r"(?m)^respell: .* for this machine.* once\n")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run(command):
    """Return what a command leaves on a terminal. respell runs in this process, which is quick."""
    piped, shown = io.StringIO(), Terminal()
    if command.startswith("respell "):
        first, _, command = command.partition(" | ")
        with redirect_stdout(piped if command else shown), redirect_stderr(shown):
            try:
                main(shlex.split(first)[1:])
            except SystemExit as exit:
                assert not exit.code, shown.getvalue()  # noqa: PT017
    if command:
        options = {"input": piped.getvalue(), "stdout": subprocess.PIPE, "encoding": "utf-8"}
        shown.write(subprocess.run(command, shell=True, check=True, **options).stdout)
    text = re.sub(r"127\.0\.0\.1:\S+", "127.0.0.1:PORT/KEY/", shown.getvalue())
    lines = textwrap.dedent(FIRST_RUN_NOTE.sub("", text)).splitlines()
    return "".join(f"{line}\n" for line in lines if line)


def is_same(printed, shown):
    ours, theirs = PROBABILITY.split(printed), PROBABILITY.split(shown)
    numbers = [[float(number) for number in pieces[1::2]] for pieces in (ours, theirs)]
    return ours[::2] == theirs[::2] and numbers[0] == pytest.approx(numbers[1], abs=TOLERANCE)


def correct_in_the_editor(_server, **_):
    """Leave the file that the reader's click leaves. tests/editor has the browser's side."""
    lines = {"format": "respell corrections", "version": 1}, {"old": "Munday", "modern": "Monday"}
    Path("respell-corrections.jsonl").write_text("".join(json.dumps(one) + "\n" for one in lines))


def answer_the_sheet(page):
    """Give the answers of the page's table, in the rows that have its suggestions."""
    table = page.partition("| word | suggestion |")[2].partition("\n\n")[0].splitlines()[2:]
    book = openpyxl.load_workbook("review.xlsx")
    rows = {(row[0].value, row[1].value): row for row in book.active.iter_rows(min_row=2)}
    for line in table:
        word, suggestion, checked, correction = (cell.strip() for cell in line.split("|")[1:5])
        row = rows[word, suggestion]
        row[2].value, row[3].value = checked or None, correction or None
    book.save("review.xlsx")


@pytest.fixture
def practice(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))
    monkeypatch.setenv("TTY_COMPATIBLE", "0")  # The progress bar leaves nothing behind.
    monkeypatch.setattr(webbrowser, "open", lambda address: True)
    monkeypatch.setattr(socketserver.BaseServer, "serve_forever", correct_in_the_editor)
    return tmp_path


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.stem)
def test_a_page_shows_what_its_commands_print(page, practice, monkeypatch, hold_against):
    if page.parent == ROOT:
        monkeypatch.chdir(practice)
    text = page.read_text("utf-8")

    def with_real_output(example):
        command, shown = example.groups()
        printed = run(command)
        if command.endswith("-o review.xlsx"):
            answer_the_sheet(text)
        return f"$ {command}\n{shown if is_same(printed, shown) else printed}"

    hold_against(page, COMMAND.sub(with_real_output, text))


def test_the_apis_page_shows_what_python_prints(practice):
    examples = re.findall(r"(?s)```pycon\n(.*?)```", (ROOT / "docs/reference/api.md").read_text())
    session = doctest.DocTestParser().get_doctest("".join(examples), {}, "api.md", None, None)
    outcome = doctest.DocTestRunner().run(session)
    assert outcome.attempted
    assert not outcome.failed

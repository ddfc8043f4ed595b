"""A user's own pack, and the mistakes that are made with one."""

from pathlib import Path

import pytest

from respell.api.packs import build_pack
from respell.cli.main import main

NORMALIZE = "normalize old/a.txt --lang qaa --pack old/own.pack"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    texts = {"modern": "The king sent a book unto his son.\n" * 5, "old": "He sent it vnto him.\n"}
    for folder, text in texts.items():
        Path(folder).mkdir()
        Path(folder, "a.txt").write_text(text)

    def run(command):
        return main(command.split()), *capsys.readouterr()

    status, _, said = run("pack --lang qaa --modern modern -o old/own.pack")
    assert status == 0
    assert "too few modern words" in said
    return run


@pytest.mark.parametrize(
    ("command", "output"),
    [(NORMALIZE, "old/own.pack"), ("pack --lang qaa --modern modern", "modern/a.txt")],
)
def test_no_input_is_overwritten(run, command, output):
    before = Path(output).read_bytes()
    status, _, said = run(f"{command} -o {output}")
    assert status == 1
    assert "would be overwritten" in said
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("command", ["normalize old", "train --text old"])
def test_a_pack_among_the_documents_is_not_taken_for_one(run, command):
    status, _, said = run(f"{command} --lang qaa --pack old/own.pack -o new")
    assert status == 0
    assert "own.pack" not in said


def test_modern_text_without_a_word_makes_no_pack(run):
    Path("numbers.txt").write_text("12 13 14 .\n")
    status, _, said = run("pack --lang qaa --modern numbers.txt -o empty.pack")
    assert status == 1
    assert "numbers.txt: found no modern words" in said
    assert not Path("empty.pack").exists()


@pytest.mark.parametrize("name", ["arrays.bin", "model.json"])
def test_a_damaged_cache_is_prepared_again(run, monkeypatch, tmp_path, name):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")
    _, expected, _ = run(NORMALIZE)
    (file,) = Path("cache").rglob(name)
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[::-1]):
        file.write_bytes(damaged)
        status, output, said = run(NORMALIZE)
        assert (status, output) == (0, expected)
        assert "Preparing" in said
    assert "Preparing" not in run(NORMALIZE)[2]


def test_a_cache_that_cannot_be_written_only_costs_time(run, monkeypatch, tmp_path):
    _, expected, _ = run(NORMALIZE)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "modern/a.txt")
    status, output, said = run(NORMALIZE)
    assert (status, output) == (0, expected)
    assert "the next run will prepare it again" in said


@pytest.mark.parametrize(
    ("options", "fix"),
    [("--lang de --pack de", "need only --lang"), ("--lang la --no-pack", "without --no-pack")],
)
def test_a_mistaken_option_is_told_how_to_mend_it(run, options, fix):
    status, _, said = run(f"normalize old/a.txt {options}")
    assert status == 1
    assert fix in said


def test_rules_are_shown_on_wordfreqs_words_where_the_modern_text_is_short(tmp_path):
    (tmp_path / "modern.txt").write_text("We wait, and we wait, and we wait.\n")
    (tmp_path / "rules.tsv").write_text("th\tþ\t1\n")
    pack = build_pack(
        "en", tmp_path / "en.pack", [tmp_path / "modern.txt"], [], [tmp_path / "rules.tsv"]
    )
    assert ("þat", "that") in {(old, modern) for old, modern, _ in pack.edits}

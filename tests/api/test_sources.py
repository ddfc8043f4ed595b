import pytest

from respell import RespellError
from respell.api import sources


def test_each_file_goes_where_it_belongs(tmp_path, caplog):
    files = {
        "text.txt": "Vn-\nser Herr. Amen",
        "context.tsv": "Vnd\tUnd\n.\t.\n",
        "words.csv": "thun,thun\nſeyn,sein\nThun,tun\n",
        "dev.tsv": "vns\tuns\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    text, context, words, dev = (tmp_path / name for name in files)
    data = sources.read_training_data("de", [text], [context, words], dev)
    assert data.unlabelled == [["Vnser", "Herr", "."], ["Amen"]]
    assert data.labelled == [[("Vnd", "Und"), (".", ".")]]
    assert data.dev == [[("vns", "uns")]]
    assert data.dictionary == [("Thun", "tun"), ("ſeyn", "sein")]
    assert "line 1: overruled by a later entry" in caplog.text


def test_entries_that_plain_text_never_matches_are_reported(tmp_path, caplog):
    (tmp_path / "words.tsv").write_text("&\tand\nwch.\twhich\nlou'd\tloved\nto day\ttoday\n")
    data = sources.read_training_data("en", [], [tmp_path / "words.tsv"], None)
    assert len(data.dictionary) == 4
    assert "line 2: several tokens in plain text" in caplog.text


def test_long_text_is_sampled_evenly(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_TRAINING_TOKENS", 30)
    (tmp_path / "text.txt").write_text("\n\n".join(map(str, range(100))))
    data = sources.read_training_data("de", [tmp_path / "text.txt"], [], None)
    assert data.unlabelled == [[str(number)] for number in range(0, 100, 4)]


def test_a_text_that_fails_halfway_contributes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_TRAINING_TOKENS", 30)
    (tmp_path / "1.txt").write_text("eins\n\nzwei")
    (tmp_path / "2.txt").write_bytes(f"{'x' * 200} wort\n\n".encode() * 3000 + b"\0")
    (tmp_path / "3.txt").write_text("drei")
    errors = []
    data = sources.read_training_data("de", [tmp_path], [], None, on_error=errors.append)
    assert data.unlabelled == [["eins"], ["zwei"], ["drei"]]
    assert [error.path.name for error in errors] == ["2.txt"]
    with pytest.raises(RespellError, match="binary"):
        sources.read_training_data("de", [tmp_path], [], None)

import bz2
import gzip
import io
import lzma
import os
import re
import subprocess
import sys
import unicodedata
import zipfile
from pathlib import Path

import chardet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from respell import files
from respell.errors import RespellError
from respell.files import (
    atomic_folder,
    atomic_write,
    file_identity,
    read_lines,
    read_text,
    split_lines,
)

LINES = ["Größe für „alle“", "", "Ärger"]


def archive(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        for name, text in members.items():
            file.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


def lines_of(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    return list(read_lines(tmp_path / "file"))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac-roman"],
)
def test_encodings_and_line_endings_read_alike(tmp_path, encoding, ending):
    assert lines_of(tmp_path, ending.join(LINES).encode(encoding)) == LINES


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "não põe a mão, três irmãs à mesa"),
        ("cp1252", "þú átt að fá það"),
        ("cp1252", "café"),
        ("cp1250", "előtt fűz között első ősz kör"),
        ("cp1250", "čas žena šola človek noč"),
        ("cp1251", "старый город на реке"),
        ("cp1253", "ένας καλός λόγος για όλους"),
        ("iso8859-2", "Przyszedł wieczór, słońce zaszło, a świętą księgę położono na ławie."),
        ("koi8-r", "старый город на реке"),
        ("cp850", "Größe für alle Bürger, und schöne Grüße"),
        ("cp1254", "ışık dağ güneş kapı çocuk üç için"),
    ],
)
def test_8_bit_encodings_are_told_apart(tmp_path, encoding, text):
    assert lines_of(tmp_path, f"{text}\n".encode(encoding)) == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late_or_last(tmp_path, encoding):
    assert lines_of(tmp_path, ("plain\n" * 100_000 + "café").encode(encoding))[-1] == "café"


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("ISO-8859-2", "iso8859-2", "žena"),
        ("koi8-r", "koi8-r", "город"),
        ("ISO-8859-1", "cp1252", "„für“"),
        ("ISO-8859-1", "utf-8", "für"),
        ("UTF-8", "cp1252", "für"),
        ("UTF-16", "utf-8", "für"),
        ("hex", "cp1252", "für"),
        ("unheard-of", "cp1252", "für"),
    ],
)
def test_an_xml_declaration_is_believed_if_the_bytes_agree(tmp_path, declared, encoding, text):
    lines = [f"<?xml version='1.0' encoding='{declared}'?>", f"<p>{text}</p>"]
    assert lines_of(tmp_path, "\n".join(lines).encode(encoding)) == lines


@pytest.mark.parametrize(
    ("text", "saved"),
    [
        ("Ørsted", "cp850"),
        ("Ørsted", "utf-8"),
        ("Ørsted", "utf-16"),
        ("<?xml version='1.0' encoding='koi8-r'?><p>город</p>", "koi8-r"),
        ("<?xml version='1.0' encoding='iso-8859-2'?>" + " " * 300_000 + "<p>ą</p>", "iso8859-2"),
    ],
    ids=range(5),
)
def test_a_named_encoding_is_for_files_that_do_not_show_their_own(tmp_path, text, saved):
    (tmp_path / "file").write_text(text, saved)
    assert "".join(read_text(tmp_path / "file", "cp850")) == text


def test_a_stray_byte_is_found_once_the_encoding_is_named(tmp_path):
    (tmp_path / "file").write_bytes("ſo\nſehr\n".encode() + b"f\xfcr\n")
    with pytest.raises(RespellError, match="line 3: the byte 0xFC"):
        list(read_text(tmp_path / "file", "utf-8"))


def test_a_character_may_straddle_two_blocks(tmp_path):
    text = "a" * ((1 << 18) - 1) + "ſo"
    assert lines_of(tmp_path, text.encode()) == [text]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.text("ab \n<\ufeff\x01éÃ©ſя€", min_size=1, max_size=12),
    st.sampled_from(["utf-8", "utf-16-le", "cp1252", "koi8-r"]),
)
def test_what_is_taken_for_utf8_unasked_is_utf8_to_chardet(text, encoding):
    sample = text.encode(encoding, "ignore")
    assert not files._is_plain_utf8(sample) or chardet.detect(sample)["encoding"] == "utf-8"


def test_lines_are_composed(tmp_path):
    assert lines_of(tmp_path, unicodedata.normalize("NFD", "für").encode()) == ["für"]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_recognized_and_truncation_named(tmp_path, compress):
    packed = compress("\n".join(LINES).encode())
    assert lines_of(tmp_path, packed) == LINES
    with pytest.raises(RespellError, match="truncated or damaged"):
        lines_of(tmp_path, packed[:-9])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7\n", "a PDF file"),
        (b"\r\n%PDF-1.4", "a PDF file"),
        (b"{\\rtf1\\ansi", "Word .RTF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Word"),
        (archive({"[Content_Types].xml": "", "word/document.xml": ""}), r"Word file \(.docx"),
        (archive({"mimetype": "application/vnd.oasis.opendocument.text"}), ".odt"),
        (archive({"xl/workbook.xml": ""}), "Excel workbook"),
        (archive({"page/1.xml": ""}), "zip archive, not text\nUnpack"),
        (b"GIF89a", "an image"),
        (bytes(range(256)), "binary"),
        (b"one short line.\0", "binary"),
        (b"\xef\xbb\xbfword\ncut\0\n", "line 2: .*binary"),
        ("ſo ſ".encode()[:-1], "middle of a character"),
    ],
)
def test_what_is_not_text_is_named(tmp_path, content, message):
    with pytest.raises(RespellError, match=message):
        lines_of(tmp_path, content)


def test_missing_files_and_folders_are_named(tmp_path):
    with pytest.raises(RespellError, match="no such file"):
        list(read_lines(tmp_path / "absent"))
    with pytest.raises(RespellError, match="a folder"):
        list(read_lines(tmp_path))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("a\r\n", max_size=4)))
def test_lines_do_not_depend_on_where_pieces_end(pieces):
    expected = re.findall(r"([^\r\n]*)(?:\r\n?|\n|(?<=a)\Z)", "".join(pieces).rstrip("a"))
    last = re.search(r"a+\Z", "".join(pieces))
    assert list(split_lines(iter(pieces))) == expected + ([last[0]] if last else [])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(TypeError), atomic_write(tmp_path / "out") as file:
        file.writelines(["new", 1])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_a_write_keeps_permissions_links_and_line_endings(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with atomic_write(tmp_path / "link") as file:
        file.write("ſ\r\n")
    assert (tmp_path / "real").read_bytes() == "ſ\r\n".encode()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(tmp_path / "pipe") as file:
        file.write("through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    for name in ("first", "second"):
        with atomic_folder(tmp_path / "model") as folder:
            (folder / name).touch()
    with pytest.raises(FileNotFoundError), atomic_folder(tmp_path / "model") as folder:
        (folder / "no" / "third").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "second"]


def killed_in(code, folder):
    program = f"import os, pathlib\nfrom respell.files import *\n{code}"
    assert subprocess.run([sys.executable, "-c", program], cwd=folder).returncode == 9


def test_the_drafts_of_a_killed_run_are_cleared_and_those_of_a_live_one_are_not(tmp_path):
    with atomic_write(tmp_path / "live") as live:
        killed_in("with atomic_write('dead'): os._exit(9)", tmp_path)
        assert len(list(tmp_path.glob(".*.partial"))) == 2
        with atomic_write(tmp_path / "next"):
            live.write("whole")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["live", "next"]
    assert (tmp_path / "live").read_text() == "whole"


def test_a_folder_that_had_stepped_aside_for_a_killed_run_comes_back(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights").touch()
    die_after_renaming = "pathlib.Path.rename = lambda a, b: (os.rename(a, b), os._exit(9))"
    killed_in(f"{die_after_renaming}\nwith atomic_folder('model'): pass", tmp_path)
    assert not (tmp_path / "model").exists()
    with atomic_write(tmp_path / "next"):
        pass
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "next", "weights"]


def test_files_without_inodes_are_told_apart(tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to("a")
    monkeypatch.setattr(Path, "stat", lambda _, **__: os.stat_result([0] * 10))
    a, b, link = (file_identity(tmp_path / name) for name in ("a", "b", "link"))
    monkeypatch.undo()
    assert a == link != b

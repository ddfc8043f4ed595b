"""CSV, TSV and JSON Lines files with a column of text. csv and json are the oracles."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from respell.api.sources import read_training_data
from respell.documents.delimited import split
from respell.documents.registry import Options
from respell.errors import RespellError

OLD = [
    ["id", "writer", "Text", "price"],
    ["007", "Ione haue", 'I haue "your" booke; and, loue it', "1.50"],
    ["008", "", "", ""],
    ["009", "a\nb", " I be-\r\nleeue my selfe\n\nvs ", "-3"],
    ["010", "x", "my", "=A1"],
    ["011", "x", "selfe be-", ""],
    ["012", "x", "leeue", ""],
]
MODERN = [
    "Text_norm",
    'I have "your" book; and, love it',
    "",
    " I be-\r\nlieve myself\n\nus ",
    *("my", "self be-", "leeue"),
]
NEW = [[*row[:3], modern, row[3]] for row, modern in zip(OLD, MODERN, strict=True)]


def saved(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def read(path):
    return path.read_bytes().decode()


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
def test_the_modern_column_follows_the_old_one(convert, name, separator, quoting):
    dialect = {"delimiter": separator, "quoting": quoting}
    assert read(convert(name, saved(OLD, **dialect), columns="TEXT")) == saved(NEW, **dialect)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text('a ,"\r\n', max_size=4), min_size=2, max_size=3), max_size=4),
    st.integers(1, 9),
)
def test_cells_are_those_of_the_csv_module_wherever_pieces_end(rows, size):
    text = saved(rows)
    lines = list(split((text[at : at + size] for at in range(0, len(text), size)), ",", "a"))
    assert [[field.cell.text for field in line.fields] for line in lines] == rows
    assert "".join(",".join(x.source for x in line.fields) + line.ending for line in lines) == text


@pytest.mark.parametrize(
    ("name", "old", "columns", "new"),
    [
        ("a.csv", "Text;\n;\nid;text\n1;vs", "text", "Text;;\n;;\nid;text;text_norm\n1;vs;us"),
        ("a.csv", "sep=;\nid;text\n1;vs\n", "text", "sep=;\nid;text;text_norm\n1;vs;us\n"),
        (
            "a.csv",
            "a,b\nvs,haue\n\nvs\n",
            ["b", "a"],
            "a,a_norm,b,b_norm\nvs,us,haue,have\n\nvs,us\n",
        ),
        ("a.csv", "1,vs\n2,haue\n", "2", "1,vs,us\n2,haue,have\n"),
        ("a.csv", "Old-Text\nvs, vs\n", "old text", 'Old-Text;Old-Text_norm\nvs, vs;"us, us"\n'),
        ("a.csv", "t,t_norm\nvs,we\nvs,\nvs", "t", "t,t_norm\nvs,we\nvs,us\nvs,us"),
        ("a.csv", "n,t\n1,vs\nn,t\n", "t", "n,t,t_norm\n1,vs,us\nn,t,t_norm\n"),
        (
            "a.csv",
            "n,t\n1,formula\n2,- vs\n3,-5",
            "t",
            "n,t,t_norm\n1,formula,'=formula\n2,- vs,'- us\n3,-5,-5",
        ),
        ("a.tsv", 'n\tt\n1\t"vs\n2\tvs"\n', "t", 'n\tt\tt_norm\n1\t"vs\t"us\n2\tvs"\tus"\n'),
        ("a.csv", "\ufeffn,t\n1,vs", "t", "\ufeffn,t,t_norm\n1,vs,us"),
        ("a.csv", "n,t\n1,vs".encode("utf-16"), "t", "\ufeffn,t,t_norm\n1,vs,us"),
        ("a.txt", "Text\nI haue, it", "text", "Text\nI have, it"),
    ],
)
def test_tables_as_people_make_them(convert, name, old, columns, new):
    assert read(convert(name, old, columns=columns)) == new


def test_no_word_runs_over_cells_as_it_would_over_a_page_number(convert):
    output = convert("a.csv", "n,t\n1,be-\n2,12\n3,leeue\n", columns="t")
    assert read(output) == "n,t,t_norm\n1,be-,be-\n2,12,12\n3,leeue,leeue\n"


def test_long_tables_and_long_cells_keep_their_rows(convert):
    old = [
        ["n", "t"],
        *([str(n), "I haue it. " * (9000 if n == 7 else n % 5)] for n in range(4000)),
    ]
    new = [[n, text, text.replace("haue", "have")] for n, text in old[1:]]
    assert read(convert("a.csv", saved(old), columns="t")) == saved([["n", "t", "t_norm"], *new])


def test_views_tell_where_a_word_stands(convert):
    text = saved(OLD)
    words = map(json.loads, read(convert("a.csv", text, columns="text", to="jsonl")).splitlines())
    for word in words:
        assert text[word["start"] : word["end"]].replace('""', '"') == word["token"]
        assert text.count("\n", 0, word["start"]) + 1 == word["line"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "id\ttext\n1\thaue\n2\tgiue\n"),
        ("a.tsv", "id\ttext\nolde\thaue\n"),
        ("a.tsv", "My letters\n\nid\ttext\nB-1\tI haue your letter\n"),
        ("a.tsv", "text\tid\nI haue your letter\t1\n"),
        ("a.tsv", "id\ttext\tmodern\n1\tI haue it\tI have it\n"),
        ("a.tsv", "id;text\n1;haue\n"),
        ("a.txt", "id\ttext\n" + "a\thaue\n" * 3),
        ("a.csv", "id, text\n1, I haue it\n"),
        ("a.txt", '{"id": "olde", "text": "haue"}'),
    ],
)
def test_without_a_column_a_table_is_refused(convert, name, content):
    with pytest.raises(RespellError, match=r"(?s)columns are.*'text'.*--column") as refusal:
        convert(name, content)
    assert "'id'" in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "content", "columns", "message"),
    [
        ("a.tsv", "doc_id\tbody\nolde\thaue\n", (), "'doc_id', 'body'"),
        ("a.tsv", "1\thaue\n2\tgiue\n", (), "--column 2"),
        ("a.tsv", "Doe\tI haue it\nRoe\tGiue vs leaue\n", (), "--column 2"),
        ("a.csv", "id,body\n1,a\n", "text", "no column 'text'. Its columns are 'id', 'body'"),
        ("a.csv", "id,body\n1,a\n", ["body", "title"], "no column 'title'"),
        ("a.csv", "id,t\n1,a\n2,b, c\n", "t", "line 3: the row has 3 cells"),
        ("a.csv", 'id,t\n1,a\n2,"b\n', "t", "line 3: a quoted cell is not closed"),
        ("a.csv", 'id,t\n1,"' + "a" * 11_000_000, "t", "line 2: .* limit"),
        ("a.jsonl", '{"a": 1}\n{"b": 2}', "t", "no column 't'. Its columns are 'a', 'b'"),
        ("a.jsonl", '{"t": "a"}\n{"t": "b', "t", "line 2: .* unterminated string"),
        ("a.jsonl", '{"t": "a"}\n' + "[" * 100_000, "t", "line 2: .* nested"),
        ("a.json", '[{"t": "a"}]', "t", "line 1: .* no object\n.*jq"),
    ],
    ids=range(12),
)
def test_a_bad_table_is_named(convert, tmp_path, name, content, columns, message):
    with pytest.raises(RespellError, match=message):
        convert(name, content, columns=columns)
    assert not (tmp_path / f"new-{name}").exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            '{"Text": "vs\\n\\"vs\\"", "n": 1.50}',
            '{"Text": "vs\\n\\"vs\\"", "Text_norm": "us\\n\\"us\\"", "n": 1.50}',
        ),
        (
            '{"a":{"text":"vs"},"text":"vs ü"}\r\n\r\n',
            '{"a":{"text":"vs"},"text":"vs ü","text_norm":"us ü"}\r\n\r\n',
        ),
        (
            '{"text":"vs \\u00fc"}\n{}\n{"n":1}',
            '{"text":"vs \\u00fc","text_norm":"us \\u00fc"}\n{}\n{"n":1}',
        ),
        (
            '{"text":null}\n{"text":1e2}',
            '{"text":null,"text_norm":null}\n{"text":1e2,"text_norm":1e2}',
        ),
        ('{"text":["vs",""]}', '{"text":["vs",""],"text_norm":["us", ""]}'),
        ('{"text":"vs \\ud83d"}', '{"text":"vs \\ud83d","text_norm":"us \\ufffd"}'),
        ('{"text_norm":"","text":"vs"}', '{"text_norm":"us","text":"vs"}'),
        ('{"text":"vs","text_norm":"we"}', '{"text":"vs","text_norm":"we"}'),
    ],
)
def test_json_lines_get_a_member(convert, old, new):
    assert read(convert("a.jsonl", old, columns="text")) == new


def test_text_in_a_table_is_learned_from_and_reviewed(guesser, tmp_path):
    (tmp_path / "a.csv").write_text("writer,text\nDeere,I haue\n")
    data = read_training_data(
        "en", [tmp_path / "a.csv"], [], None, options=Options(columns=("text",))
    )
    assert data.unlabelled == [["I", "haue"]]
    guesser().review(tmp_path / "a.csv", tmp_path / "sheet.tsv", columns="text")
    assert "haue" in (sheet := read(tmp_path / "sheet.tsv"))
    assert "eere" not in sheet


@pytest.mark.parametrize("heading", ["Sigle", "docID", "writer"])
def test_ids_without_digits_are_told_by_their_heading(convert, heading):
    with pytest.raises(RespellError, match=f"'{heading}', 'Beleg'"):
        convert("a.tsv", f"{heading}\tBeleg\nAa\thaue\nBb\tgiue\n")

import gzip
from itertools import islice, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from respell.errors import RespellError
from respell.formats.documents import open_document
from respell.formats.plain_text import PlainText
from respell.formats.tables import Row
from respell.formats.token_list import TokenList
from respell.text.tokens import Tokenizer

TOKENIZER = Tokenizer("de")


def rewritten(document, change=lambda token: token.replace("v", "u")):
    return "".join(
        document.render(passage, [change(token.text) for token in passage.tokens()])
        for passage in document.passages()
    )


def opened(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return open_document(tmp_path / name, TOKENIZER)


def test_plain_text_keeps_its_layout(tmp_path):
    text = "\t vnd  ſo,\r\n\r\n„vns“/vm \r<b>\n\n\n"
    assert rewritten(opened(tmp_path, "a.txt", text)) == text.replace("v", "u")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(["a", "B", ". ", ".", " ", "-", "\r", "\n", "'", "\u0364"])))
def test_where_pieces_end_changes_nothing(pieces):
    def sentences(document):
        return [
            [(token.text, passage.start + token.start) for token in sentence]
            for passage in document.passages()
            for sentence in passage.sentences
        ]

    whole, split = PlainText(["".join(pieces)], TOKENIZER), PlainText(pieces, TOKENIZER)
    assert sentences(split) == sentences(whole)
    assert rewritten(split, str) == "".join(pieces)


@pytest.mark.parametrize("piece", ["wort " * 1000, "x" * 50_000, " " * 50_000])
def test_an_endless_line_comes_in_bounded_passages(piece):
    passages = islice(PlainText(repeat(piece), TOKENIZER).passages(), 2)
    assert [len(passage.text) < 400_000 for passage in passages] == [True, True]


@pytest.mark.parametrize("cells", [["wort"], []])
def test_an_endless_token_list_comes_in_bounded_passages(cells):
    assert len(next(TokenList(repeat(Row(1, cells))).passages()).text) < 100_000


def test_tokens_stay_on_their_lines(tmp_path):
    document = opened(tmp_path, "a.TSV", '\nvnd\tgold\r\n"\nnull\n\t,\nvn ser\n \n\nNA')
    assert rewritten(document) == '\nvnd\tund\n"\t"\nnull\tnull\n\t\nvn ser\tun ser\n\n\nNA\tNA\n'


@pytest.mark.parametrize("token", ["3,5", "1;2"])
def test_a_separator_inside_a_token_does_not_cut_it(tmp_path, token):
    document = opened(tmp_path, "a.tsv", f"vnd\n{token}\n")
    assert rewritten(document) == f"vnd\tund\n{token}\t{token}\n"


def test_blank_lines_separate_sentences(tmp_path):
    (passage,) = opened(tmp_path, "a.tsv.gz", gzip.compress(b"a\nb\n\t\nc\n")).passages()
    assert passage.token_texts() == [["a", "b"], ["c"]]


def test_token_pairs_are_recognized_in_a_txt_file(tmp_path):
    assert isinstance(opened(tmp_path, "a.txt", "vnd\tund\n" * 3), TokenList)
    assert isinstance(opened(tmp_path, "a.txt", "1\tvnd ſo fort\n\tAmen\n" * 3), PlainText)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "empty"),
        ("a.txt", "\ufeff \n", "empty"),
        ("a.txt", '<?xml version="1.0"?><a/>', "XML"),
        ("a.txt", "\n<TEI>", "XML"),
        ("a.txt", "# text\n1\tvnd\tund" + "\t_" * 7, "CoNLL-U"),
        ("a.tsv", "er kam vnd gieng hin\ter kam und ging hin\n", "line 1: .* sentences"),
        ("a.tsv", "a\n" + "b" * 200_000, "line 2: .* limit"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, message):
    with pytest.raises(RespellError, match=message):
        rewritten(opened(tmp_path, name, content))

"""TSV files with a token or a sentence on each row."""

import gzip
import unicodedata
from itertools import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from respell.documents.registry import open_document
from respell.documents.tables import exact_lines
from respell.documents.token_list import TokenList
from respell.text.tokens import Tokenizer


def rewritten(document):
    return "".join(
        document.render(passage, [token.text.replace("v", "u") for token in passage.tokens()])
        for passage in document.passages()
    )


def located(document, text):
    return [text[x.start : x.end] for passage in document.passages() for x in passage.places()]


@pytest.fixture
def opened(tmp_path):
    def opened(content, name="a.tsv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_document(tmp_path / name, Tokenizer("de"))

    return opened


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("a\r\n", max_size=4)))
def test_exact_lines_make_up_the_text(pieces):
    text, lines = "".join(pieces), list(exact_lines(pieces, "a"))
    assert [line.text + line.ending for line in lines] == text.splitlines(keepends=True)
    assert all(text.startswith(line.text + line.ending, line.start) for line in lines)


def test_tokens_stay_on_their_lines(opened):
    document = opened('\nvnd\tgold\r\n"\nnull\n\t,\nvn ser\n \n\nNA', "a.TSV")
    assert rewritten(document) == '\nvnd\tund\n"\t"\nnull\tnull\n\t\nvn ser\tun ser\n\n\nNA\tNA\n'


@pytest.mark.parametrize("token", ["3,5", "1;2"])
def test_a_separator_inside_a_token_does_not_cut_it(opened, token):
    assert rewritten(opened(f"vnd\n{token}\n")) == f"vnd\tund\n{token}\t{token}\n"


def test_tokens_read_as_sentences_and_are_never_merged(opened):
    (passage,) = opened(gzip.compress(b"a\n(\nb\n)\n.\n\t\nc\n"), "a.tsv.gz").passages()
    sentences = [[token.text for token in sentence] for sentence in passage.sentences]
    assert sentences == [["a", "(", "b", ")", "."], ["c"]]
    assert (passage.text, passage.joinable) == ("a (b).\nc", frozenset())


@pytest.mark.parametrize("row", ["{}\tfür\r\n", ' "{}";"für"\n'])
def test_tokens_are_found_as_they_were_written(opened, row):
    tokens = ["vnd", unicodedata.normalize("NFD", "für"), "ſo"] * 4000
    text = "".join(map(row.format, tokens))
    assert located(opened(text), text) == tokens


@pytest.mark.parametrize("row", ["wort\n", "\n"])
def test_an_endless_token_list_comes_in_bounded_passages(row):
    assert len(next(TokenList(repeat(row * 100), "a.tsv").passages()).text) < 100_000


def test_the_old_side_of_parallel_sentences_is_text(opened):
    text = "Er kam vnd gieng.\tEr kam und ging.\r\n\r\nvns  ſo vn-\tuns so\nvnd ſo fort"
    assert rewritten(opened(text)) == (
        "Er kam vnd gieng.\tEr kam und gieng.\r\n\r\nvns  ſo vn-\tuns  ſo un-\n"
        "vnd ſo fort\tund ſo fort"
    )
    assert " ".join(located(opened(text), text)) == "Er kam vnd gieng . vns ſo vn - vnd ſo fort"


def test_the_old_side_need_not_come_first(opened):
    document = opened("Modern\tOriginal\nund so fort\tvnd ſo fort\n")
    assert rewritten(document) == "Original\tModern\nvnd ſo fort\tund ſo fort\n"


@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
@pytest.mark.parametrize(
    ("above", "written"),
    [
        ("Brief von Hans\n", "Brief von Hans\n"),
        ("Vier Briefe\t\n\t\n", "Vier Briefe\n\n"),
        ("# von Hans\n", "# von Hans\n"),
        ("Brief\n\nhistorical\tmodern\n", "Brief\n\nhistorical\tmodern\n"),
        ("token\tpos\n", "token\ttoken_norm\n"),
        ("olde\told\tnew entry\n", "olde\tolde\n"),
        ("vn ſer\tunser\n\n", "vn ſer\tun ſer\n\n"),
    ],
)
def test_titles_and_headers_are_no_tokens(opened, name, above, written):
    assert rewritten(opened(above + "vnd\tund\n" * 9, name)) == written + "vnd\tund\n" * 9


@pytest.mark.parametrize(
    ("name", "row", "expected"),
    [
        ("a.csv", '"vnd, ""ſo"" vns","und, ""so"" uns"', '"vnd, ""ſo"" vns","und, ""ſo"" uns"'),
        ("a.tsv", "vnd, ſo vns;und, so uns", 'vnd, ſo vns;"und, ſo uns"'),
        ("a.tsv", '"vnd ſo vns"\t"und so uns"', '"vnd ſo vns"\t"und ſo uns"'),
        ("a.tsv", '"vnd ſo" vns\t"und so" uns', '"vnd ſo" vns\t"und ſo" uns'),
    ],
)
def test_sentences_may_come_from_a_spreadsheet(opened, name, row, expected):
    text = f"{row}\n" * 3
    assert rewritten(opened(text, name)) == f"{expected}\n" * 3
    assert located(opened(text, name), text)[-1] == "vns"


@pytest.mark.parametrize("text", ["List\n,\nlist\n", "old\tADJ\nman\tNOUN\n"])
def test_a_first_token_that_could_be_a_heading_is_a_token(opened, text):
    assert next(next(opened(text).passages()).tokens()).text == text.split()[0]


def test_a_title_above_sentences_or_a_single_column_is_copied(opened):
    row = "vnd ſo fort\tund ſo fort\n"
    assert (
        rewritten(opened(f"# von Hans\nvier Briefe\n\n{row}"))
        == f"# von Hans\nvier Briefe\n\n{row}"
    )
    assert rewritten(opened('vier Briefe\n""\nvnd\nvns\n')) == "vier Briefe\n\nvnd\tund\nvns\tuns\n"


def test_a_sentence_is_not_taken_for_a_header(opened):
    assert rewritten(opened("vp the old hill\tup the new hill\n" * 2)).count("\tup the old") == 2


def test_a_long_list_of_sentences_keeps_its_rows(opened):
    output = rewritten(opened("vnd ſo fort\tund so fort\n" * 6000))
    assert output == "vnd ſo fort\tund ſo fort\n" * 6000

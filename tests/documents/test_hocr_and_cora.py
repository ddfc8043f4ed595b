"""hOCR and CorA-XML: the modern forms are added, and every other character stays."""

import json
import re

import pytest

from respell.api.labels import read_label_files
from respell.errors import RespellError

XHTML = """<?xml version="1.0" encoding="UTF-8"?>
<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>"""
HTML = "<!DOCTYPE html>\r\n<HTML><title>vs</title><meta charset=utf-8><body>{}"


def line(*words, kind="ocr_line"):
    spans = (f"<span class='ocrx_word' title='bbox 0 0 1 1'>{word}</span>" for word in words)
    return f"<span class='{kind}' title='bbox 0 0 90 9'>{' '.join(spans)}\n</span>\n"


def page(*content):
    return f"<div class='ocr_page' title='image \"scans/7v.tif\"'>{''.join(content)}</div>"


LETTERS = "\n".join(f"<span class='ocrx_cinfo'>{letter}</span>" for letter in "haue")
OTHERS = "<span class='ocrx_cinfo' id='lstm_choices_1_1'><span id='choice_1'>x</span></span>"
CHOICE = "<span class='alternatives'><ins class='alt'>vs</ins> <del class='alt'>ws</del></span>"
PAGES = {
    "words": (page(line("I", "<em>ha</em>ue", "&quot;vs&#34;")), ["I", "have", "&quot;us&quot;"]),
    "a broken word": (page(line("be-"), line("leeue", "vs")), ["believe", "", "us"]),
    "over pages": (
        page(line("be-"), f"<div class='ocr_pageno'>{line('7')}</div>") + page(line("leeue")),
        ["believe", "7", ""],
    ),
    "lines alone": (
        page("<span class=ocr_line>I haue</span><br><span class=ocr_line>vs</span>"),
        ["I have", "us"],
    ),
    "a heading": (page("<p class='ocr_par'>", line("vs", kind="ocr_header")), ["us"]),
    "letters": (page(line(f"\n{LETTERS}\n", f"vs{OTHERS}", CHOICE)), ["have", "us", "us"]),
    "raised letters": (page(line("w<sup>ch</sup>")), ["which"]),
    "spaces as words": (page(line("haue", " ", "vs")), ["have", "us"]),
    "a drop capital": (page(line("V", "nto").replace("ocrx_word", "ocr_dropcap", 1)), ["Unto", ""]),
}


@pytest.mark.parametrize("frame", [XHTML, HTML, "{}"], ids=["xhtml", "html", "fragment"])
@pytest.mark.parametrize("case", PAGES)
def test_hocr_words_get_their_modern_forms(convert, case, frame):
    source = frame.format(PAGES[case][0])
    output = convert("a.html", source)
    text = output.read_bytes().decode()
    assert re.findall(' data-norm="(.*?)"', text) == PAGES[case][1]
    assert re.sub(' data-norm=".*?"', "", text) == source
    assert convert(output.name).read_bytes() == output.read_bytes()


def test_hocr_is_read_in_its_charset_and_says_that_it_is_utf8(convert):
    source = HTML.format(page(line("żal", "vs")))
    output = convert("a.hocr", source.replace("utf-8", "iso-8859-2").encode("iso8859-2"))
    assert re.sub(' data-norm=".*?"', "", output.read_bytes().decode()) == source


def test_hocr_words_have_their_places(convert):
    source = XHTML.format(page(line("I"), line("haue")))
    word = json.loads(convert("a.hocr", source, to="jsonl").read_text().splitlines()[1])
    assert (source[word["start"] : word["end"]], word["page"], word["page_line"]) == (
        "haue",
        "7v",
        "2",
    )


def test_truncated_hocr_is_refused(convert):
    with pytest.raises(RespellError, match="ends inside a page"):
        convert("a.hocr", HTML.format(page(line("vs")))[:-9])


CORA = """<text id="t"><cora-header name="A"/><header>vs</header>
<layoutinfo><page id="p" no="7" side="v" range="c"/><column id="c" range="l1..l2"/>
<line id="l1" name="01" range="d1..d2"/><line id="l2" name="02" range="d3..d5"/></layoutinfo>
<shifttags><lat range="t3..t4"/></shifttags>
<token id="t1"><dipl id="d1" utf="hauevs"/><mod trans="ha#ue" utf="haue">
  <pos tag="V"/><suggestions><norm tag="has"/></suggestions>
</mod><mod trans="vs" /></token><comment type="K">vs</comment>
<token id="t2"><dipl id="d2" utf="vs"/><mod utf="vs"><norm tag="we"/></mod></token>
<token id="t3"><dipl id="d3"/><mod utf="vs"/></token><token id="t4"><mod utf="haue"/></token>
<token id="t5"><dipl id="d5"/><mod utf="loue"><norm tag=""/></mod>\
<mod utf="."><norm tag="--"/></mod></token>
</text>"""


@pytest.mark.parametrize("names", [("mod", "dipl"), ("tok_anno", "tok_dipl")])
def test_cora_tokens_get_a_norm(convert, names):
    def named(text):
        return text.replace("mod", names[0]).replace("dipl", names[1])

    expected = (
        CORA.replace('"haue">\n', '"haue">\n  <norm tag="have"/>\n')
        .replace('"vs" />', '"vs"><norm tag="us"/></mod>')
        .replace('<mod utf="vs"/>', '<mod utf="vs"><norm tag="vs"/></mod>')
        .replace('<mod utf="haue"/>', '<mod utf="haue"><norm tag="haue"/></mod>')
        .replace('tag=""', 'tag="love"')
    )
    output = convert("a.xml", named(CORA))
    assert output.read_text() == named(expected)
    assert convert(output.name).read_text() == named(expected)
    assert convert("a.xml", to="text").read_text() == "have us we\nvs haue love.\n"
    last = json.loads(convert("a.xml", to="jsonl").read_text().splitlines()[-1])
    assert (last["page"], last["page_line"], last["line"]) == ("7v", "02", 10)


def test_a_long_cora_file_is_written_whole(convert):
    token = f'<token trans="{"x" * 300}"><mod utf="vs">{{}}<boundary tag="SE"/></mod></token>\n'
    output = convert("a.xml", f"<text>{token.format('') * 4000}</text>")
    assert output.read_text() == "<text>" + token.format('<norm tag="us"/>') * 4000 + "</text>"


def test_cora_and_hocr_are_labels(convert):
    for path in convert("a.xml", CORA), convert("a.hocr", XHTML.format(page(line("haue", "vs")))):
        labels = read_label_files([path], "en", None).every_label()
        assert [label[:2] for label in labels[:2]] == [("haue", "have"), ("vs", "us")]
        assert "--" not in [label.modern for label in labels]

"""Reading text, JSON Lines and the HTML page."""

import base64
import hashlib
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from itertools import islice, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from respell.documents.plain_text import PlainText
from respell.documents.views import html_page, json_lines, reading_text
from respell.text.tokens import Tokenizer, unbroken

TOKENIZER = Tokenizer("en")
ANSWERS = {
    "haue": ("have", 0.99, []),
    "shalbe": ("shall be", 0.9, []),
    "tis": ("'tis", 0.9, []),
    "my": ("myself", 0.8, [("my self", 0.2)]),
    "selfe": ("", 0.8, []),
    "deere": ("dear", 0.5, [("deer", 0.4), ("<i>&", 0.001)]),
    "yclept": ("yclept", 0.3, []),
}
TEXTS = st.lists(
    st.sampled_from(["ab", "haue", "Cd", ". ", ",", " ", " ", "-", "\n", "\r\n", "<", "&", "\t"])
)


def normalized(*pieces):
    for passage in PlainText(pieces, TOKENIZER).passages():
        tokens = [token.text for token in passage.tokens()]
        yield passage, [ANSWERS.get(unbroken(token), (token, 1.0, [])) for token in tokens]


class Page(HTMLParser):
    """The tags of a page, and the text of its two sides and of its pop-ups."""

    def __init__(self, document, title="a.txt"):
        super().__init__()
        self.source = "".join(html_page(document, title, "en"))
        self.tags, self.texts, self.open = [], {"old": [], "new": [], "popover": []}, []
        self.feed(self.source[self.source.index("<main") : self.source.index("</main>")])

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.append((tag, attributes))
        self.open.append("popover" if "popover" in attributes else attributes.get("class"))
        if self.open[-1] in self.texts:
            self.texts[self.open[-1]].append("")

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        if kinds := [kind for kind in self.open if kind in self.texts]:
            self.texts[kinds[-1]][-1] += data


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  I haue,\r\n\r\n\t'tis shalbe\n\n", "  I have,\r\n\r\n\t'tis shall be\n\n"),
        ("I ha¬\n  ue / it go-\nne.\nSo", "I have /\n  it gone.\nSo\n"),
        ("of my\nselfe, I\n", "of myself,\nI\n"),
    ],
)
def test_the_reading_text_has_whole_words_on_the_lines_of_the_source(text, expected):
    assert "".join(reading_text(normalized(text))) == expected


@settings(derandomize=True, deadline=None, max_examples=200)
@given(TEXTS)
def test_all_views_have_the_same_words(pieces):
    text = "".join(pieces)
    records = list(map(json.loads, json_lines(normalized(*pieces), "a.txt")))
    assert [text[x["start"] : x["end"]] for x in records] == [x["token"] for x in records]
    words = "".join(record["word"] for record in records)
    assert "".join("".join(reading_text(normalized(*pieces))).split()) == words
    page = Page(normalized(*pieces))
    assert "".join("".join(page.texts["new"]).split()) == words
    assert re.sub(r"[\s|]", "", "".join(page.texts["old"])) == re.sub(r"\s", "", text)


def test_a_note_stands_apart_and_a_lacuna_stays():
    (text, answers), (note, noted) = *normalized("I haue"), *normalized("haue\nit")
    document = [
        (replace(text, text="I haue […]"), answers),
        (replace(note, is_aside=True), noted),
        (text, answers),
    ]
    assert "".join(reading_text(document)) == "I have […]\n\n    have\n    it\n\nI have\n"
    records = map(json.loads, json_lines(document, "a.xml"))
    assert [record["word"] for record in records if record.get("aside")] == ["have", "it"]
    page = Page(document)
    assert page.texts["old"] == ["I haue […]", "haue", "it", "I haue"]
    asides = ["aside" in x["class"] for tag, x in page.tags if tag == "div"]
    assert asides == [False, True, True, False]


def test_a_merged_word_is_one_record():
    records = list(map(json.loads, json_lines(normalized("\nof my\nselfe, I go-\nne"), "a.txt")))
    assert [record["word"] for record in records] == ["of", "myself", ",", "I", "gone"]
    assert records[1] == {
        "file": "a.txt",
        "line": 2,
        "start": 4,
        "end": 12,
        "token": "my\nselfe",
        "word": "myself",
        "confidence": 0.8,
        "alternatives": [{"word": "my self", "probability": 0.2}],
    }


def test_the_page_sets_lines_side_by_side():
    page = Page(normalized("I ha-\nue my selfe\n\n  deere, yclept."))
    assert page.texts["old"] == ["I ha-|ue", "my selfe", "  deere, yclept."]
    assert page.texts["new"] == ["I have", "myself", "  dear, yclept."]
    rows = [(x["class"], x["data-line"]) for tag, x in page.tags if tag == "div"]
    assert rows == [("row", "1"), ("row", "2"), ("row paragraph", "4")]
    assert all(x["dir"] == "auto" for tag, x in page.tags if tag == "p")
    assert "5 words, 3 changed, 2 doubtful." in page.source


def test_a_doubtful_word_is_a_button_that_opens_its_alternatives():
    page = Page(normalized("haue deere yclept"))
    assert page.texts["popover"] == ["dear 50%deer 40%<i>& <1%", "yclept 30%"]
    targets = [x["popovertarget"] for tag, x in page.tags if tag == "button"]
    assert targets == [x["id"] for _, x in page.tags if "popover" in x] == ["w1", "w2"]


def test_a_long_line_is_cut_between_sentences():
    rows = Page(normalized("So we all haue gone home again. " * 20)).texts["new"]
    assert len(rows) > 3
    assert all(row.startswith("So") and row.endswith(".") for row in rows)


def test_a_model_without_confidences_is_said_to_have_none():
    ((passage, _),) = normalized("haue")
    assert "gives no confidences" in Page([(passage, [("have", None, [])])]).source


def test_text_stays_text():
    text = '<script>alert("$rows")</script> &amp; </p>'
    page = Page(normalized(text), title="</title><img src=x>$style")
    assert page.texts["old"] == [text]
    assert (page.source.count("<script"), page.source.count("<img")) == (1, 0)


def test_the_page_may_use_its_own_style_and_script_and_nothing_else():
    source = Page(normalized("deere")).source
    assert "default-src 'none'" in source
    assert not re.search(r"https?:|url\(|src=|href=|@import", source)
    for tag in ("style", "script"):
        content = re.search(f"<{tag}>(.*)</{tag}>", source, re.DOTALL)[1]
        digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{digest}'" in source


@pytest.mark.parametrize(
    "view", [reading_text, lambda x: json_lines(x, "a"), lambda x: html_page(x, "a", "en")]
)
def test_a_view_is_written_before_its_document_ends(view):
    (passage,) = normalized("I haue gone.\n")
    assert "have" in "".join(islice(view(repeat(passage)), 3))

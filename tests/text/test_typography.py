import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from respell.text.casing import lower
from respell.text.tokens import plain_form
from respell.text.typography import break_like, set_like


@pytest.mark.parametrize(
    ("language", "token", "word", "expected"),
    [
        ("de", "vnd", "und", "und"),
        ("de", "Vnd", "und", "Und"),
        ("de", "VND", "und", "UND"),
        ("de", "ſeyn", "sein", "sein"),
        ("de", "&", "und", "und"),
        ("de", "GOtt", "gott", "GOtt"),
        ("de", "HErtz", "herz", "Herz"),
        ("de", "HauptStatt", "hauptstadt", "HauptStadt"),
        ("de", "GROSZ", "groß", "GROSS"),
        ("de", "FLEYß", "fleiß", "FLEIß"),
        ("de", "Auß", "aus", "Aus"),
        ("en", "VVhen", "when", "When"),
        ("en", "I", "ay", "Ay"),
        ("en", "Tis", "'tis", "'Tis"),
        ("en", "Shalbe", "shall be", "Shall be"),
        ("en", "SHALBE", "shall be", "SHALL BE"),
        ("en", "lou’d", "lov'd", "lov’d"),
        ("tr", "İlm", "ilim", "İlim"),
        ("tr", "IŞIQ", "ışık", "IŞIK"),
        ("tr", "İLM", "ilim", "İLİM"),
        ("nl", "Ys", "ijs", "IJs"),
        ("el", "Λὸγος", "λόγοσ", "Λόγος"),
        ("el", "λόγος", "λόγοσ", "λόγος"),
        ("de", "fu\u0308r", "für", "fu\u0308r"),
    ],
)
def test_a_word_is_set_like_its_token(language, token, word, expected):
    assert set_like(word, token, language) == expected


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1), st.sampled_from(["de", "tr", "el"]))
def test_an_unchanged_word_comes_back_exactly(token, language):
    assert set_like(lower(plain_form(token), language), token, language) == token


@settings(derandomize=True, deadline=None)
@given(st.text("aAbBİIıé' -", min_size=1), st.text("abiıé' ", min_size=1))
def test_setting_changes_nothing_but_case(token, word):
    assert lower(set_like(word, token, "tr"), "tr") == word


@pytest.mark.parametrize(
    ("token", "word", "expected"),
    [
        ("vn⸗\nuernünfftig", "unvernünftig", "un⸗\nvernünftig"),
        ("Thei-\r\n  lung", "Teilung", "Tei-\r\n  lung"),
        ("shal-\nbe", "shall be", "shall-\nbe"),
        ("vn-\nver-\nſeht", "unversehrt", "un-\nver-\nsehrt"),
        ("a-\nh", "a", "a-\n"),
        ("peut¬\neſtre", "peut-être", "peut¬\nêtre"),
        ("Ein⸗\n vnd", "Ein- und", "Ein⸗\n und"),
        ("dis-\nselhe", "disse-lhe", "dis-\nse-lhe"),
        ("Nord-\nTeutſch-\nland", "Nord-Deutschland", "Nord-\nDeutsch-\nland"),
        ("Su\u0308d-\nAmerika", "Süd-Amerika", "Su\u0308d-\nAmerika"),
    ],
)
def test_a_broken_word_keeps_its_line_breaks(token, word, expected):
    assert break_like(word, token) == expected

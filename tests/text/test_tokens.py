import random
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from respell.text.casing import lower
from respell.text.folding import strip_marks
from respell.text.sentences import MAX_SENTENCE_TOKENS, modern_sentences, split_sentences
from respell.text.tokens import Tokenizer, is_word, plain_form

ONE_LINE = "abIİß é\u0364\ue8bf⁊'’-/.!\"1٣·lक्א\xad\u200c\xa0Ж"


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("de", "moͤgen zuͦ/vnd ſein.", "moͤgen zuͦ / vnd ſein ."),
        ("la", "at\ue8bf ⁊ ⁊c. &c", "at\ue8bf ⁊ ⁊c . & c"),
        ("en", "'Tis o’er, th' serv'd top-sail", "' Tis o’er , th ' serv'd top - sail"),
        ("fr", "l'ame qu’il", "l ' ame qu ’ il"),
        ("ca", "col·legi a·b", "col·legi a · b"),
        ("hi", "हिन्दी किताब।", "हिन्दी किताब ।"),
        ("ar", "كَتَبَ، قال", "كَتَبَ ، قال"),
        ("fa", "می\u200cرود", "می\u200cرود"),
        ("he", 'רמב"ם בֵּית־סֵפֶר', 'רמב"ם בֵּית ־ סֵפֶר'),
        ("el", "ἐν ἀρχῇ·", "ἐν ἀρχῇ ·"),
        ("ko", "나랏\u1106\u119e\u11af 말", "나랏\u1106\u119e\u11af 말"),
        ("en", "the 3rd word²", "the 3rd word ²"),
    ],
)
def test_tokens(language, text, tokens):
    assert [token.text for token in Tokenizer(language).tokens(text)] == tokens.split()


@pytest.mark.parametrize("hyphen", [*"-‑¬⸗⹀=\xad", "¬-"])
@pytest.mark.parametrize("gap", ["\n", " \r\n\t"])
def test_a_word_broken_at_a_line_end_is_one_token(hyphen, gap):
    (token,) = Tokenizer("de").tokens(f"Keü{hyphen}{gap}ſchhait")
    assert plain_form(token.text) == "Keüſchhait"


@pytest.mark.parametrize("text", ["so -\nund", "so-\n\nund", "1618-\n1648"])
def test_dashes_paragraphs_and_ranges_are_not_broken_words(text):
    assert len(Tokenizer("de").tokens(text)) == 3


@settings(derandomize=True, deadline=None)
@given(st.text(ONE_LINE + "\r\n¬\t"))
def test_tokens_cover_all_but_white_space(text):
    position = 0
    for token in Tokenizer("en").tokens(text):
        assert text[token.start : token.end] == token.text
        assert not text[position : token.start].strip()
        position = token.end
    assert not text[position:].strip()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(ONE_LINE), st.sampled_from(["en", "fr", "tr"]))
def test_modern_text_has_the_words_of_historical_text(line, language):
    tokenizer = Tokenizer(language)
    expected = [
        re.sub(r"\d", "0", lower(plain_form(token.text), language))
        for token in tokenizer.tokens(line)
        if is_word(token.text)
    ]
    assert list(filter(None, modern_sentences(tokenizer, line))) == expected


def sentences(text):
    split = split_sentences(text, Tokenizer("de").tokens(text))
    return [text[sentence[0].start : sentence[-1].end] for sentence in split]


@pytest.mark.parametrize(
    "expected",
    [
        ["Er kam.", "„Wer?“", "Niemand"],
        ["S. Paul am 3. Mai u. ſonſt / nie."],
        ["वह आया।", "वह गया।"],
    ],
)
def test_sentences_end_alike_in_historical_and_modern_text(expected):
    text = " ".join(expected)
    assert sentences(text) == expected
    assert modern_sentences(Tokenizer("de"), text).count("") == len(expected) - 1


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_only_a_blank_line_ends_a_sentence(end):
    assert sentences(f"a{end}b{end} {end}c") == [f"a{end}b", "c"]


def test_an_endless_sentence_is_cut():
    assert len(sentences("wort " * (2 * MAX_SENTENCE_TOKENS + 1))) == 3


def test_marks_are_stripped():
    assert strip_marks("moͤgen für ſ") == "mogen fur ſ"
    assert plain_form(unicodedata.normalize("NFD", "für")) == "für"


SIGNS = "&()[]^=|¬⸗-'…*@:,;.!?/\n\n\n\r\t\f\xa0\xad\ufeff"
PIECES = [*SIGNS, *"céͤſ中7", "Ab", "www", "com", "[fol.7r]", "<i>", "</i>", *["ab", " "] * 10]


@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_the_spans_of_plain_words_are_those_that_the_pattern_finds(language):
    tokenizer, rng = Tokenizer(language), random.Random(0)
    for _ in range(1500):
        text = "".join(rng.choices(PIECES, k=rng.randrange(25)))
        expected = [(token.start, token.end) for token in tokenizer.tokens(text)]
        assert list(zip(*tokenizer.spans(text), strict=True)) == expected, text

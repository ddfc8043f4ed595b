"""Broken words, marks inside words, superscripts and codes, in every format that has them."""

import csv
import io
import random
import re
from xml.sax.saxutils import escape

import pytest

import respell
from respell.api.sources import read_training_data
from respell.documents.plain_text import PlainText
from respell.text.marks import bare
from respell.text.tokens import Tokenizer
from respell.text.typography import mark_like


def tei(text):
    return f"<TEI><text><p>{escape(text).replace(chr(10), '<lb/>')}</p></text></TEI>"


def page(text):
    line = "<TextLine><TextEquiv><Unicode>{}</Unicode></TextEquiv></TextLine>"
    lines = "".join(map(line.format, escape(text).split("\n")))
    return f"<PcGts><Page><TextRegion>{lines}</TextRegion></Page></PcGts>"


def alto(text):
    line = '<TextLine><String CONTENT="{}"/></TextLine>'
    lines = "".join(map(line.format, escape(text, {'"': "&quot;"}).split("\n")))
    return f"<alto><Layout><Page><TextBlock>{lines}</TextBlock></Page></Layout></alto>"


def hocr(text):
    lines = (
        " ".join(f'<span class="ocrx_word">{word}</span>' for word in line.split())
        for line in escape(text).split("\n")
    )
    body = "".join(f'<span class="ocr_line">{line}</span>' for line in lines)
    return f'<html><body><div class="ocr_page"><p class="ocr_par">{body}</p></div></body></html>'


def conllu(text):
    rows = (f"{n}\t{form}" + "\t_" * 8 + "\n" for n, form in enumerate(text.split(), 1))
    return "# sent_id = 1\n" + "".join(rows)


def tokens(text):
    return "".join(f"{form}\n" for form in text.split())


RUNNING = {"a.txt": str, "tei.xml": tei, "page.xml": page, "alto.xml": alto, "a.hocr": hocr}
FORMATS = RUNNING | {"a.conllu": conllu, "a.tsv": tokens}


@pytest.mark.parametrize(
    ("between", "left"),
    [
        ("-\n\n\f", ""),
        ("-\f", ""),
        ("-\r\n\r\n12\r\n\f", "12"),
        ("-\n\fTHE HISTORY 13\n", "THE HISTORY 13"),
        ("-\n[fol. 7v]\n", "[fol. 7v]"),
        ("=\n\n[Page vii]\n\n", "[Page vii]"),
        ("- <7v> ", "<7v>"),
        ("-\n(f. 7v) ", "(f. 7v)"),
        ("-\n--- 12 ---\n", "--- 12 ---"),
        ("-\nfol. 8r\n1 ", "fol. 8r 1"),
        ("-\n5 ", "5"),
        ("-\n(fol. 7 v)\n", "(fol. 7 v)"),
        ("-\nfol. 7 r°\n", "fol. 7 r°"),
        ("-\n(12)\n", "(12)"),
        ("-\n[Aij]\n", "[Aij]"),
        ("-\n[new page]\n", "[new page]"),
        ("-\n‖7v‖ ", "‖7v‖"),
        ("-\n|| fol. 7v ||\n", "|| fol. 7v ||"),
        ("-\n1.12 ", "1.12"),
        ("-\nl. 5 ", "l. 5"),
        ("-\n12b ", "12b"),
        ("-\n' ", "'"),
        ("-\n> > ", "> >"),
        ("-/\n", ""),
        ("¬  ", ""),
        ("-\n[15]\t", "[15]"),
        ("-   10\n", "10"),
        ("„\n", ""),
        (",,\n", ""),
        (":\n", ""),
        (":\r\n  ", ""),
        (":\n:", ""),
        ("=\n=", ""),
        ("-\n-", ""),
        ('-\n" ', '"'),
        ("-\n5. „", "5. „"),
        ("-\xa0\n(f.\xa07v)\n5\xa0", "(f. 7v) 5"),
        ("¬\xa0", ""),
        ("¬", ""),
        ("¬ ", ""),
        ("- ", ""),
    ],
)
def test_a_broken_word_is_read_whole_and_stays_broken(normalize, between, left):
    source = f"I doe be{between}leeue it.\n"
    assert normalize(source) == f"I do be{between}lieve it.\n"
    text = normalize(source, to="text")
    assert "".join(text.split()) == "".join(f"I do believe {left} it.".split())
    assert "believe" in text.split()


@pytest.mark.parametrize("name", RUNNING)
@pytest.mark.parametrize("between", ["„\n", ":\n", "=\n=", "-\n[7v]\n", "-\n5 ", "¬ ", '-\n" '])
def test_so_it_is_in_every_format(normalize, name, between):
    text = normalize(RUNNING[name](f"das Vr{between}theil vber"), "de", name, to="text")
    assert text.split()[:2] == ["das", "Urteil"]


@pytest.mark.parametrize(
    "text",
    [
        "he said:\nyou come",
        "for me:\nan old one",
        "a man- the king",
        "I\nam",
        "so-\n\nand",
        "A\nman",
    ],
)
def test_two_words_stay_two(normalize, text):
    assert normalize(text, to="text") == f"{text}\n"


def test_a_colon_between_two_words_breaks_one_only_where_others_do(normalize):
    assert normalize("in:\nto us", to="text") == "in:\nto us\n"
    assert normalize("in:\nto us, be:\nleeue it", to="text") == "into\nus, believe\nit\n"


def test_a_line_number_stays_when_its_line_has_only_half_a_word(normalize):
    assert normalize("1 be-\n2 leeue\n3 it\n", to="text") == "1 believe\n2\n3 it\n"


def test_a_long_text_is_not_cut_inside_a_word():
    text = "Words. " * 7 + "I be-\n\n[fol. 7v]\n\nleeue it. "
    for size in range(1000, 1080, 3):
        pieces = re.findall(f".{{1,{size}}}", text * 40, re.DOTALL)
        passages = list(PlainText(pieces, Tokenizer("en")).passages())
        assert len(passages) > 1
        assert not {"be", "leeue"} & {x.text for passage in passages for x in passage.tokens()}


@pytest.mark.parametrize("name", FORMATS)
def test_marks_stay_in_place(normalize, name):
    pairs = {
        "rec[ei]ued": "rec[ei]ved",
        "p{ar}ishe": "p{ar}ish",
        "be|leeue": "be|lieve",
        "be-||leeue": "be-||lieve",
        "be[7v]leeue": "be[7v]lieve",
        "[H]aue": "[H]ave",
        "ha(u)e": "ha(v)e",
        "l⟨ou⟩e": "l⟨ov⟩e",
        "yo<u>r": "yo<u>r",
        "rec<i>ei</i>ued": "rec<i>ei</i>ved",
        "book[e]": "book",
        "ol]de": "ol]d",
        "olde|booke": "old|book",
        "haue(vnto)": "have(unto)",
    }
    text = normalize(FORMATS[name](" ".join(pairs)), name=name, to="text")
    assert text.split() == list(pairs.values())


def test_the_cells_of_a_table_are_read_alike(normalize):
    source = 'text\n"be:\nleeue rec[ei]ued y^e"\nbe-\nleeue\n'
    assert list(csv.reader(io.StringIO(normalize(source, name="a.csv", columns="text")))) == [
        ["text", "text_norm"],
        ["be:\nleeue rec[ei]ued y^e", "be:\nlieve rec[ei]ved the"],
        ["be-", "be-"],
        ["leeue", "leave"],
    ]


def test_a_word_may_be_both_marked_and_broken(normalize):
    assert normalize("rec[ei]-\nued, re-\n[c]eiued") == "rec[ei]-\nved, re-\n[c]eived"


def test_marks_are_only_ever_added_to_the_modern_word():
    rng = random.Random(0)
    for _ in range(500):
        a, b, c, word = ("".join(rng.choices("abuv", k=rng.randint(1, 4))) for _ in range(4))
        token = rng.choice(["{}[{}]{}", "{}|{}|{}", "({}){}{}", "{}{}<{}>"]).format(a, b, c)
        assert bare(token) == a + b + c
        assert re.sub(r"\W", "", mark_like(word, token)) == word


@pytest.mark.parametrize("name", FORMATS)
def test_what_cannot_be_read_and_what_is_no_word_stays(normalize, name):
    text = (
        "l•ue hiſ•selfe •oue lo[...]ue lo[?]ue l*ue l_ue l?ue l〈…〉ue ha[illegible]ue l\ufffdue "
        "https://example.org/haue/vnto.html?olde=1 www.olde.de/booke olde.mann@example.org "
        "example.org/haue olde_booke.md R&D sch&ouml;ne"
    )
    output = normalize(FORMATS[name](f"haue {text} haue"), name=name, to="text")
    assert output.split() == ["have", *text.split(), "have"]


def test_the_words_around_a_code_are_normalized(normalize):
    source = '[olde booke](olde/booke "olde"), (http://a.org/haue). haue&nbsp;<i>loue</i> vnto[sic]'
    assert normalize(source) == (
        '[old book](olde/booke "olde"), (http://a.org/haue). have&nbsp;<i>love</i> unto[sic]'
    )


def test_an_address_gets_no_w(normalize):
    assert normalize(tei("http://a.org/haue"), name="a.xml") == tei("http://a.org/haue")


@pytest.mark.parametrize("name", FORMATS)
def test_superscripts_are_abbreviations(normalize, name):
    source = "Y^e y=t= wᶜʰ w^{th} yo^r^ y<sup>e</sup> þᵉ M^r hau^e Xq^r ye"
    text = normalize(FORMATS[name](source), name=name, to="text")
    assert text.strip() == "The that which with your the the Mr have Xq^r ye"


def test_in_german_an_equals_sign_is_a_hyphen_and_a_raised_e_an_umlaut(normalize):
    assert normalize("ein=vnd=aus moᵉgen", "de") == "ein=und=aus mögen"


def test_the_users_rules_and_labels_come_first(normalize, tmp_path):
    (table := tmp_path / "rules.tsv").write_text(
        "y^u\tthou\nl•ue\tlive\nbo[o]ke\tvolume\nhaue\thold\n"
    )
    source, expected = "y^u l•ue bo[o]ke h[a]ue", "thou live volume h[o]ld"
    assert normalize(source, rules={"overrides": table}) == expected
    assert respell.train("en", model="lookup", labels=table).normalize(source) == expected


def test_training_sees_the_bare_words(tmp_path):
    (path := tmp_path / "a.txt").write_text("rec[ei]ued y^e l•ue http://a.org be¬ leeue", "utf-8")
    assert read_training_data("en", [path], [], None).unlabelled == [["receiued", "beleeue"]]


@pytest.mark.parametrize("mark", ["|7v|", "¦", "‖"])
def test_other_bars_stay_in_their_word(normalize, mark):
    assert normalize(f"das Vr{mark}theil", "de") == f"das Ur{mark}teil"


def test_listed_abbreviations_may_have_their_raised_letters_inside(normalize):
    assert normalize("w^th^out wᵗʰin y^(e) loue") == "without within the love"


@pytest.mark.parametrize(
    "kept",
    [
        "l#ue",
        "l○ue",
        "l[ ]ue",
        "l[o?]ue",
        "olde.ac.uk",
        '<a href="olde/booke">',
        "[a](<olde booke.md>)",
        "[1]: olde/booke",
    ],
)
def test_other_gaps_and_targets_stay(normalize, kept):
    assert normalize(f"haue\n{kept}\nhaue\n") == f"have\n{kept}\nhave\n"

"""Who chose each form and how surely, and where each word stands in its book."""

import json
import math
from dataclasses import replace

import pytest
from lxml import etree

import respell
from respell.documents.registry import Options, open_xml
from respell.documents.views import html_page, json_lines
from respell.text.tokens import Tokenizer

NAMESPACES = {"t": "http://www.tei-c.org/ns/1.0"}
ANSWERS = {
    "vnd": ("und", 0.987),
    "Haus": ("Haus", 0.999),
    "Thor": ("Thor", 0.698),
    "Theil": ("Teil", math.nan),
    "ſo": ("so", 1.0),
}


def edition(body, header="<teiHeader><fileDesc/></teiHeader>"):
    return f'<TEI xmlns="{NAMESPACES["t"]}">{header}<text><body>{body}</body></text></TEI>'


def written(source, *, choice=False):
    """The user has corrected every `ſo`."""
    document, output = (
        open_xml("a.xml", iter([source]), Tokenizer("de"), Options(choice=choice)),
        "",
    )
    for passage in document.passages():
        tokens = list(passage.tokens())
        words, confidences = zip(*(ANSWERS[token.text] for token in tokens), strict=True)
        corrected = frozenset(token.start for token in tokens if token.text == "ſo")
        output += document.render_attributed(
            replace(passage, corrected=corrected), words, confidences
        )
    return output


def credits(output, name):
    found = etree.fromstring(output).iter(f"{{*}}{name}")
    return [(x.text, x.get("resp"), x.get("cert")) for x in found]


@pytest.mark.parametrize("word", ["{}", '<w lemma="a">{}</w>'])
def test_a_w_says_whose_form_it_has_and_how_sure_that_is(word):
    assert credits(written(edition(f"<p>{' '.join(map(word.format, ANSWERS))}</p>")), "w") == [
        ("vnd", "#respell", "0.99"),
        ("Haus", None, None),
        ("Thor", "#respell", "0.69"),
        ("Theil", "#respell", None),
        ("ſo", "#respell-user", None),
    ]


def test_a_reg_does_too():
    output = written(edition(f"<p>{' '.join(ANSWERS)}</p>"), choice=True)
    assert credits(output, "reg") == [
        ("und", "#respell", "0.99"),
        ("Teil", "#respell", None),
        ("so", "#respell-user", None),
    ]
    assert written(output, choice=True) == output


def test_the_editions_own_credit_stays():
    output = written(edition('<p><w cert="low">vnd</w></p>'))
    assert '<w cert="low" norm="und" type="source">vnd</w>' in output


@pytest.mark.parametrize(
    ("header", "children"),
    [
        ("<fileDesc/><profileDesc/>", ["fileDesc", "encodingDesc", "profileDesc"]),
        ("<fileDesc/><encodingDesc><p/></encodingDesc>", ["fileDesc", "encodingDesc"]),
        ("<fileDesc/><encodingDesc/>", ["fileDesc", "encodingDesc"]),
        ('<fileDesc><respStmt xml:id="respell"/></fileDesc>', ["fileDesc", "encodingDesc"]),
        ("<revisionDesc/>", ["encodingDesc", "revisionDesc"]),
    ],
)
@pytest.mark.parametrize("prefix", ["", "t:"])
def test_every_resp_points_at_one_element(header, children, prefix):
    source = edition("<p>vnd ſo</p>", f"<teiHeader>{header}</teiHeader>")
    if prefix:
        source = source.replace("<", "<t:").replace("<t:/", "</t:").replace("xmlns", "xmlns:t")
    tree = etree.fromstring(output := written(source))
    assert [len(tree.xpath(f"//*[@xml:id='{x[1:]}']")) for x in tree.xpath("//@resp")] == [1, 1]
    path = "t:teiHeader/t:encodingDesc/t:appInfo/t:application[@ident='respell']/@version"
    assert tree.xpath(path, namespaces=NAMESPACES) == [respell.__version__]
    assert [etree.QName(child).localname for child in tree[0]] == children
    assert written(output) == output


def test_a_corpus_declares_it_once():
    source = f"<teiCorpus><teiHeader/>{edition('<p>vnd</p>') * 2}</teiCorpus>"
    assert written(source.replace(' xmlns="', ' n="')).count("<application") == 1


def test_p4_has_no_place_for_either():
    output = written("<TEI.2><teiHeader><fileDesc/></teiHeader><p>vnd</p></TEI.2>")
    assert output == '<TEI.2><teiHeader><fileDesc/></teiHeader><p><w norm="und">vnd</w></p></TEI.2>'


@pytest.mark.parametrize(
    ("body", "loci"),
    [
        ('<pb n="7v"/><p><lb/>a b <lb/>c <pb n="8"/><lb/>d</p>', "7v:1 7v:1 7v:2 8:1"),
        ('<pb n="7v"/><p>a b<lb/>c<lb/><pb n="8"/>d<lb/></p>', "7v:1 7v:1 7v:2 8:1"),
        ('<p><lb n="5"/>a<lb/>b<lb n="6a"/>c</p>', ":5 :6 :6a"),
        ("<pb/><head>a</head><lg><l>b</l><l>c</l></lg><pb/><p>d</p>", "1:1 1:2 1:3 2:1"),
        ('<pb n="3"/><p>a</p><p>b</p>', "3: 3:"),
        ('<pb n="1"/><p>Vr-<lb/><pb n="2"/><fw>2<lb/></fw>theil a</p>', "1:1 2:1"),
        ("<p><lb/>a<note>b<lb/>c<pb/></note><lb/>d</p>", ":1 :2 :1 :1"),
        ("<p>a <del>b<lb/>c<lb/>d</del> e<lb/>f</p>", ":1 :3 :4"),
        ('<p><pb ed="A" n="1"/>a<pb ed="B" n="9"/>b</p>', "1: 1:"),
    ],
)
def test_tei_has_its_own_pages_and_lines(run, body, loci):
    assert [f"{x.page}:{x.page_line}" for x in run(edition(body)).places] == loci.split()


def test_page_and_alto_count_the_lines_of_each_page(run):
    def page(metadata):
        lines = "".join(
            f"<TextLine><TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine>"
            for text in ("a Vr-", "", "theil b")
        )
        region = f"<TextRegion>{lines}</TextRegion>"
        return f'<PcGts>{metadata}<Page imageFilename="scans/f7.jpg">{region}</Page></PcGts>'

    def loci(source):
        return [(x.page, x.page_line) for x in run(source).places]

    assert loci(page("")) == [("f7", "1"), ("f7", "1"), ("f7", "2")]
    assert loci(page('<Metadata><TranskribusMetadata pageNr="34"/></Metadata>'))[0] == ("34", "1")
    block = '<TextBlock><TextLine><String CONTENT="a"/></TextLine></TextBlock>'
    pages = f'<Page PRINTED_IMG_NR="iv">{block * 2}</Page><Page PHYSICAL_IMG_NR="9">{block}</Page>'
    assert loci(f"<alto><Layout>{pages}</Layout></alto>") == [("iv", "1"), ("iv", "2"), ("9", "1")]


def test_the_views_cite_the_book_and_not_the_file(run):
    result = run(edition('\n\n<p>a</p><pb n="&lt;7v"/><p><lb n="12"/>b<lb/>c</p>'))
    [passage] = result.passages
    document = [(passage, [(form, 1.0, ()) for form in result.forms])]
    records = [json.loads(line) for line in json_lines(document, "a.xml")]
    assert [(x["line"], x.get("page"), x["page_line"]) for x in records] == [
        (3, None, "1"),
        (3, "<7v", "12"),
        (3, "<7v", "13"),
    ]
    page = etree.HTML("".join(html_page(document, "a.xml", "de")))
    assert page.xpath("//main//@data-line") == ["1", "<7v:12", "<7v:13"]


def test_a_long_name_of_a_page_stands_only_on_its_first_row(run):
    result = run(edition('<pb n="scan_0010"/><p><lb/>a<lb/>b</p>'))
    document = [(result.passages[0], [(form, 1.0, ()) for form in result.forms])]
    page = etree.HTML("".join(html_page(document, "a.xml", "de")))
    assert page.xpath("//main//@data-line") == ["scan_0010:1", "2"]

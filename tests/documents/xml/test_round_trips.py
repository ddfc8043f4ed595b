"""What holds for any document, with lxml as the judge."""

import random
import re

import pytest
from lxml import etree

from respell.files import read_text
from respell.text.tokens import unbroken

WORDS = ["vnd", "Theil", "Vrtheil", "my selfe", "aller Hand", "shalbe", "ſo", "Haus", "𐌰𐌱", "12"]
SPACES = [" ", " ", ", ", ". ", "\n   ", "\r\n", " / ", "<lb/>", " &amp; ", "&#32;", " <pb/>"]
IN_WORDS = [
    "-<lb/>\n  ",
    '\n<lb break="no"/>',
    "⸗<lb/><fw>vnd</fw><pb/>",
    "<!-- <hi> -->",
    "<?pi ?>",
    "<del>vnd</del>",
    "<gap><desc>vnd</desc></gap>",
    "<note>Theil <note>vnd</note></note>",
    "<anchor/>",
]
AROUND_LETTERS = [
    "<ex>{}</ex>",
    "<![CDATA[{}]]>",
    "<choice><orig>{}</orig><reg>x</reg></choice>",
    '<w lemma="a">{}</w>',
    "<w>{}</w>",
    '<w norm="x" lemma="a">{}</w>',
]
AROUND_ANYTHING = [
    '<hi rend="a>b">{}</hi>',
    "<hi>{}</hi>",
    "<name>{}</name>",
    "<foreign>{}</foreign>",
    "<supplied>{}</supplied>",
    "<choice>\n<sic>vnd</sic>\n<corr>{}</corr></choice>",
    "<subst><del>vnd</del> <add>{}</add></subst>",
    "<app><lem>{}</lem><rdg>vnd</rdg></app>",
]
TEI = (
    '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>vnd</title>'
    "</titleStmt><publicationStmt><p/></publicationStmt><sourceDesc><p/></sourceDesc></fileDesc>"
    "</teiHeader><text><body>{}</body></text></TEI>"
)
REAL = {
    "tei/copadocs-letter-1893.xml": "nachdem",
    "tei/dta-soldatenbrief-125.xml": "Vorposten",
    "tei/dtabf-mattheson-1731.xml": "zwantzigſten",
    "tei/editiones-EDI_0003-1.xml": "merueille",
    "tei/editiones-Moreau430-tokenized.xml": "vniuerſels",
    "tei/eebo-tcp-A12044-sonnets.xml": "seeming",
    "page/escriptorium-vives.xml": "Keüſchhait",
    "page/ocrd-petrarca-1506.xml": "filiũ",
    "page/transkribus-charlottenburg-1901.xml": "Uebungsgeräthe",
    "alto/cremma-french.xml": "tombeau",
    "alto/dinglehopper-alto2-hyp.xml": "übersichtlich",
}


def random_paragraph(rng):
    """Set markup around and between letters, with no regard for where words end."""
    parts = []
    for word in rng.choices(WORDS, k=12):
        cut = rng.randrange(1, len(word))
        for half, after in [(word[:cut], ["", *IN_WORDS]), (word[cut:], SPACES)]:
            half = rng.choice([half, half, f"&#{ord(half[0])};{half[1:]}"])
            is_plain = "&" in half or " " in half or rng.random() < 0.8
            parts.append(half if is_plain else rng.choice(AROUND_LETTERS).format(half))
            parts.append("" if after is not SPACES and rng.random() < 0.7 else rng.choice(after))
    for _ in range(6):
        start = rng.randrange(len(parts))
        inside = slice(start, start + rng.choice([1, 1, 2, 3, 6]))
        parts[inside] = [rng.choice(AROUND_ANYTHING).format("".join(parts[inside]))]
    return f"<p>{''.join(parts)}</p>"


def random_tei(rng):
    return TEI.format("\n".join(random_paragraph(rng) for _ in range(3)))


def random_lines(rng):
    words = [word for word in rng.choices([*WORDS, "&amp;", ";"], k=30) for word in word.split()]
    lines = [[]]
    for word in words:
        if word.isalpha() and rng.random() < 0.15:
            lines[-1].append(word[:1] + rng.choice("-¬⸗\xad"))
            lines.append([word[1:]])
        else:
            lines[-1].append(word + rng.choice(["", "", ","]))
            lines += [[]] * (rng.random() < 0.1)
    return list(filter(None, lines))


def random_page(rng):
    def equiv(text):
        return f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"

    has_words, has_lines = rng.choice([(True, True), (True, False), (False, True)])
    lines = "\n".join(
        "<TextLine>"
        + "".join(f"<Word>{equiv(word)}</Word>" for word in words if has_words)
        + f"{equiv(' '.join(words)) * has_lines}</TextLine>"
        for words in random_lines(rng)
    )
    namespace = f"http://schema.primaresearch.org/PAGE/gts/pagecontent/{rng.choice([2013, 2019])}"
    return f'<PcGts xmlns="{namespace}-07-15"><Page><TextRegion>{lines}</TextRegion></Page></PcGts>'


def random_alto(rng):
    between = rng.choice([" ", '"/><SP/><String CONTENT="'])
    lines = (
        f'<TextLine><String CONTENT="{between.join(x)}"/></TextLine>' for x in random_lines(rng)
    )
    return f"<alto><Layout><TextBlock>{''.join(lines)}</TextBlock></Layout></alto>"


def parsed(source):
    return etree.fromstring(source.encode())


def without_additions(output, source):
    """Follow the recipe of docs/reference/xml.md#getting-the-source-back."""
    tree = parsed(output)
    own = iter(parsed(source).iter("{*}w"))
    for element in list(tree.iter("{*}*")):
        name, names = etree.QName(element).localname, set(element.attrib)
        if name == "w" and "norm" in names and names <= {"norm", "part", "resp", "cert"}:
            element.tag = "unwrap"
        elif name == "w" and next(own).get("norm") is None:
            element.attrib.pop("norm", None)
            if element.get("type") == "source":
                del element.attrib["type"]
            if element.get("resp") == "#respell":
                del element.attrib["resp"]
        elif name == "application" and element.get("ident") == "respell":
            added = element.getparent()
            added = added if len(added.getparent()) > 1 else added.getparent()
            added.tag, added.getprevious().tail = "drop", None
        elif name == "reg" and element.get("resp") == "#respell":
            element.getparent().tag = element.getprevious().tag = "unwrap"
            element.tag = "drop"
        elif "normalized" in (element.get("PURPOSE"), element.get("comments")):
            if (before := element.getprevious()) is not None and name == "TextEquiv":
                before.tail = None
            element.tag = "drop"
        elif "normalized {" in element.get("custom", ""):
            element.set("custom", re.sub(r" ?normalized \{.*\}", "", element.get("custom")))
            if not element.get("custom"):
                del element.attrib["custom"]
    etree.strip_elements(tree, "drop", with_tail=False)
    etree.strip_tags(tree, "unwrap")
    return etree.tostring(tree, method="c14n")


def check(run, source, **options):
    result = run(source, **options)
    assert result.output != source
    assert without_additions(result.output, source) == etree.tostring(parsed(source), method="c14n")
    again = run(result.output, **options)
    assert again.output == result.output
    assert again.tokens == result.tokens
    assert again.held == result.forms
    return result


@pytest.mark.parametrize("choice", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_random_editions(run, seed, choice):
    rng = random.Random(seed)
    source = random_tei(rng)
    result = check(run, source, choice=choice)
    assert run(source, choice=choice, size=rng.randint(1, 40)).output == result.output
    if not choice:
        assert parsed(result.output)[1].xpath("string()") == parsed(source)[1].xpath("string()")


@pytest.mark.parametrize("seed", range(10))
def test_where_passages_end_changes_nothing(run, seed, monkeypatch):
    source = random_tei(random.Random(seed))

    def doubled(passage):
        return [2 * unbroken(x.text) if x.text[0].isalpha() else x.text for x in passage.tokens()]

    whole = run(source, forms_of=doubled)
    monkeypatch.setattr("respell.documents.tei.strands._AT_SENTENCE", 0)
    monkeypatch.setattr("respell.documents.tei.strands._AT_WORD", 0)
    cut = run(source, forms_of=doubled)
    assert len(cut.passages) > len(whole.passages)
    assert (cut.output, cut.text) == (whole.output, whole.text)


@pytest.mark.parametrize("random_document", [random_page, random_alto])
@pytest.mark.parametrize("seed", range(30))
def test_random_pages(run, seed, random_document):
    rng = random.Random(seed)
    check(run, random_document(rng), size=rng.randint(1, 400))


@pytest.mark.parametrize(("name", "broken_word"), REAL.items())
def test_real_documents(run, real_documents, name, broken_word):
    def with_changes(passage):
        settled = {x.start: x.text for x in passage.tokens() if x.start in passage.protected}
        settled |= passage.given
        return [
            settled.get(start, f"{unbroken(text)}x" if "e" in text else text)
            for text, start, _ in passage.tokens()
        ]

    source = "".join(read_text(real_documents / name))
    for choice in {False, name.startswith("tei")}:
        result = check(run, source, choice=choice, forms_of=with_changes)
    assert broken_word in map(unbroken, result.tokens)

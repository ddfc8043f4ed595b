import pytest

from respell.documents.registry import open_xml
from respell.documents.xml import scanner
from respell.errors import RespellError
from respell.text.tokens import Tokenizer


def with_entities(declarations, body):
    return f"<!DOCTYPE TEI [{declarations}]>\n<TEI><text><p>{body}</p></text></TEI>"


def laughs(text):
    levels = (f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!ENTITY e0 "{text}">{"".join(levels)}'


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("<TEI>\n<p>\n<hi>a\n</p></TEI>", 4, "<hi> of line 3 is still open"),
        ("<TEI>\r\n<p>a & b</p></TEI>", 2, "&amp;"),
        ("<TEI>\n<p>\na", 3, "saved whole"),
        ("<TEI>\n\n<p>&auml;</p></TEI>", 3, "undefined entity"),
        ("<TEI/>\n<TEI/>", 2, "file of its own"),
        ("\n<?xml version='1.0'?><TEI/>", 2, "before <?xml"),
        ("Warning: no such page\n<TEI/>", 1, "any text before it"),
        ("<alto>\n<String a='1' a='2'/></alto>", 2, "duplicate attribute"),
        ("<?xml version='1.0'?>\n", 2, "no element found"),
    ],
)
def test_malformed_xml_names_its_line(run, source, line, words, size):
    with pytest.raises(RespellError) as error:
        run(source, size=size)
    assert (error.value.path, error.value.line) == ("a.xml", line)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("<m:mets xmlns:m='urn:m'/>", "METS"),
        ("<svg/>", "<svg>"),
        ("<text xmlns='urn:x'/>", "<text>"),
    ],
)
def test_other_xml_is_named(run, source, kind):
    with pytest.raises(RespellError, match=kind):
        run(source)


def test_no_other_file_is_loaded(run, tmp_path, caplog):
    (tmp_path / "more.txt").write_text("elsewhere")
    (tmp_path / "more.dtd").write_text('<!ENTITY other "elsewhere">')
    dtd, text = (tmp_path / "more.dtd").as_uri(), (tmp_path / "more.txt").as_uri()
    source = (
        f'<!DOCTYPE TEI SYSTEM "{dtd}" [<!ENTITY more SYSTEM "{text}">'
        f'<!ENTITY % set SYSTEM "{dtd}"> %set;]>\n'
        '<TEI xmlns:xi="http://www.w3.org/2001/XInclude">'
        f'<p>&more; Th&other;l sch&ouml;n<xi:include href="{text}"/></p></TEI>'
    )
    result = run(source)
    assert result.text == "[…] Th[…]l schön"
    assert '<p>&more; Th&other;l <w norm="schön">sch&ouml;n</w>' in result.output
    assert [record.getMessage()[:21] for record in caplog.records] == ["a.xml, line 2: &more;"]


def test_references_are_read_and_kept(run):
    declarations = '<!ENTITY s "&#383;"><!ENTITY so "&s;o"><!ENTITY two "vnd vnd">'
    result = run(with_entities(declarations, "&so; &#x76;nd &amp; &two;"))
    assert result.tokens == ["ſo", "vnd", "&", "vnd", "vnd"]
    assert (
        '<p><w norm="so">&so;</w> <w norm="und">&#x76;nd</w> <w norm="und">&amp;</w> &two;</p>'
    ) in result.output


@pytest.mark.parametrize(
    "source",
    [
        with_entities(laughs("ha"), "&e12;"),
        with_entities(laughs("ha"), '<hi rend="&e12;"/>'),
        with_entities('<!ENTITY a "&b;"><!ENTITY b "&a;">', "&a;"),
        with_entities(f'<!ENTITY a "{"a" * 90_000}">', f"<fw>{'&a;' * 200}</fw>"),
    ],
    ids=["text", "attribute", "circle", "repeated"],
)
def test_entity_expansion_is_bounded(run, source):
    with pytest.raises(RespellError, match="line 2: its entities"):
        run(source)


def test_empty_entities_are_expanded_once(run):
    assert run(with_entities(laughs(""), "v&e12;nd")).forms == ["und"]


def test_nesting_has_a_limit(run):
    def nested(depth):
        return f"<TEI>\n{'<choice><corr>' * depth}<hi>vnd</hi>{'</corr></choice>' * depth}</TEI>"

    assert run(nested(127)).forms == ["und"]
    with pytest.raises(RespellError, match=r"line 2: .* nested over 256"):
        run(nested(128))


@pytest.mark.parametrize(
    ("limit", "source"),
    [
        ("MAX_MARKUP_CHARACTERS", f"<TEI><!--{'a' * 900}--></TEI>"),
        ("MAX_HELD_CHARACTERS", f"<alto>{'<a/>' * 300}</alto>"),
    ],
    ids=["markup", "held"],
)
def test_size_has_limits(run, monkeypatch, limit, source):
    monkeypatch.setattr(scanner, limit, 500)
    with pytest.raises(RespellError, match="over 500 characters"):
        run(source, size=100)


@pytest.mark.parametrize(
    "line",
    ["<p>Ein Theil.</p>\n", "<lb/>Ein Vr-\n<lb/>theil", "<w>vnd</w>\n", "<note>Theil</note>"],
)
def test_an_edition_is_not_held_whole(monkeypatch, line):
    monkeypatch.setattr("respell.documents.tei.strands._AT_BLOCK", 50)
    monkeypatch.setattr("respell.documents.tei.strands._AT_SENTENCE", 50)
    monkeypatch.setattr("respell.documents.tei.strands._AT_WORD", 100)
    monkeypatch.setattr(scanner, "MAX_HELD_CHARACTERS", 1000)
    document = open_xml("a.xml", iter(["<TEI>", *[line] * 500, "</TEI>"]), Tokenizer("de"))
    tokens = [token.text for passage in document.passages() for token in passage.tokens()]
    assert len(tokens) % 500 == 0
    assert tokens == tokens[: len(tokens) // 500] * 500


@pytest.mark.parametrize(
    ("before", "after"),
    [("'ISO-8859-1'", "'UTF-8'"), ('"UTF-16"', '"UTF-8"'), ('"utf-8"', '"utf-8"')],
)
def test_the_declaration_says_what_the_output_is(run, before, after):
    source = '<?xml version="1.0" encoding={}?>\r\n<TEI><fw>ä</fw></TEI>\r\n<!-- end -->'
    assert run(source.format(before)).output == source.format(after)


@pytest.mark.parametrize("source", ["<TEI><text/></TEI>", "<PcGts><Page/></PcGts>", "<alto/>"])
def test_a_document_without_text_comes_back_with_a_warning(run, caplog, source):
    assert run(source).output == source
    assert " no " in caplog.text

"""Every kind of document is shown, corrected, and exported as `normalize` writes it."""

import io
import random
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest

from respell.documents.registry import Options

CORRECTIONS = "respell-corrections.jsonl"
SHARED = Path(__file__).parents[3] / "shared" / "documents"
REAL = sorted(path for path in SHARED.glob("*/*") if path.stat().st_size < 44_000)
WORDS = ["I", "haue", "more", "then", "need"]
LINE = " ".join(WORDS)
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def each(pattern):
    return "".join(pattern.format(word=word, n=n) for n, word in enumerate(WORDS, 1))


def word_file():
    runs = each('<w:r><w:t xml:space="preserve">{word} </w:t></w:r>')
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/'
        f'relationships"><Relationship Id="r" Type="{OFFICE}/officeDocument" '
        'Target="word/document.xml"/></Relationships>',
        "word/document.xml": '<w:document xmlns:w="http://schemas.openxmlformats.org/'
        f'wordprocessingml/2006/main"><w:body><w:p>{runs}</w:p></w:body></w:document>',
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["id", "text"])
    book.active.append(["007", LINE])
    book.save(content := io.BytesIO())
    return content.getvalue()


TABLES = {
    "a.csv": f'id,text\n007,"{LINE}"\n',
    "a.jsonl": f'{{"id": 7, "text": "{LINE}"}}\n',
    "a.xlsx": workbook(),
}
DOCUMENTS = TABLES | {
    "a.docx": word_file(),
    "tokens.tsv": each("{word}\n"),
    "a.conllu": each("{n}\t{word}" + "\t_" * 8 + "\n") + "\n",
    "hocr.html": "<div class='ocr_page'><span class='ocr_line'>"
    + each("<span class='ocrx_word'>{word}</span> ")
    + "</span></div>",
    "cora.xml": '<text id="t"><cora-header/>'
    + each('<token id="t{n}"><dipl id="d{n}" utf="{word}"/><mod utf="{word}"/></token>')
    + "</text>",
}


def content_of(path):
    if not zipfile.is_zipfile(path):
        return Path(path).read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def exported_like_normalized(session, model, name, **options):
    session.exporter(0, "same", choice=False)(Path("exported"))
    model.with_rules(corrections=CORRECTIONS).normalize_file(name, "normalized", **options)
    assert content_of("exported") == content_of("normalized")
    return content_of("exported")


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_word_is_corrected_in_each_format(start, guesser, name):
    content, columns = DOCUMENTS[name], ("text",) * (name in TABLES)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    session = start(name, options=Options(columns=columns))
    session.correct(0, 3, 4, "then", "than")
    rows = session.edition(0).page(0)["rows"]
    assert " ".join(x["modern"] for row in rows for x in row["words"]) == "I have more than need"
    assert b"than" in exported_like_normalized(session, guesser(), name, columns=columns)


@pytest.mark.skipif(not REAL, reason="needs the real documents in ../shared/documents")
@pytest.mark.parametrize("path", REAL, ids=lambda path: path.name)
def test_real_documents_take_corrections_anywhere(start, guesser, path):
    rng, session = random.Random(0), start(shutil.copyfile(path, path.name))
    edition = session.edition(0)
    words = [x for row in edition.page(0)["rows"] for x in row["words"] if not x.get("settled")]
    for word in rng.sample([word for word in words if word["old"].isalpha()], 6):
        first, last = word["token"], word["token"] + word["size"]
        last += edition.index.is_open(first, last + 1) and rng.random() < 0.5
        session.correct(0, first, last, edition.old(first, last), rng.choice(["Xyz", "X Yz"]))
    assert not session.lost()
    assert b"X" in exported_like_normalized(session, guesser(), path.name)


def page_xml(line):
    namespace = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
    line = f'<TextLine id="l"><TextEquiv><Unicode>{line}</Unicode></TextEquiv></TextLine>'
    return f'<PcGts xmlns="{namespace}"><Page><TextRegion id="r">{line}</TextRegion></Page></PcGts>'


@pytest.mark.parametrize(
    ("suffix", "content", "shown"),
    [("txt", str, "then our neigh - bors then"), ("xml", page_xml, "then our neighbors … then")],
)
def test_a_word_is_joined_across_two_files(start, guesser, suffix, content, shown):
    names = [f"p1.{suffix}", f"p2.{suffix}"]
    for name, text in zip(names, ["then our neigh-", "bours then"], strict=True):
        Path(name).write_text(content(text))
    session = start(*names)
    rows = (row for file in (0, 1) for row in session.edition(file).page(0)["rows"])
    assert " ".join(word["modern"] for row in rows for word in row["words"]) == shown
    session.correct(1, 1, 2, "then", "than", everywhere=True)
    guesser().with_rules(corrections=CORRECTIONS).normalize_files(names, "out")
    for file, name in enumerate(names):
        session.exporter(file, "same", choice=False)(Path("exported"))
        assert content_of("exported") == content_of(f"out/{name}")


def test_a_word_that_only_the_lexicon_joined_can_be_corrected(start, guesser):
    Path("a.txt").write_text("Our neigh:\nbours are here.")
    session = start("a.txt")
    assert session.edition(0).page(0)["rows"][0]["words"][1]["modern"] == "neighbors"
    session.correct(0, 1, 4, session.edition(0).old(1, 4), "friends")
    assert b"frien" in exported_like_normalized(session, guesser(), "a.txt").replace(b":\n", b"")

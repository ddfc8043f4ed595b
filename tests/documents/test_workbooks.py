"""Workbooks as tables of text, and what small ones may cost. openpyxl is the oracle."""

import datetime
import io
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from respell.documents.workbooks import read_sheets
from respell.errors import RespellError

DAY = datetime.datetime(1901, 2, 3)
SHEET = "xl/worksheets/sheet1.xml"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def packed(book, **parts):
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(new := io.BytesIO(), "w", 8) as archive:
        for name, content in ({x: old.read(x) for x in old.namelist()} | parts).items():
            archive.writestr(name, content)
    return new.getvalue()


def with_rows(xml, **parts):
    sheet = f'<worksheet xmlns="{MAIN}"><sheetData>{xml}</sheetData></worksheet>'
    return packed(openpyxl.Workbook(), **{SHEET: sheet} | parts)


def shared(*strings):
    """Return the parts that keep these strings as Excel does. openpyxl writes them in the cells."""
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{kinds}/worksheet" Target="worksheets/sheet1.xml"/>'
        f'<Relationship Id="rId2" Type="{kinds}/sharedStrings" Target="s.xml"/></Relationships>'
    )
    table = f'<sst xmlns="{MAIN}">{"".join(f"<si>{x}</si>" for x in strings)}</sst>'
    return {"xl/s.xml": table, "xl/_rels/workbook.xml.rels": links}


def row(*texts):
    return "<row>" + "".join(f'<c t="inlineStr"><is><t>{x}</t></is></c>' for x in texts) + "</row>"


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Doe's letters"
    for cells in [
        ["Letters of the family"],
        [],
        ["id", "Text", "price", "twice"],
        ["007", "I haue <it> &\nloue it ", 1.5, '=C4*2&"C4"&LOG10($C$4)'],
        ["008", None, 2, "=SUM(C:C,A4:D4)"],
        ["009", DAY, 3],
        ["010", "formula", 4],
    ]:
        sheet.append(cells)
    book.create_sheet("Sums").append(["haue", "='Doe''s letters'!C4+C4"])
    return book


def test_a_column_is_inserted_and_all_else_stays(convert, book):
    book.active["B4"].font = Font(italic=True)
    new = openpyxl.load_workbook(convert("a.xlsx", packed(book), columns="text"))
    assert list(new.active.values)[2:] == [
        ("id", "Text", "Text_norm", "price", "twice"),
        (
            "007",
            "I haue <it> &\nloue it ",
            "I have <it> &\nlove it ",
            1.5,
            '=D4*2&"C4"&LOG10($D$4)',
        ),
        ("008", None, None, 2, "=SUM(D:D,A4:E4)"),
        ("009", DAY, DAY, 3, None),
        ("010", "formula", "=formula", 4, None),
    ]
    assert (new.active["C7"].data_type, new.active["C4"].font.italic) == ("s", True)
    assert list(new["Sums"].values) == [("haue", "='Doe''s letters'!D4+C4")]


def test_what_refers_to_a_cell_moves_with_it(convert, book):
    sheet = book.active
    sheet.merge_cells("A1:D1")
    sheet.add_table(Table(displayName="Letters", ref="A3:D7"))
    sheet["C4"].comment, sheet["D4"].hyperlink = Comment("Dear", "Doe"), "a.txt"
    sheet.column_dimensions["B"].width, sheet.column_dimensions["C"].width = 40, 7
    sheet.add_data_validation(DataValidation(type="list", formula1="$C$4:$C$5", sqref="D4:D7 A4"))
    book.defined_names["Prices"] = DefinedName("Prices", attr_text="'Doe''s letters'!$C$4:$C$7")
    (chart := BarChart()).add_data(Reference(sheet, 3, 4, 3, 7))
    sheet.add_chart(chart, "F1")
    new = openpyxl.load_workbook(convert("a.xlsx", packed(book), columns="text"))
    sheet, table = new.active, new.active.tables["Letters"]
    assert (str(sheet.merged_cells), table.ref, table.autoFilter.ref) == ("A1:E1", "A3:E7", "A3:E7")
    assert table.column_names == [cell.value for cell in sheet[3]]
    assert (sheet["D4"].comment.text, sheet["E4"].hyperlink.target) == ("Dear", "a.txt")
    assert [(x.min, x.max, x.width) for x in sheet.column_dimensions.values()] == [
        (2, 3, 40),
        (4, 4, 7),
    ]
    (check,) = sheet.data_validations.dataValidation
    assert (check.formula1, str(check.sqref)) == ("$D$4:$D$5", "A4 E4:E7")
    assert new.defined_names["Prices"].attr_text.endswith("!$D$4:$D$7")
    (chart,) = sheet._charts
    assert (chart.series[0].val.numRef.f[-9:], chart.anchor._from.col) == ("$D$4:$D$7", 6)


def test_formulas_keep_their_results_and_shared_ones_their_meaning(convert):
    formulas = (
        '<row r="2"><c r="A2" t="str"><f>"vs"</f><v>vs</v></c>'
        '<c r="C2"><f t="shared" ref="C2:D2" si="0">A1</f><v>1</v></c>'
        '<c r="D2"><f t="shared" si="0"/><v>2</v></c></row>'
    )
    output = convert("a.xlsx", with_rows(row("t", "n") + formulas), columns="t")
    rows = [list(openpyxl.load_workbook(output, data_only=x).active.values)[1] for x in (0, 1)]
    assert rows == [('="vs"', "us", None, "=A1", "=C1"), ("vs", "us", None, 1, 2)]


def test_a_second_run_adds_nothing(convert, book):
    first = convert("a.xlsx", packed(book), columns=["text", "id"])
    second = convert(first.name, columns=["text", "id"])
    old, new = (list(openpyxl.load_workbook(x).active.values) for x in (first, second))
    assert old == new
    assert new[2][:4] == ("id", "id_norm", "Text", "Text_norm")


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (with_rows(row("id", "body")), (), "columns are 'id', 'body'\n.*--column"),
        (with_rows(row("id", "body")), "text", "no column 'text'"),
        (with_rows(""), "text", "empty"),
        (with_rows("<row>"), "text", "damaged"),
        (with_rows('<row><c t="s"><v>7</v></c></row>'), "text", "damaged"),
        (with_rows(row("text"))[:-99], "text", "workbook.*\n.*must be whole"),
    ],
    ids=range(6),
)
def test_a_bad_workbook_is_named(convert, content, columns, message):
    with pytest.raises(RespellError, match=message):
        convert("a.xlsx", content, columns=columns)


def test_a_shared_string_is_its_runs_without_their_guides(tmp_path):
    rich = "<r><rPr><b/></rPr><t>v</t></r><r><t>s_x000D_&amp;</t></r><rPh><t>x</t></rPh>"
    content = with_rows('<row><c r="B1" t="s"><v>1</v></c></row>', **shared("<t/>", rich))
    (tmp_path / "a.xlsx").write_bytes(content)
    assert list(read_sheets(tmp_path / "a.xlsx").values()) == [[(1, ["", "vs\r&"])]]


def test_a_run_of_blank_rows_is_one(tmp_path):
    far = row("b").replace("<row>", '<row r="1048576">')
    (tmp_path / "a.xlsx").write_bytes(with_rows(row("a") + far))
    (rows,) = read_sheets(tmp_path / "a.xlsx").values()
    assert rows == [(1, ["a"]), (1048575, []), (1048576, ["b"])]


CAPPED = """
import resource, sys
from respell.documents.labels import read_labels
from respell.documents.registry import Options
from respell.documents.registry import open_document, write_document
from respell.errors import RespellError
from respell.text.tokens import Tokenizer

def rewrite(path):
    document = open_document(path, Tokenizer("en"), Options(columns=("old",)))
    parts = (document.render(x, [t.text for t in x.tokens()]) for x in document.passages())
    write_document(document, parts, path + ".new")

resource.setrlimit(resource.RLIMIT_DATA, (300_000_000, 300_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    for use in (read_labels, rewrite):
        try:
            use(path)
            print("read")
        except RespellError as error:
            print("limit" if "limit" in error.cause else error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's data")
def test_small_workbooks_are_read_or_refused_under_a_cap(tmp_path, monkeypatch):
    top = row("old", "new") + row("vs", "us")
    files = {
        with_rows(top + '<row r="1048576" s="0"><c r="XFD1048576" s="0"/></row>'): "read",
        with_rows(top + "".join(f'<row><c r="XFD{n}"/></row>' for n in range(3, 20_000))): "read",
        with_rows(top + ("<row>" + "<c/>" * 10_000 + "</row>") * 500): "limit",
        with_rows(
            top + '<row><c t="s"><v>0</v></c></row>' * 30_000, **shared(f"<t>{'vs ' * 10_000}</t>")
        ): "limit",
    }
    paths = [tmp_path / f"{number}.xlsx" for number in range(len(files))]
    for path, content in zip(paths, files, strict=True):
        path.write_bytes(content)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.delenv("GLIBC_TUNABLES", raising=False)
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert done.stdout.split() == [x for x in files.values() for _ in range(2)], done.stderr

"""Excel workbooks: their cells, and new columns for running text as Excel would insert them.

openpyxl would make an object for each of a million empty rows, and it drops charts, images and
the results of formulas from a file that it saves. Here, whatever refers to a cell that moves is
moved with it: formulas, names, merged cells, filters, tables, charts, comments and column widths.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from html import unescape
from io import StringIO
from itertools import islice
from typing import BinaryIO, NamedTuple
from xml.etree import ElementTree

from respell.documents.cells import (
    MAX_HEADER_ROWS,
    SUFFIX,
    Cell,
    CellDocument,
    Header,
    Record,
    column_error,
    find_header,
    headings_of,
    note_filled,
    numbered_columns,
)
from respell.documents.office import Package, office_kind
from respell.documents.passages import Place
from respell.documents.tables import Row
from respell.documents.xml.scanner import escaped
from respell.errors import RespellError
from respell.files import StrPath, composed
from respell.text.tokens import Tokenizer

MAX_COLUMNS = 1 << 14
"""Excel's own limit."""
_LABEL_COLUMNS = 100

ROW = re.compile(r"<(?P<prefix>\w+:|)row\b(?P<tag>[^>]*?)(?:/>|>(?P<cells>.*?)</\1row\s*>)", re.S)
_CELL = re.compile(r"<(\w+:|)c\b(?P<tag>[^>]*?)(?:/>|>(?P<content>.*?)</\1c\s*>)", re.S)
_CONTENT = re.compile(r"<(?:\w+:)?(?:v|is)[\s>]")
VALUE = re.compile(r"<(\w+:|)(?P<name>v|is)\b[^>]*(?<!/)>(?P<value>.*?)</\1\2\s*>", re.S)
_PREFIX = re.compile(r"(?<=<)\w+:|(?<=</)\w+:")
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_REFERENCE = re.compile(r"""\sr\s*=\s*["']([A-Za-z]{0,3})(\d*)""")

_AREA = r"\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}"
# Strings, the columns of tables and other words are matched only to be passed over.
_IN_FORMULA = re.compile(
    rf"""
    (?:(?P<sheet>'(?:[^']|'')++'|(?:\[\d+\])?[\w.]++)!)?(?P<area>{_AREA})(?![\w.(\[!])
    | "[^"]*+" | '[^']*+' | \[[^\[\]]*+\] | [\w.]++
    """,
    re.VERBOSE,
)
_FORMULA = re.compile(
    r"(<(?:\w+:)?(?:f|formula[12]?|sqref|definedName|\w+Formula)\b[^>]*(?<!/)>)([^<]+)"
)
_SHARED_FORMULA = re.compile(r"""<(\w+:|)f\b([^>]*\st=["']shared[^>]*?)(?:/>|>([^<]*)</\1f>)""")
_PLACING_TAG = re.compile(r"<(?:\w+:)?(\w+)\s[^>]*?\b(?:ref|sqref|activeCell|topLeftCell)=[^>]*>")
_PLACE = re.compile(r"""(\s(?:ref|sqref|activeCell|topLeftCell|location)=["'])([^"']*)""")
_WHOLE_TABLES = frozenset({"dimension", "table", "autoFilter", "sortState"})
_ANCHOR = re.compile(r"(<(?:\w+:)?(?:col|Column)>)(\d{1,5})(?=<)")
_WIDTHS = re.compile(r"<(?:\w+:)?col\s[^>]*>")
_FILTER = re.compile(r"<(\w+:|)autoFilter\s[^>]*(?<!/)>.*?</\1autoFilter>", re.DOTALL)
_FILTERED = re.compile(r"""(\scolId=["'])(\d{1,5})""")
_TABLE_COLUMN = re.compile(r"<(\w+:|)tableColumn\s[^>]*?(?:/>|>.*?</\1tableColumn>)", re.DOTALL)
_CHAIN = re.compile(r"<(?:\w+:)?(?:Override|Relationship)\s[^>]*calcChain[^>]*/>")
_PLACED_PARTS = ("comments", "threadedComment", "drawing", "pivotTable")
_REFERRING_PARTS = re.compile(r"xl/(charts|pivotCache)/(chart|pivotCacheDefinition)\w*\.xml")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def is_workbook(path: StrPath) -> bool:
    """Tell whether a file is an xlsx workbook, whatever its name."""
    return office_kind(path) == "xl"


@cache
def column_number(letters: str) -> int:
    """Count from 0 for A."""
    return sum((ord(x) - 64) * 26**n for n, x in enumerate(reversed(letters.upper()))) - 1


@cache
def column_letters(number: int) -> str:
    """Undo `column_number`."""
    return column_letters(number // 26 - 1) + chr(65 + number % 26) if number >= 0 else ""


def attribute(tag: str, name: str) -> str:
    """Return the value of an attribute in a start tag. It is empty if there is none."""
    match = re.search(rf"""\s{name}\s*=\s*(["'])(.*?)\1""", tag)
    return match[2] if match else ""


def numbered_rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield a sheet's `row` elements. One that does not say its number follows the one before."""
    number = 0
    for row in ROW.finditer(xml):
        reference = _REFERENCE.search(row["tag"])
        number = int(reference[2]) if reference else number + 1
        yield number, row


def cells_of(row: re.Match[str]) -> dict[int, re.Match[str]]:
    """Return a row's `c` elements by their columns."""
    cells, column = {}, -1
    for cell in _CELL.finditer(row["cells"] or ""):
        reference = _REFERENCE.search(cell["tag"])
        column = column_number(reference[1]) if reference else column + 1
        if not 0 <= column < MAX_COLUMNS:
            raise ValueError("there is no such column")
        cells[column] = cell
    return cells


class Sheet(NamedTuple):
    """A sheet, and the part of the archive that has it."""

    title: str
    part: str
    is_visible: bool


class Workbook:
    """An xlsx file."""

    def __init__(self, path: StrPath) -> None:
        self.package = package = Package(path)
        self.part = package.main_part()
        links, sheets = package.relationships(self.part), {}
        for sheet in package.tree(self.part).iterfind("{*}sheets/{*}sheet"):
            ids = (value for name, value in sheet.attrib.items() if name.endswith("}id"))
            if not (link := links.get(next(ids, ""))):
                raise package.damaged()
            is_visible = sheet.get("state", "visible") == "visible"
            if link.kind == "worksheet":
                sheets[link.part] = Sheet(sheet.get("name", ""), link.part, is_visible)
        self.sheets = list(sheets.values())

    @cached_property
    def _strings(self) -> list[str]:
        strings = []
        for part in self.package.linked(self.part, "sharedStrings"):
            for _, element in ElementTree.iterparse(StringIO(self.package.text(part))):
                if element.tag.endswith("}si"):
                    strings.append(_string(element))
                    element.clear()
        return strings

    def rows(self, sheet: Sheet) -> Iterator[tuple[int, dict[int, re.Match[str]]]]:
        """Yield the number and the cells of each row that has a value."""
        with self.package.reading():
            for number, row in numbered_rows(self.package.text(sheet.part)):
                if _CONTENT.search(row["cells"] or ""):
                    yield number, cells_of(row)

    def text(self, cell: re.Match[str] | None) -> str | None:
        """Return the text of a cell, which may be a formula's result, or None if it has none."""
        if cell is None or not (value := VALUE.search(cell["content"] or "")):
            return None
        kind = attribute(cell["tag"], "t")
        with self.package.reading():
            if kind == "s":
                return self._strings[int(value["value"])]
            if value["name"] == "is" or kind == "str":
                return _string(ElementTree.fromstring(_PREFIX.sub("", value[0])))
        return None

    def row(self, number: int, cells: dict[int, re.Match[str]], width: int = MAX_COLUMNS) -> Row:
        """Return the first cells of a row as they are shown, but for the formats of numbers."""
        texts = {n: text for n, x in cells.items() if n < width and (text := self._shown(x))}
        return Row(number, [texts.get(n, "") for n in range(max(texts, default=-1) + 1)])

    def _shown(self, cell: re.Match[str]) -> str:
        """Undo what a spreadsheet makes of the tokens `true`, `12` and the like."""
        if (text := self.text(cell)) is not None:
            return composed(text.strip())
        value = match["value"] if (match := VALUE.search(cell["content"] or "")) else ""
        if attribute(cell["tag"], "t") == "b":
            return "true" if value in ("1", "true") else "false"
        return value.removesuffix(".0")


def _string(element: ElementTree.Element) -> str:
    """Return a string's text in all its runs, without the phonetic guides beside it."""
    parts = [element] if element.tag == "v" else element.findall("{*}t") + element.findall("*/{*}t")
    guides = element.findall("{*}rPh/{*}t")
    text = "".join(part.text or "" for part in parts if part not in guides)
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)


def read_sheets(path: StrPath) -> dict[str, list[Row]]:
    """Return the rows of each visible sheet that has any, by its name in messages.

    One blank row stands for each run of them.
    """
    book, sheets, characters = Workbook(path), {}, 0
    for sheet in (sheet for sheet in book.sheets if sheet.is_visible):
        rows: list[Row] = []
        for number, cells in book.rows(sheet):
            if (row := book.row(number, cells, _LABEL_COLUMNS)).cells:
                if rows and rows[-1].line < number - 1:
                    rows.append(Row(number - 1, []))
                rows.append(row)
                # Any number of cells may share one long string.
                characters += sum(map(len, row.cells))
                book.package.check_size(characters, book.package.size)
        if rows:
            sheets[f"{path}, sheet {sheet.title!r}"] = rows
    return sheets


@dataclass
class _Insertion:
    """The new columns of one sheet."""

    header: Header
    texts: dict[int, dict[int, str]] = field(default_factory=dict)
    """The modern text, by its row and the column of its old text."""

    def __post_init__(self) -> None:
        self.after = [x for x in self.header.sources if x not in self.header.targets]

    def moved(self, column: int) -> int:
        return column + bisect_left(self.after, column)

    def area(self, area: str, *, grows: bool = False) -> str:
        """Move `B2:C9` or the like. If it `grows`, it takes in a new column at its right edge."""

        def move(letters: re.Match[str]) -> str:
            column, is_end = column_number(letters[0]), ":" in area[: letters.start()]
            new = self.moved(column) + (grows and is_end and column in self.after)
            return column_letters(min(new, MAX_COLUMNS - 1)) if column < MAX_COLUMNS else letters[0]

        return re.sub("[A-Z]+", move, area)


class WorkbookTable(CellDocument):
    """The columns of some names, in every visible sheet that has them."""

    def __init__(self, path: StrPath, names: Sequence[str], tokenizer: Tokenizer) -> None:
        self.path, self._book = path, Workbook(path)
        self._package = self._book.package
        self._insertions = {sheet: _Insertion(x) for sheet, x in self._headers(names).items()}
        self._by_title = {sheet.title.casefold(): x for sheet, x in self._insertions.items()}
        super().__init__(self._read(), tokenizer)

    def _headers(self, names: Sequence[str]) -> dict[Sheet, Header]:
        book = self._book
        tops = {
            sheet: [book.row(*row) for row in islice(book.rows(sheet), MAX_HEADER_ROWS)]
            for sheet in book.sheets
            if sheet.is_visible
        }
        headers = {sheet: x for sheet, rows in tops.items() if (x := find_header(rows, names))}
        for sheet in [] if headers else [sheet for sheet, rows in tops.items() if rows][:1]:
            if numbered := numbered_columns(tops[sheet], names):
                headers[sheet] = numbered
        missing = [name for name in names if all(x.lacks([name]) for x in headers.values())]
        if missing or not headers:
            headings = [name for rows in tops.values() for name in headings_of(rows)]
            raise column_error(self.path, headings, missing)
        return headers

    def _read(self) -> Iterator[Record]:
        characters = 0
        for sheet, insertion in self._insertions.items():
            header = insertion.header
            insertion.texts[header.row.line] = {x: header.heading(x) for x in header.sources}
            for number, cells in self._book.rows(sheet):
                if number > header.row.line:
                    found = ((x, self._book.text(cells.get(x))) for x in header.sources)
                    texts = {column: text for column, text in found if text is not None}
                    size = sum(map(len, texts.values())) + 1
                    # Any number of cells may share one long string.
                    self._package.check_size(characters := characters + size, self._package.size)
                    place = Place(number, page=sheet.title)
                    keep = partial(self._keep, insertion, number, list(texts))
                    yield Record([Cell(text, place) for text in texts.values()], keep, size)

    def _keep(
        self, insertion: _Insertion, row: int, columns: list[int], texts: Sequence[str]
    ) -> str:
        insertion.texts[row] = dict(zip(columns, texts, strict=True))
        return ""

    def pack(self, file: BinaryIO) -> None:
        """Write the workbook with its new columns."""
        package, changed = self._package, dict[str, str | None]()
        with package.reading():
            for sheet in self._book.sheets:
                changed |= self._parts_of(sheet)
            for part in [self._book.part, *filter(_REFERRING_PARTS.fullmatch, package.parts())]:
                changed[part] = self._with_references(package.text(part), None)
            # Excel makes its list of formulas anew if that is missing, but not if it is wrong.
            for chain in package.linked(self._book.part, "calcChain"):
                folder, _, name = self._book.part.rpartition("/")
                for part in ("[Content_Types].xml", f"{folder}/_rels/{name}.rels"):
                    changed[part] = _CHAIN.sub("", package.text(part))
                changed[chain] = None
        package.write(file, changed)

    def _parts_of(self, sheet: Sheet) -> dict[str, str]:
        package, insertion, parts = self._package, self._insertions.get(sheet), {}
        for part in package.linked(sheet.part, "table"):
            xml = package.text(part)
            xml = _with_table_columns(xml, insertion) if insertion else xml
            parts[part] = self._with_references(xml, insertion)
        xml = package.text(sheet.part)
        if insertion:
            for source in insertion.header.targets:
                note_filled(package.path, insertion.header.heading(source))
            for part in package.linked(sheet.part, *_PLACED_PARTS):
                anchored = _with_anchors(package.text(part), insertion)
                parts[part] = self._with_references(anchored, insertion)
            for part in package.linked(sheet.part, "vmlDrawing"):
                parts[part] = _with_anchors(package.text(part, is_xml=False), insertion)
            xml = _WIDTHS.sub(partial(_widths, insertion), self._with_cells(xml, insertion))
        return parts | {sheet.part: self._with_references(xml, insertion)}

    def _with_cells(self, xml: str, insertion: _Insertion) -> str:
        parts, position, header = [], 0, insertion.header
        shared: dict[str, tuple[str, str]] = {}
        for number, row in numbered_rows(xml):
            if not (old := cells_of(row)):
                continue
            prefix, new = row["prefix"], {}
            for column, cell in old.items():
                origin, content = f"{column_letters(column)}{number}", cell["content"] or ""
                if "shared" in content:
                    content = _SHARED_FORMULA.sub(partial(_unshared, shared, origin), content)
                new[insertion.moved(column)] = _without("r", cell["tag"]), content
            for source in header.sources:
                target = header.targets.get(source)
                if target is None or not self._book.row(number, old).cell(target):
                    text = insertion.texts.get(number, {}).get(source)
                    at = insertion.moved(source) + 1 if target is None else insertion.moved(target)
                    if source in old or text:
                        is_data = number > header.row.line
                        new[at] = _new_cell(old.get(source), text, prefix, is_data=is_data)
            if any(column >= MAX_COLUMNS and new[column][1] for column in new):
                cause = f"row {number} has no room for another column"
                raise RespellError(cause, path=self.path, fix="Delete its last cells.")
            cells = (
                f'<{prefix}c r="{column_letters(column)}{number}"{tag}'
                + (f">{content}</{prefix}c>" if content else "/>")
                for column, (tag, content) in sorted(new.items())
                if column < MAX_COLUMNS
            )
            start = f"<{prefix}row{_without('spans', row['tag'])}>"
            parts += [xml[position : row.start()], start, *cells, f"</{prefix}row>"]
            position = row.end()
        return "".join([*parts, xml[position:]])

    def _with_references(self, xml: str, own: _Insertion | None) -> str:
        """Move the references in a part. Those that name no sheet are to its `own`."""

        def formula(element: re.Match[str]) -> str:
            old = unescape(element[2])
            new = self._formula(old, own, grows="_FilterDatabase" in element[1])
            return element[1] + (element[2] if new == old else _escaped(new))

        def tag(match: re.Match[str]) -> str:
            sheet = unescape(attribute(match[0], "sheet")).casefold()
            insertion, grows = self._by_title.get(sheet, own), match[1] in _WHOLE_TABLES

            def place(value: re.Match[str]) -> str:
                return value[1] + escaped(self._formula(unescape(value[2]), insertion, grows=grows))

            return _PLACE.sub(place, match[0])

        if own:
            xml = _FILTER.sub(partial(_filtered_columns, own), xml)
        return _PLACING_TAG.sub(tag, _FORMULA.sub(formula, xml))

    def _formula(self, formula: str, own: _Insertion | None, *, grows: bool) -> str:
        def move(match: re.Match[str]) -> str:
            title = (match["sheet"] or "").removeprefix("'").removesuffix("'").replace("''", "'")
            insertion = self._by_title.get(title.casefold()) if title else own
            if not (match["area"] and insertion):
                return match[0]
            return match[0].removesuffix(match["area"]) + insertion.area(match["area"], grows=grows)

        return _IN_FORMULA.sub(move, formula)


def _without(name: str, tag: str) -> str:
    return re.sub(rf"""\s+{name}\s*=\s*["'][^"']*["']""", "", tag).rstrip()


def _escaped(text: str) -> str:
    """Escape a text and keep its line breaks, as a cell or a formula has them."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _new_cell(
    old: re.Match[str] | None, text: str | None, prefix: str, *, is_data: bool
) -> tuple[str, str]:
    """Return a cell in the style of the old one. A string is never read as a formula."""
    kept = {name: value for name in "st" if old and (value := attribute(old["tag"], name))}
    content = ""
    if text is not None:
        text = _UNWRITABLE.sub(lambda mark: f"_x{ord(mark[0]):04X}_", _escaped(text))
        content = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
        kept["t"] = "inlineStr"
    elif is_data and old and (number := VALUE.search(old["content"] or "")):
        content = number[0]
    else:
        kept.pop("t", None)
    return "".join(f' {name}="{value}"' for name, value in kept.items()), content


def _unshared(shared: dict[str, tuple[str, str]], origin: str, match: re.Match[str]) -> str:
    """Give a cell its own copy of a formula, as its neighbours' references may move otherwise."""
    from openpyxl.formula.tokenizer import TokenizerError
    from openpyxl.formula.translate import Translator, TranslatorError

    prefix, tag, text = match.groups("")
    formula, first = shared.setdefault(attribute(tag, "si"), (unescape(text), origin))
    try:
        formula = Translator(f"={formula}", first).translate_formula(origin)
    except (TokenizerError, TranslatorError) as error:
        raise ValueError("the formula is malformed") from error
    return f"<{prefix}f>{_escaped(formula[1:])}</{prefix}f>"


def _widths(insertion: _Insertion, match: re.Match[str]) -> str:
    """Move a run of columns of one width. A new column is as wide as its source."""
    first, last = (int(attribute(match[0], name)) - 1 for name in ("min", "max"))
    first, last = insertion.moved(first) + 1, insertion.moved(last + 1)
    name, others = _without("min", _without("max", match[0])).replace("/>", " />").split(None, 1)
    return f'{name} min="{first}" max="{min(last, MAX_COLUMNS)}" {others}' * (first <= MAX_COLUMNS)


def _with_anchors(xml: str, insertion: _Insertion) -> str:
    return _ANCHOR.sub(lambda match: f"{match[1]}{insertion.moved(int(match[2]))}", xml)


def _corner(xml: str) -> tuple[int, int]:
    """Return the first column and row of the first area in `xml`."""
    letters, digits = re.findall(r"([A-Z]+)\$?(\d+)", attribute(xml, "ref"))[0]
    return column_number(letters), int(digits)


def _filtered_columns(insertion: _Insertion, match: re.Match[str]) -> str:
    """Move the columns of a filter, which counts them from its own left edge."""
    left, moved = _corner(match[0])[0], insertion.moved
    return _FILTERED.sub(lambda x: f"{x[1]}{moved(left + int(x[2])) - moved(left)}", match[0])


def _with_table_columns(xml: str, insertion: _Insertion) -> str:
    """List the new columns in a range that is formatted as a table."""
    (left, top), columns = _corner(xml), list(_TABLE_COLUMN.finditer(xml))
    number = max(int(attribute(column[0], "id")) for column in columns)
    added = [x for x in insertion.after if left <= x < left + len(columns)]
    for source in reversed(added):
        column, number = columns[source - left], number + 1
        name = attribute(column[0], "name") + SUFFIX
        if attribute(xml, "headerRowCount") != "0":
            # Excel takes a file for damaged unless the heading's cell has the same text.
            heading = re.sub("_x000[aA]_", "\n", unescape(name))
            insertion.texts.setdefault(top, {})[source] = heading
        element = f'<{column[1]}tableColumn id="{number}" name="{name}"/>'
        xml = xml[: column.end()] + element + xml[column.end() :]
    return re.sub(r"""(tableColumns\s+count=["'])\d+""", rf"\g<1>{len(columns) + len(added)}", xml)

"""Tell the format of a document from its first characters."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from respell.documents.delimited import Sample, find_columns, likeliest_sample
from respell.documents.tables import (
    LINE_END,
    Layout,
    Row,
    are_versions,
    find_header_row,
    holds_words,
)
from respell.errors import RespellError
from respell.files import StrPath, uncompressed_name

_SAMPLED_LINES = 200
_SEPARATORS = {".csv": ",;\t|", ".tsv": "\t;,|"}

_PROLOG = r"\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*+"
_HTML = re.compile(rf"{_PROLOG}<(!DOCTYPE\s+html|html)[\s>]", re.IGNORECASE | re.DOTALL)
_HOCR = re.compile(r"""\s(?i:class)\s*=\s*["']?[\w -]{0,99}\bocrx?_(page|carea|line|word)\b""")
# Transcriptions use angle brackets too (`<Item>`), so an unknown tag alone is no evidence.
_XML = re.compile(
    r"\s*<(\?[a-z]|!DOCTYPE|!--|(TEI|TEI\.2|teiCorpus|text|PcGts|alto)[\s>]|[^<>]*\sxmlns[:=])",
    re.IGNORECASE,
)
_ROOT_OR_DECLARATION = re.compile(r"<\?xml\s|<(\w+:)?(TEI|teiCorpus|PcGts|alto)\b")
_FIRST_TAG = re.compile(r"\s*<([^\W\d][\w.:-]*)[\s/>]")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_CONLLU_ID = r"\d+([-.]\d+)?"
_CONLLU_ROW = re.compile(rf"{_CONLLU_ID}(\t[^\t]+){{5}}\t(\d+|_)(\t[^\t]*){{3}}\s*")
_CONLLU_COMMENT = re.compile(r"#\s*(sent_id|text|newdoc id|global\.columns)\s*=")
_NUMBERED_ROW = re.compile(rf'[\s"]*{_CONLLU_ID}[\s",;]')
_ID_HEADING = re.compile(
    r"(\w+[ _-])?(id|key|ref|name)|(?-i:\w+I[Dd])|identifier|nr\.?|no\.|number|nummer|file\w*"
    r"|doc|do[ck]ument|sigl[ae]|siglum|signatur|shelfmark|writer|schreiber|auth?or|speaker|title",
    re.IGNORECASE,
)
_TOKEN_PAIR = re.compile(r"\S*\t\S*")


class Format(Enum):
    """The kinds of document. Which XML it is, its reader tells."""

    XML = auto()
    HOCR = auto()
    CONLLU = auto()
    WORD = auto()
    WORKBOOK = auto()
    JSON_LINES = auto()
    TABLE = auto()
    """CSV or TSV of which the user must name a column."""
    TOKENS = auto()
    SENTENCES = auto()
    TEXT = auto()


def recognize(head: str, path: StrPath, columns: Sequence[str] = ()) -> Format:
    """Return the format of the text file that starts with `head`. Its name only settles doubts."""
    suffix = _suffix(path)
    is_html = _HTML.match(head)
    if (is_html or re.match(rf"(?s){_PROLOG}<div\s", head)) and _HOCR.search(head):
        return Format.HOCR
    if is_html:
        fix = "Save the page as plain text, or get the TEI that it was made from."
        raise RespellError("this is HTML, of which respell reads only hOCR", path=path, fix=fix)
    if _is_xml(head, suffix):
        return Format.XML
    if _JSON.match(head) or suffix in (".jsonl", ".ndjson"):
        return Format.JSON_LINES
    lines = [x for x in LINE_END.split(head, _SAMPLED_LINES)[:_SAMPLED_LINES] if x.strip()]
    if _is_conllu(lines, suffix):
        return Format.CONLLU
    sample, is_table = table_sample(head, path), suffix in _SEPARATORS
    if columns:
        found = find_columns(head, separators(path), columns)
        has_header = found and len(found[1].row.cells) > 1
        if is_table or has_header or sample.is_regular():
            return Format.TABLE
    if sentence_layout(sample, path):
        return Format.SENTENCES
    if suffix == ".tsv" or (not is_table and _hold_token_pairs(lines)):
        return Format.TOKENS if _lists_tokens(sample) else Format.TABLE
    return Format.TABLE if is_table and sample.regular_rows() else Format.TEXT


def _suffix(path: StrPath) -> str:
    return uncompressed_name(path).suffix.lower()


def separators(path: StrPath) -> str:
    """Return what may part the cells of a table, the likeliest first."""
    return _SEPARATORS.get(_suffix(path), "\t;,|")


def table_sample(head: str, path: StrPath) -> Sample:
    """Cut the first rows into cells. Commas and the like with a space after them are prose."""
    marks = _SEPARATORS.get(_suffix(path), "\t")
    prose = [x for x in marks if x != "\t" and 2 * head.count(f"{x} ") >= head.count(x)]
    if _suffix(path) == ".csv":
        return likeliest_sample(head, sorted(marks, key=prose.__contains__))
    sample = likeliest_sample(head, (mark for mark in marks if mark not in prose))
    return sample if sample.is_regular() else Sample.of(head, "\t")


def sentence_layout(sample: Sample, path: StrPath) -> Layout | None:
    """Recognize old sentences with nothing beside them but their modern versions."""
    layout = find_header_row(sample.rows) or Layout(_titles(sample.rows), 0, 1, has_header=False)
    rows = [row for row in sample.rows[layout.first_row :] if any(row.cells)]
    others = [row for row in rows if any(row.cells[2:])]
    if others or max(layout.historical, layout.modern) > 1:
        return None
    pairs = [(row.cell(layout.historical), row.cell(layout.modern)) for row in rows]
    if not _are_sentences([old for old, _ in pairs]):
        return None
    versions = [are_versions(*pair) for pair in pairs if pair[1]]
    if _suffix(path) == ".tsv" and (layout.has_header or 2 * sum(versions) >= len(versions)):
        return layout
    return layout if sum(versions) >= max(3, 0.7 * len(pairs)) else None


def _titles(rows: Sequence[Row]) -> int:
    """Count the rows above parallel sentences, if they are remarks or too short to be one."""
    first = next((n for n, row in enumerate(rows) if row.cell(0).count(" ") > 1 and row.cell(1)), 0)
    cells = [row.cell(0) for row in rows[:first] if not row.cell(1)]
    are_titles = all(cell.startswith("#") or cell.count(" ") < 2 for cell in cells)
    return first if are_titles and len(cells) == first else 0


def _are_sentences(cells: Sequence[str], spaces: int = 2) -> bool:
    return 2 * sum(cell.count(" ") >= spaces for cell in cells) > len(cells)


def _lists_tokens(sample: Sample) -> bool:
    """Tell a list with tokens in its first column from a table with ids or names there."""
    rows = [row for row in sample.rows if row.cell(1) or any(row.cells[2:])]
    if 2 * len(rows) <= len(sample.filled()):
        return True
    if layout := find_header_row(sample.rows, needs_modern=False):
        if layout.historical:
            return False
        rows = [row for row in sample.rows[layout.first_row :] if any(row.cells)]
    if _are_sentences([row.cell(0) for row in rows]):
        return False
    if 2 * sum(are_versions(row.cell(0), row.cell(1)) for row in rows) > len(rows):
        return True
    if any(_ID_HEADING.fullmatch(row.cell(0)) for row in rows[:1]):
        return False
    width = max((len(row.cells) for row in rows), default=0)
    has_text = any(_are_sentences([row.cell(n) for row in rows], 1) for n in range(1, width))
    return not rows or (holds_words(rows, 0) and not has_text)


def _is_xml(head: str, suffix: str) -> bool:
    if _XML.match(head):
        return True
    tag = _FIRST_TAG.match(head)
    if suffix in (".xml", ".tei"):
        # If something stands before the markup, that is an error, and its tags are not words.
        return bool(tag or _ROOT_OR_DECLARATION.search(head))
    if tag is None or suffix in (".txt", ".tsv"):
        return False
    return head.rstrip().endswith(f"</{tag[1]}>")


def _is_conllu(lines: list[str], suffix: str) -> bool:
    """Recognize a damaged treebank too, so that its reader can say what is wrong with it."""
    rows = [line for line in lines if not line.startswith("#")]
    if suffix in (".conllu", ".conllup") or any(map(_CONLLU_COMMENT.match, lines)):
        return 2 * sum(bool(_NUMBERED_ROW.match(row)) for row in rows) >= len(rows)
    return 2 * sum(bool(_CONLLU_ROW.fullmatch(row)) for row in rows) > len(rows)


def _hold_token_pairs(lines: list[str]) -> bool:
    """Tell two columns of tokens, as corpora come in `.txt` files, from text with tabs in it."""
    pairs = [line for line in lines if _TOKEN_PAIR.fullmatch(line)]
    words = sum(line[0].isalpha() for line in pairs)
    titles = next((n for n, line in enumerate(lines[:3]) if _TOKEN_PAIR.fullmatch(line)), 0)
    return len(pairs) >= 0.8 * (len(lines) - titles) and words >= max(3, len(lines) / 2)

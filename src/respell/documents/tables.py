"""Tables of words: their rows, as editors and spreadsheets write them, and their layout."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from statistics import mode
from typing import NamedTuple, Protocol

from rapidfuzz.distance import Levenshtein

from respell.documents.passages import Place
from respell.errors import RespellError
from respell.files import StrPath, split_lines
from respell.text.folding import strip_marks

MAX_LINE_CHARACTERS = 100_000
LINE_END = re.compile(r"\r\n?|\n")

_SNIFFED_LINES = 1000
SEPARATOR_HINT = re.compile(r'"?sep=([\t;,|])"?', re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_NEEDS_QUOTES = re.compile(r'[",;]|^$')

_MAX_HEADER_ROWS = 10
_SAMPLED_ROWS = 1000
_MODERN = re.compile(
    r"modern\w*|norm|normali[sz]\w*|normalform|reg|regulari[sz]\w*|standard\w*|new|neue?|target"
    r"|tgt|gold|label|output|correct\w*|korrektur|predict\w*"
)
_HISTORICAL = re.compile(
    r"hist|h?istori\w*|orig|origina\w*|old|alte?|source|src|dipl|diplomati\w*|input|variante?"
    r"|ancien|antigu?[oa]"
)
_EITHER = re.compile(r"tokens?|words?|form[ae]?|spelling|text|wort|wortform|mot|palabra|palavra")
_METADATA = re.compile(r"#.+\w.*|.*\w:( .*)?")
_TOKEN_HEADING = re.compile(r"tokens?|words?|wortform(en)?|historical", re.IGNORECASE)
# What heads a list of names, and what its title is likely to say.
_HEADING = re.compile(
    r"tokens?|words?|text|names?|entry|entries|w[oö]rt(er)?|wortform(en)?|namen|mots?|palabras?"
    r"|palavras?|list[ae]?|protect\w*|keep|historical|original",
    re.IGNORECASE,
)

_log = logging.getLogger(__name__)


class Line(NamedTuple):
    """A line, its number from 1, and the offset of its first character in the file."""

    number: int
    start: int
    text: str
    ending: str

    def place(self, start: int, end: int) -> Place:
        """Return the place of `text[start:end]`."""
        return Place(self.number, self.start + start, self.start + end)


def exact_lines(
    pieces: Iterable[str], path: StrPath, limit: int = MAX_LINE_CHARACTERS
) -> Iterator[Line]:
    """Yield lines that, with their endings, make up the text."""
    number, offset, rest = 1, 0, ""
    for piece in pieces:
        text, position = rest + piece, 0
        # A CR at the very end may be half of a CRLF.
        for end in LINE_END.finditer(text.removesuffix("\r")):
            _check_length(end.start() - position, limit, path, number)
            yield Line(number, offset + position, text[position : end.start()], end[0])
            number, position = number + 1, end.end()
        offset, rest = offset + position, text[position:]
        _check_length(len(rest) - 1, limit, path, number)
    if rest:
        text = rest.removesuffix("\r")
        yield Line(number, offset, text, rest[len(text) :])


def _check_length(length: int, limit: int, path: StrPath, line: int) -> None:
    if length > limit:
        raise RespellError(
            f"a row is longer than the limit of {limit:,} characters",
            path=path,
            line=line,
            fix="Running text belongs in a .txt file.",
        )


class Row(NamedTuple):
    """The cells on one line, without the white space around them."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """Return a cell, which is empty if the row ends before it."""
        return self.cells[column] if column < len(self.cells) else ""


class _OnALine(Protocol):
    @property
    def line(self) -> int: ...


def warn_of_rows(name: str, problem: str, rows: Sequence[_OnALine]) -> None:
    """Warn once of all `rows` that have the same problem."""
    if rows:
        lines = ", ".join(str(row.line) for row in rows[:5])
        more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
        _log.warning("%s, line%s %s%s: %s", name, "s" * (len(rows) > 1), lines, more, problem)


def parse_rows(pieces: Iterator[str], path: StrPath, *, quoted: bool = False) -> Iterator[Row]:
    """Yield the rows of a table of tokens, blank ones included.

    `quoted` says that a spreadsheet may have written it: then even in TSV, a cell in quotation
    marks can run over several lines, and any column can hold sentences.
    """
    lines = split_lines(_within_line_limit(pieces, path))
    head = list(islice(lines, _SNIFFED_LINES))
    if hint := SEPARATOR_HINT.fullmatch(head[0].strip()):
        separator, head[0] = hint[1], ""
    else:
        separator = _separator(head)
    if quoted:
        return _quoted_rows(chain(head, lines), separator, path)
    if separator == "\t":
        rows = tsv_rows(chain(head, lines), quoted=_is_quoted(head))
    else:
        width = mode([line.count(separator) + 1 for line in head if line.strip()] or [0])
        rows = _csv_rows(chain(head, lines), separator, width, path)
    return refuse_sentences(rows, path)


def refuse_sentences(rows: Iterator[Row], path: StrPath) -> Iterator[Row]:
    """Pass `rows` on, unless their first column holds sentences."""
    head = list(islice(rows, _SNIFFED_LINES))
    filled = [row for row in head if any(row.cells)]
    sentences = [row for row in filled if row.cell(0).count(" ") >= 4]
    if 2 * len(sentences) > len(filled):
        raise RespellError(
            "the rows hold sentences, not tokens",
            path=path,
            line=sentences[0].line,
            fix="Put one token on a row. `respell align` makes such rows from parallel sentences, "
            "and running text without labels belongs in a .txt file.",
        )
    return chain(head, rows)


def _within_line_limit(pieces: Iterator[str], path: StrPath) -> Iterator[str]:
    line, length = 1, 0
    for piece in pieces:
        lengths = list(map(len, LINE_END.split(piece)))
        lengths[0] += length
        if max(lengths) > MAX_LINE_CHARACTERS:
            raise RespellError(
                f"a row is longer than the limit of {MAX_LINE_CHARACTERS:,} characters",
                path=path,
                line=line + lengths.index(max(lengths)),
                fix="Put one token on a row. Running text belongs in a .txt file.",
            )
        line, length = line + len(lengths) - 1, lengths[-1]
        yield piece


def _separator(head: list[str]) -> str:
    """Choose the character that stands between two cells on most lines with a word."""
    # A line without one is no evidence: `3,5` is a token.
    filled = [line for line in head if any(map(str.isalpha, line))]

    def lines_split_by(separator: str) -> int:
        return sum(separator in line.strip(f" {separator}") for line in filled)

    best = max("\t;,", key=lines_split_by)
    return best if 2 * lines_split_by(best) >= len(filled) else "\t"


def _is_quoted(head: list[str]) -> bool:
    """Tell whether a TSV's quotation marks are a spreadsheet's, and not part of its tokens."""
    cells = [cell for line in head for cell in map(str.strip, line.split("\t")) if cell]
    marked = [cell for cell in cells if '"' in cell]
    if not marked or not all(map(_QUOTED.fullmatch, marked)):
        return False
    return 2 * len(marked) > len(cells) or all(_NEEDS_QUOTES.search(c[1:-1]) for c in marked)


def tsv_rows(lines: Iterable[str], *, quoted: bool = False) -> Iterator[Row]:
    """Cut lines at their tabs. With `quoted`, a cell loses the quotation marks around it."""
    # The csv module would let a token that starts with a quotation mark swallow its neighbours.
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if quoted:
            cells = [
                cell[1:-1].replace('""', '"').strip() if _QUOTED.fullmatch(cell) else cell
                for cell in cells
            ]
        yield Row(number, cells)


def _csv_rows(lines: Iterable[str], separator: str, width: int, path: StrPath) -> Iterator[Row]:
    # Scripts that join two tokens with a comma leave these unquoted.
    unquoted = {f'"{separator}"': f'""""{separator}""""'}
    if width == 2:
        unquoted[separator * 3] = f'"{separator}"{separator}"{separator}"'
    mended = (unquoted.get(line, line) for line in lines)
    return _quoted_rows(mended, separator, path, starts_with_token=True)


def _quoted_rows(
    lines: Iterable[str], separator: str, path: StrPath, *, starts_with_token: bool = False
) -> Iterator[Row]:
    reader = csv.reader(
        (f"{line.rstrip()}\n" for line in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            if starts_with_token and any("\n" in cell for cell in cells[:1]):
                raise csv.Error
            yield Row(number, [cell.strip() for cell in cells])
            number = reader.line_num + 1
    except csv.Error:
        raise RespellError(
            "a quoted cell does not end where its column does",
            path=path,
            line=number,
            fix='In CSV, the token " is written """". Or separate the columns by tabs.'
            if starts_with_token
            else 'Put the cell between two ", and double each " inside it.',
        ) from None


class Layout(NamedTuple):
    """Where the labels are in a table."""

    first_row: int
    historical: int
    modern: int
    has_header: bool


def find_layout(rows: Sequence[Row], path: StrPath) -> Layout:
    """Go by the header if there is one. Else take the first two columns that hold words."""
    if layout := find_header_row(rows):
        return layout
    first = next((index for index in _top(rows) if not _is_title(rows[index])), 0)
    sample = [row for row in rows[first : first + _SAMPLED_ROWS] if any(row.cells)]
    width = max((len(row.cells) for row in sample), default=0)
    with_words = [column for column in range(width) if holds_words(sample, column)]
    if len(with_words) < 2:
        raise RespellError(
            "found no two columns of words",
            path=path,
            line=sample[0].line if sample else None,
            fix="Give each row a historical word and its modern form, separated by a tab, "
            "a comma or a semicolon.",
        )
    return Layout(first, with_words[0], with_words[1], has_header=False)


def find_header_row(rows: Sequence[Row], *, needs_modern: bool = True) -> Layout | None:
    """Recognize a header. It must name both columns, or `moderne, modern` would be one.

    Without `needs_modern`, the first row of several cells may name just the tokens.
    """
    top, found = _top(rows), []
    first = next((index for index in top if sum(map(bool, rows[index].cells)) > 1), None)
    for rank, index in enumerate(top):
        row, below = rows[index], [rows[later] for later in top[rank + 1 :]]
        names = [re.findall(r"[^\W_]+", strip_marks(cell[:100]).lower()) for cell in row.cells]
        modern, either = _named(_MODERN, names), _named(_EITHER, names)
        old = [column for column in _named(_HISTORICAL, names) + either if column not in modern]
        if index == first and not (needs_modern or modern):
            old, modern = [column for column in either if len(names[column]) == 1], [len(names)]
        if old and modern and not _is_content(row, below, old[0], modern[0]):
            words = len(names[old[0]]) + row.cell(modern[0]).count(" ")
            found.append((words, Layout(index + 1, old[0], modern[0], has_header=True)))
    # A title above the header, or a note below it, may use the same names among more words.
    return min(found)[1] if found else None


def _top(rows: Sequence[Row]) -> list[int]:
    filled = (index for index, row in enumerate(rows) if any(row.cells))
    return list(islice(filled, _MAX_HEADER_ROWS))


def _named(pattern: re.Pattern[str], names: Sequence[Sequence[str]]) -> list[int]:
    columns = [i for i, name in enumerate(names) if any(map(pattern.fullmatch, name))]
    return sorted(columns, key=lambda column: len(names[column]))


def _is_content(row: Row, below: Sequence[Row], historical: int, modern: int) -> bool:
    """Tell whether a row with the words of a header is a sentence, or a label with a note."""
    if all(each.cell(historical).count(" ") >= 2 for each in [row, *below[:3]]):
        return True
    pair = [column for column in range(len(row.cells)) if holds_words([row], column)][:2]
    if len(pair) < 2 or set(pair) == {historical, modern}:
        return False
    alike = [are_versions(each.cell(pair[0]), each.cell(pair[1])) for each in [row, *below]]
    return alike[0] and 2 * sum(alike) > len(alike) and "_" not in row.cell(pair[1])


def are_versions(old: str, new: str) -> bool:
    """Tell whether two words or sentences could be spellings of each other."""
    likeness = Levenshtein.normalized_similarity(old[:500], new[:500], processor=str.lower)
    return bool(old) and likeness >= 0.5


def _is_title(row: Row) -> bool:
    first, *others = filter(None, row.cells)
    if not others:
        return True
    # No token of three words stands for one that is so much shorter.
    if first.count(" ") >= 2 and not any(2 * len(other) >= len(first) for other in others):
        return True
    return bool(_METADATA.fullmatch(first)) and first[0].lower() != others[0][0].lower()


def holds_words(rows: Sequence[Row], column: int) -> bool:
    """Tell a column of words from an empty one, and from ids, row numbers and counts."""
    cells = [cell for row in rows if (cell := row.cell(column))]
    numbers = (any(map(str.isdigit, cell)) and cell.count(" ") < 2 for cell in cells)
    return 2 * sum(numbers) < len(cells)


def list_layout(rows: Sequence[Row], name: str, *, has_names: bool = False) -> Layout:
    """Find where a list of tokens starts, which needs no second column, and say what is above.

    A list that `has_names` may well start with an entry of several words.
    """
    if not (layout := find_header_row(rows, needs_modern=False)):
        top, first, has_header = _top(rows), 0, False
        for index, following in pairwise(top):
            below = [row for row in rows[following : index + _SAMPLED_ROWS] if any(row.cells)]
            heading = _HEADING if has_names else _TOKEN_HEADING
            has_header = bool(heading.fullmatch(" ".join(rows[index].cells).strip()))
            if has_header or _heads_list(rows[index], below, following > index + 1, has_names):
                first = index + 1
            if has_header or first <= index:
                break
        sample = rows[first : first + _SAMPLED_ROWS]
        with_words = (n for row in sample for n in range(len(row.cells)) if holds_words([row], n))
        column = min(with_words, default=0)
        layout = Layout(first, column, column + 1, has_header)
    above = [row for row in rows[: layout.first_row] if any(row.cells)]
    warn_of_rows(name, "read as a title, not as an entry", above[: len(above) - layout.has_header])
    return layout


def _heads_list(row: Row, below: Sequence[Row], is_set_off: bool, has_names: bool) -> bool:
    if not _is_title(row):
        return False
    words = next(filter(None, row.cells)).split()
    if _METADATA.fullmatch(" ".join(words)) and (len(words) > 1 or is_set_off or row.cell(1)):
        return True
    if len(below) >= 3 and all(sum(map(bool, each.cells)) > 1 for each in below[1:]):
        return len(words) > 1 or is_set_off or not has_names
    if not has_names:
        return len(words) >= 3 - is_set_off
    is_name = words[0].istitle() and words[-1].istitle()
    is_about_list = len(words) > 1 and any(map(_HEADING.fullmatch, words))
    return is_about_list or (is_set_off and len(words) > 1 and not is_name)

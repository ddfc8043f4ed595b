"""JSON Lines as a table. A member is added to each line, and every other character stays."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from respell.documents.cells import SUFFIX, Cell, Record, column_error, heading_key, note_filled
from respell.documents.delimited import MAX_ROW_CHARACTERS
from respell.documents.passages import Place
from respell.documents.tables import Line, exact_lines
from respell.errors import RespellError
from respell.files import StrPath

_SEARCHED_LINES = 1000
"""A key that none of the first so many lines has is taken for a mistake."""

# No number is used, and Python refuses to read a very long integer.
_DECODER = json.JSONDecoder(parse_int=float, strict=False)
_PUNCTUATION = re.compile(r"[\s\ufeff]*[{:,]\s*")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class _Member(NamedTuple):
    key: str
    value: object
    key_end: int
    start: int
    end: int
    """Where the value ends on its line."""

    def texts(self) -> list[str]:
        """Return its string, or the strings of a list that has nothing else."""
        values = self.value if isinstance(self.value, list) else [self.value]
        texts = [value for value in values if isinstance(value, str)]
        # Half of a surrogate pair is what is left of a character in a text that was cut off.
        return [_SURROGATE.sub("\ufffd", text) for text in texts if len(texts) == len(values)]


def json_records(pieces: Iterable[str], path: StrPath, names: Sequence[str]) -> Iterator[Record]:
    """Yield the lines, which get the modern text after each member of these names."""
    wanted, seen = {heading_key(name): name for name in names}, dict[str, str]()

    def check() -> None:
        missing = [name for key, name in wanted.items() if key not in seen]
        if missing or not wanted:
            raise column_error(path, seen.values(), missing)

    for line in exact_lines(pieces, path, MAX_ROW_CHARACTERS):
        members = {heading_key(member.key): member for member in _members(line, path)}
        if line.number <= _SEARCHED_LINES:
            seen = seen | {key: member.key for key, member in members.items()}
        if line.number == _SEARCHED_LINES or (seen and not wanted):
            check()
        pairs = [(members[k], members.get(heading_key(k + SUFFIX))) for k in members if k in wanted]
        cells = [cell for source, _ in pairs for cell in _cells(source, line)]
        yield Record(cells, partial(_write, path, line, pairs), len(line.text) + 1)
    check()


def _members(line: Line, path: StrPath) -> Iterator[_Member]:
    if not (text := line.text.replace("\ufeff", " ", line.text.startswith("\ufeff"))).strip():
        return
    try:
        problem = None if isinstance(_DECODER.decode(text), dict) else "it is no object"
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except RecursionError:
        problem = "it is nested too deeply"
    if problem:
        raise RespellError(
            f"this is not a line of JSON Lines: {problem}",
            path=path,
            line=line.number,
            fix="Put one whole object on each line. `jq -c '.[]'` makes that of a JSON array.",
        )
    end = 0
    while (before := _PUNCTUATION.match(text, end)) and text[before.end()] == '"':
        key, key_end = _DECODER.raw_decode(text, before.end())
        colon = _PUNCTUATION.match(text, key_end)
        assert colon is not None
        value, end = _DECODER.raw_decode(text, colon.end())
        yield _Member(key, value, key_end, colon.end(), end)


def _cells(member: _Member, line: Line) -> list[Cell]:
    is_literal = line.text[member.start + 1 : member.end - 1] == member.value
    place = Place(line.number, line.start + member.start + 1 if is_literal else None)
    return [Cell(text, place) for text in member.texts()]


def _write(
    path: StrPath, line: Line, pairs: list[tuple[_Member, _Member | None]], texts: Sequence[str]
) -> str:
    edits, remaining, text = [], iter(texts), line.text
    # A file that escapes its other letters goes on doing so.
    dump = partial(json.dumps, ensure_ascii=text.isascii() and "\\u" in text)
    for source, target in pairs:
        value = text[source.start : source.end]
        if modern := [next(remaining) for _ in source.texts()]:
            value = dump(modern if isinstance(source.value, list) else modern[0])
        if target is None:
            colon = text[source.key_end : source.start]
            member = f",{' ' * colon.endswith(' ')}{dump(source.key + SUFFIX)}{colon}{value}"
            edits.append((source.end, source.end, member))
        else:
            note_filled(path, target.key)
            if target.value in (None, "", []):
                edits.append((target.start, target.end, value))
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text + line.ending

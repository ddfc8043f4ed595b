"""PAGE XML. The modern form goes into a further `TextEquiv`, or in older files into `custom`.

eScriptorium and Transkribus have one text a line, so for them it can take the old one's place.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import PureWindowsPath
from typing import NamedTuple

from respell.documents.xml.scanner import Edit, Kind, Node, Scanner, Text, escaped, insertion
from respell.documents.xml.transcriptions import (
    Block,
    Box,
    Field,
    Line,
    Style,
    Transcription,
    in_order,
    is_aside,
    is_initial,
)
from respell.errors import RespellError
from respell.files import StrPath
from respell.text.tokens import Tokenizer
from respell.text.typography import corresponding_position

_COMMENT = "normalized"
_TABLE = "TableRegion"
_SCHEMA_YEAR = re.compile(r"/pagecontent/(\d{4})")
_FIRST_WITH_CUSTOM, _FIRST_WITH_SEVERAL_TEXTS = 2013, 2016
# Transkribus and eScriptorium write `custom` as `name {key:value;}`.
_CUSTOM_INDEX = re.compile(r"\breadingOrder\s*\{[^}]*?\bindex:\s*(\d{1,9})")
_CUSTOM_TYPE = re.compile(r"\bstructure\s*\{[^}]*?\btype:([^;}]*)")
_STRUCTURE = re.compile(r"\bstructure\s*\{")
_POINT = re.compile(r"(-?\d{1,9})(?:\.\d+)?,(-?\d{1,9})")

_TAG = re.compile(r"(?<![\w-])([\w-]++)\s*+\{([^{}]*+)\}")
_ESCAPE = re.compile(r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})")
_ESCAPES = {ord(mark): f"\\u{ord(mark):04x}" for mark in "\\{};:'"}
_RANGE = re.compile(r"\b(offset|length)\s*:\s*\d+")
_NAMES = frozenset({"abbrev", "organization", "person", "place"})


def open_page(
    scanner: Scanner, root: Node, tokenizer: Tokenizer, *, in_place: bool = False
) -> Transcription:
    """Open a PAGE file of any version."""
    match = _SCHEMA_YEAR.search(root.tag.namespace)
    write = partial(_write, scanner.path, int(match[1]) if match else _FIRST_WITH_SEVERAL_TEXTS)
    blocks = (x for page in root.named("Page") for x in _blocks(page, _page_name(root, page)))
    rewrite = partial(_replaced, root) if in_place else None
    return Transcription(scanner, blocks, write, tokenizer, rewrite)


def _page_name(root: Node, page: Node) -> str:
    """Return the number that Transkribus has for a page, or else the name of its image."""
    numbers = (x.get("pageNr") for data in root.named("Metadata") for x in data.children)
    return next(filter(None, numbers), "") or PureWindowsPath(page.get("imageFilename")).stem


def _blocks(page: Node, page_name: str) -> Iterator[Block]:
    listed = (name for order in page.named("ReadingOrder") for name in _listed(order))
    rank_of = {name: rank for rank, name in enumerate(dict.fromkeys(listed))}
    labels = dict(_regions(page, ""))
    ranks = {region: rank_of[region.get("id")] for region in labels if region.get("id") in rank_of}
    for region in in_order(labels, ranks):
        lines = [line for node in _sorted(region.named("TextLine")) if (line := _line(node))]
        # A region's text repeats that of its lines, or of the regions in it.
        if not lines and not any(_field(x) for child in region.children for x in child.walk()):
            lines = [Line([field], box=_box(region)) for field in [_field(region)] if field]
        label = labels[region]
        if is_initial(label):
            lines = [replace(line, label=label) for line in lines]
        is_before_its_text = is_initial(label) and (region in ranks or not ranks)
        yield Block(lines, is_aside(label), is_before_its_text, _TABLE in label, page_name)


def _listed(group: Node) -> Iterator[str]:
    """Yield the regions that a reading order names, with its groups within groups."""
    if name := group.get("regionRef"):
        yield name
    for member in sorted(group.children, key=lambda member: member.number("index") or 0):
        yield from _listed(member)


def _regions(parent: Node, outer_label: str) -> Iterator[tuple[Node, str]]:
    """Yield regions, each before those in it, with their types and those of their parents."""
    regions = [x for x in parent.children if x.tag.name.endswith(("Region", "TableCell"))]
    for region in _sorted(regions):
        label = f"{outer_label} {_label(region)} {_TABLE * (region.tag.name == _TABLE)}"
        yield region, label
        yield from _regions(region, label)


def _sorted(siblings: Sequence[Node]) -> list[Node]:
    indices = {}
    for node in siblings:
        if match := _CUSTOM_INDEX.search(node.get("custom")):
            indices[node] = int(match[1])
        elif node.get("index").isdecimal():
            indices[node] = int(node.get("index")[:9])
    return in_order(siblings, indices)


def _label(node: Node) -> str:
    match = _CUSTOM_TYPE.search(node.get("custom"))
    return f"{node.get('type')} {match[1] if match else ''}".strip()


def _line(node: Node) -> Line | None:
    words = [field for word in _sorted(node.named("Word")) if (field := _field(word))]
    if field := _field(node):
        return Line([field], words, _box(node), _label(node))
    return Line(words, (), _box(node), _label(node)) if words else None


def _box(line: Node) -> Box | None:
    outlines = line.named("Coords") + line.named("Baseline")
    points = [point for outline in outlines for point in _POINT.findall(outline.get("points"))]
    xs, ys = [int(x) for x, _ in points], [int(y) for _, y in points]
    return Box(min(xs), max(xs), max(ys) - min(ys), min(ys)) if points else None


def _field(node: Node) -> Field | None:
    """Return an element's main transcription: of several, that with the lowest index."""
    tags, written = tags_of(node.get("custom")), []
    modern = next((tag.values.get("text", "") for tag in tags if tag.name == _COMMENT), None)
    for version in sorted(node.named("TextEquiv"), key=lambda x: x.number("index") or 0):
        texts = [x for x in version.named("Unicode") + version.named("PlainText") if x.text()]
        if version.get("comments") == _COMMENT:
            modern = texts[0].text() if texts else ""
        else:
            written += texts
    if not written:
        return None
    is_struck = any(x.get("strikethrough") in ("true", "1") for x in node.named("TextStyle"))
    # If tags say which words are struck, they know better.
    if is_struck and not any(tag.reading == "" for tag in tags):
        return Field(node, [], modern)
    texts_read, styles = as_tagged(written[0].texts, tags)
    return Field(node, texts_read, modern, styles=styles)


def _write(path: StrPath, year: int, node: Node, modern: str) -> Edit:
    if year >= _FIRST_WITH_SEVERAL_TEXTS:
        return _as_text_equiv(node, modern)
    if year >= _FIRST_WITH_CUSTOM:
        return _as_custom(node, modern)
    raise RespellError(
        f"the PAGE schema of {year} has no place for a normalization",
        path=path,
        fix="Convert the file to a later version, or ask for another output with --to.",
    )


def _as_text_equiv(node: Node, modern: str) -> Edit:
    versions = node.named("TextEquiv")
    # The lowest index marks the main text, so ours has one only if the transcription has one.
    indices = [int(x.get("index")[:9]) for x in versions if x.get("index").isdecimal()]
    index = f' index="{max(indices) + 1}"' if indices else ""
    prefix, last = node.tag.prefix, versions[-1]
    return insertion(
        last.end,
        f'{last.indentation}<{prefix}TextEquiv{index} comments="{_COMMENT}">'
        f"<{prefix}Unicode>{escaped(modern)}</{prefix}Unicode></{prefix}TextEquiv>",
    )


def _as_custom(node: Node, modern: str) -> Edit:
    entry = f"{_COMMENT} {{text:{escaped(escaped_value(modern))};}}"
    # eScriptorium takes all after `structure {type:` for the type, so that must stay the last.
    for text in node.tag.texts("custom"):
        if structure := _STRUCTURE.search(text.text):
            return insertion(text.start + structure.start(), f"{entry} ")
    if (end := node.tag.value_end("custom")) is not None:
        return insertion(end, f" {entry}")
    return insertion(node.tag.attributes_end, f' custom="{entry}"')


def _replaced(node: Node, modern: Mapping[Node, str]) -> list[Edit]:
    """Return the edits after which `node` and all in it have one text each: the modern one."""
    words = node.named("Word")
    # eScriptorium reads a line's words if it has any, so none may be left in the old spelling.
    is_stale = node in modern and not all(word in modern for word in words)
    edits = []
    for child in node.children:
        if child.tag.name == "Glyph" or (is_stale and child in words):
            edits.append(_removal(child))
        else:
            edits += _replaced(child, modern)
    if not (versions := node.named("TextEquiv")):
        return edits
    main = min(versions, key=lambda version: version.number("index") or 0)
    new, prefix = _modern_text(node, modern), node.tag.prefix
    lines = "\n".join(map(escaped, new.split("\n")))
    text = f"<{prefix}TextEquiv><{prefix}Unicode>{lines}</{prefix}Unicode></{prefix}TextEquiv>"
    edits.append((main.tag.start, main.end, text))
    edits += [_removal(version) for version in versions if version is not main]
    old = "".join(text.text for unicode in main.named("Unicode") for text in unicode.texts)
    tags = tags_of(node.get("custom"))
    kept = [moved(x, old, new) for x in tags if x.reading is None and x.name != _COMMENT]
    if kept != [tag.source for tag in tags]:
        value = node.tag.texts("custom")
        edits.append(
            (value[0].start, value[-1].end, escaped(" ".join(kept)).replace("'", "&apos;"))
        )
    return edits


def _modern_text(node: Node, modern: Mapping[Node, str]) -> str:
    """Return an element's own modern text, or else that of its parts."""
    if node in modern:
        return modern[node]
    parts = [x for x in node.children if x.tag.name.endswith(("Region", "Cell", "Line", "Word"))]
    texts = filter(None, (_modern_text(part, modern) for part in _sorted(parts)))
    return (" " if node.tag.name == "TextLine" else "\n").join(texts)


def _removal(node: Node) -> Edit:
    return node.tag.start - len(node.indentation), node.end, ""


class Tag(NamedTuple):
    """A tag, and how it is written."""

    name: str
    values: Mapping[str, str]
    source: str

    @property
    def span(self) -> tuple[int, int] | None:
        """The text that it is about, in the UTF-16 units of Transkribus's Java."""
        offset, length = (self.values.get(key, "")[:9] for key in ("offset", "length"))
        if not (offset.isdecimal() and length.isdecimal()):
            return None
        return int(offset), int(offset) + int(length)

    @property
    def reading(self) -> str | None:
        """What is read in place of its text, if anything is. A struck word is read as nothing."""
        if self.name == "textStyle":
            return "" if self.values.get("strikethrough") == "true" else None
        key = {"abbrev": "expansion", "sic": "correction"}.get(self.name, "")
        return self.values.get(key) or None


def tags_of(custom: str) -> list[Tag]:
    """Read the value of a `custom` attribute."""
    tags = []
    for match in _TAG.finditer(custom):
        pairs = (entry.partition(":") for entry in match[2].split(";"))
        values = {key.strip(): _unescaped(value.strip()) for key, _, value in pairs if value}
        tags.append(Tag(match[1], values, match[0]))
    return tags


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)


def escaped_value(text: str) -> str:
    """Return `text` as it may stand in a tag."""
    return text.translate(_ESCAPES)


def as_tagged(texts: Sequence[Text], tags: Sequence[Tag]) -> tuple[list[Text], dict[int, Style]]:
    """Return a line as its tags have it read, and the style of its texts by their starts."""
    spans = [(tag, *span) for tag in tags if (span := tag.span)]
    if not spans:
        return list(texts), {}
    units, styles = list(_units(texts)), dict[int, Style]()
    # What is struck out comes last, as it also takes away an expansion.
    for tag, start, end in sorted(spans, key=lambda span: span[0].reading == ""):
        if not (covered := units[start:end]):
            continue
        if (reading := tag.reading) is not None:
            # A tag that goes on from the line before has had its expansion there.
            goes_on = tag.values.get("continued") == "true" and start == 0 and end < len(units)
            first = covered[0]._replace(text=reading * (not goes_on), end=covered[-1].end)
            rest = [unit._replace(text="") for unit in covered[1:]]
            units[start:end] = [first._replace(kind=Kind.WHOLE), *rest]
        elif tag.name in _NAMES or tag.values.get("superscript") == "true":
            style = Style.NAME if tag.name in _NAMES else Style.RAISED
            styles |= {x.start: styles.get(x.start, Style.PLAIN) | style for x in covered}
    return [unit for unit in units if unit.text], styles


def _units(texts: Sequence[Text]) -> Iterator[Text]:
    for text in texts:
        for at, character in enumerate(text.text, text.start):
            start, end = (text.start, text.end) if text.kind is Kind.WHOLE else (at, at + 1)
            yield (unit := text._replace(text=character, start=start, end=end))
            if ord(character) > 0xFFFF:
                yield unit._replace(text="")


def moved(tag: Tag, old: str, new: str) -> str:
    """Return a tag of the text `old`, written so that it is about the same words of `new`."""
    if tag.span is None:
        return tag.source
    widths = list(accumulate((_length(character) for character in old), initial=0))
    start, end = (sum(width < unit for width in widths[:-1]) for unit in tag.span)
    first, last = corresponding_position(start, old, new), corresponding_position(end, old, new)
    # A tag of whole words takes in the letters that they have gained, and no more.
    if end > start and not old[start - 1 : start].isalpha():
        while new[first - 1 : first].isalpha() and new[first : first + 1].isalpha():
            first -= 1
    if end > start and not old[end : end + 1].isalpha():
        while new[last - 1 : last].isalpha() and new[last : last + 1].isalpha():
            last += 1
    numbers = {"offset": _length(new[:first]), "length": _length(new[first:last])}
    return _RANGE.sub(lambda key: f"{key[1]}:{numbers[key[1]]}", tag.source)


def _length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2

"""CorA-XML, the format of the reference corpora of historical German. Each token gets a `norm`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from respell.documents.passages import CLOSING_MARKS, PASSAGE_CHARACTERS, Draft, Passage, Place
from respell.documents.xml.scanner import Edit, Event, Node, Scanner, escaped, insertion, subtrees

FIRST_ELEMENTS = frozenset({"cora-header", "header", "layoutinfo", "shifttags", "token", "comment"})
"""TEI has a root named `text` too, but none of these in it."""

# The published corpora have other names for the two layers than the editor has.
_DIPLOMATIC, _ANNOTATED = ("dipl", "tok_dipl"), ("mod", "tok_anno")
_FOREIGN = ("fm", "lat")
_NO_FORM = frozenset({"--", "[!]", "[!!]"})
"""What annotators write for a token that they cannot or need not normalize."""
_FINAL_MARKS = frozenset(".!?")


class Cora:
    """The annotated layer of a document. Its tokens are given, so none is merged."""

    def __init__(self, scanner: Scanner, events: Iterator[Event]) -> None:
        self._scanner, self._events = scanner, events
        self._nodes: list[Node] = []
        """The element of each token of the passage."""
        self._until: int | None = None
        self._lines: dict[str, tuple[str, str]] = {}
        """The page and the name of each line, by the id of its first diplomatic token."""
        self._foreign: dict[str, list[str]] = {}
        """The ids of the last tokens of foreign passages, by those of their first."""

    def passages(self) -> Iterator[Passage]:
        """Yield runs of whole sentences."""
        draft, gap, locus, line, start = Draft(), "", ("", ""), 1, 0
        foreign: set[str] = set()
        for node in subtrees(self._events, "layoutinfo", "shifttags", "token"):
            if node.tag.name != "token":
                self._read_ranges(node)
                continue
            foreign.update(self._foreign.get(node.get("id"), ()))
            loci = [
                self._lines.get(x.get("id")) for x in node.children if x.tag.name in _DIPLOMATIC
            ]
            if loci and loci[0]:
                locus, gap = loci[0], gap and "\n"
            for word in (x for x in node.children if x.tag.name in _ANNOTATED):
                if text := self._add(word, draft, gap, locus, is_foreign=bool(foreign)):
                    gap = " "
                    if text in _FINAL_MARKS or _is_boundary(word):
                        draft.end_sentence()
            if later := list(filter(None, loci[1:])):  # The token is broken over lines.
                locus, gap = later[-1], "\n"
            foreign.discard(node.get("id"))
            if node.end - start >= 8 * PASSAGE_CHARACTERS and not draft.is_in_sentence:
                draft.write(gap)
                self._until = start = node.end
                yield draft.finish(line)
                draft, gap, line, self._nodes = Draft(), "", node.tag.line, []
        self._until = None
        yield replace(passage := draft.finish(line), text=passage.text + "\n")

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the document up to the passage's end, with a `norm` for each token without one."""
        edits = [_with_norm(node, word) for node, word in zip(self._nodes, words, strict=True)]
        return self._scanner.source.take(filter(None, edits), self._until)

    def _read_ranges(self, parent: Node) -> None:
        if parent.tag.name == "shifttags":
            for first, last in (_range(x) for x in parent.children if x.tag.name in _FOREIGN):
                self._foreign.setdefault(first, []).append(last)
        columns = {x.get("id"): _range(x)[0] for x in parent.named("column")}
        pages = {
            columns.get(_range(x)[0]): x.get("no") + x.get("side") for x in parent.named("page")
        }
        page = ""
        for line in parent.named("line"):
            page = pages.get(line.get("id"), page)
            self._lines[_range(line)[0]] = page, line.get("name")

    def _add(
        self, word: Node, draft: Draft, gap: str, locus: tuple[str, str], *, is_foreign: bool
    ) -> str:
        """Add a token unless it has no letters or marks, and return its text."""
        name = next((name for name in ("utf", "trans", "ascii") if word.get(name).strip()), None)
        if name is None:
            return ""
        text, parts = " ".join(word.get(name).split()), word.tag.texts(name)
        draft.write("" if gap == " " and text in CLOSING_MARKS else gap)
        start = draft.add(text, Place(parts[0].line, parts[0].start, parts[-1].end, *locus))
        norm = next((x.get("tag").strip() for x in word.named("norm")), "")
        if norm and norm not in _NO_FORM:
            draft.given[start] = norm
        elif norm or is_foreign:
            draft.protected.add(start)
        self._nodes.append(word)
        return text


def _range(node: Node) -> tuple[str, str]:
    first, _, last = node.get("range").partition("..")
    return first, last or first


def _is_boundary(word: Node) -> bool:
    flags = (flag.get("name") for flag in word.named("cora-flag"))
    return bool(word.named("boundary")) or "boundary" in flags


def _with_norm(word: Node, modern: str) -> Edit | None:
    tag, norm = word.tag, f'<norm tag="{escaped(modern)}"/>'
    for old in word.named("norm"):
        return None if old.get("tag").strip() else (old.tag.start, old.end, norm)
    if word.end == tag.end:
        return tag.attributes_end, tag.end, f">{norm}</{tag.name}>"
    return insertion(tag.end, (word.children[0].indentation if word.children else "") + norm)

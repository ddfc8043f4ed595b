"""Read an edition as a stream, into its running text and its notes."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz.distance import LCSseq

from respell.documents.passages import count_line_ends
from respell.documents.tei import vocabulary
from respell.documents.tei.strands import Batch, Batcher, Element, OwnWord, Spot, Strand
from respell.documents.tei.vocabulary import RESPELL, USER, Header, KeptText, Role, is_level
from respell.documents.xml.flow import Break, Span, is_hyphen
from respell.documents.xml.reading import Given
from respell.documents.xml.scanner import WHITE_SPACE, End, Event, Kind, Start, Text, tree_of
from respell.text.folding import skeleton
from respell.text.tokens import Tokenizer, is_word, unbroken

_BREAKS = {Role.LINE: Break.LINE, Role.BLOCK: Break.BLOCK}
_LAYOUT = frozenset({"column", "folio", "leaf", "line", "page"})

# An editor's correction or expansion is still in the old spelling, and is what a reader reads.
_PREFERRED = {"corr": 0, "expan": 1, "ex": 1, "dipl": 1, "orig": 2, "facs": 3}
_OTHER, _LAST_RESORT = 4, 5
_SIDE_BY_SIDE = {
    name: group.split()
    for group in ("abbr expan", "am ex", "sic corr", "orig reg", "facs dipl norm pal")
    for name in group.split()
}

MODERN = ("reg", "norm")
"""In a `choice`, these hold the modern form."""


class EditionReader:
    """One pass over an edition."""

    def __init__(self, root: Start, events: Iterator[Event], tokenizer: Tokenizer) -> None:
        self._events, self._namespace = Events(events), root.namespace
        self.header: Header | None = None
        """The first one, once it has been read."""
        self._glyphs: dict[str, str] = {}
        self._batcher = Batcher(tokenizer)
        self._kept = KeptText(tokenizer.language, root.namespace)
        self._elides = len(tokenizer.tokens("l'a")) > 1
        """Whether an apostrophe ends a word that leans on the next, as in French."""
        self._source_line_end = Break.LINE
        """What a hyphen at the end of a source line means. Once there is an `lb`, nothing."""
        is_unread = vocabulary.ROLES.get(root.name) is Role.UNREAD
        is_kept = is_unread or self._kept.includes(root, inherited=False)
        self._element = Element(
            root, None, Role.BLOCK, is_open=True, is_kept=is_kept, mark=0, breaks=0, in_word=False
        )

    def batches(self) -> Iterator[Batch]:
        """Yield the whole edition. Only the last batch may have a part without text."""
        for event in self._events:
            if isinstance(event, Text):
                self._text(event)
            elif isinstance(event, Start):
                self._start(event)
            else:
                self._end(event)
            while self._batcher.ready:
                yield self._batcher.ready.pop(0)
        yield self._batcher.finish()

    def _text(self, text: Text) -> None:
        strand, name = self._batcher.strand, self._element.tag.name
        if text.kind is Kind.UNREADABLE or text.text.strip(WHITE_SPACE):
            if text.text[:1] == " ":
                strand.separate(Break.SPACE)
            if name in vocabulary.TOKENS:
                strand.close_up(text.text)
            elif name == "hi" and text.text.isdecimal() and strand.last_character().isalpha():
                strand.end_word()  # It is the number of a footnote.
            self._batcher.cut_if_due()
            self._batcher.locate()
        elif name in vocabulary.WITHOUT_TEXT or (name == "expan" and count_line_ends(text.text)):
            return
        strand.add(text, Spot(self._element, strand.barriers), self._source_line_end)

    def _start(self, tag: Start) -> None:
        if self._events.enclose_versions(tag, self._element):
            return
        role, strand = self._role(tag), self._batcher.strand
        if not self._is_enclosable(tag):
            strand.bar()
        if role in _BREAKS or tag.name in ("cb", "lb", "pb"):
            self._batcher.paginate(tag)
        if role in (Role.UNREAD, Role.LACUNA, Role.MILESTONE, Role.SPACE):
            self._pass_over(tag, role)
            return
        if tag.name in vocabulary.READ_FROM and (text := tag.get(vocabulary.READ_FROM[tag.name])):
            *_, (end, _) = self._events.content()
            self._text(Text(text, tag.start, end.end, tag.line, Kind.WHOLE))
            return
        if role in _BREAKS:
            strand.separate(_BREAKS[role])
        elif role is Role.PHRASE:
            strand.start_phrase()
        elif role is Role.WORD:
            if tag.get("part") in ("M", "F") and strand.word_part_end == strand.length:
                strand.join()
            strand.end_word()
        elif role is Role.ASIDE:
            self._batcher.enter_note()
        elif role is Role.REGULARIZED:
            self._batcher.enter(Strand())
        if tag.name in vocabulary.TOKENS and not self._is_in_word():
            strand.start_token(tag)
        self._batcher.start_element(tag)
        self._open(tag, role)

    def _role(self, tag: Start) -> Role:
        parent = self._element
        role = vocabulary.ROLES.get(tag.name, Role.INLINE)
        if tag.namespace != self._namespace and not vocabulary.is_level(tag):
            return role if role in (Role.UNREAD, Role.LACUNA) else Role.INLINE
        if is_passed_over(tag, parent):
            is_modern = tag.name in MODERN and parent.modern is None
            return Role.REGULARIZED if is_modern else Role.UNREAD
        if tag.name == "del" and parent.tag.name == "restore":
            return Role.INLINE
        if tag.name == "g" and tag.get("ref") in vocabulary.LINE_END_HYPHENS:
            return Role.MILESTONE
        return role

    def _pass_over(self, tag: Start, role: Role) -> None:
        if role is Role.LACUNA:
            self._text(Text("", tag.start, tag.end, tag.line, Kind.UNREADABLE))
        elif role is Role.SPACE:
            self._batcher.strand.separate(Break.SPACE)
        elif role is Role.MILESTONE:
            add_milestone(tag, self._batcher.strand)
            if tag.name == "lb":
                self._source_line_end = Break.SPACE
        content = (event for event, _ in self._events.content())
        if tag.name == "teiHeader":
            header = Header(tree_of(tag, content))
            self.header, self._glyphs = self.header or header, self._glyphs | header.glyphs()
        for event in content:
            # What is struck out takes up lines all the same.
            if tag.name == "del" and isinstance(event, Start) and event.name in ("lb", "pb"):
                self._batcher.locate()
                self._batcher.paginate(event)

    def _open(self, tag: Start, role: Role) -> None:
        parent, strand = self._element, self._batcher.strand
        self._element = Element(
            tag,
            parent,
            role,
            is_open=tag.namespace == self._namespace and tag.name not in vocabulary.CLOSED,
            is_kept=self._kept.includes(tag, inherited=parent.is_kept),
            mark=strand.mark(),
            breaks=strand.breaks,
            in_word=role is not Role.ASIDE and self._is_in_word(),
            starts_block=strand.is_between_blocks(),
            chosen=self._events.chosen(tag),
        )

    def _is_in_word(self) -> bool:
        return self._element.in_word or self._element.role is Role.WORD

    def _is_enclosable(self, tag: Start) -> bool:
        if tag.namespace != self._namespace:
            return vocabulary.is_level(tag)
        return tag.name in vocabulary.ENCLOSABLE

    def _end(self, end: End) -> None:
        element, strand = self._element, self._batcher.strand
        tag, role, parent = element.tag, element.role, element.parent
        if parent is None:
            return
        self._element, element.end = parent, end.end
        self._batcher.end_element(tag)
        if role is Role.ASIDE:
            self._batcher.leave_note()
        elif role is Role.REGULARIZED:
            parent.modern = " ".join(unbroken(strand.take().text).split())
            self._batcher.leave()
            parent.is_ours = tag.get("resp") in (RESPELL, USER)
        elif role in _BREAKS:
            strand.bar()
            strand.separate(_BREAKS[role])
        else:
            self._end_inline(element, strand.span_since(element.mark))

    def _end_inline(self, element: Element, span: Span | None) -> None:
        strand, tag = self._batcher.strand, element.tag
        if not self._is_enclosable(tag):
            strand.bar()
        elif strand.breaks == element.breaks:
            element.span = span
        if tag.name in vocabulary.TOKENS and not element.in_word:
            strand.end_token(tag, may_be_elided=self._elides and tag.name == "w")
        if span:
            self._note_kind(element, span)
        modern = tag.get("reg") if tag.name == "orig" else element.modern
        if modern is not None:
            self._note_regularization(modern, span, is_ours=element.is_ours)
        elif span and element.role is Role.WORD:
            self._end_word(element, span)
        elif span and tag.name == "supplied" and element.starts_block:
            strand.marks.editorial.append(span)
        elif tag.name == "g" and strand.mark() == element.mark:
            glyph = self._glyphs.get(tag.get("ref") or "") or "-" * vocabulary.names_a_hyphen(tag)
            kind = Kind.WHOLE if glyph else Kind.UNREADABLE
            self._text(Text(glyph, tag.start, element.end, tag.line, kind))

    def _note_kind(self, element: Element, span: Span) -> None:
        marks, tag, parent = self._batcher.strand.marks, element.tag, self._element
        parent.is_expanded |= element.is_expanded or tag.name in ("ex", "expan")
        if tag.name in vocabulary.NAMES:
            marks.names.append(span)
        elif tag.name == "abbr" and not element.is_expanded and parent.tag.name != "expan":
            marks.abbreviations.append(span)
        elif tag.name == "reg" or (tag.name == "w" and tag.get("orig") is not None):
            marks.modern.append(span)
        elif tag.name != "w" and vocabulary.is_raised(tag):
            marks.raised.append(span)

    def _note_regularization(self, modern: str, span: Span | None, *, is_ours: bool) -> None:
        strand = self._batcher.strand
        if span is None:
            # Letters that only the modern form has belong to the word that they follow.
            last = strand.last_character()
            if strand.pending or not (is_word(modern) and is_word(last)):
                return
            span, modern = (strand.length - 1, strand.length), last + modern
        elif is_ours:
            strand.done.append(span[0])
        elif not modern and span[1] - span[0] == 1 and strand.ends_in_hyphen():
            return  # To drop the printer's hyphen says nothing of the word's spelling.
        strand.marks.given.append(Given(*span, modern, is_whole=False))

    def _end_word(self, element: Element, span: Span) -> None:
        strand, tag = self._batcher.strand, element.tag
        if (norm := tag.get("norm")) is not None:
            strand.marks.given.append(Given(*span, norm, is_whole=True))
        if not element.in_word:
            strand.own_words.append(OwnWord(tag, *span))
        strand.end_word()
        strand.word_part_end = strand.length if tag.get("part") in ("I", "M") else None


def add_milestone(tag: Start, strand: Strand) -> None:
    """End the line, the word, both or neither."""
    breaks_word = tag.get("break")
    if breaks_word == "no" or (breaks_word is None and _parts_no_words(tag)):
        strand.separate(Break.LINE)
        strand.join()
        if tag.name == "lb":
            strand.end_line_after_word()
    elif breaks_word == "yes":
        strand.separate(Break.WORD_AND_LINE)
    elif tag.name != "milestone" or (strand.ends_in_hyphen() and tag.get("unit") in _LAYOUT):
        strand.separate(Break.LINE)


def _parts_no_words(tag: Start) -> bool:
    """Tell whether a milestone says in some way other than `break` that it parts no words."""
    if tag.name == "g":
        return True
    rendition = (tag.get("rend") or "").lower()
    if rendition and (is_hyphen(rendition) or rendition.startswith("hyphen")):
        return True
    return (tag.get("type") or "").lower() in ("worddiv", "inword", "hyphen", "nobreak")


class Events(Iterator[Event]):
    """A stream of events in which one can look ahead."""

    def __init__(self, events: Iterator[Event]) -> None:
        self._events, self._ahead = events, deque[Event]()

    def __next__(self) -> Event:
        return self._ahead.popleft() if self._ahead else next(self._events)

    def content(self) -> Iterator[tuple[Event, int]]:
        """Yield the rest of the open element up to its end tag, each with its depth in it."""
        depth = 0
        while depth >= 0:
            event = next(self)
            depth -= isinstance(event, End)
            yield event, depth
            depth += isinstance(event, Start)

    def chosen(self, tag: Start) -> Start | None:
        """Return the version that is read, if the element just opened is a `choice` or an `app`."""
        if tag.name not in ("choice", "app"):
            return None
        content = list(self.content())
        self._put_back([event for event, _ in content])
        return _of_choice(content) if tag.name == "choice" else _of_apparatus(content)

    def enclose_versions(self, tag: Start, parent: Element) -> bool:
        """Put a `choice` without length around `tag` and its other versions, if some follow it."""
        if tag.name not in _SIDE_BY_SIDE or parent.tag.name in ("choice", "expan"):
            return False
        versions = [tag, *(event for event, _ in self.content())]
        wanted = set(_SIDE_BY_SIDE[tag.name]) - {tag.name}
        while True:
            rest = [event := next(self)]
            while isinstance(event, Text) and event.text.isspace():
                rest.append(event := next(self))
            if not isinstance(event, Start) or event.name not in wanted:
                break
            is_spaced = len(rest) > 1
            rest += [inner for inner, _ in self.content()]
            if is_spaced and not is_level(tag) and not _are_alike(versions, rest):
                break
            versions += rest
            wanted.remove(event.name)
        if len(wanted) == len(_SIDE_BY_SIDE[tag.name]) - 1:
            self._put_back([*versions[1:], *rest])
            return False
        namespace, end = parent.tag.namespace if is_level(tag) else tag.namespace, versions[-1].end
        choice = replace(tag, name="choice", namespace=namespace, source="")
        self._put_back([choice, *versions, End(end, end), *rest])
        return True

    def _put_back(self, events: Sequence[Event]) -> None:
        self._ahead.extendleft(reversed(events))


def _are_alike(first: Sequence[Event], second: Sequence[Event]) -> bool:
    """Tell two versions of a word from two words."""
    one, other = (
        "".join(filter(str.isalpha, "".join(x.text for x in side if isinstance(x, Text))[:100]))
        for side in (first, second)
    )
    if not one and isinstance(first[0], Start) and first[0].name in ("abbr", "am"):
        return True  # A sign such as `&` stands for a word.
    # The y of `ye` is a thorn.
    one, other = (skeleton(re.sub("(?i)^(th|þ)", "y", side)) for side in (one, other))
    return one[:1] == other[:1] and LCSseq.similarity(one, other) > 0.7 * min(len(one), len(other))


def _of_choice(content: Sequence[tuple[Event, int]]) -> Start | None:
    """Return the child that is read. An empty `corr` deletes, and so counts."""
    has_text: dict[Start, bool] = {}
    for event, depth in content:
        if isinstance(event, Start) and depth == 0:
            has_text[event] = False
        elif isinstance(event, Text) and depth > 0 and not event.text.isspace():
            has_text[next(reversed(has_text))] = True
    names = {child.name for child in has_text}

    def rank(child: Start) -> int:
        if child.name in MODERN or (child.name in ("expan", "dipl") and not has_text[child]):
            return _LAST_RESORT
        if child.name == "orig" and "reg" in names:
            return -1
        return _PREFERRED.get(child.name, _OTHER)

    return min(has_text, key=rank, default=None)


def _of_apparatus(content: Sequence[tuple[Event, int]]) -> Start | None:
    """Return the lemma, or else the first reading. Either may stand in groups."""
    readings, open_names = [], list[str]()
    for event, depth in content:
        if isinstance(event, Start):
            if event.name in ("lem", "rdg") and set(open_names[:depth]) <= {"rdgGrp"}:
                readings.append(event)
            open_names[depth:] = [event.name]
    return min(readings, key=lambda reading: reading.name != "lem", default=None)


def is_passed_over(tag: Start, parent: Element) -> bool:
    """Tell whether another version is read in place of this element."""
    if parent.tag.name == "choice":
        return tag is not parent.chosen
    if tag.name in ("lem", "rdg"):
        while parent.tag.name == "rdgGrp" and parent.parent:
            parent = parent.parent
        parent.chosen = parent.chosen or tag
        return tag is not parent.chosen
    if tag.name == "app":
        return tag.get("from") is not None  # It repeats text that stands elsewhere.
    if parent.tag.name == "abbr" and parent.parent:
        parent = parent.parent
    return tag.name == "am" and parent.tag.name == "expan"

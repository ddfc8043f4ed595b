"""Read an edition as a stream, into its running text and its notes."""

from collections.abc import Iterator
from typing import NamedTuple

from respell.formats.passages import count_line_ends
from respell.formats.tei import vocabulary
from respell.formats.tei.alternatives import Events, chosen_of, is_passed_over
from respell.formats.tei.languages import is_foreign
from respell.formats.tei.strands import Element, OwnWord, Part, Spot, Strand
from respell.formats.tei.vocabulary import Role
from respell.formats.tei.writing import RESPONSIBLE
from respell.formats.xml.events import WHITE_SPACE, End, Event, Kind, Start, Text
from respell.formats.xml.flow import Break, Span, is_hyphen
from respell.formats.xml.reading import Given
from respell.text.tokens import Tokenizer, is_word, unbroken

# Past these sizes, a passage ends with its paragraph, with its sentence, or with its word.
_AT_BLOCK, _AT_SENTENCE, _AT_WORD = 1 << 14, 1 << 16, 1 << 17
_BREAKS = {Role.LINE: Break.LINE, Role.BLOCK: Break.BLOCK}
# No passage ends in one of these, since what they say of their text is known only at their end.
_UNCUT = frozenset({"w", "choice", "orig", "supplied"})
_WHOLE_TEXTS = frozenset({"teiCorpus", "teiCorpus.2", "TEI", "TEI.2", "text", "body"})


class Batch(NamedTuple):
    """Some running text, and the notes in it."""

    parts: list[Part]
    end: int | None
    """Nothing will be added to the source before this offset. None stands for its end."""


class Reader:
    """One pass over an edition."""

    def __init__(self, root: Start, events: Iterator[Event], tokenizer: Tokenizer) -> None:
        self._events, self._tokenizer, self._namespace = Events(events), tokenizer, root.namespace
        self._elides = len(tokenizer.tokens("l'a")) > 1
        """Whether an apostrophe ends a word that leans on the next, as in French."""
        self._main = self._strand = Strand()
        self._outer_strands: list[Strand] = []
        self._notes: list[Strand] = []
        """One for the notes, one for the notes in notes, and so on."""
        self._note_depth = self._uncut = 0
        self._may_cut_at: int | None = None
        """The mark of the outermost uncut element. A passage may end before its first text."""
        self._declared_language = ""
        self._source_line_end = Break.LINE
        """What a hyphen at the end of a source line means. Once there is an `lb`, nothing."""
        self._ready: list[Batch] = []
        self._element = Element(root, None, Role.BLOCK, True, False, 0, 0, False)
        is_unread = vocabulary.ROLES.get(root.name) is Role.UNREAD
        self._element.is_kept = is_unread or self._is_kept(root)

    def batches(self) -> Iterator[Batch]:
        """Yield the whole edition. Only the last batch may have a part without text."""
        for event in self._events:
            if isinstance(event, Text):
                self._text(event)
            elif isinstance(event, Start):
                self._start(event)
            else:
                self._end(event)
            while self._ready:
                yield self._ready.pop(0)
        self._main.separate(Break.BLOCK)
        parts = self._take() or [self._main.take_part(self._tokenizer, is_aside=False)]
        yield Batch(parts, None)

    def _text(self, text: Text) -> None:
        strand, name = self._strand, self._element.tag.name
        if text.kind is Kind.UNREADABLE or text.text.strip(WHITE_SPACE):
            if text.text[:1] == " ":
                strand.separate(Break.SPACE)
            if name in vocabulary.TOKENS:
                strand.close_up(text.text)
            elif name == "hi" and text.text.isdecimal() and strand.last_character().isalpha():
                strand.end_word()  # It is the number of a footnote.
            self._cut_if_due()
        elif name in vocabulary.WITHOUT_TEXT or (name == "expan" and count_line_ends(text.text)):
            return
        strand.add(text, Spot(self._element, strand.barriers), self._source_line_end)

    def _start(self, tag: Start) -> None:
        role, strand = self._role(tag), self._strand
        if not self._is_enclosable(tag):
            strand.bar()
        if role in (Role.UNREAD, Role.LACUNA, Role.MILESTONE, Role.SPACE):
            self._pass_over(tag, role)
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
            if strand.is_between_blocks():
                self._cut_if_due()
            self._may_cut_at = None
        if tag.name in vocabulary.TOKENS and not self._is_in_word():
            strand.start_token(tag)
        if tag.name in _UNCUT:
            self._may_cut_at = self._may_cut_at if self._uncut else strand.mark()
            self._uncut += 1
        self._open(tag, role)

    def _role(self, tag: Start) -> Role:
        parent = self._element
        role = vocabulary.ROLES.get(tag.name, Role.INLINE)
        if tag.namespace != self._namespace:
            return role if role in (Role.UNREAD, Role.LACUNA) else Role.INLINE
        if is_passed_over(tag, parent):
            is_modern = tag.name == "reg" and parent.modern is None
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
            self._strand.separate(Break.SPACE)
        elif role is Role.MILESTONE:
            self._milestone(tag)
        for _ in self._events.content():
            pass

    def _milestone(self, tag: Start) -> None:
        breaks_word = tag.get("break")
        if tag.name == "lb":
            self._source_line_end = Break.SPACE
        if breaks_word == "no" or (breaks_word is None and _parts_no_words(tag)):
            self._strand.separate(Break.LINE)
            self._strand.join()
            if tag.name == "lb":
                self._strand.end_line_after_word()
        elif breaks_word == "yes":
            self._strand.separate(Break.WORD_AND_LINE)
        elif tag.name != "milestone":
            self._strand.separate(Break.LINE)

    def _open(self, tag: Start, role: Role) -> None:
        parent = self._element
        if role is Role.ASIDE:
            if self._note_depth == len(self._notes):
                self._notes.append(Strand())
            self._enter(self._notes[self._note_depth])
            self._note_depth += 1
        elif role is Role.REGULARIZED:
            self._enter(Strand())
        self._element = Element(
            tag,
            parent,
            role,
            is_open=tag.namespace == self._namespace and tag.name not in vocabulary.CLOSED,
            is_kept=self._is_kept(tag),
            mark=self._strand.mark(),
            breaks=self._strand.breaks,
            in_word=role is not Role.ASIDE and self._is_in_word(),
            starts_block=self._strand.is_between_blocks(),
            chosen=chosen_of(self._events.children()) if role is Role.CHOICE else None,
        )

    def _is_in_word(self) -> bool:
        return self._element.in_word or self._element.role is Role.WORD

    def _is_enclosable(self, tag: Start) -> bool:
        return tag.name in vocabulary.ENCLOSABLE and tag.namespace == self._namespace

    def _is_kept(self, tag: Start) -> bool:
        if tag.name == "foreign" or tag.namespace != self._namespace:
            return True
        if tag.name == "note" and (tag.get("type") or "").lower().startswith("editor"):
            return True
        language = tag.get("xml:lang") or tag.get("lang")
        if not language:
            return self._element.is_kept
        if tag.name in _WHOLE_TEXTS:
            self._declared_language = language
        return is_foreign(language, self._tokenizer.language, self._declared_language)

    def _end(self, end: End) -> None:
        element, strand = self._element, self._strand
        tag, role, parent = element.tag, element.role, element.parent
        if parent is None:
            return
        self._element, element.end = parent, end.end
        self._uncut -= tag.name in _UNCUT
        if role is Role.ASIDE:
            strand.separate(Break.BLOCK)
            self._strand, self._note_depth = self._outer_strands.pop(), self._note_depth - 1
        elif role is Role.REGULARIZED:
            parent.modern = " ".join(unbroken(strand.take().text).split())
            self._strand = self._outer_strands.pop()
            parent.is_ours = tag.get("resp") == RESPONSIBLE
        elif role in _BREAKS:
            strand.bar()
            strand.separate(_BREAKS[role])
        else:
            self._end_inline(element, strand.span_since(element.mark))

    def _end_inline(self, element: Element, span: Span | None) -> None:
        strand, tag = self._strand, element.tag
        if not self._is_enclosable(tag):
            strand.bar()
        elif strand.breaks == element.breaks:
            element.span = span
        if tag.name in vocabulary.TOKENS and not element.in_word:
            strand.end_token(tag, may_be_elided=self._elides and tag.name == "w")
        modern = tag.get("reg") if tag.name == "orig" else element.modern
        if modern is not None:
            self._note_regularization(modern, span, is_ours=element.is_ours)
        elif span and element.role is Role.WORD:
            self._end_word(element, span)
        elif span and tag.name == "supplied" and element.starts_block:
            strand.marks.editorial.append(span)
        elif tag.name == "g" and strand.mark() == element.mark:
            self._text(Text("", tag.start, element.end, tag.line, Kind.UNREADABLE))

    def _note_regularization(self, modern: str, span: Span | None, *, is_ours: bool) -> None:
        strand = self._strand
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
        strand, tag = self._strand, element.tag
        if (norm := tag.get("norm")) is not None:
            strand.marks.given.append(Given(*span, norm, is_whole=True))
        if not element.in_word:
            strand.own_words.append(OwnWord(tag, *span))
        strand.end_word()
        strand.word_part_end = strand.length if tag.get("part") in ("I", "M") else None

    def _enter(self, strand: Strand) -> None:
        self._outer_strands.append(self._strand)
        self._strand = strand

    def _cut_if_due(self) -> None:
        """End the passage before the text that comes next, if it is long or has notes."""
        main = self._main
        if self._outer_strands or (self._uncut and self._may_cut_at != main.mark()):
            return
        notes = sum(strand.length for strand in self._notes)
        size = main.length + notes
        if main.length and main.pending is Break.BLOCK:
            is_due = size > _AT_BLOCK or notes > 0
        else:
            is_due = (
                size > _AT_SENTENCE
                and (size > _AT_WORD or main.last_character() in ".!?")
                and (not main.length or main.is_between_words())
            )
        if is_due:
            parts = self._take()
            end = max(part.reading.stretch.pieces[-1].source_start for part in parts)
            self._ready.append(Batch(parts, end))

    def _take(self) -> list[Part]:
        return [
            strand.take_part(self._tokenizer, is_aside=strand is not self._main)
            for strand in (self._main, *self._notes)
            if strand.length
        ]


def _parts_no_words(tag: Start) -> bool:
    """Tell whether a milestone says in some way other than `break` that it parts no words."""
    if tag.name == "g":
        return True
    rendition = (tag.get("rend") or "").lower()
    if rendition and (is_hyphen(rendition) or rendition.startswith("hyphen")):
        return True
    return (tag.get("type") or "").lower() in ("worddiv", "inword", "hyphen", "nobreak")

"""The running text of an edition and its notes, kept apart and cut into passages."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from respell.documents.passages import CLOSING_MARKS
from respell.documents.tei.vocabulary import NAMES, Role
from respell.documents.xml.flow import Break, Flow, Locus, Span
from respell.documents.xml.reading import Marks, Reading, read
from respell.documents.xml.scanner import Start
from respell.text.tokens import Tokenizer, is_word

# Past these sizes, a passage ends with its paragraph, with its sentence, or with its word.
_AT_BLOCK, _AT_SENTENCE, _AT_WORD = 1 << 14, 1 << 16, 1 << 17
# No passage ends in one of these, since what they say of their text is known only at their end.
_UNCUT = frozenset({"w", "choice", "orig", "reg", "supplied", "abbr", *NAMES})


@dataclass(slots=True, eq=False)
class Element:
    """An element that is read."""

    tag: Start
    parent: "Element | None"
    role: Role
    is_open: bool
    """Whether `w` and `choice` may stand in it."""
    is_kept: bool
    """Whether its words are foreign, or an editor's."""
    mark: int
    breaks: int
    """The `mark` and the `breaks` of its strand, at its start."""
    in_word: bool
    """Whether it stands in a `w`."""
    starts_block: bool = False
    chosen: Start | None = None
    """The one of its alternatives that is read."""
    modern: str | None = None
    is_ours: bool = False
    """The `reg` of a `choice`, and whether an earlier run added it."""
    is_expanded: bool = False
    """Whether an expansion stands in it."""
    span: Span | None = None
    """Where its text is, if it may be enclosed whole in a `w` or an `orig`."""
    end: int = 0


class Spot(NamedTuple):
    """Where some text stands. All that is at one spot can be enclosed in one element."""

    parent: Element
    barriers: int


class OwnWord(NamedTuple):
    """A `w` of the source, and where its text is."""

    tag: Start
    start: int
    end: int


class Part(NamedTuple):
    """A passage of an edition."""

    reading: Reading[Spot]
    own_words: list[OwnWord]
    done: list[int]
    """The starts of the `choice` elements that an earlier run added."""


class Strand(Flow[Spot]):
    """Text that is read in one go, and what its markup says of it."""

    def __init__(self) -> None:
        super().__init__()
        self.marks = Marks()
        self.own_words: list[OwnWord] = []
        self.done: list[int] = []
        self.barriers = 0
        self.word_part_end: int | None = None
        """Where the last `w` ends that is to be continued."""
        self._token_end: int | None = None
        self._joins_right = self._has_spaced_tokens = False

    def bar(self) -> None:
        """Take note of a tag that cannot be enclosed."""
        self.barriers += 1
        self.breaks += 1

    def end_word(self) -> None:
        """Let no token run over this place, unless a line break joins it."""
        if not self.is_joined:
            self.marks.boundaries.append(self.length)

    def start_phrase(self) -> None:
        """Start a word, and set it apart from one that ends here."""
        self.end_word()
        if not self.is_joined and is_word(self.last_character()):
            self.separate(Break.SPACE)

    def start_token(self, tag: Start) -> None:
        """Space a `w` or `pc`. Some editions put white space between all, and some between none."""
        follows_token = self._token_end == self.length
        if tag.get("join") in ("left", "both") or (follows_token and self._joins_right):
            self.drop_space()
        elif follows_token and self.pending:
            self._has_spaced_tokens |= self.pending is Break.SPACE
        elif follows_token and tag.name == "w" and not (self._has_spaced_tokens or self.is_joined):
            last = self.last_character()
            if is_word(last) or last in CLOSING_MARKS:
                self.separate(Break.SPACE)

    def end_token(self, tag: Start, *, may_be_elided: bool) -> None:
        """Take note of the end of a `w` or `pc`."""
        is_elided = may_be_elided and self.last_character() in ("'", "’")
        self._token_end = self.length
        self._joins_right = is_elided or tag.get("join") in ("right", "both")

    def close_up(self, text: str) -> None:
        """Set a token such as a comma close to the one before it."""
        if self._token_end == self.length and text in CLOSING_MARKS and text != "/":
            self.drop_space()

    def join(self) -> None:
        """Let the word go on, also from one `w` into the next."""
        super().join()
        while self.marks.boundaries[-1:] == [self.length]:
            self.marks.boundaries.pop()

    def is_between_blocks(self) -> bool:
        """Tell whether the text that comes next starts a paragraph or the like."""
        return not self.length or self.pending is Break.BLOCK

    def is_between_words(self) -> bool:
        """Tell whether the text that comes next is sure to start a word of its own."""
        is_unfinished = self.is_joined or self.word_part_end == self.length
        return bool(self.pending) and not is_unfinished and not self.ends_in_hyphen()

    def take_part(self, tokenizer: Tokenizer, *, is_aside: bool) -> Part:
        """Return the passage so far, and start anew."""
        stretch, marks = self.take(), self.marks
        marks.kept += [(x.start, x.end) for x in stretch.pieces if x.context.parent.is_kept]
        marks.walls += [b.start for a, b in pairwise(stretch.pieces) if a.context != b.context]
        part = Part(read(stretch, marks, tokenizer, is_aside=is_aside), self.own_words, self.done)
        self.marks, self.own_words, self.done, self.word_part_end = Marks(), [], [], None
        self._token_end = None
        return part


class Pagination:
    """Counts the pages of an edition, and the lines that have text on each, unless it has `n`.

    Some editions put `lb` at the start of a line and some at its end. Both count the same here.
    """

    def __init__(self) -> None:
        self.locus = Locus()
        self.has_lines = False
        """Whether the edition has marked a line. A count of its paragraphs is no line number."""
        self._editions: dict[str, str | None] = {}
        self._page, self._pages, self._lines = "", 0, 0
        self._label: str | None = ""
        """The `n` of the line that the next text starts, or None if that starts no line."""

    def note(self, tag: Start) -> None:
        """Take note of a milestone, a line or a block of the running text."""
        name = tag.name
        if name in ("lb", "pb"):
            # Of the pages or lines of several editions, those of the first count.
            edition = tag.get("ed") or tag.get("edRef")
            if self._editions.setdefault(name, edition) != edition:
                return
        if name == "pb":
            self._pages += 1
            self._page, self._lines = tag.get("n") or str(self._pages), 0
        self.has_lines |= (is_line := name in ("lb", "l", "line"))
        self._label = (is_line and tag.get("n")) or self._label or ""

    def advance(self) -> None:
        """Take note of some running text."""
        if (label := self._label) is not None:
            self._lines = int(label) if label.isdecimal() and len(label) < 10 else self._lines + 1
            self.locus, self._label = Locus(self._page, label or str(self._lines)), None


class Batch(NamedTuple):
    """Some running text, and the notes in it."""

    parts: list[Part]
    end: int | None
    """Nothing will be added to the source before this offset. None stands for its end."""


class Batcher:
    """The strands that are being read, and the batches that were cut from them."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._main = Strand()
        self.strand = self._main
        """Where the next text goes."""
        self.ready: list[Batch] = []
        self.pagination = Pagination()
        self._outer_strands: list[Strand] = []
        self._notes: list[Strand] = []
        """One for the notes, one for the notes in notes, and so on."""
        self._note_depth = self._uncut = 0
        self._may_cut_at: int | None = None
        """The mark of the outermost uncut element. A passage may end before its first text."""

    def start_element(self, tag: Start) -> None:
        """Take note of a start tag, as no passage may end inside some elements."""
        if tag.name in _UNCUT:
            self._may_cut_at = self._may_cut_at if self._uncut else self.strand.mark()
            self._uncut += 1

    def end_element(self, tag: Start) -> None:
        """Take note of the end of the element that `tag` started."""
        self._uncut -= tag.name in _UNCUT

    def paginate(self, tag: Start) -> None:
        """Count a page or a line, unless it is one of a note."""
        if self.strand is self._main:
            self.pagination.note(tag)

    def locate(self) -> None:
        """Give the text that comes next its page and line. A note has those of its place."""
        if self.strand is self._main:
            self.pagination.advance()
        self.strand.locus = self.pagination.locus

    def enter(self, strand: Strand) -> None:
        """Send text to `strand` until `leave` is called."""
        self._outer_strands.append(self.strand)
        self.strand = strand

    def leave(self) -> None:
        """Go on with the strand before."""
        self.strand = self._outer_strands.pop()

    def enter_note(self) -> None:
        """Send text to the notes. One that stands between paragraphs may start a passage."""
        if self.strand.is_between_blocks():
            self.cut_if_due()
        self._may_cut_at = None
        if self._note_depth == len(self._notes):
            self._notes.append(Strand())
        self.enter(self._notes[self._note_depth])
        self._note_depth += 1

    def leave_note(self) -> None:
        """End the note's last paragraph, and go on with the text that it stands in."""
        self.strand.separate(Break.BLOCK)
        self.leave()
        self._note_depth -= 1

    def cut_if_due(self) -> None:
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
            self.ready.append(Batch(parts, end))

    def finish(self) -> Batch:
        """Return the last batch, which has a part even if no text is left."""
        self._main.separate(Break.BLOCK)
        return Batch(self._take() or [self._main.take_part(self._tokenizer, is_aside=False)], None)

    def _take(self) -> list[Part]:
        parts = [
            strand.take_part(self._tokenizer, is_aside=strand is not self._main)
            for strand in (self._main, *self._notes)
            if strand.length
        ]
        if not self.pagination.has_lines:
            for stretch in (part.reading.stretch for part in parts):
                stretch.loci = [(start, Locus(locus.page)) for start, locus in stretch.loci]
        return parts

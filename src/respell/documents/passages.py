"""The model of text that every format is read into and written from: passages and their words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol, overload, runtime_checkable

import numpy as np

from respell.arrays import code_points
from respell.text.sentences import MAX_SENTENCE_TOKENS
from respell.text.table import Flag, TokenTable
from respell.text.tokens import Token, Tokenizer

PASSAGE_CHARACTERS = 1 << 16
"""A passage ends with the first sentence that takes it past so many characters of its file."""

CLOSING_MARKS = frozenset(".,;:!?)]…/")
"""They belong to the word before them, even where a space stands between."""

_APOSTROPHES = ("'", "’")


class Place(NamedTuple):
    """Where a token stands in its file: a line from 1, and offsets in the decoded characters."""

    line: int
    start: int | None = None
    end: int | None = None
    page: str = ""
    page_line: str | None = None
    """The page and the line of the book or manuscript. Each is empty if the markup does not
    tell it. `page_line` is None if the lines of the file are those of the book."""

    @property
    def label(self) -> str:
        """The place as a reader would cite it, such as `7v:12`."""
        line = str(self.line) if self.page_line is None else self.page_line
        return f"{self.page}:{line}" if self.page and line else self.page or line


class Sentences(Sequence[Sequence[Token]]):
    """The sentences of a table. Their `Token` objects are made when one is first asked for."""

    def __init__(self, table: TokenTable) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table.sentence_starts) - 1

    @overload
    def __getitem__(self, index: int) -> Sequence[Token]: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Sequence[Token]]: ...
    def __getitem__(self, index: int | slice) -> Sequence[Token] | Sequence[Sequence[Token]]:
        return self._objects[index]

    @cached_property
    def _objects(self) -> list[list[Token]]:
        table = self.table
        tokens = map(Token, table.texts(), table.starts.tolist(), table.ends.tolist())
        return table.by_sentence(list(tokens))


@dataclass(frozen=True)
class Passage:
    """A stretch of a document, small enough to normalize at once."""

    text: str
    """What a reader would read, without markup. A broken word has its hyphen and line end."""
    sentences: Sequence[Sequence[Token]]
    """Their offsets point into `text`."""
    line: int
    """The line of the document on which `text` starts."""
    start: int | None
    """The offset of `text` in the document's characters, if it stands there as it is."""
    protected: frozenset[int] = frozenset()
    """The starts of the tokens that are to stay as they are."""
    joinable: Set[int] = frozenset()
    """The starts of the tokens that the format allows to be merged with the token before.

    Such is a word after a word, and any token that abuts the one before, as in `wch.`.
    """
    given: Mapping[int, str] = field(default_factory=dict)
    """The modern forms that the document itself has, by the starts of their tokens."""
    located: Iterable[Place] | None = None
    """Each token's place, if it does not follow from `line` and `start`. It may be read again."""
    is_aside: bool = False
    """Whether this is a note or the like, which is read apart from the running text."""
    corrected: frozenset[int] = frozenset()
    """The starts of the tokens whose forms the user chose. A format may record that."""
    names: frozenset[int] = frozenset()
    """The starts of the tokens that are marked as names or abbreviations."""
    raised: frozenset[int] = frozenset()
    """The starts of the tokens whose last letters are marked as raised."""

    def tokens(self) -> Iterator[Token]:
        """Yield the tokens of all sentences."""
        return (token for sentence in self.sentences for token in sentence)

    @cached_property
    def columns(self) -> TokenTable:
        """The tokens and their offsets, without flags."""
        if isinstance(self.sentences, Sentences):
            return self.sentences.table
        table = TokenTable.of([[token.text for token in tokens] for tokens in self.sentences])
        return replace(table, starts=np.array([token.start for token in self.tokens()], np.int64))

    def table(self, tokenizer: Tokenizer) -> TokenTable:
        """Return the tokens, with all that the document says of them as flags."""
        table = self.columns
        joinable = table.starts_in(self.joinable)
        stubs = self.protected & tokenizer.stubs(self.text) if self.protected else frozenset()
        gaps = table.starts - np.append(0, table.ends[:-1])
        spaced = gaps > 0
        if self.start is None:  # A list has a token a line, whatever stood between them.
            single = np.flatnonzero((gaps == 1) & ~joinable)
            spaced[single] = code_points(self.text)[table.starts[single] - 1] != ord("\n")
        for flag, starts in ((Flag.NAME, self.names), (Flag.RAISED, self.raised)):
            table = table.with_flag(flag, table.starts_in(starts)) if starts else table
        return (
            table.with_flag(Flag.JOINABLE, joinable)
            .with_flag(Flag.SPACED, spaced)
            .with_flag(Flag.STUB, table.starts_in(stubs))
            .with_flag(Flag.PROTECTED, table.starts_in((self.protected - stubs).union(self.given)))
        )

    def places(self) -> Iterator[Place]:
        """Yield the place of each token."""
        if self.located is not None:
            yield from self.located
            return
        line, position = self.line, 0
        for token in self.tokens():
            line += count_line_ends(self.text[position : token.start])
            position = token.start
            if self.start is None:
                yield Place(line)
            else:
                yield Place(line, self.start + token.start, self.start + token.end)


class Document(Protocol):
    """A file that is read once, a passage at a time, and written back in its own format."""

    def passages(self) -> Iterator[Passage]:
        """Yield passages that together cover the document."""
        ...

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the output for `passage`, given the modern form of each of its tokens.

        A form is the token itself if that is unchanged, and empty if it was merged into the one
        before. The outputs of all passages, in their order, make up the new file.
        """
        ...


class Part(Protocol):
    """The source of one passage. It is plain data, so any thread, process or job may take it."""

    def passage(self, tokenizer: Tokenizer) -> Passage:
        """Read the part."""
        ...

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Do what `Document.render` does."""
        ...


@runtime_checkable
class Divisible(Protocol):
    """A document whose passages can be read ahead, and rendered in any order."""

    def parts(self) -> Iterator[Part]:
        """Yield the source of each passage, in place of `Document.passages`."""
        ...


@runtime_checkable
class Attributing(Protocol):
    """A document that records who chose each form, and how surely."""

    def render_attributed(
        self, passage: Passage, words: Sequence[str], confidences: Sequence[float]
    ) -> str:
        """Do what `Document.render` does, given a confidence (or NaN) for each token."""
        ...


def count_line_ends(text: str) -> int:
    """Count the LFs, CRLFs and CRs in `text`."""
    return text.count("\n") + text.count("\r") - text.count("\r\n")


class Draft:
    """A passage that grows a token at a time."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = 0
        self._sentences: list[list[Token]] = [[]]
        self._places: list[Place] = []
        self.protected: set[int] = set()
        self.joinable: set[int] = set()
        self.given: dict[int, str] = {}

    @property
    def is_in_sentence(self) -> bool:
        """Whether the passage cannot end here."""
        return bool(self._sentences[-1])

    def write(self, text: str) -> None:
        """Add what stands between tokens."""
        self._parts.append(text)
        self._length += len(text)

    def add(self, text: str, place: Place) -> int:
        """Add a token, and return its start."""
        start = self._length
        self._sentences[-1].append(Token(text, start, start + len(text)))
        self._places.append(place)
        self.write(text)
        if len(self._sentences[-1]) == MAX_SENTENCE_TOKENS:
            self.end_sentence()
        return start

    def end_sentence(self) -> None:
        """Let the next token start a sentence."""
        if self.is_in_sentence:
            self._sentences.append([])

    def finish(self, line: int) -> Passage:
        """Return the passage, which starts on `line` of its file."""
        return Passage(
            "".join(self._parts),
            list(filter(None, self._sentences)),
            line,
            None,
            protected=frozenset(self.protected),
            joinable=frozenset(self.joinable),
            given=self.given,
            located=self._places,
        )


class Word(NamedTuple):
    """A modern word, or a punctuation mark, and the tokens that it stands for."""

    form: str
    tokens: list[Token]
    first: int
    """The index of its first token in the passage."""

    @property
    def start(self) -> int:
        """Where its first token starts in the passage's text."""
        return self.tokens[0].start

    @property
    def end(self) -> int:
        """Where its last token ends."""
        return self.tokens[-1].end

    @property
    def is_unchanged(self) -> bool:
        """Whether it is its one token, as that was written."""
        return len(self.tokens) == 1 and self.form == self.tokens[0].text

    def fitted(self, text: str) -> str:
        """Return the form without an apostrophe that `text` has beside it, as in `'tis`."""
        form = self.form
        if not self.is_unchanged:
            if text.endswith(_APOSTROPHES, 0, self.start):
                form = form.removeprefix("'")
            if text.startswith(_APOSTROPHES, self.end):
                form = form.removesuffix("'")
        return form


def words_of(passage: Passage, forms: Sequence[str], first: int = 0) -> Iterator[Word]:
    """Yield the words from the token `first` on. One with an empty form joins the word before."""
    table, word = passage.columns, None
    if len(forms) != len(table):
        raise ValueError(f"there are {len(forms)} forms for {len(table)} tokens")
    for index in range(first, len(table)):
        text, start = table.strings[table.types.item(index)], table.starts.item(index)
        token = Token(text, start, start + len(text))
        if word and not forms[index]:
            word.tokens.append(token)
            continue
        if word:
            yield word
        word = Word(forms[index], [token], index)
    if word:
        yield word

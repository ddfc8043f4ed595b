"""The model of text that every document format is read into and written from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from respell.text.tokens import Token


@dataclass(frozen=True)
class Passage:
    """A stretch of a document, small enough to normalize at once."""

    text: str
    sentences: list[list[Token]]
    """Their offsets point into `text`."""
    line: int
    """The line of the document on which `text` starts."""
    start: int | None
    """The offset of `text` in the document's characters, if it stands there as it is."""
    protected: frozenset[int] = frozenset()
    """The starts of the tokens that are to stay as they are."""

    def token_texts(self) -> list[list[str]]:
        """Return the sentences without their offsets."""
        return [[token.text for token in sentence] for sentence in self.sentences]

    def tokens(self) -> Iterator[Token]:
        """Yield the tokens of all sentences."""
        return (token for sentence in self.sentences for token in sentence)


class Document(Protocol):
    """A file that is read once, a passage at a time, and written back in its own format."""

    def passages(self) -> Iterator[Passage]:
        """Yield passages that together cover the document."""
        ...

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the output for `passage`, given the modern form of each of its tokens."""
        ...


def count_line_ends(text: str) -> int:
    """Count the LFs, CRLFs and CRs in `text`."""
    return text.count("\n") + text.count("\r") - text.count("\r\n")

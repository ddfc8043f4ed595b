"""Token TSV: a token a line, and a blank line between sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from respell.formats.passages import Passage
from respell.formats.tables import Row
from respell.text.sentences import MAX_SENTENCE_TOKENS
from respell.text.tokens import Token

_PASSAGE_CHARACTERS = 1 << 16


@dataclass(frozen=True)
class TokenList:
    """The first column of a table. A passage's text is that column, a cell a line."""

    rows: Iterable[Row]

    def passages(self) -> Iterator[Passage]:
        """Yield runs of whole sentences."""
        lines: list[str] = []
        sentences: list[list[Token]] = []
        sentence: list[Token] = []
        first_line, size = 1, 0
        for row in self.rows:
            if token := row.cell(0):
                sentence.append(Token(token, size, size + len(token)))
            # A row with other cells but no token stays a row, and ends no sentence.
            lines.append(f"{token}\n" if token or not any(row.cells) else "\t\n")
            size += len(lines[-1])
            if sentence and (not any(row.cells) or len(sentence) == MAX_SENTENCE_TOKENS):
                sentences.append(sentence)
                sentence = []
            if size >= _PASSAGE_CHARACTERS and not sentence:
                yield Passage("".join(lines), sentences, first_line, None)
                lines, sentences, first_line, size = [], [], row.line + 1, 0
        if lines:
            sentences += [sentence] if sentence else []
            yield Passage("".join(lines), sentences, first_line, None)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return `token<TAB>word` on the lines of the tokens."""
        parts, position = [], 0
        for token, word in zip(passage.tokens(), words, strict=True):
            parts += [passage.text[position : token.end], "\t", word]
            position = token.end
        return "".join([*parts, passage.text[position:]])

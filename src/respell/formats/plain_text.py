"""Running text. Words are replaced, and all between them stays as it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from respell.formats.passages import Passage, count_line_ends
from respell.text.sentences import split_sentences
from respell.text.tokens import Token, Tokenizer
from respell.text.typography import break_like

_APOSTROPHES = ("'", "’")
_STEP_CHARACTERS = 1 << 16
# Two sentences this long are not language (a blob, or padding), and may be cut anywhere.
_MAX_HELD_CHARACTERS = 1 << 18


@dataclass(frozen=True)
class PlainText:
    """A text that arrives in pieces. Where the pieces end makes no difference to its tokens."""

    pieces: Iterable[str]
    tokenizer: Tokenizer

    def passages(self) -> Iterator[Passage]:
        """Yield runs of whole sentences."""
        line, start = 1, 0
        for text, sentences in self._runs():
            yield Passage(text, sentences, line, start, self.tokenizer.stubs(text))
            line, start = line + count_line_ends(text), start + len(text)

    def render(self, passage: Passage, words: Sequence[str]) -> str:
        """Return the text with `words` in place of its tokens."""
        parts, position = [], 0
        for token, word in zip(passage.tokens(), words, strict=True):
            if word != token.text:
                # A label may have an apostrophe that the text has beside the token: `'tis`.
                if passage.text.endswith(_APOSTROPHES, 0, token.start):
                    word = word.removeprefix("'")
                if passage.text.startswith(_APOSTROPHES, token.end):
                    word = word.removesuffix("'")
                parts += [passage.text[position : token.start], break_like(word, token.text)]
                position = token.end
        return "".join([*parts, passage.text[position:]])

    def _runs(self) -> Iterator[tuple[str, list[list[Token]]]]:
        text = ""
        for piece in self.pieces:
            for start in range(0, len(piece), _STEP_CHARACTERS):
                text += piece[start : start + _STEP_CHARACTERS]
                sentences = self._sentences(text)
                # What follows may extend the last sentence, or join its first word to the one
                # before, so two sentences wait for it.
                if len(sentences) > 2:
                    cut = sentences[-2][0].start
                    yield text[:cut], sentences[:-2]
                    text = text[cut:]
                elif len(text) > _MAX_HELD_CHARACTERS and not text.endswith("\r"):
                    yield text, sentences
                    text = ""
        if text:
            yield text, self._sentences(text)

    def _sentences(self, text: str) -> list[list[Token]]:
        return split_sentences(text, self.tokenizer.tokens(text))

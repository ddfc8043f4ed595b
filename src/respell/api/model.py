"""`respell.Model` and `respell.load`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal, Protocol, TextIO

from respell.api.destinations import check_model_folder, check_outputs
from respell.api.papers.model import FORMAT, PaperModel
from respell.api.papers.systems import ADAPTIVE
from respell.api.predictions import json_lines, predict
from respell.api.threads import usable_threads
from respell.errors import RespellError
from respell.files import StrPath, atomic_write
from respell.formats.documents import open_document
from respell.formats.passages import Document, Passage
from respell.formats.plain_text import PlainText
from respell.models.adaptive.model import AdaptiveModel
from respell.models.base import Normalizer, Prediction
from respell.text.tokens import Tokenizer


class _System(Normalizer, Protocol):
    @property
    def language(self) -> str: ...

    def save(self, folder: Path) -> None: ...


class Model:
    """A trained normalizer, from `respell.train` or `respell.load`. Using it never changes it.

    With `min_confidence`, a word stays as it is unless its modern form is at least that likely.
    Only the adaptive model has confidences.
    """

    def __init__(self, system: _System, name: str = ADAPTIVE) -> None:
        self._system, self._name = system, name
        self._tokenizer = Tokenizer(system.language)

    def __repr__(self) -> str:
        return f"<respell.Model {self.name} for {self.language!r}>"

    @property
    def name(self) -> str:
        """The system, as `train` was given it in `model`."""
        return self._name

    @property
    def language(self) -> str:
        """The code of the modern language."""
        return self._system.language

    def normalize(self, text: str, *, min_confidence: float = 0.0) -> str:
        """Return `text` in modern spelling, with its case, punctuation and layout."""
        if not isinstance(text, str):
            raise TypeError("normalize takes a string; see normalize_tokens and normalize_file")
        document = PlainText([text], self._tokenizer)
        return "".join(
            document.render(passage, [prediction.word for prediction in predictions])
            for passage, predictions in self._predict(document, min_confidence)
        )

    def normalize_tokens(
        self, sentences: Iterable[Sequence[str]], *, min_confidence: float = 0.0
    ) -> list[list[Prediction]]:
        """Return the modern form, its confidence and its alternatives for each token."""
        sentences = list(map(_tokens_of, sentences))
        self._check_confidence(min_confidence)
        return predict(self._system, sentences, self.language, min_confidence)

    def normalize_file(
        self,
        path: StrPath,
        output: StrPath | TextIO,
        *,
        min_confidence: float = 0.0,
        to: Literal["same", "jsonl"] = "same",
        progress: Callable[[int], None] | None = None,
    ) -> None:
        """Normalize a plain text or token TSV file of any size.

        Args:
            path: The file to read.
            output: The file to write, all at once or not at all; or an open text stream.
            min_confidence: From 0 to 1.
            to: The `same` format as the input, or `jsonl` with confidences and alternatives.
            progress: Is called with the number of tokens that are done.

        """
        if to not in ("same", "jsonl"):
            raise RespellError(f"there is no output format {to!r}", fix="Choose same or jsonl.")
        self._check_confidence(min_confidence)
        if isinstance(output, str | os.PathLike):
            check_outputs([output], [path])
            with atomic_write(output) as file:
                self.normalize_file(
                    path, file, min_confidence=min_confidence, to=to, progress=progress
                )
            return
        document, done = open_document(path, self._tokenizer), 0
        for passage, predictions in self._predict(document, min_confidence):
            if to == "jsonl":
                name = os.fsencode(path).decode(errors="replace")
                output.writelines(json_lines(name, passage, predictions))
            else:
                output.write(document.render(passage, [each.word for each in predictions]))
            done += len(predictions)
            if progress:
                progress(done)

    def save(self, folder: StrPath) -> None:
        """Write the model to a new folder, or over an earlier model."""
        check_model_folder(folder)
        self._system.save(Path(folder))

    def _check_confidence(self, min_confidence: float) -> None:
        if not 0 <= min_confidence <= 1:
            raise RespellError(
                f"the minimum confidence is {min_confidence}", fix="Choose one from 0 to 1."
            )
        if min_confidence and self.name != ADAPTIVE:
            raise RespellError(
                f"{self.name} gives no confidences",
                fix="Leave out --min-confidence, or train the adaptive model.",
            )

    def _predict(
        self, document: Document, min_confidence: float
    ) -> Iterator[tuple[Passage, list[Prediction]]]:
        for passage in document.passages():
            sentences = self.normalize_tokens(passage.token_texts(), min_confidence=min_confidence)
            predictions = [
                Prediction(token.text, 1.0) if token.start in passage.protected else prediction
                for token, prediction in zip(passage.tokens(), chain(*sentences), strict=True)
            ]
            yield passage, predictions


def _tokens_of(sentence: Iterable[str]) -> list[str]:
    tokens = list(sentence)
    if isinstance(sentence, str) or not all(isinstance(token, str) for token in tokens):
        raise TypeError("normalize_tokens takes sentences of tokens, such as [['vnd', 'ſo']]")
    return tokens


def load(folder: StrPath, *, threads: int | None = None) -> Model:
    """Read a model that `Model.save` or `respell train` wrote.

    By default it normalizes with every core that this process may use.
    """
    if FORMAT.is_claimed_by(Path(folder)):
        model = PaperModel(Path(folder), usable_threads(threads))
        return Model(model, model.name)
    system = AdaptiveModel.load(Path(folder))
    system.threads = usable_threads(threads)
    return Model(system)

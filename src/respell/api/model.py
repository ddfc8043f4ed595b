"""`respell.Model` and `respell.load`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, TextIO, TypeVar, Unpack

from respell.api.audit import (
    Change,
    Hit,
    Normalized,
    SearchOptions,
    Summary,
    Tally,
    Variant,
    hits_in,
    wanted_words,
)
from respell.api.batches import check_model_folder, check_outputs, find_documents, mere_labels, plan
from respell.api.corrections import Corrections
from respell.api.inference.predictor import Predictor
from respell.api.inference.rules import Rules
from respell.api.inference.unknown_letters import reporting_letters
from respell.api.outputs import (
    OutputFormat,
    PageStyle,
    PageTurns,
    TeiStyle,
    check_formats,
    normalized,
    rendered,
    written,
)
from respell.api.review import write_review
from respell.api.texts import Word, normalized_texts, words_of_texts
from respell.api.threads import usable_threads
from respell.documents.exports import neighbours_of
from respell.documents.passages import Document, Passage
from respell.documents.plain_text import PlainText
from respell.documents.registry import (
    DEFAULTS,
    Options,
    each_document,
    headings,
    open_document,
    write_document,
)
from respell.errors import RespellError
from respell.files import StrPath, path_list
from respell.models.adaptive.model import AdaptiveModel
from respell.models.base import ADAPTIVE, Normalizer, Prediction
from respell.models.parts import FORMAT, ModelInParts
from respell.models.predictions import Predictions
from respell.text.tokens import Tokenizer

_T = TypeVar("_T")


class _System(Normalizer, Protocol):
    @property
    def language(self) -> str: ...

    def save(self, folder: Path) -> None: ...


class Model:
    """A trained normalizer, from `respell.train` or `respell.load`. Using it never changes it.

    Any number of threads may share one. It can be copied, and sent to another process.

    With `min_confidence`, a word stays as it is unless its modern form is at least that likely.
    Only the adaptive model has confidences.
    """

    def __init__(self, system: _System, name: str = ADAPTIVE) -> None:
        self._system, self._name = system, name
        self._tokenizer = Tokenizer(system.language)
        self._rules: Rules | None = None
        self._overrides: list[Path] = []
        self._protect: list[Path] = []
        self._rules_encoding: str | None = None
        self._corrections: Corrections | None = None
        self._normalizes_names = False

    def __repr__(self) -> str:
        return f"<respell.Model {self.name} for {self.language!r}>"

    def __getstate__(self) -> dict[str, Any]:
        # A copy may get other rules, and another process works its caches out again.
        return {name: value for name, value in vars(self).copy().items() if name != "_unlimited"}

    @property
    def name(self) -> str:
        """The system, as `train` was given it in `model`."""
        return self._name

    @property
    def language(self) -> str:
        """The code of the modern language."""
        return self._system.language

    def with_rules(
        self,
        *,
        overrides: StrPath | Iterable[StrPath] = (),
        protect: StrPath | Iterable[StrPath] = (),
        corrections: StrPath | None = None,
        encoding: str | None = None,
        normalize_names: bool = False,
    ) -> "Model":
        """Return a model that obeys these files, besides any that this one obeys.

        Args:
            overrides: Tables of historical words and the modern forms that they always get.
            protect: Lists of words that are never changed.
            corrections: A file that `respell edit` wrote. It takes the place of any earlier one.
            encoding: Of tables and lists that are not UTF-8. By default it is detected.
            normalize_names: Whether marked names and abbreviations are treated as other words.

        """
        model = copy(self)
        model._normalizes_names |= normalize_names
        model._overrides = [*self._overrides, *path_list(overrides)]
        model._protect = [*self._protect, *path_list(protect)]
        encoding = model._rules_encoding = Options(encoding or self._rules_encoding).encoding
        model._rules = Rules.read(self.language, model._overrides, model._protect, encoding)
        if corrections is not None:
            model._corrections = Corrections.read(corrections, self.language)
        return model

    def normalize(self, text: str, *, min_confidence: float = 0.0) -> str:
        """Return `text` in modern spelling, with its punctuation and layout."""
        if not isinstance(text, str):
            raise TypeError("normalize takes a string; see normalize_tokens and normalize_file")
        with reporting_letters():
            return "".join(self._rendered(PlainText([text], self._tokenizer), min_confidence))

    def normalize_texts(
        self, texts: Iterable[_T], *, min_confidence: float = 0.0
    ) -> list[_T | str]:
        """Normalize many strings, such as a pandas column, as fast as one long text.

        The results are in their order. None, NaN and `pandas.NA` pass through.
        """
        with reporting_letters():
            return normalized_texts(texts, partial(self.normalize, min_confidence=min_confidence))

    def normalize_words(self, text: str, *, min_confidence: float = 0.0) -> list[Word]:
        """Return each word and mark of `text` with its offsets, confidence and alternatives."""
        if not isinstance(text, str):
            raise TypeError("normalize_words takes a string")
        with reporting_letters():
            return next(self._words([text], min_confidence))

    def normalize_tokens(
        self, sentences: Iterable[Sequence[str]], *, min_confidence: float = 0.0
    ) -> list[list[Prediction]]:
        """Return the modern form, its confidence and its alternatives for each token."""
        sentences = list(map(_tokens_of, sentences))
        with reporting_letters():
            return self._predictor(min_confidence).tokens(sentences)

    def normalize_file(
        self,
        path: StrPath,
        output: StrPath | TextIO,
        *,
        min_confidence: float = 0.0,
        to: OutputFormat = "same",
        tei: TeiStyle = "norm",
        page: PageStyle = "add",
        track_changes: bool = False,
        columns: str | Iterable[str] = (),
        encoding: str | None = None,
        neighbours: tuple[StrPath | None, StrPath | None] = (None, None),
        progress: Callable[[int], None] | None = None,
    ) -> Summary:
        """Normalize a document: plain text, a Word file, a table, CoNLL-U or XML.

        Args:
            path: The file to read.
            output: The file to write, all at once or not at all; or an open text stream.
            min_confidence: From 0 to 1.
            to: The `same` format as the input, the modern reading `text`, `jsonl` with
                confidences and alternatives, or an `html` page with old and new side by side.
            tei: Whether TEI gets `w` elements with a `norm`, or `choice` with `orig` and `reg`.
            page: Whether to `add` the modern text to PAGE, or to `replace` the old with it.
            track_changes: Whether a Word file gets each change as a revision.
            columns: The headings of the columns that hold the text, in a table.
            encoding: Of text files that are not UTF-8. By default it is detected.
            neighbours: The files of the pages before and after, with which it may share a word.
            progress: Is called with the number of tokens that are done.

        """
        check_formats(to, tei, page)
        before, after = (None if file is None else Path(file) for file in neighbours)
        options = Options(
            encoding=encoding,
            columns=headings(columns),
            choice=tei == "choice",
            replace_text=page == "replace" and to == "same",
            neighbours=(before, after),
            track_changes=track_changes,
        )
        if isinstance(output, str | os.PathLike):
            check_outputs([output], [path, *self._rule_files])
        document = open_document(path, self._tokenizer, options)
        summary = Summary()
        passages = self._normalized(document, min_confidence, progress, path, options, to)
        parts = written(document, path, summary.counting(passages), to, self.language)
        with reporting_letters():
            write_document(document if to == "same" else None, parts, output)
        return summary

    def normalize_files(
        self,
        files: StrPath | Iterable[StrPath],
        output: StrPath | TextIO,
        *,
        min_confidence: float = 0.0,
        to: OutputFormat = "same",
        tei: TeiStyle = "norm",
        page: PageStyle = "add",
        track_changes: bool = False,
        columns: str | Iterable[str] = (),
        encoding: str | None = None,
        on_error: Callable[[RespellError], None] | None = None,
    ) -> None:
        """Normalize documents, or folders of them, into a folder or an open text stream.

        With `on_error`, a file that cannot be read is handed to it, and the others are still
        written. The other arguments are those of `normalize_file`.
        """
        check_formats(to, tei, page)
        if isinstance(output, str | os.PathLike):
            output = f"{Path(output)}{os.sep}"
        batch = plan(path_list(files), output, to, self._rule_files)
        write = partial(
            self.normalize_file,
            min_confidence=min_confidence,
            to=to,
            tei=tei,
            page=page,
            track_changes=track_changes,
            columns=headings(columns),
            encoding=encoding,
        )
        with reporting_letters():
            batch.run(lambda x, target: write(x, target, neighbours=batch.neighbours[x]), on_error)

    def review(
        self,
        files: StrPath | Iterable[StrPath],
        output: StrPath,
        *,
        words: int = 500,
        labels: StrPath | Iterable[StrPath] = (),
        columns: str | Iterable[str] = (),
        encoding: str | None = None,
        on_error: Callable[[RespellError], None] | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> int:
        """Write a sheet of the words most worth checking, and return how many it has.

        Args:
            files: Documents, or folders of them.
            output: An .xlsx, .tsv or .csv file. Once it is corrected, `train` takes it as labels.
            words: The most words to ask about.
            labels: Earlier sheets or labels, whose words are not asked about again.
            columns: The headings of the columns that hold the text, in a table.
            encoding: Of text files that are not UTF-8. By default it is detected.
            on_error: Is handed a file that cannot be read. Without it, the error is raised.
            progress: Is called with the number of tokens that are done.

        """
        labels, rules = path_list(labels), self._rule_files
        documents = find_documents(path_list(files), [output, *mere_labels(labels), *rules])
        check_outputs([output], [*documents, *labels, *rules])
        return write_review(
            self._predictor(),
            documents,
            output,
            words=words,
            labels=labels,
            options=Options(encoding=encoding, columns=headings(columns)),
            on_error=on_error,
            progress=progress,
        )

    def variants(
        self,
        files: StrPath | Iterable[StrPath],
        words: str | Iterable[str] = (),
        **options: Unpack[SearchOptions],
    ) -> list[Variant]:
        """Return the old spellings that some modern words, or all, have in these documents.

        The options are `min_confidence`, `columns`, `encoding`, `on_error` and `progress`.
        """
        return Tally.total(self._each(files, Tally.of, **options)).variants(words, self.language)

    def concordance(
        self,
        files: StrPath | Iterable[StrPath],
        words: str | Iterable[str] = (),
        **options: Unpack[SearchOptions],
    ) -> Iterator[Hit]:
        """Yield each place of some modern words, or of all, in context. See `variants`."""
        find = partial(hits_in, wanted=wanted_words(words, self.language), language=self.language)
        return chain.from_iterable(self._each(files, find, **options))

    def changes(
        self, files: StrPath | Iterable[StrPath], **options: Unpack[SearchOptions]
    ) -> list[Change]:
        """Return each change that is made in these documents, the riskiest first."""
        return Tally.total(self._each(files, Tally.of, **options)).changes(self.language)

    def save(self, folder: StrPath) -> None:
        """Write the model, without rules, to a new folder or over an earlier model."""
        check_model_folder(folder)
        self._system.save(Path(folder))

    @property
    def _rule_files(self) -> list[Path]:
        corrections = [self._corrections.path] if self._corrections else []
        return [*self._overrides, *self._protect, *corrections]

    def _normalized(
        self,
        document: Document,
        min_confidence: float,
        progress: Callable[[int], None] | None = None,
        path: StrPath | None = None,
        options: Options = DEFAULTS,
        to: OutputFormat = "text",
    ) -> Iterator[tuple[Passage, Predictions]]:
        """Yield the passages of a document with their final forms."""
        predictor = self._predictor(min_confidence)
        passages = normalized(document, predictor, progress, to)
        if path is not None and any(options.neighbours):
            turns = PageTurns(Path(path), options, predictor)
            passages = turns.joined(document, passages, is_view=to != "same")
        return self._corrections.applied(passages, path, options) if self._corrections else passages

    def _rendered(self, document: Document, min_confidence: float = 0.0) -> Iterator[str]:
        return rendered(document, self._normalized(document, min_confidence))

    def _passages(
        self,
        path: StrPath,
        options: Options,
        min_confidence: float,
        progress: Callable[[int], None] | None,
        to: OutputFormat = "text",
    ) -> Iterator[tuple[Passage, Predictions]]:
        document = open_document(path, self._tokenizer, options)
        return self._normalized(document, min_confidence, progress, path, options, to)

    def _words(self, texts: Iterable[str], min_confidence: float) -> Iterator[list[Word]]:
        return words_of_texts(
            texts, lambda x: self._normalized(PlainText([x], self._tokenizer), min_confidence)
        )

    def _each(
        self,
        files: StrPath | Iterable[StrPath],
        read: Callable[[Normalized, Path], _T],
        *,
        min_confidence: float = 0.0,
        columns: str | Iterable[str] = (),
        encoding: str | None = None,
        on_error: Callable[[RespellError], None] | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Iterator[_T]:
        """Yield what `read` makes of each normalized document."""
        options = Options(encoding=encoding, columns=headings(columns))
        pages = neighbours_of(documents := find_documents(path_list(files), self._rule_files))

        def read_file(path: Path) -> _T:
            own = replace(options, neighbours=pages[path])
            return read(self._passages(path, own, min_confidence, progress), path)

        return each_document(documents, read_file, on_error)

    def _predictor(self, min_confidence: float = 0.0) -> Predictor:
        if not 0 <= min_confidence <= 1:
            raise RespellError(
                f"the minimum confidence is {min_confidence}", fix="Choose one from 0 to 1."
            )
        if min_confidence and self.name != ADAPTIVE:
            raise RespellError(
                f"{self.name} gives no confidences",
                fix="Leave out --min-confidence, or train the adaptive model.",
            )
        return self._unlimited.at_least(min_confidence)

    @cached_property
    def _unlimited(self) -> Predictor:
        """It is kept, so that many short texts cost little more than one long one."""
        return Predictor(
            self._system, self.language, self._rules, normalize_names=self._normalizes_names
        )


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
        model = ModelInParts(Path(folder), usable_threads(threads))
        return Model(model, model.name)
    system = AdaptiveModel.load(Path(folder))
    system.threads = usable_threads(threads)
    return Model(system)

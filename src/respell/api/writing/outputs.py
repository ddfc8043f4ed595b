"""A normalized document in its own format, or in one of the views."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, get_args

from respell.api.inference.predictor import Predictor
from respell.documents.passages import Attributing, Divisible, Document, Passage
from respell.documents.views import html_page, json_lines, reading_text
from respell.errors import RespellError
from respell.files import StrPath
from respell.models.predictions import Predictions

OutputFormat = Literal["same", "text", "jsonl", "html"]
TeiStyle = Literal["norm", "choice"]
PageStyle = Literal["add", "replace"]
SUFFIXES = {"same": "", "text": ".txt", "jsonl": ".jsonl", "html": ".html"}


def check_formats(to: str, tei: str, page: str = "add") -> None:
    """Refuse a name that is not one of the formats."""
    if to not in get_args(OutputFormat):
        raise RespellError(
            f"there is no output format {to!r}", fix="Choose same, text, jsonl or html."
        )
    if tei not in get_args(TeiStyle):
        raise RespellError(f"there is no TEI style {tei!r}", fix="Choose norm or choice.")
    if page not in get_args(PageStyle):
        raise RespellError(f"there is no PAGE style {page!r}", fix="Choose add or replace.")


def normalized(
    document: Document, predictor: Predictor, progress: Callable[[int], None] | None = None
) -> Iterator[tuple[Passage, Predictions]]:
    """Yield each passage with a prediction for each of its tokens."""
    done, is_divisible = 0, isinstance(document, Divisible)
    for passage, predictions in predictor.passages(document.passages(), reads_ahead=is_divisible):
        yield passage, predictions
        done += len(predictions)
        if progress:
            progress(done)


def written(
    document: Document,
    path: StrPath,
    passages: Iterable[tuple[Passage, Predictions]],
    to: OutputFormat,
    language: str,
) -> Iterator[str]:
    """Yield the output for the document in `path`, as its passages are read."""
    name = os.fsencode(path).decode(errors="replace")
    match to:
        case "text":
            return reading_text(passages)
        case "jsonl":
            return json_lines(passages, name)
        case "html":
            return html_page(passages, Path(name).name, language)
        case "same":
            return rendered(document, passages)


def rendered(document: Document, passages: Iterable[tuple[Passage, Predictions]]) -> Iterator[str]:
    """Yield a document in its own format, with the predicted words in it."""
    for passage, predictions in passages:
        words = predictions.words()
        if isinstance(document, Attributing):
            yield document.render_attributed(passage, words, predictions.confidences.tolist())
        else:
            yield document.render(passage, words)

"""`respell review`: from documents and a model to a sheet of words to check."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from respell.api.inference.predictor import Predictor
from respell.api.labels import read_label_files
from respell.api.outputs import normalized
from respell.documents.registry import DEFAULTS, OnError, Options, each_document, open_document
from respell.documents.review_sheets import check_destination, write_sheet
from respell.errors import RespellError
from respell.files import StrPath
from respell.models.selection import MAX_WORDS, Survey
from respell.text.casing import lower
from respell.text.tokens import Tokenizer, plain_form

MAX_SHEET_WORDS = MAX_WORDS // 2


def write_review(
    predictor: Predictor,
    paths: Sequence[StrPath],
    output: StrPath,
    *,
    words: int = 500,
    labels: Sequence[StrPath] = (),
    options: Options = DEFAULTS,
    on_error: OnError | None = None,
    progress: Callable[[int], None] | None = None,
) -> int:
    """Write the words of some documents that are most worth checking, and return how many.

    Words that have one of the `labels` are not asked again. `progress` is called with the number
    of tokens that were read.
    """
    if not 1 <= words <= MAX_SHEET_WORDS:
        fix = f"Choose from 1 to {MAX_SHEET_WORDS:,}."
        raise RespellError(f"the number of words is {words}", fix=fix)
    check_destination(output)
    language, done = predictor.language, 0
    tokenizer = Tokenizer(language)
    labelled = read_label_files(labels, language, on_error, encoding=options.encoding)
    known = {lower(plain_form(label.historical), language) for label in labelled.every_label()}

    def read(path: Path) -> Survey:
        nonlocal done
        survey, name = Survey(language, known), os.fsencode(path.name).decode(errors="replace")
        for passage, predictions in normalized(open_document(path, tokenizer, options), predictor):
            survey.read(passage, predictions, name)
            done += len(predictions)
            if progress:
                progress(done)
        return survey

    whole = Survey(language)
    for survey in each_document(paths, read, on_error):
        whole.add(survey)
    if not (questions := whole.questions(words)):
        raise RespellError(
            "there is no word to review",
            fix="Words that have a label, a rule or a modern form in the document are left out.",
        )
    write_sheet(output, questions)
    return len(questions)

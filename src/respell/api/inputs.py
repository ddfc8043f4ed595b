"""From a user's files to what a model learns from."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from respell.files import StrPath
from respell.formats.documents import open_document
from respell.formats.labels import Label, LabelTable, read_labels, report
from respell.formats.pairs import Pair
from respell.models.base import TrainingData
from respell.text.casing import lower, lower_dotted_i
from respell.text.sentences import MAX_SENTENCE_TOKENS
from respell.text.tokens import Tokenizer, plain_form

MAX_WORD_CHARACTERS = 100
"""A longer token is no word. It is left as it is, and teaches nothing."""
MAX_TRAINING_TOKENS = 1_000_000
"""Of more unlabelled text than this, evenly spaced sentences are used."""

_log = logging.getLogger(__name__)


def model_form(token: str, language: str) -> str:
    """Return `token` as a model is to see it."""
    return lower_dotted_i(plain_form(token), language)


def is_readable(token: str) -> bool:
    """Tell whether a model is shown `token` at all."""
    return 0 < len(token) <= MAX_WORD_CHARACTERS


def read_training_data(
    language: str, text: Sequence[StrPath], labels: Sequence[StrPath], dev: StrPath | None
) -> TrainingData:
    """Read all files. Each table of labels is either text or a dictionary."""
    labelled: list[list[Pair]] = []
    dictionaries = []
    for table in _tables(labels):
        if table.is_dictionary():
            _describe(table, "a dictionary")
            _report_split_entries(table, Tokenizer(language))
            dictionaries.append(table)
        else:
            _describe(table, "tokens in context")
            labelled += _sentences(table, language)
    dev_tables = _tables([] if dev is None else [dev])
    for table in dev_tables:
        _describe(table, "dev tokens")
    return TrainingData(
        labelled=labelled,
        unlabelled=_thin_out(_unlabelled(text, language)),
        dev=[sentence for table in dev_tables for sentence in _sentences(table, language)],
        dictionary=_last_entries(dictionaries, language),
    )


def _tables(paths: Sequence[StrPath]) -> list[LabelTable]:
    return [table.complete(MAX_WORD_CHARACTERS) for path in paths for table in read_labels(path)]


def _describe(table: LabelTable, kind: str) -> None:
    """Say how a table was read. One label is shown, so that swapped columns are noticed."""
    labels = table.labels()
    count = f"{len(labels):,} label{'s' * (len(labels) > 1)}"
    changed = (x for x in labels if x.historical.lower() != x.modern.lower())
    example = next((f", such as {x.historical} -> {x.modern}" for x in changed), "")
    _log.info("%s: read as %s: %s%s", table.name, kind, count, example)


def _report_split_entries(dictionary: LabelTable, tokenizer: Tokenizer) -> None:
    split = [x for x in dictionary.labels() if len(tokenizer.tokens(x.historical)) > 1]
    report(dictionary.name, "several tokens in plain text, so obeyed only in a token TSV", split)


def _pairs(labels: Iterable[Label], language: str) -> list[Pair]:
    return [
        Pair(model_form(label.historical, language), model_form(label.modern, language))
        for label in labels
    ]


def _sentences(table: LabelTable, language: str) -> Iterator[list[Pair]]:
    for rows in table.sentences:
        for start in range(0, len(rows), MAX_SENTENCE_TOKENS):
            yield _pairs(rows[start : start + MAX_SENTENCE_TOKENS], language)


def _last_entries(dictionaries: Sequence[LabelTable], language: str) -> list[Pair]:
    """Keep one entry for each word: the last, as a correction is added at the end."""

    def key(word: str) -> str:
        return lower(plain_form(word), language)

    last = {key(label.historical): label for table in dictionaries for label in table.labels()}
    for table in dictionaries:
        overruled = [
            label
            for label in table.labels()
            if key(label.modern) != key(last[key(label.historical)].modern)
        ]
        report(table.name, "overruled by a later entry for the same word", overruled)
    return _pairs(last.values(), language)


def _unlabelled(paths: Sequence[StrPath], language: str) -> Iterator[list[str]]:
    tokenizer = Tokenizer(language)
    for path in paths:
        for passage in open_document(path, tokenizer).passages():
            for sentence in passage.token_texts():
                if tokens := [model_form(t, language) for t in sentence if is_readable(t)]:
                    yield tokens


def _thin_out(sentences: Iterable[list[str]]) -> list[list[str]]:
    """Keep every sentence, or every second, fourth and so on: as many as the limit allows."""
    kept: list[list[str]] = []
    step, tokens = 1, 0
    for number, sentence in enumerate(sentences):
        if number % step == 0:
            kept.append(sentence)
            tokens += len(sentence)
            if tokens > MAX_TRAINING_TOKENS:
                kept, step = kept[::2], 2 * step
                tokens = sum(map(len, kept))
    if step > 1:
        _log.info("The text is long: learning from one sentence in %d", step)
    return kept

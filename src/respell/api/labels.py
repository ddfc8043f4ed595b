"""Read labels from tables, review sheets, marked-up documents, and folders of them.

In a document, a word without a mark may be modern already, or nobody may have looked at it. Taking
the second for the first would teach that old spellings stay, so the whole document decides.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from respell.api.corrections import labels_of
from respell.documents.corrections import is_corrections_file, read_corrections
from respell.documents.labels import MAX_ROWS, Label, LabelTable, ReviewTable, read_labels
from respell.documents.passages import Passage
from respell.documents.registry import OnError, Options, each_document, is_marked_up, open_document
from respell.documents.review_sheets import Answer
from respell.documents.tables import warn_of_rows
from respell.errors import RespellError, counted
from respell.files import StrPath
from respell.text.casing import lower
from respell.text.tokens import MAX_WORD_CHARACTERS, Tokenizer, is_spelled, plain_form

_LEAST_SIGNS_OF_REVERSAL = 3
_WHAT_COUNTS = (
    "Labels are w/@norm, choice/orig/reg, norm/@tag, Norm= or rows of a table. "
    "Give documents without them as --text."
)

# An edition that marks only its changes may still mark a few words that it leaves.
_MOST_MARKED_UNCHANGED = 0.05
_LEAST_CHANGED = 0.05
# Words that are modern already are about as often common as the modern forms in the marks.
_LEAST_COMMON = 0.9
# A shorter run of marked words says too little about context, and too much about which words
# someone chose to mark.
_SHORTEST_RUN = 4
# One in a million. Below that, wordfreq has many old spellings too.
_CENTIBELS = 600

_log = logging.getLogger(__name__)


@dataclass
class Labels:
    """The labels of some files, by what they mean."""

    sentences: list[list[Label]] = field(default_factory=list)
    """Tokens in context, which are evidence."""
    dictionaries: list[tuple[str, list[Answer]]] = field(default_factory=list)
    """The name and the entries of each dictionary and review sheet."""
    marked_words: list[Label] = field(default_factory=list)
    """The words of partly normalized documents, which any entry overrules."""

    def add(self, other: "Labels") -> None:
        """Append the labels of a later file."""
        self.sentences += other.sentences
        self.dictionaries += other.dictionaries
        self.marked_words += other.marked_words

    def dictionary(self, language: str) -> list[Label]:
        """Return a label for each form of each word. Of two entries, the later one holds."""

        def key(word: str) -> str:
            return lower(plain_form(word), language)

        last = {key(entry.word): entry for _, entries in self.dictionaries for entry in entries}
        for name, entries in self.dictionaries:
            overruled = [
                entry
                for entry in entries
                if set(map(key, entry.forms)) != set(map(key, last[key(entry.word)].forms))
            ]
            warn_of_rows(name, "overruled by a later entry for the same word", overruled)
        marked = [label for label in self.marked_words if key(label.historical) not in last]
        return [*marked, *_spread(last.values())]

    def every_label(self) -> list[Label]:
        """Return all labels, whatever they mean."""
        entries = (entry for _, entries in self.dictionaries for entry in entries)
        in_context = (label for sentence in self.sentences for label in sentence)
        return [*in_context, *self.marked_words, *_spread(entries)]


def read_label_files(
    paths: Sequence[StrPath],
    language: str,
    on_error: OnError | None,
    *,
    encoding: str | None = None,
    as_dev: bool = False,
) -> Labels:
    """Read labels, and say how. Only for a file in a folder does an error go to `on_error`."""
    labels, tokenizer = Labels(), Tokenizer(language)

    def read(file: Path) -> Labels:
        if is_corrections_file(file):
            return _of_corrections(file, language)
        if is_marked_up(file):
            return _of_document(file, tokenizer, encoding, is_named=file == Path(path))
        return _of_tables(file, tokenizer, encoding, as_dev=as_dev)

    for path in paths:
        is_folder = Path(path).is_dir()
        found = list(each_document([path], read, on_error if is_folder else None))
        if is_folder and not any(each != Labels() for each in found):
            raise RespellError("no file in this folder has labels", path=path, fix=_WHAT_COUNTS)
        for each in found:
            labels.add(each)
    return labels


def _of_document(
    path: Path, tokenizer: Tokenizer, encoding: str | None, *, is_named: bool
) -> Labels:
    sentences, words, reading = read_document_labels(path, tokenizer, Options(encoding))
    short = (list(filter(_is_short, sentence)) for sentence in sentences)
    labels = Labels(list(filter(None, short)), [], list(filter(_is_short, words)))
    if every := labels.every_label():
        _describe(str(path), reading, every)
    elif is_named:
        raise RespellError("this document has no labels", path=path, fix=_WHAT_COUNTS)
    else:
        _log.info("%s: has no labels", path)
    return labels


def _of_corrections(path: Path, language: str) -> Labels:
    sentences, entries = labels_of(corrections := read_corrections(path), language)
    if not corrections:
        raise RespellError("it has no corrections", path=path, fix="Make some in `respell edit`.")
    examples = [Label(entry.old, entry.modern, 0) for entry in corrections]
    _describe(str(path), "corrections in context", examples)
    answers = [Answer(entry.historical, (entry.modern,), entry.line) for entry in entries]
    return Labels(sentences, [(str(path), answers)])


def _of_tables(path: Path, tokenizer: Tokenizer, encoding: str | None, *, as_dev: bool) -> Labels:
    labels = Labels()
    for table in [table.complete(MAX_WORD_CHARACTERS) for table in read_labels(path, encoding)]:
        _warn_of_reversal(table, tokenizer.language)
        entries = [Answer(x.historical, (x.modern,), x.line) for x in table.labels()]
        if isinstance(table, ReviewTable):
            entries = sorted([*entries, *table.varying], key=lambda entry: entry.line)
            _describe(table.name, "a review sheet", _spread(entries), len(entries))
            labels.dictionaries.append((table.name, entries))
        elif as_dev or not table.is_dictionary():
            _describe(table.name, "dev tokens" if as_dev else "tokens in context", table.labels())
            labels.sentences += table.sentences
        else:
            _describe(table.name, "a dictionary", table.labels())
            split = [x for x in table.labels() if _has_punctuation(x.historical, tokenizer)]
            warn_of_rows(
                table.name, "several tokens in plain text, so obeyed only in a token TSV", split
            )
            labels.dictionaries.append((table.name, entries))
    return labels


def _has_punctuation(entry: str, tokenizer: Tokenizer) -> bool:
    return len(tokenizer.tokens(entry)) > len(entry.split())


def _is_short(label: Label) -> bool:
    return max(len(label.historical), len(label.modern)) <= MAX_WORD_CHARACTERS


def _spread(entries: Iterable[Answer]) -> list[Label]:
    """Put a word's first form last, since a model that keeps only one form keeps the last."""
    return [Label(x.word, form, x.line) for x in entries for form in reversed(x.forms)]


def _describe(name: str, kind: str, labels: Sequence[Label], count: int | None = None) -> None:
    """Say how a file was read. One label is shown, so that swapped columns are noticed."""
    count = len(labels) if count is None else count
    changed = (x for x in labels if x.historical.lower() != x.modern.lower())
    example = next((f", such as {x.historical} -> {x.modern}" for x in changed), "")
    _log.info("%s: read as %s: %s%s", name, kind, counted(count, "label"), example)


def _warn_of_reversal(table: LabelTable, language: str) -> None:
    changed = {x[:2] for x in table.labels() if x.historical.lower() != x.modern.lower()}
    if len(changed) >= _LEAST_SIGNS_OF_REVERSAL:
        old, new = (count_common(side, language) for side in zip(*changed, strict=True))
        if old - new >= max(_LEAST_SIGNS_OF_REVERSAL, len(changed) / 5):
            _log.warning(
                "%s: the columns look swapped, as the historical one has more modern words than "
                "the modern one. Head them `historical` and `modern` to say which is which",
                table.name,
            )


class DocumentLabels(NamedTuple):
    """What a document says of its own words."""

    sentences: list[list[Label]]
    """Runs of tokens, none of which lacks its modern form."""
    words: list[Label]
    """Marked words among unmarked ones, which are marked wherever they stand."""
    reading: str
    """What was made of the words without a mark, for the user."""


def read_document_labels(path: StrPath, tokenizer: Tokenizer, options: Options) -> DocumentLabels:
    """Read the sentences in which some word is marked."""
    language, rows = tokenizer.language, 0
    sentences: list[list[Label]] = []
    unmarked: set[str] = set()
    for passage in open_document(path, tokenizer, options).passages():
        for sentence, has_mark in _sentences(passage):
            unmarked.update(lower(x.historical, language) for x in sentence if not x.modern)
            if has_mark:
                sentences.append(sentence)
                rows += len(sentence)
        if rows > MAX_ROWS:
            cause = f"there are more labelled tokens than the limit of {MAX_ROWS:,}"
            raise RespellError(cause, path=path, fix="Use fewer.")
    words = [x for sentence in sentences for x in sentence if is_spelled(x.historical)]
    if all(label.modern for label in words):
        return DocumentLabels(sentences, [], "marked sentences")
    if _marks_all_changes(words, language):
        filled = [[x._replace(modern=x.modern or x.historical) for x in s] for s in sentences]
        return DocumentLabels(filled, [], "sentences whose unmarked words are modern")
    runs, scattered = [], []
    for sentence in sentences:
        for run in (list(run) for marked, run in groupby(sentence, _is_marked) if marked):
            marks = [x for x in run if is_spelled(x.historical) or x.historical != x.modern]
            # A word that is marked here and not there may have two forms, so it is no rule.
            varies = any(lower(label.historical, language) in unmarked for label in marks)
            if varies or len(marks) >= _SHORTEST_RUN or len(run) == len(sentence):
                runs.append(run)
            else:
                scattered += marks
    return DocumentLabels(runs, scattered, "marked words among others that are not labels")


def _is_marked(label: Label) -> bool:
    return bool(label.modern)


def _sentences(passage: Passage) -> Iterator[tuple[list[Label], bool]]:
    """Yield each sentence, and whether it has a mark. An unmarked word has no modern form."""
    places = passage.places()
    for tokens in passage.sentences:
        labels: list[Label] = []
        first = None
        for (text, start, end), place in zip(tokens, places, strict=False):
            modern = passage.given.get(start)
            if modern == "" and first is not None:
                merged = " ".join(plain_form(passage.text[first:end]).split())
                labels[-1] = labels[-1]._replace(historical=merged)
                continue
            first = start if modern else None
            if modern or start not in passage.protected:
                modern = modern or ("" if is_spelled(text) else text)
                labels.append(Label(plain_form(text), plain_form(modern), place.line))
        yield labels, any(passage.given.get(token.start) for token in tokens)


def _marks_all_changes(words: Sequence[Label], language: str) -> bool:
    """Tell an edition that marks every change, and nothing else, from one that is partly done."""
    marked = [label for label in words if label.modern]
    unchanged = sum(label.historical == label.modern for label in marked)
    marks_too_little = len(marked) < _LEAST_CHANGED * len(words)
    if marks_too_little or unchanged > _MOST_MARKED_UNCHANGED * len(marked):
        return False

    def common_share(forms: set[str]) -> float:
        return count_common(forms, language) / len(forms)

    left = {label.historical for label in words if not label.modern}
    return common_share(left) >= _LEAST_COMMON * common_share({label.modern for label in marked})


def count_common(words: Iterable[str], language: str) -> int:
    """Count the words that are common today. In a language without a built-in list, none is."""
    common = _common_words(language)
    return sum(word.replace("ß", "ss").lower() in common for word in words)


@lru_cache(maxsize=1)
def _common_words(language: str) -> frozenset[str]:
    import wordfreq  # It takes a tenth of a second, and a saved model has no need of it.

    if language not in wordfreq.available_languages():
        return frozenset()
    return frozenset(chain.from_iterable(wordfreq.get_frequency_list(language)[:_CENTIBELS]))

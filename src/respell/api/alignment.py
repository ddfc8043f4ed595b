"""`respell.align`: labels from an old text and its modern edition, and a report of the rest."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

from respell.api.batches import check_outputs
from respell.documents.pairs import Pair, write_pairs
from respell.documents.passages import Passage
from respell.documents.registry import Options, is_marked_up, open_document, peek_text
from respell.documents.tables import Layout, Row, find_layout, parse_rows, tsv_rows
from respell.documents.workbooks import is_workbook, read_sheets
from respell.errors import RespellError, counted
from respell.files import StrPath, split_lines, uncompressed_name
from respell.languages.built_in import resolve_language
from respell.text.alignment import Side, Step, align_words, are_same_words, comparable
from respell.text.hyphens import Hyphens
from respell.text.marks import LINE_BREAK
from respell.text.sentences import split_sentences
from respell.text.tokens import Token, Tokenizer, has_word_length, is_word, plain_form
from respell.text.word_lists import listed_frequency

_SHOWN_CHARACTERS = 50

UNKNOWN_LANGUAGE = "und"
_ELISION = re.compile(r"([cdjlmns]|\w*qu|un|ch|[dn]?[ae]ll)'[^\W\d]{2}", re.IGNORECASE)


class Excerpt(NamedTuple):
    """Some words of one version. If there are none, the lines say where they would stand."""

    first_line: int
    last_line: int
    words: int
    text: str

    def __str__(self) -> str:
        first, last = self.first_line, self.last_line
        lines = f"line {first}" if first == last else f"lines {first}-{last}"
        if not self.words:
            return lines
        text = "".join(filter(str.isprintable, self.text[: 4 * _SHOWN_CHARACTERS]))
        if len(text) <= _SHOWN_CHARACTERS:
            return f'{lines} "{text}"'
        start = textwrap.shorten(text, _SHOWN_CHARACTERS, placeholder="")
        return f'{lines} "{start} ..." ({counted(self.words, "word")})'


class Dropped(NamedTuple):
    """A stretch that gave no labels."""

    reason: str
    old: Excerpt
    modern: Excerpt


@dataclass(frozen=True)
class Alignment:
    """The counts of an alignment. As a string, it is the report."""

    pairs: int
    """The labels that were written, without punctuation."""
    changed: int
    """Those whose two forms differ in more than case."""
    splits: int
    merges: int
    old_words: int
    modern_words: int
    dropped: tuple[Dropped, ...]

    @property
    def dropped_old_words(self) -> int:
        """How many words of the old text got no label."""
        return sum(stretch.old.words for stretch in self.dropped)

    @property
    def dropped_modern_words(self) -> int:
        """How many words of the modern text were not used."""
        return sum(stretch.modern.words for stretch in self.dropped)

    def __str__(self) -> str:
        # The list may be long, so the totals come last, where a terminal still shows them.
        lines = [f"old {x.old}, modern {x.modern}: {x.reason}" for x in self.dropped]
        lines.append(
            f"Wrote {counted(self.pairs, 'pair')} of words: {self.changed:,} changed, "
            f"{counted(self.splits, 'split')}, {counted(self.merges, 'merge')}"
        )
        lines.append(
            f"Dropped {self.dropped_old_words:,} of {counted(self.old_words, 'old word')} and "
            f"{self.dropped_modern_words:,} of {counted(self.modern_words, 'modern word')}"
        )
        reasons = Counter(stretch.reason for stretch in self.dropped).most_common()
        lines += [f"  {reason}: {counted(places, 'place')}" for reason, places in reasons]
        return "\n".join(lines)


__all__ = ["Alignment", "align"]

MIN_SHARE = 0.2
"""Texts are refused unless this share of the shorter one is found in the other."""

_HYPHENS_AND_APOSTROPHES = frozenset("-‐⸗'’")


def align(
    old: StrPath,
    modern: StrPath | None = None,
    *,
    output: StrPath,
    lang: str | None = None,
    encoding: str | None = None,
) -> Alignment:
    """Write the words of an old text beside their modern forms, as labels in context.

    Args:
        old: A document of any format; without `modern`, a table of parallel sentences.
        modern: The modern edition, in any format.
        output: The TSV file to write, all at once or not at all.
        lang: The modern language, which decides on apostrophes and hyphens.
        encoding: Of text files that are not UTF-8. By default it is detected.

    """
    language = UNKNOWN_LANGUAGE if lang is None else resolve_language(lang)
    check_outputs([output], [old] if modern is None else [old, modern])
    if Path(output).suffix.lower() == ".xlsx":
        raise RespellError("pairs are written as TSV", path=output, fix="End the name in .tsv.")
    options = Options(encoding)
    if modern is None:
        versions = read_table(old, language, options)
    else:
        versions = (
            read_document(old, language, options, is_modern=False),
            read_document(modern, language, options, is_modern=True),
        )
    source, target = map(_Words, with_elisions_apart(*versions) if lang is None else versions)
    steps = list(align_words(source.side, target.side))
    kept = [
        is_same
        and has_word_length(source.text(step.old))
        and has_word_length(target.text(step.modern))
        for step, is_same in zip(
            steps, are_same_words(steps, source.side, target.side), strict=True
        )
    ]
    runs = [
        (is_kept, [step for step, _ in run])
        for is_kept, run in groupby(zip(steps, kept, strict=True), key=lambda judged: judged[1])
    ]
    links = [run for is_kept, run in runs if is_kept]
    _refuse_unless_related(sum(kept), source, target)
    write_pairs(
        Path(output), _in_context([s for run in links for s in _labels(run, source, target)])
    )
    pairs = [(source.text(x.old), target.text(x.modern)) for x in chain.from_iterable(links)]
    return Alignment(
        pairs=len(pairs),
        changed=sum(historical.lower() != form.lower() for historical, form in pairs),
        splits=sum(len(step.modern) > 1 for step in chain.from_iterable(links)),
        merges=sum(len(step.old) > 1 for step in chain.from_iterable(links)),
        old_words=len(source.places),
        modern_words=len(target.places),
        dropped=tuple(_dropped(run, source, target) for is_kept, run in runs if not is_kept),
    )


class Item(NamedTuple):
    """A word or a punctuation mark, in one piece."""

    text: str
    line: int
    is_spaced: bool
    starts_sentence: bool


class Version(NamedTuple):
    """All the tokens of one side, and the name of its file."""

    name: str
    items: list[Item]


def read_document(path: StrPath, language: str, options: Options, *, is_modern: bool) -> Version:
    """Read running text, and after it the notes, which an edition may put anywhere."""
    reader = _ItemReader(language)
    text: list[Item] = []
    notes: list[Item] = []
    for passage in open_document(path, reader.tokenizer, options).passages():
        (notes if passage.is_aside else text).extend(reader.of_passage(passage, is_modern))
    return Version(str(path), text + notes)


def read_table(path: StrPath, language: str, options: Options) -> tuple[Version, Version]:
    """Read the old and the modern column of a TSV or CSV file, or of each sheet of a workbook."""
    reader = _ItemReader(language)
    old, modern = Version(str(path), []), Version(str(path), [])
    for rows in _tables(path, options.encoding):
        layout = _layout(rows, path)
        for row in rows[layout.first_row :]:
            old.items.extend(reader.of_cell(row, layout.historical))
            modern.items.extend(reader.of_cell(row, layout.modern))
    return old, modern


def with_elisions_apart(old: Version, modern: Version) -> tuple[Version, Version]:
    """Part `l'ame` as the tokenizer of French does, if the modern text looks as if it should."""
    marked = [item.text for item in modern.items if "'" in item.text and is_word(item.text)]
    if 2 * sum(bool(_ELISION.match(word)) for word in marked) <= len(marked):
        return old, modern
    return Version(old.name, _parted(old.items)), Version(modern.name, _parted(modern.items))


def _parted(items: Iterable[Item]) -> list[Item]:
    return [
        Item(part, line, is_spaced and not n, starts_sentence and not n)
        for text, line, is_spaced, starts_sentence in items
        for n, part in enumerate(filter(None, re.split("(')", text)))
    ]


class _ItemReader:
    def __init__(self, language: str) -> None:
        self.tokenizer = Tokenizer(language)
        self._hyphens = Hyphens(language, listed_frequency(language), lambda word: False)

    def of_passage(self, passage: Passage, use_given: bool) -> Iterator[Item]:
        lines = (place.line for place in passage.places())
        for token, item in _items(passage.sentences, lines):
            if use_given and token.start in passage.given:
                form = passage.given[token.start]
                yield from self._parts(item, form)
            else:
                yield from self._unbroken(item)

    def of_cell(self, row: Row, column: int) -> Iterator[Item]:
        text = row.cell(column)
        sentences = split_sentences(text, self.tokenizer.tokens(text))
        for _, item in _items(sentences, repeat(row.line)):
            yield from self._unbroken(item)

    def _unbroken(self, item: Item) -> Iterator[Item]:
        if item.text.isalpha() or not LINE_BREAK.search(item.text):
            yield item._replace(text=plain_form(item.text))
        else:
            text = "".join(map(plain_form, self._hyphens.split(item.text, {})))
            yield from self._parts(item, text)

    def _parts(self, item: Item, text: str) -> Iterator[Item]:
        tokens = self.tokenizer.tokens(text)
        for n, token in enumerate(tokens):
            word = plain_form(token.text)
            is_spaced = token.start > tokens[n - 1].end
            yield Item(word, item.line, is_spaced, False) if n else item._replace(text=word)


def _items(
    sentences: Sequence[Sequence[Token]], lines: Iterator[int]
) -> Iterator[tuple[Token, Item]]:
    for sentence in sentences:
        for n, token in enumerate(sentence):
            is_spaced = not n or token.start > sentence[n - 1].end
            yield token, Item(token.text, next(lines), is_spaced, not n)


def _tables(path: StrPath, encoding: str | None) -> list[list[Row]]:
    if is_workbook(path):
        return list(read_sheets(path).values())
    if is_marked_up(path):
        raise _no_table(path)
    pieces = peek_text(path, encoding)[1]
    if uncompressed_name(path).suffix.lower() == ".csv":
        return [list(parse_rows(pieces, path, quoted=True))]
    return [list(tsv_rows(split_lines(pieces)))]


def _layout(rows: list[Row], path: StrPath) -> Layout:
    if not any(sum(map(bool, row.cells)) > 1 for row in rows):
        raise _no_table(path)
    return find_layout(rows, path)


def _no_table(path: StrPath) -> RespellError:
    return RespellError(
        "this is no table of old sentences beside modern ones",
        path=path,
        fix="Name the modern edition as a second file, or put a tab between the two versions.",
    )


class _Words:
    """The words of a version, which alone are aligned, among its punctuation."""

    def __init__(self, version: Version) -> None:
        self.name, self.items = name, items = version
        self.places = [i for i, item in enumerate(items) if is_word(item.text) or item.text == "&"]
        if not self.places:
            raise RespellError("there are no words to align", path=name, fix="Check the file.")
        joinable = [False, *(_is_joinable(items[a + 1 : b + 1]) for a, b in pairwise(self.places))]
        self.side = Side([comparable(items[i].text) for i in self.places], joinable)

    def span(self, words: range) -> list[Item]:
        return self.items[self.places[words[0]] : self.places[words[-1]] + 1]

    def text(self, words: range) -> str:
        first, *others = self.span(words)
        text = "".join([first.text, *(" " * item.is_spaced + item.text for item in others)])
        return " ".join(text.replace("’", "'").split())

    def marks_before(self, word: int) -> list[Item]:
        """Return the punctuation between a word, or the end, and the word before."""
        start = self.places[word - 1] + 1 if word else 0
        return self.items[start : self.places[word] if word < len(self.places) else None]

    def excerpt(self, words: range) -> Excerpt:
        if not words:
            line = self.items[self.places[max(words.start - 1, 0)]].line
            return Excerpt(line, line, 0, "")
        lines = [item.line for item in self.span(words)]
        return Excerpt(min(lines), max(lines), len(words), self.text(words))


def _is_joinable(items: Sequence[Item]) -> bool:
    """Tell whether the last item, a word, is only a space or a hyphen away from the word before."""
    *marks, word = items
    if not marks:
        return not word.starts_sentence
    is_inside = not marks[0].is_spaced and not word.is_spaced
    return len(marks) == 1 and is_inside and marks[0].text in _HYPHENS_AND_APOSTROPHES


def _refuse_unless_related(links: int, old: _Words, modern: _Words) -> None:
    if links < MIN_SHARE * (shorter := min(len(old.places), len(modern.places))):
        other = "its two columns" if old.name == modern.name else f"this and {modern.name}"
        raise RespellError(
            f"{other} do not correspond: only {links:,} of {shorter:,} words could be paired",
            path=old.name,
            fix="Give the same text twice, in old and in modern spelling. "
            "A translation or a retelling gives no labels.",
        )


def _labels(run: Sequence[Step], old: _Words, modern: _Words) -> Iterator[list[Pair]]:
    """Yield the sentences of a run of links. Punctuation is the old text's, labelled as itself."""
    items: list[tuple[Item, Pair]] = []

    def add_marks(marks: Sequence[Item]) -> None:
        items.extend(
            (mark, Pair(mark.text, mark.text)) for mark in marks if mark.text.isprintable()
        )

    add_marks([] if run[0].old.start else old.marks_before(0))
    for step in run:
        items.append((old.span(step.old)[0], Pair(old.text(step.old), modern.text(step.modern))))
        add_marks(old.marks_before(step.old.stop))
    starts = [i for i, (item, _) in enumerate(items) if item.starts_sentence or not i]
    for start, end in pairwise([*starts, len(items)]):
        yield [pair for _, pair in items[start:end]]


def _in_context(sentences: list[list[Pair]]) -> list[list[Pair]]:
    """Add a full stop if there is no punctuation: few words without any read as a dictionary."""
    if not any(x.historical == x.modern and not is_word(x.modern) for x in chain(*sentences)):
        sentences[-1].append(Pair(".", "."))
    return sentences


def _dropped(run: Sequence[Step], old: _Words, modern: _Words) -> Dropped:
    first = old.excerpt(range(run[0].old.start, run[-1].old.stop))
    second = modern.excerpt(range(run[0].modern.start, run[-1].modern.stop))
    if not second.words:
        reason = "only in the old text"
    elif not first.words:
        reason = "only in the modern text"
    elif len(run) > 1:
        reason = "the wording differs"
    elif has_word_length(first.text) and has_word_length(second.text):
        reason = "another word, or too unlike to be sure"
    else:
        reason = "too long for a word"
    return Dropped(reason, first, second)

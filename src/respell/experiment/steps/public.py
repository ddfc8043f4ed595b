"""Steps that build a collection of modern text from public repositories."""

import hashlib
import json
import logging
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from itertools import chain, groupby
from pathlib import Path
from xml.etree.ElementTree import ParseError

from respell.errors import RespellError
from respell.experiment import repositories
from respell.experiment.sheets import PublicSource, SpellingReform, read_sheet
from respell.experiment.step import IMPLIED, Step
from respell.experiment.steps.data import PrepareCorpus
from respell.experiment.steps.modern import PrepareModern
from respell.files import atomic_write, read_lines
from respell.modern.public import Document, Format, read_documents
from respell.modern.reforms import DEFAULTS, ReformSettings, Speller

log = logging.getLogger(__name__)

Reforms = tuple[tuple[str, str], ...]
_WORD = re.compile(r"\w+")
_UNREADABLE = (ParseError, ValueError, LookupError, zipfile.BadZipFile, zlib.error, struct.error)
_version = cache(version)


@dataclass(frozen=True)
class FetchSource(Step):
    """Get the chosen files of a repository at its commit, and verify them."""

    method = "source"
    product_name = "files.zip"
    repository: str = field(compare=False)
    """Not in the key: a repository may move, and the commit says what is in it."""
    commit: str
    paths: tuple[str, ...]
    sha256: str | None

    def run(self) -> None:
        """Write the files as one archive."""
        files = repositories.read_files(self.repository, self.commit, self.paths)
        found = repositories.checksum(files)
        if self.sha256 not in (None, found):
            raise RespellError(
                f"{self.label}: wrong checksum: expected {self.sha256}, found {found}",
                path=PublicSource.sheet,
                fix="If its commit or its paths were meant to change, put the new one in its row.",
            )
        log.info("%d files with the checksum %s", len(files), found)
        with atomic_write(self.product, binary=True) as file, zipfile.ZipFile(file, "w") as archive:
            for path, content in files.items():
                archive.writestr(zipfile.ZipInfo(path), content)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Yield the files in a fixed random order, so that the first ones are a fair sample."""
        with zipfile.ZipFile(self.product) as archive:
            paths = sorted(archive.namelist(), key=lambda p: hashlib.sha256(p.encode()).digest())
            yield from ((path, archive.read(path)) for path in paths)


@dataclass(frozen=True)
class WriteText(Step):
    """A step whose product has a paragraph a line, and an empty line after each document."""

    product_name = "text.txt"

    def documents(self) -> Iterator[Document]:
        """Read the documents."""
        return (list(lines) for full, lines in groupby(read_lines(self.product), bool) if full)

    def _write(self, documents: Iterable[Document], max_tokens: int | None) -> None:
        """Write documents up to the one that reaches `max_tokens` chunks between spaces."""
        count = tokens = 0
        with atomic_write(self.product) as file:
            for document in documents:
                file.write("\n".join(document) + "\n\n")
                count += 1
                tokens += sum(line.count(" ") + 1 for line in document)
                if max_tokens and tokens >= max_tokens:
                    break
            if not tokens:
                fix = "Check the `format` and `marked` of its row."
                raise RespellError(f"{self.label} has no text", path=PublicSource.sheet, fix=fix)
        log.info("%d documents, %d tokens", count, tokens)


@dataclass(frozen=True)
class ExtractText(WriteText):
    """Take the running text out of a source's own format."""

    method = "text"
    source: FetchSource
    format: Format
    marked: str | None
    max_tokens: int | None

    def run(self) -> None:
        """Write the text."""
        self._write(self._read(), self.max_tokens)

    def _read(self) -> Iterator[Document]:
        for path, content in self.source.files():
            if not self._is_wanted(content):
                continue
            try:
                yield from read_documents(content, self.format)
            except _UNREADABLE as error:
                raise RespellError(
                    f"{self.label}: cannot read {path} as {self.format}: {error}",
                    path=PublicSource.sheet,
                    fix=f"Correct the `format` of its row, or add !{path} to its `paths`.",
                ) from None

    def _is_wanted(self, content: bytes) -> bool:
        if self.marked is None:
            return True
        return (self.marked.removeprefix("!").encode() in content) != self.marked.startswith("!")


@dataclass(frozen=True)
class ListWordForms(Step):
    """List simplemma's word forms, without the outdated spellings among them."""

    method = "forms"
    product_name = "forms.txt"
    language: str
    simplemma: str
    wordfreq: str
    reforms: Reforms
    today: tuple[ExtractText, ...]
    settings: ReformSettings = field(default=DEFAULTS, metadata=IMPLIED)

    def run(self) -> None:
        """Write a form a line."""
        from simplemma.strategies import DefaultDictionaryFactory

        try:
            forms = sorted(
                filter(str.isalpha, DefaultDictionaryFactory().get_dictionary(self.language))
            )
        except ValueError:
            log.warning("simplemma has no word forms for %s", self.language)
            forms = []
        if self.reforms:
            speller = self._speller(forms)
            forms = [form for form in forms if speller.today(form.lower()) == form.lower()]
        with atomic_write(self.product) as file:
            file.writelines(f"{form}\n" for form in forms)

    def speller(self) -> Speller:
        """Return what brings older text up to these forms."""
        return self._speller(read_lines(self.product))

    def _speller(self, forms: Iterable[str]) -> Speller:
        return Speller.of(self.language, self.reforms, forms, _lines(self.today), self.settings)


@dataclass(frozen=True)
class MendSpelling(WriteText):
    """Respell older text, and keep the documents with the fewest words that stay unknown."""

    method = "mend"
    text: ExtractText
    forms: ListWordForms
    max_tokens: int | None

    def run(self) -> None:
        """Write the text. Dialect and far older spelling come last, so the budget cuts them."""
        mended = self.forms.speller().mend(list(self.text.documents()))
        self._write((document for _, document in sorted(mended)), self.max_tokens)


@dataclass(frozen=True)
class CheckOverlap(Step):
    """Refuse a source that has a text of the dev or the test set, in either spelling."""

    method = "overlap"
    product_name = "overlap.json"
    texts: tuple[WriteText, ...]
    corpus: PrepareCorpus
    words: int = 8
    """The length of the word sequences that are compared."""
    tolerance: float = 0.002
    """The share of a set's sequences that a source may have, as quotations and set phrases do."""

    def run(self) -> None:
        """Write how many word sequences each source shares with each set."""
        sets = {}
        for part in ("dev", "test"):
            sides = zip(*chain.from_iterable(self.corpus.load(part)), strict=True)
            sets[part] = [set(self._sequences(side)) for side in sides]
        watched = set().union(*chain.from_iterable(sets.values()))
        shared: dict[str, dict[str, int]] = {}
        for text in self.texts:
            found = watched.intersection(
                chain.from_iterable(map(self._sequences, text.documents()))
            )
            shared[text.label] = {}
            for part, spellings in sets.items():
                count, total = max((len(found & side), len(side)) for side in spellings)
                shared[text.label][part] = count
                if count > self.tolerance * total:
                    raise RespellError(
                        f"{text.label} overlaps the {part} set of {self.corpus.label}: it has "
                        f"{count} of its {total} sequences of {self.words} words, such as "
                        f"{' '.join(min(found & set().union(*spellings)))!r}",
                        path=PublicSource.sheet,
                        fix="Leave that text out of the source's `paths`, with a ! before it.",
                    )
        with atomic_write(self.product) as file:
            json.dump(shared, file, indent=1)

    def _sequences(self, pieces: Sequence[str]) -> Iterator[tuple[str, ...]]:
        words = _WORD.findall(" ".join(pieces).lower())
        return zip(*(words[start:] for start in range(self.words)), strict=False)


@dataclass(frozen=True)
class PreparePublic(PrepareModern):
    """Prepare a collection that has public sources, once they have passed the check."""

    texts: tuple[WriteText, ...]
    lists: tuple[Step, ...]
    overlap: CheckOverlap

    def paths(self) -> list[Path]:
        """Add the public sources to the collection's files."""
        return [*super().paths(), *(step.product for step in (*self.texts, *self.lists))]


def plan_public(
    language: str, rows: Sequence[PublicSource]
) -> tuple[tuple[WriteText, ...], tuple[Step, ...]]:
    """Return the steps that write a language's running text, and those that write its lists."""
    today: list[ExtractText] = []
    tables: list[ExtractText] = []
    older = []
    for row in rows:
        label = f"{language}-{row.name}"
        source = FetchSource(label, row.repository, row.commit, (*row.paths.split(),), row.sha256)
        if row.spelling == "older":
            older.append((ExtractText(label, source, row.format, row.marked, None), row.max_tokens))
        else:
            text = ExtractText(label, source, row.format, row.marked, row.max_tokens)
            (tables if row.format == "frequencies" else today).append(text)
    reforms = tuple(
        (one.old.pattern, one.new) for one in read_sheet(SpellingReform) if one.language == language
    )
    forms = ListWordForms(
        language, language, _version("simplemma"), _version("wordfreq"), reforms, tuple(today)
    )
    mended = [MendSpelling(text.label, text, forms, max_tokens) for text, max_tokens in older]
    return (*today, *mended), (*tables, forms)


def _lines(texts: Iterable[WriteText]) -> Iterator[str]:
    return chain.from_iterable(read_lines(text.product) for text in texts)

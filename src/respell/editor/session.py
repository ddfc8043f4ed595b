"""All that the editor has open, and what a user can do with it."""

import heapq
import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from respell.api.audit import Normalized
from respell.api.corrections import Corrections, credited
from respell.api.model import Model
from respell.api.outputs import OutputFormat, written
from respell.documents.corrections import Change, Correction, Stamp, Store, checked_form, stamp_of
from respell.documents.exports import neighbours_of
from respell.documents.passages import Passage
from respell.documents.registry import (
    DEFAULTS,
    OnError,
    Options,
    each_document,
    open_document,
    write_document,
)
from respell.editor.edition import Edition, Json
from respell.editor.learning import Progress, combined, differences, train_on
from respell.editor.text import Cache, Text, digest
from respell.errors import RespellError
from respell.models.predictions import Predictions
from respell.text.casing import lower
from respell.text.tokens import Tokenizer, plain_form

_QUEUE_WORDS = 100
_STALE = "The page has been brought up to date. Try again."

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """How the documents are normalized."""

    model: Callable[[], Model]
    """Loads or trains the model. It is called once at most, and not for texts in the cache."""
    model_key: str
    """Differs whenever the model does."""
    overrides: Sequence[Path] = ()
    protect: Sequence[Path] = ()
    options: Options = DEFAULTS
    min_confidence: float = 0.0
    seed: int = 0
    threads: int | None = None
    pack: Path | bool = True
    is_trained_here: bool = False
    """Whether the model knows only these documents, so that one trained anew knows all it does."""
    normalize_names: bool = False

    def ruled(self, model: Model) -> Model:
        """Return a model that obeys the user's rules."""
        return model.with_rules(
            overrides=self.overrides,
            protect=self.protect,
            encoding=self.options.encoding,
            normalize_names=self.normalize_names,
        )


@dataclass
class Source:
    """An open document."""

    path: Path
    stamp: Stamp
    key: str
    """Covers its content and the setup."""
    opened: Text
    """As the opened model reads it. The edition's text is another one after learning."""
    edition: Edition
    error: str | None = None
    name: str = ""
    """What the corrections file calls it."""


class Session:
    """Documents and their corrections. Callers hold `lock`, since long work runs in a thread."""

    def __init__(
        self,
        paths: Sequence[Path],
        corrections: Path,
        setup: Setup,
        progress: Progress = lambda stage, share: None,
        on_error: OnError | None = None,
    ) -> None:
        self.lock = threading.RLock()
        self._setup, self._store = setup, Store(corrections)
        self._model = cache(lambda: setup.ruled(setup.model()))
        rules = *setup.overrides, "and", *setup.protect, setup.normalize_names
        self._key = digest(setup.model_key, *rules, setup.options, setup.min_confidence)
        self._neighbours = neighbours_of(paths)
        # A fault of the model or the rules is to stop everything, and not to pass for a document's.
        if not all(Cache(path.resolve()).has(self._key_of(path)) for path in paths):
            self._model()
        self.sources = list(each_document(paths, lambda x: self._open(x, progress), on_error))
        self._language = self.sources[0].edition.language
        self._revision = 0
        self._job: Json | None = None
        self._failure: str | None = None
        self._learned: list[Json] | None = None
        self._reader: Callable[[Source, Progress], Text] | None = None
        """Reads a document with what was learned since the start."""
        self._update()
        self._follow_renamed_documents()

    def state(self) -> Json:
        """Notice what has changed on the disk, and describe all but the text."""
        trouble = None
        try:
            if self._store.refresh():
                self._update()
        except RespellError as error:
            trouble = str(error)
        if not self._job and any(stamp_of(x.path) != x.stamp for x in self.sources):
            self._start("reading", self._read_again)
        return {
            "revision": self._revision,
            "language": self._language,
            "files": [{"name": x.name, "error": x.error, **x.edition.counts} for x in self.sources],
            "corrections": {"file": self._store.path.name, "count": len(self._store.entries)},
            "lost": len(self._lost()),
            "canUndo": bool(self._store.done),
            "canRedo": bool(self._store.undone),
            "job": self._job,
            "hasLearned": any(x.edition.text is not x.opened for x in self.sources),
            "trouble": trouble or self._failure,
        }

    def edition(self, file: int) -> Edition:
        """Return a document by its number."""
        if not 0 <= file < len(self.sources):
            raise RespellError(f"there is no document number {file}")
        return self.sources[file].edition

    def next_doubt(self, file: int, token: int, step: int) -> Json | None:
        """Return the next or the previous doubtful word, going round through all documents."""
        for turn in range(len(self.sources) + 1):
            number = (file + turn * step) % len(self.sources)
            edition = self.edition(number)
            start = token if turn == 0 else -1 if step > 0 else len(edition.text)
            if (found := edition.next_doubt(start, step)) is not None:
                return {"file": number, "token": found}
        return None

    def queue(self) -> list[Json]:
        """Return the words most worth checking, each with one of its places."""
        each = [source.edition.expected_errors() for source in self.sources]
        errors: dict[str, float] = defaultdict(float)
        for word, worth in chain.from_iterable(own.items() for own in each):
            errors[word] += worth
        queue = []
        for word in heapq.nsmallest(_QUEUE_WORDS, errors, key=lambda x: (-errors[x], x)):
            file = next(number for number, own in enumerate(each) if word in own)
            place = self.edition(file).most_doubtful(word)
            queue.append(place | {"file": file, "errors": errors[word]})
        return queue

    def search(self, query: str, limit: int) -> Json:
        """Find words in either spelling. Parts of words count only if no whole word is found."""
        for pattern in (query, f"*{query.strip()}*") if query.strip() else ():
            hits = [
                (file, start, start + size)
                for file, source in enumerate(self.sources)
                for start, size in source.edition.search(pattern)
            ]
            if hits:
                return self._hits(hits, limit)
        return self._hits([], limit)

    def occurrences(self, file: int, start: int, end: int, limit: int) -> Json:
        """Return all places of some tokens. Those that are read differently come first."""
        edition = self._checked(file, start, end)
        old, (usual,) = edition.index.text(start, end), edition.forms_at([start])
        places = []
        for number, source in enumerate(self.sources):
            starts = source.edition.occurrences(old)
            forms = source.edition.forms_at(starts)
            places += [(x == usual, number, at) for at, x in zip(starts, forms, strict=True)]
        return self._hits([(n, at, at + end - start) for _, n, at in sorted(places)], limit)

    def lost(self) -> list[Json]:
        """Return the corrections that no longer find their words."""
        return [entry.model_dump() | {"id": entry.to_line()} for entry in self._lost()]

    def learned(self) -> list[Json] | None:
        """Return what the last learning changed."""
        return self._learned

    def correct(
        self,
        file: int,
        start: int,
        end: int,
        old: str,
        modern: str,
        *,
        everywhere: bool = False,
        spared: Iterable[tuple[int, int]] = (),
    ) -> None:
        """Give a form to the tokens that the page shows as `old`.

        With `everywhere` it is for all their places, but the `spared` ones keep what they have.
        """
        edition = self._checked(file, start, end, old)
        try:
            modern = checked_form(modern)
        except ValueError as error:
            raise RespellError(str(error)) from None
        if modern == old:  # Kept as it is, a word of several tokens is not made into one.
            modern = edition.index.text(start, end).replace("\xa0", " ")
        removed = edition.placed_in(start, end)
        if everywhere:
            entry = self._general(edition.index.text(start, end), modern)
            earlier = self._corrections.everywhere.entries.get(lower(entry.old, self._language))
            removed += filter(None, [earlier])
            added = [*self._pinned(spared, end - start), entry]
        else:
            added = [edition.correction(self.sources[file].name, start, end, modern)]
        self._apply(Change(removed, added, (file, start)))

    def forget(self, file: int, start: int, end: int, old: str) -> None:
        """Take back the correction that holds for a word."""
        if correction := self._checked(file, start, end, old).correction_at(start):
            self._apply(Change([correction], [], (file, start)))

    def dismiss(self, line: str) -> None:
        """Delete a correction that has lost its word."""
        self._apply(Change([x for x in self._lost() if x.to_line() == line], [], None))

    def step(self, *, back: bool) -> tuple[int, int] | None:
        """Undo or redo, and return where that was."""
        change = self._store.step(back=back)
        self._update()
        return change.place if change else None

    def learn(self) -> None:
        """Start to learn from the corrections so far."""
        if not self._store.entries:
            raise RespellError("there is nothing to learn from", fix="Correct some words first.")
        self._start("learning", self._learn)

    def unlearn(self) -> None:
        """Go back to the forms of the opened model."""
        self._check_idle()
        for source in self.sources:
            self._learned_cache(source.path).clear()
            source.edition = Edition(source.opened, source.opened)
        self._learned = self._reader = None
        self._update()

    def exporter(self, file: int, to: OutputFormat, *, choice: bool) -> Callable[[Path], None]:
        """Return what writes a document as it stands now. That needs the lock no longer."""
        edition, source = self.edition(file), self.sources[file]
        if stamp_of(source.path) != source.stamp or source.error:
            fix = source.error or "It is being read again. Try once that is done."
            raise RespellError("the file has changed since it was read", path=source.name, fix=fix)
        predictions, is_own = edition.predictions(0, len(edition.text)), edition.is_decided
        options = replace(self._setup.options, choice=choice)

        def replayed(passages: Iterable[Passage]) -> Iterator[tuple[Passage, Predictions]]:
            done = 0
            for passage in passages:
                tokens = np.arange(done, done := done + len(passage.columns))
                yield credited(passage, is_own[tokens]), predictions.select(tokens)

        def write(output: Path) -> None:
            document = open_document(source.path, Tokenizer(self._language), options)
            normalized = replayed(document.passages())
            parts = written(document, source.path, normalized, to, self._language)
            write_document(document if to == "same" else None, parts, output)

        return write

    @property
    def options(self) -> Options:
        """How the documents are read and written."""
        return self._setup.options

    def _open(self, path: Path, progress: Progress) -> Source:
        if not path.is_file():
            fix = "Save the text as a file."
            raise RespellError("only a file can be edited, and no pipe", path=path, fix=fix)
        stamp, key, kept = stamp_of(path), self._key_of(path), Cache(path.resolve())
        if (text := kept.load(key)) is None:
            model = self._model()
            text = Text.of(self._normalized(model, path, progress), model.language)
            kept.save(key, text)
        learned = self._learned_cache(path).load(key)
        return Source(path, stamp, key, text, Edition(learned or text, text))

    def _key_of(self, path: Path) -> str:
        return digest(self._key, path, *self._neighbours[path])

    def _normalized(self, model: Model, path: Path, progress: Progress) -> Normalized:
        """Yield a document as it is normalized for its own format, among the pages beside it."""
        return model._passages(
            path,
            replace(self.options, neighbours=self._neighbours[path]),
            self._setup.min_confidence,
            lambda tokens: progress(f"{path.name}: {tokens:,} tokens", None),
            "same",
        )

    def _learned_cache(self, path: Path) -> Cache:
        return Cache(path.resolve(), self._store.path.resolve())

    def _update(self) -> None:
        """Lay the file's corrections over all documents."""
        self._corrections = Corrections(self._store.path, self._store.entries, self._language)
        for source in self.sources:
            source.name = source.name or self._corrections.name_of(source.path)
            own = self._corrections.by_file.get(source.name, [])
            source.edition.update(own, self._corrections.everywhere)
        self._revision += 1

    def _apply(self, change: Change) -> None:
        self._store.apply(change)
        self._update()

    def _follow_renamed_documents(self) -> None:
        for source in self.sources if self._corrections.orphans() else ():
            if former := self._corrections.former_name(source.path, source.edition.index):
                entries = self._corrections.by_file[former]
                renamed = [entry.model_copy(update={"file": source.name}) for entry in entries]
                self._apply(Change(entries, renamed, None))
                self._store.done.clear()
                _log.info("%s: it has the corrections of %s, which is gone", source.path, former)

    def _lost(self) -> list[Correction]:
        names = {source.name for source in self.sources}
        gone = (name for name in self._corrections.orphans() if name not in names)
        lost = [entry for source in self.sources for entry in source.edition.lost]
        return lost + [entry for name in gone for entry in self._corrections.by_file[name]]

    def _checked(self, file: int, start: int, end: int, old: str | None = None) -> Edition:
        """Return the document, if the page and the server mean the same tokens."""
        edition = self.edition(file)
        is_inside = 0 <= start < end <= len(edition.text)
        if not is_inside or old not in (None, edition.old(start, end)):
            raise RespellError("the text has changed since this page was shown", fix=_STALE)
        if edition.index.is_settled[start:end].any():
            fix = "Change it in the document."
            raise RespellError("the document itself gives or protects this word", fix=fix)
        if not edition.index.is_open(start, end):
            cause = "these words cannot be joined: the document keeps them apart"
            raise RespellError(cause, fix="Correct each by itself.")
        return edition

    def _general(self, old: str, modern: str) -> Correction:
        """Return an entry for everywhere. It gives a capital where the model mostly gave one."""
        small = lower(old, self._language)
        if old.istitle() and modern[0].isupper():
            capitals: Counter[bool] = Counter()
            for source in self.sources:
                capitals.update(source.edition.capitals_given(small))
            old = small if capitals[True] > capitals[False] else old
        return Correction(old=old, modern=modern)

    def _pinned(self, places: Iterable[tuple[int, int]], size: int) -> Iterator[Correction]:
        """Yield corrections that hold the present forms in some places."""
        for file, token in places:
            edition = self._checked(file, token, token + size)
            for start, end, form, _ in edition.entries(token, token + size):
                if not edition.placed_in(start, end):
                    modern = plain_form(form)
                    yield edition.correction(self.sources[file].name, start, end, modern)

    def _hits(self, hits: Sequence[tuple[int, int, int]], limit: int) -> Json:
        shown = [
            self.edition(file).in_context(start, end) | {"file": file, "at": start}
            for file, start, end in hits[:limit]
        ]
        return {"count": len(hits), "hits": shown}

    def _check_idle(self) -> None:
        if self._job:
            raise RespellError(f"respell is still {self._job['kind']}", fix="Wait for it.")

    def _start(self, kind: str, work: Callable[[Progress], None]) -> None:
        self._check_idle()

        def progress(stage: str, share: float | None) -> None:
            self._job = {"kind": kind, "stage": stage, "share": share}

        def run() -> None:
            try:
                work(progress)
            except (RespellError, OSError, MemoryError) as error:
                self._failure = f"{kind.capitalize()} failed: {str(error) or 'out of memory'}"
            except Exception as error:  # The page must not wait for ever, whatever went wrong.
                self._failure = f"{kind.capitalize()} failed: {error!r}"
                raise
            finally:
                self._job = None

        self._failure = None
        progress("Starting", None)
        threading.Thread(target=run, daemon=True).start()

    def _read_again(self, progress: Progress) -> None:
        for number, source in enumerate(self.sources):
            if (stamp := stamp_of(source.path)) == source.stamp:
                continue
            try:
                if stamp is None:
                    raise RespellError("the file is gone", path=source.name)
                fresh = self._open(source.path, progress)
                if self._reader:
                    fresh.edition = Edition(self._reader(fresh, progress), fresh.opened)
                    self._learned_cache(fresh.path).save(fresh.key, fresh.edition.text)
            except RespellError as error:
                fresh = replace(source, stamp=stamp, error=str(error))
            with self.lock:
                self.sources[number], self._learned = fresh, None
                self._update()

    def _learn(self, progress: Progress) -> None:
        with self.lock:
            entries, sources, setup = self._store.entries, list(self.sources), self._setup
        model = train_on(
            self._store.path,
            [(source.path, source.opened) for source in sources],
            setup.options,
            pack=setup.pack,
            seed=setup.seed,
            threads=setup.threads,
            progress=progress,
        )
        taught = {word for x in entries for word in lower(x.old, self._language).split(" ")}
        ruled, texts = setup.ruled(model), []

        def read(source: Source, progress: Progress) -> Text:
            normalized = self._normalized(ruled, source.path, progress)
            if not setup.is_trained_here:
                normalized = combined(source.opened, normalized, taught)
            return Text.of(normalized, self._language)

        for source in sources:
            if stamp_of(source.path) != source.stamp or source.error:
                raise RespellError("the file has changed", path=source.name, fix="Learn again.")
            texts.append(read(source, progress))
        for source, text in zip(sources, texts, strict=True):
            self._learned_cache(source.path).save(source.key, text)
        editions = list(map(Edition, texts, (source.opened for source in sources)))
        with self.lock:
            self._reader = read
            self._learned = differences([source.edition for source in sources], texts)
            for source, edition in zip(sources, editions, strict=True):
                source.edition = edition
            self._update()

"""What each command does, in terms of the Python API. Late imports keep the others quick."""

import gc
import os
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TextIO

import respell
from respell.api.audit import Summary
from respell.api.batches import (
    Batch,
    check_model_folder,
    check_outputs,
    find_documents,
    mere_labels,
    plan,
)
from respell.api.corrections import Corrections
from respell.api.inference.rules import Rules
from respell.api.inference.unknown_letters import reporting_letters
from respell.api.threads import forking
from respell.cli.audit import changes, evaluate, holds_no_text, sum_up, variants
from respell.cli.languages import list_languages, suggesting_a_code
from respell.cli.names import refuse_unquoted, warn_of_a_wrong_suffix
from respell.cli.terminal import progress_bar, say, show_notes
from respell.documents.corrections import FILE_NAME as CORRECTIONS
from respell.documents.registry import (
    Options,
    documents_under,
    each_document,
    glance,
    matching,
    write_document,
)
from respell.errors import RespellError, counted
from respell.files import StrPath, path_list


class Failures:
    """The inputs of a command that could not be read. If there are any, its block ends in an error.

    With `is_needed`, the command has nothing to do without them, and stops when the last one fails.
    """

    def __init__(self, inputs: Sequence[Path], is_needed: bool = True) -> None:
        self._inputs, self._is_needed = inputs, is_needed
        self._unspoiled = set(inputs)
        self.files: set[Path] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self.files and error is None:
            bad, total = len(self.files), len(self.files) + len(self._unspoiled)
            verb = "was" if bad == 1 else "were"
            raise RespellError(f"{bad:,} of {total:,} files could not be read, and {verb} left out")

    def add(self, error: RespellError) -> None:
        """Report a file's error at once."""
        self.files.add(file := Path(error.path or ""))
        self._unspoiled.discard(file)
        is_hopeless = self._is_needed and not self._unspoiled
        if is_hopeless and len(self.files) == 1:
            raise error
        say(str(error))
        if is_hopeless:
            raise RespellError(f"none of the {len(self.files):,} files could be read")

    def screen(self) -> list[Path]:
        """Return the inputs without those that a glance refuses, before any long work is done."""
        return list(each_document(self._inputs, _glance, self.add))


def _glance(file: Path) -> Path:
    if not (file.is_fifo() or file.is_char_device()):
        glance(file)
    return file


def run(arguments: Namespace) -> None:
    """Run the command that `arguments` name."""
    commands: dict[str, Callable[[Namespace], None]] = {
        "train": _train,
        "normalize": _normalize,
        "edit": _edit,
        "variants": partial(_search, variants),
        "changes": partial(_search, changes),
        "review": _review,
        "align": _align,
        "evaluate": evaluate,
        "languages": list_languages,
        "pack": _pack,
    }
    # The shells of Windows leave `*.txt` to the program.
    for name in {"files", "text", "labels", "modern", "overrides", "protect"} & set(
        vars(arguments)
    ):
        if isinstance(paths := getattr(arguments, name), list):
            setattr(arguments, name, [match for path in paths for match in matching(path)])
            refuse_unquoted(getattr(arguments, name))
    # The shell's `*` takes in the editor's corrections, once there are any.
    for name in {"files", "text"} & set(vars(arguments)):
        paths = getattr(arguments, name)
        setattr(arguments, name, [x for x in paths if Path(x).name != CORRECTIONS] or paths)
    # A mistyped name is refused before any file is read.
    Options(encoding=getattr(arguments, "encoding", None))
    with show_notes(), reporting_letters(), suggesting_a_code(getattr(arguments, "lang", None)):
        commands[arguments.command](arguments)


def _reading(arguments: Namespace) -> dict[str, Any]:
    """Return the options that every command that reads documents hands on."""
    return {"columns": tuple(arguments.columns), "encoding": arguments.encoding}


def _train(arguments: Namespace) -> None:
    check_model_folder(arguments.output)
    # A project's folder may hold the model, its labels and modern text too.
    others = [arguments.output, *mere_labels(arguments.labels), *arguments.modern]
    others += _own_pack(arguments)
    texts = find_documents(arguments.text, [*others, *filter(None, [arguments.dev])])
    with Failures(texts, is_needed=not arguments.labels) as failures, progress_bar() as show:
        model = respell.train(
            arguments.lang,
            model=arguments.model,
            text=failures.screen(),
            labels=arguments.labels,
            dev=arguments.dev,
            modern=arguments.modern,
            pack=arguments.pack,
            seed=arguments.seed,
            threads=arguments.threads,
            progress=show,
            on_error=failures.add,
            **_reading(arguments),
        )
        model.save(arguments.output)


def _normalize(arguments: Namespace) -> None:
    spared = _spared(arguments)
    if arguments.output is not None:
        batch = plan(arguments.files, arguments.output, arguments.to, spared)
    else:
        # The shell may have sent standard output to a file in one of the folders.
        batch = plan(arguments.files, sys.stdout, arguments.to, [*spared, "/dev/stdout"])
    with Failures(batch.files) as failures:
        files = failures.screen()
        model = _ruled_model(arguments, files, failures)
        summary = _write(arguments, model, batch.without(failures.files), failures)
        if sys.stderr.isatty():
            sum_up(summary, arguments)


def _edit(arguments: Namespace) -> None:
    with Failures(find_documents(arguments.files, _spared(arguments))) as failures:
        files = failures.screen()
        options = Options(
            **_reading(arguments),
            choice=arguments.tei == "choice",
            replace_text=arguments.page == "replace",
            track_changes=arguments.track_changes,
        )
        _serve(arguments, files, partial(_model, arguments, files, failures), options, failures)


def _search(report: Callable[..., Iterable[str]], arguments: Namespace) -> None:
    output = arguments.output
    # In a folder of documents, only an earlier table of ours is not one of them.
    ours = ["/dev/stdout"] if output is None else [output] * holds_no_text(Path(output))
    files = find_documents(arguments.files, [*_spared(arguments), *ours])
    check_outputs(filter(None, [output]), [*files, *documents_under(_spared(arguments))])
    with Failures(files) as failures:
        model = _ruled_model(arguments, failures.screen(), failures)
        with progress_bar(output is not None or not sys.stdout.isatty()) as show:
            lines = report(
                arguments,
                model,
                [file for file in files if file not in failures.files],
                min_confidence=arguments.min_confidence,
                on_error=failures.add,
                progress=lambda tokens: show(f"{tokens:,} tokens", None),
                **_reading(arguments),
            )
            write_document(None, lines, output or sys.stdout)


def _spared(arguments: Namespace) -> list[str]:
    """Return the inputs that are no documents."""
    others = filter(None, [arguments.model, arguments.corrections])
    return [*arguments.overrides, *arguments.protect, *others, *_own_pack(arguments)]


def _own_pack(arguments: Namespace) -> list[str]:
    return [arguments.pack] if isinstance(arguments.pack, str) else []


def _model(arguments: Namespace, files: list[Path], failures: Failures) -> "respell.Model":
    """Return the model that `-m` or `--lang` stands for."""
    return _learn(arguments, files, failures) if arguments.model is None else _load(arguments)


def _ruled_model(arguments: Namespace, files: list[Path], failures: Failures) -> "respell.Model":
    if arguments.corrections is not None:  # A mistake in them shows before any training.
        Corrections.read(arguments.corrections, "und").report_unused(files)
    model = _model(arguments, files, failures)
    return model.with_rules(
        overrides=arguments.overrides,
        protect=arguments.protect,
        corrections=arguments.corrections,
        encoding=arguments.encoding,
        normalize_names=arguments.normalize_names,
    )


def _write(
    arguments: Namespace, model: "respell.Model", batch: Batch, failures: Failures
) -> Summary:
    summaries = []
    # A bar would garble text that goes to the same terminal.
    with progress_bar(arguments.output is not None or not sys.stdout.isatty()) as show:

        def write(file: Path, output: Path | TextIO) -> None:
            summary = model.normalize_file(
                file,
                output,
                min_confidence=arguments.min_confidence,
                to=arguments.to,
                tei=arguments.tei,
                page=arguments.page,
                neighbours=batch.neighbours[file],
                track_changes=arguments.track_changes,
                progress=lambda tokens: show(f"{file.name}: {tokens:,} tokens", None),
                **_reading(arguments),
            )
            summaries.append(summary)
            if isinstance(output, Path):
                warn_of_a_wrong_suffix(file, output, arguments.to)

        with forking():
            batch.run(write, failures.add)
    return sum(summaries, Summary())


def _learn(arguments: Namespace, files: list[Path], failures: Failures) -> "respell.Model":
    from respell.languages.built_in import resolve_language

    if pipe := next((file for file in files if not file.is_file()), None):
        raise RespellError(
            "a pipe can be read only once, and --lang reads its input twice",
            path=pipe,
            fix="Save the text as a file, or use a model with -m.",
        )
    # A mistake in the rules is to be found before the training, not after it.
    overrides, protect = map(_rereadable, (arguments.overrides, arguments.protect))
    Rules.read(resolve_language(arguments.lang), overrides, protect, arguments.encoding)
    with progress_bar() as show:
        return respell.train(
            arguments.lang,
            text=files,
            pack=arguments.pack,
            seed=arguments.seed,
            threads=arguments.threads,
            progress=show,
            on_error=failures.add,
            **_reading(arguments),
        )


def _rereadable(paths: list[str]) -> list[StrPath]:
    return [path for path in paths if not Path(path).is_fifo()]


def _load(arguments: Namespace) -> "respell.Model":
    if getattr(arguments, "pack", True) is not True:
        fix = "Give it to `respell train`, or use --lang in place of -m."
        raise RespellError("a saved model takes neither --pack nor --no-pack", fix=fix)
    return respell.load(arguments.model, threads=arguments.threads)


def _review(arguments: Namespace) -> None:
    others = [arguments.output, arguments.model, *arguments.overrides, *arguments.protect]
    files = find_documents(arguments.files, [*others, *mere_labels(arguments.labels)])
    with Failures(files) as failures, progress_bar() as show:
        files = failures.screen()
        model = _load(arguments).with_rules(
            overrides=arguments.overrides,
            protect=arguments.protect,
            encoding=arguments.encoding,
            normalize_names=arguments.normalize_names,
        )
        words = model.review(
            files,
            arguments.output,
            words=arguments.words,
            labels=arguments.labels,
            on_error=failures.add,
            progress=lambda tokens: show(f"{tokens:,} tokens", None),
            **_reading(arguments),
        )
        say(f"{arguments.output}: {counted(words, 'word')} to check")


def _align(arguments: Namespace) -> None:
    print(
        respell.align(
            arguments.old,
            arguments.modern,
            output=arguments.output,
            lang=arguments.lang,
            encoding=arguments.encoding,
        )
    )


def _serve(
    arguments: Namespace,
    files: Sequence[Path],
    model: Callable[[], "respell.Model"],
    options: Options,
    failures: Failures,
) -> None:
    """Serve the editor. It ends with Ctrl-C, and has nothing to save then."""
    import webbrowser

    from respell.editor.server import listen, serve
    from respell.editor.session import Session, Setup
    from respell.editor.text import digest

    corrections = Path(arguments.corrections or _beside(arguments.files) / CORRECTIONS)
    try:
        check_outputs([corrections], files)
    except RespellError as error:
        fix = "Name another file for the corrections with --corrections."
        raise RespellError(error.cause, path=error.path, fix=fix) from None
    pack = arguments.pack if isinstance(arguments.pack, bool) else Path(arguments.pack)
    if arguments.model is None:  # The model learns from the files, so it changes with each.
        key = digest(arguments.lang, pack, arguments.seed, *files)
    else:
        key = digest(Path(arguments.model), pack)
    setup = Setup(
        model,
        key,
        path_list(arguments.overrides),
        path_list(arguments.protect),
        options,
        arguments.min_confidence,
        arguments.seed,
        arguments.threads,
        pack=pack,
        is_trained_here=arguments.model is None,
        normalize_names=arguments.normalize_names,
    )

    def on_error(error: RespellError) -> None:
        if Path(error.path or "") not in failures.files:  # Training may have named it already.
            failures.add(error)

    with listen(arguments.port) as listener:  # A port that is taken shows before the long work.
        with progress_bar() as show:
            session = Session(files, corrections, setup, show, on_error)
        server, address = serve(session, listener)
        if lost := session.lost():
            say(f"warning: the editor lists {counted(len(lost), 'correction')} whose word is gone")
        for other in _overlooked(corrections, files):
            say(
                f"warning: {other} has corrections for these documents too, which are not shown. "
                "To work with those, name it with --corrections."
            )
        gc.freeze()  # Or a correction would now and then wait for a pass over all that was loaded.
        say(f"corrections are saved in {corrections}. Press Ctrl-C to stop.")
        print(address, flush=True)
        if not arguments.no_browser:
            # A browser in the terminal would not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
        session.lock.acquire()  # A correction that is being written is finished.


def _overlooked(used: Path, files: Sequence[Path]) -> Iterator[Path]:
    """Yield the files that the editor wrote when these documents were opened in other company."""
    folders = {folder for file in files for folder in file.resolve().parents}
    for path in sorted({folder / CORRECTIONS for folder in folders} - {used.resolve()}):
        with suppress(RespellError, OSError):  # It is not in use, so it is to stop nothing.
            other = Corrections.read(path, "und")
            is_beside = any(file.resolve().parent == path.parent for file in files)
            is_named = not other.by_file.keys().isdisjoint(map(other.name_of, files))
            if is_named or (is_beside and other.everywhere.entries):
                yield path


def _beside(paths: Sequence[str]) -> Path:
    """Return the folder that the documents are in."""
    folders = [path if path.is_dir() else path.parent for path in map(Path, paths)]
    common = Path(os.path.commonpath([folder.resolve() for folder in folders]))
    return common.relative_to(Path.cwd()) if common.is_relative_to(Path.cwd()) else common


def _pack(arguments: Namespace) -> None:
    """Build a pack, and say what is in it."""
    from respell.api.packs import build_pack

    with progress_bar() as show:
        show("Counting", None)
        pack = build_pack(
            arguments.lang, arguments.output, arguments.modern, arguments.labels, arguments.rules
        )
    words, old = len(pack.modern.words), sum(old != new for old, new, _ in pack.edits)
    say(f"{arguments.output}: {counted(words, 'modern word')} and {counted(old, 'old spelling')}")

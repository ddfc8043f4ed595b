"""Where the output of each file goes, and what a bad file does to the rest.

Nothing that a user gave us, or keeps beside it, is overwritten.
"""

import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from respell.api.outputs import SUFFIXES, OutputFormat
from respell.documents.exports import Neighbours, neighbours_of
from respell.documents.recognition import Format
from respell.documents.registry import (
    OnError,
    documents_in,
    documents_under,
    each_document,
    format_of,
    is_marked_up,
    not_text,
    open_document,
)
from respell.errors import RespellError
from respell.files import StrPath, file_identity, uncompressed_name
from respell.models.adaptive.storage import ARRAYS
from respell.models.folders import DESCRIPTION
from respell.models.parts import listed_parts
from respell.text.tokens import Tokenizer

Write = Callable[[Path, Path | TextIO], object]
"""Normalizes a file to a path or a stream."""

_MARKUP = (Format.XML, Format.HOCR)


@dataclass(frozen=True)
class Batch:
    """Files, each with the place of its output."""

    outputs: Sequence[tuple[Path, Path | TextIO]]

    @property
    def files(self) -> list[Path]:
        """The inputs."""
        return [file for file, _ in self.outputs]

    @cached_property
    def neighbours(self) -> dict[Path, Neighbours]:
        """For each input, the pages before and after it."""
        return neighbours_of(self.files)

    def without(self, files: Collection[Path]) -> "Batch":
        """Return the rest of the batch."""
        return Batch([(file, output) for file, output in self.outputs if file not in files])

    def run(self, write: Write, on_error: OnError | None) -> None:
        """Write every output. A file that fails halfway leaves nothing, even in a shared stream."""
        for file, output in self.outputs:
            for _ in each_document([file], partial(self._write, write, output), on_error):
                pass

    def _write(self, write: Write, output: Path | TextIO, file: Path) -> None:
        if isinstance(output, Path) or len(self.outputs) == 1:
            write(file, output)
        else:
            _append(write, file, output)


def plan(
    paths: Sequence[StrPath],
    output: StrPath | TextIO,
    to: OutputFormat,
    spared: Sequence[StrPath] = (),
) -> Batch:
    """Check all that can be checked before the work. What is `spared` is not read or replaced."""
    if not isinstance(output, str | os.PathLike):
        files = find_documents(paths, spared)
        _check_sharing(files, to)
        return Batch([(file, output) for file in files])
    folders = [path for path in map(Path, paths) if path.is_dir()]
    if Path(output).is_dir() and file_identity(output) in map(file_identity, folders):
        raise RespellError(
            "this folder is an input, and the next run would read what is written to it",
            path=output,
            fix="Write to another folder. It may be inside this one.",
        )
    named = [
        (file, _mirrored(file, Path(path), len(paths) > 1, SUFFIXES[to]))
        for path in paths
        for file in find_documents([path], [output, *spared])
    ]
    is_folder = Path(output).is_dir() or os.fspath(output).endswith(("/", os.sep))
    if len(paths) == 1 and not folders and not is_folder:
        outputs = [(named[0][0], Path(output))]
    else:
        outputs = [(file, Path(output, name)) for file, name in named]
    _check_distinct(outputs)
    inputs = [*(file for file, _ in outputs), *documents_under(spared)]
    check_outputs([target for _, target in outputs], inputs)
    return Batch(outputs)


def find_documents(paths: Iterable[StrPath], without: Sequence[StrPath]) -> list[Path]:
    """Return the files that `paths` stand for. A mistyped name stops everything."""
    files = []
    for path in paths:
        if not Path(path).exists():
            raise RespellError("there is no such file", path=path, fix="Check the path.")
        files += documents_in(path, without)
    return files


def mere_labels(labels: Iterable[StrPath]) -> list[StrPath]:
    """Return the labels that are not also text to read, as a partly normalized edition is."""
    return [path for path in labels if not is_marked_up(path)]


def _mirrored(file: Path, given: Path, is_one_of_several: bool, suffix: str) -> Path:
    """Return the name of an output. Only among several inputs does a folder keep its own name."""
    name = str(uncompressed_name(file))
    name += "" if name.lower().endswith(suffix) else suffix
    if file == given:
        return Path(name)
    top = Path(os.path.normpath(given.absolute())).name if is_one_of_several else ""
    return Path(top, file.relative_to(given).parent, name)


def _check_distinct(outputs: Iterable[tuple[Path, Path]]) -> None:
    # Names that differ only in case are one name on macOS and Windows.
    sources: dict[str, Path] = {}
    for file, output in outputs:
        if (name := str(output).lower()) in sources:
            raise RespellError(
                f"{sources[name]} and {file} would both be written to {output}",
                fix="Normalize them into different folders.",
            )
        sources[name] = file


def _check_sharing(files: Sequence[Path], to: OutputFormat) -> None:
    """Refuse to put anything before or after an XML or HTML document. Bad files do not count."""
    if (
        to == "same"
        and files
        and all(format_of(x) in (Format.WORD, Format.WORKBOOK) for x in files)
    ):
        raise not_text(files[0])
    if len(files) < 2 or to not in ("same", "html"):
        return
    closed = (file for file in files if to == "html" or format_of(file) in _MARKUP)
    first = next(_readable(closed), None)
    if first and len(list(islice(_readable(files), 2))) == 2:
        raise RespellError(
            f"{'an HTML page' if to == 'html' else 'XML'} cannot share its output with other files",
            path=first,
            fix="Name a folder with -o, or ask for --to text or --to jsonl.",
        )


def _readable(files: Iterable[Path]) -> Iterator[Path]:
    def read(file: Path) -> Path:
        if file.is_file():  # A pipe cannot be tried.
            for _ in open_document(file, Tokenizer("und")).passages():
                pass
        return file

    return each_document(files, read, lambda error: None)


def _append(write: Write, file: Path, stream: TextIO) -> None:
    """Add a whole output to a stream, and end its last line."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as draft:
        write(file, draft)
        draft.seek(0)
        block = ""
        while following := draft.read(1 << 16):
            stream.write(block := following)
        stream.write("" if not block or block.endswith(("\n", "\r")) else "\n")


def check_model_folder(folder: StrPath) -> None:
    """Refuse a place for a model unless it is new, empty, or holds a model and nothing else."""
    path = Path(folder)
    _check_writable(path)
    if not path.exists():
        return
    if not path.is_dir():
        raise RespellError("this is a file", path=path, fix="A model is a folder: name a new one.")
    if file_identity(path) == file_identity("."):
        raise RespellError("this is the current folder", path=path, fix="Name a folder in it.")
    entries = [entry for entry in sorted(path.iterdir()) if entry.name != ".DS_Store"]
    listed = listed_parts(path)
    parts = [path / name for name in (DESCRIPTION, *(listed or [ARRAYS]))]
    is_model = bool(listed) or all(part.is_file() for part in parts)
    for entry in entries:
        if not is_model or entry not in parts:
            raise RespellError(
                f"this folder holds {entry.name}, which is no part of a model",
                path=path,
                fix="Name a new folder. Only a model is ever replaced.",
            )


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Refuse to write to one of `inputs`, under whatever name."""
    protected = {file_identity(path) for path in map(Path, inputs) if path.is_file()}
    for output in map(Path, outputs):
        if output.is_file() and file_identity(output) in protected:
            raise RespellError(
                "this is an input, and would be overwritten",
                path=output,
                fix="Write to another file or folder.",
            )
        if output.is_dir():
            raise RespellError("this is a folder", path=output, fix="Name a file to write to.")
        _check_writable(output)


def _check_writable(path: Path) -> None:
    """Fail before the long work, not after it."""
    if path.exists() and not path.is_file() and not path.is_dir():
        return  # A device or a pipe is written to in place.
    parent = next(folder for folder in path.resolve().parents or [path] if folder.exists())
    if not parent.is_dir():
        raise RespellError("this is a file, not a folder", path=parent, fix="Choose another place.")
    if not os.access(parent, os.W_OK | os.X_OK):
        raise RespellError("this folder is read-only", path=parent, fix="Choose another place.")

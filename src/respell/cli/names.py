"""Slips in the names of files, as people make them who are new to a terminal."""

import os
from collections.abc import Sequence
from pathlib import Path

from respell.api.outputs import OutputFormat
from respell.cli.terminal import say
from respell.documents.recognition import Format
from respell.documents.registry import format_of
from respell.errors import RespellError

_MOST_PIECES = 20
_PLAIN = {*Format, "text", "jsonl"} - {Format.WORD, Format.WORKBOOK, Format.XML, Format.HOCR}
_PROMISED: dict[str, set[object]] = {
    ".docx": {Format.WORD},
    ".xlsx": {Format.WORKBOOK},
    ".xml": {Format.XML, Format.HOCR},
    **{suffix: {"html", Format.HOCR} for suffix in (".htm", ".html")},
    **{suffix: {*_PLAIN} for suffix in (".csv", ".tsv", ".txt")},
    **{suffix: set() for suffix in (".doc", ".ods", ".odt", ".pdf", ".rtf", ".xls")},
}
"""For each suffix, the formats and the views that a program will expect under it."""


def refuse_unquoted(paths: Sequence[str]) -> None:
    """Refuse the pieces into which a shell has cut a name with spaces."""
    missing = next((n for n, path in enumerate(paths) if not os.path.lexists(path)), None)
    if missing is None:
        return
    for start in range(max(0, missing - _MOST_PIECES), missing + 1):
        for end in range(missing + 1, min(len(paths), start + _MOST_PIECES) + 1):
            if os.path.lexists(name := " ".join(paths[start:end])):
                cause = f"this name has spaces, so it was read as {end - start} names"
                raise RespellError(cause, path=name, fix=f'Put it in quotes: "{name}"')


def warn_of_a_wrong_suffix(file: Path, output: Path, to: OutputFormat) -> None:
    """Warn if an output's name promises a format that it does not have.

    It is no error, since the name never chooses the format, and scripts may rely on that.
    """
    suffix = output.suffix.lower()
    if suffix not in _PROMISED or (to == "same" and suffix == file.suffix.lower()):
        return
    written = format_of(file) if to == "same" else to
    if written is not None and written not in _PROMISED[suffix]:
        what = f"has the format of {file.name}" if to == "same" else f"is what --to {to} writes"
        say(
            f"warning: {output} {what}, whatever its name says. Give it another ending, "
            "or choose a format with --to text, --to html or --to jsonl."
        )

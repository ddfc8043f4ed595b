"""What each command does, in terms of the Python API."""

import dataclasses
import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

import respell
from respell.api.destinations import check_model_folder, check_outputs, output_paths
from respell.cli.terminal import ShowProgress, progress_bar, show_notes
from respell.errors import RespellError
from respell.formats.documents import peek_text


def run(arguments: Namespace) -> None:
    """Run the command that `arguments` name."""
    commands = {"train": _train, "normalize": _normalize, "evaluate": _evaluate}
    with show_notes():
        commands[arguments.command](arguments)


def _train(arguments: Namespace) -> None:
    check_model_folder(arguments.output)
    with progress_bar() as show:
        model = respell.train(
            arguments.lang,
            model=arguments.model,
            text=arguments.text,
            labels=arguments.labels,
            dev=arguments.dev,
            modern=arguments.modern,
            seed=arguments.seed,
            threads=arguments.threads,
            progress=show,
        )
        model.save(arguments.output)


def _normalize(arguments: Namespace) -> None:
    files: list[str] = arguments.files
    _check_inputs(files, read_twice=arguments.model is None)
    outputs: Sequence[Path | TextIO] = [sys.stdout] * len(files)
    if arguments.output is not None:
        suffix = ".jsonl" if arguments.to == "jsonl" else ""
        outputs = paths = output_paths(files, arguments.output, suffix)
        model_files = Path(arguments.model).glob("*") if arguments.model else ()
        check_outputs(paths, [*files, *model_files])
    model = _model(arguments)
    # A bar would garble text that goes to the same terminal.
    with progress_bar(arguments.output is not None or not sys.stdout.isatty()) as show:
        for file, output in zip(files, outputs, strict=True):
            model.normalize_file(
                file,
                output,
                min_confidence=arguments.min_confidence,
                to=arguments.to,
                progress=partial(_show_tokens, show, file),
            )


def _check_inputs(files: list[str], read_twice: bool) -> None:
    """Find a mistyped name or a wrong kind of file before any work is done."""
    for file in map(Path, files):
        if not (file.is_fifo() or file.is_char_device()):
            peek_text(file)
        elif read_twice:
            raise RespellError(
                "a pipe can be read only once, and --lang reads its input twice",
                path=file,
                fix="Save the text as a file, or use a model with -m.",
            )


def _model(arguments: Namespace) -> "respell.Model":
    if arguments.model is not None:
        return respell.load(arguments.model, threads=arguments.threads)
    with progress_bar() as show:
        return respell.train(
            arguments.lang,
            text=arguments.files,
            seed=arguments.seed,
            threads=arguments.threads,
            progress=show,
        )


def _show_tokens(show: ShowProgress, file: str, tokens: int) -> None:
    show(f"{Path(file).name}: {tokens:,} tokens", None)


def _evaluate(arguments: Namespace) -> None:
    scores = respell.evaluate(arguments.gold, arguments.predicted, against=arguments.against)
    if arguments.json:
        print(json.dumps(dataclasses.asdict(scores), indent=2))
        return
    lines = {
        "Words (in lower case)": f"{scores.tokens:,}",
        "Accuracy": _percent(scores.accuracy),
        "  where the gold changes the word": _percent(scores.changed_accuracy),
        "  where it does not": _percent(scores.unchanged_accuracy),
        "Character error rate": _percent(scores.cer),
        "Accuracy of changing nothing": _percent(scores.identity_accuracy),
    }
    if other := scores.against:
        lines |= {
            "Accuracy of the other": _percent(other.accuracy),
            "Character error rate of the other": _percent(other.cer),
            "Right only in the predictions": f"{other.only_predicted_right:,}",
            "Right only in the other": f"{other.only_other_right:,}",
            "McNemar's p (exact, two-sided)": f"{other.p:.3g}",
        }
    for name, value in lines.items():
        print(f"{name:<35}{value:>10}")


def _percent(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}%"

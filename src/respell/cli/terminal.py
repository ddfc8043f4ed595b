"""Notes and progress, both on standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ShowProgress = Callable[[str, float | None], None]
"""Takes what is being done, and the share that is done if that is known."""


def say(message: str) -> None:
    """Print a note or an error."""
    # A progress bar swaps sys.stderr, to print above itself, so look it up each time.
    print(f"respell: {message}", file=sys.stderr)


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        note = f"{kind}{record.getMessage()}"
        if note not in self._shown:  # A file may be read more than once.
            self._shown.add(note)
            say(note)


@contextmanager
def show_notes() -> Iterator[None]:
    """Print what the package logs about how it read the input."""
    logger, handler = logging.getLogger("respell"), _Notes()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[ShowProgress]:
    """Show a bar on a terminal, and nothing in a log or a pipe."""
    if not wanted or not sys.stderr.isatty():
        yield lambda stage, share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)

        def show(stage: str, share: float | None) -> None:
            if bar.finished:  # The clock has stopped at the end of a stage.
                bar.reset(task)
            total = None if share is None else 1.0
            bar.update(task, description=stage, completed=share, total=total)

        yield show

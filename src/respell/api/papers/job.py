"""What a family's recipe trains from, and how it reports."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from respell.api.papers.settings import Settings
from respell.models.base import TrainingData


@dataclass(frozen=True)
class Job:
    """One run of training."""

    language: str
    data: TrainingData
    modern: list[Path]
    settings: Settings
    seed: int
    threads: int
    folder: Path
    """For the model's parts."""
    scratch: Path
    """For what is not kept."""
    progress: Callable[[str, float], None]

    @contextmanager
    def stage(
        self, name: str, trainer: Callable[..., object] | None = None, rounds: int | None = None
    ) -> Iterator[None]:
        """Report a stage. What `trainer` logs on its way becomes the share that is done.

        A trainer's message starts with its round, and without `rounds` goes on with their number.
        """
        self.progress(name, 0.0)
        if trainer is None:
            yield
        else:
            with _diverted(
                trainer, lambda args: self.progress(name, args[0] / (rounds or args[1]))
            ):
                yield
        self.progress(name, 1.0)


@contextmanager
def _diverted(trainer: Callable[..., object], report: Callable[[Any], None]) -> Iterator[None]:
    """Hand the arguments of a trainer's notes to `report`, and let only its warnings pass."""

    def divert(record: logging.LogRecord) -> bool:
        if record.levelno == logging.INFO:
            report(record.args)
        return record.levelno > logging.INFO

    logger = logging.getLogger(trainer.__module__)
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addFilter(divert)
    try:
        yield
    finally:
        logger.removeFilter(divert)
        logger.setLevel(level)

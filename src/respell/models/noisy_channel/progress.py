"""How far EM has come, in a form that survives a killed job."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from respell.errors import RespellError
from respell.modern.archive import Arrays, load_archive, save_archive

_KIND = "EM checkpoint 1"
_log = logging.getLogger(__name__)


class Iteration(NamedTuple):
    """How the model did on the dev sample after one iteration. Iteration 0 is pretraining."""

    accuracy: float
    log_likelihood: float
    restarted: bool


@dataclass
class Progress:
    """The parameters after the last iteration and after the best one."""

    history: list[Iteration]
    last: Arrays
    best: Arrays

    def add(self, iteration: Iteration, parameters: Arrays) -> None:
        """Record an iteration. Of equally accurate models the later counts as the best."""
        if all(iteration.accuracy >= earlier.accuracy for earlier in self.history):
            self.best = parameters
        self.last = parameters
        self.history.append(iteration)

    def save(self, path: Path, fingerprint: str) -> None:
        """Write a checkpoint for the run with this fingerprint."""
        arrays = {f"last/{name}": value for name, value in self.last.items()}
        arrays |= {f"best/{name}": value for name, value in self.best.items()}
        save_archive(path, _KIND, {"fingerprint": fingerprint, "history": self.history}, arrays)

    @classmethod
    def resume(cls, path: Path, fingerprint: str) -> Self:
        """Read the checkpoint, or start afresh if it is missing, damaged or another run's."""
        if path.exists():
            try:
                header, arrays = load_archive(path, _KIND)
            except RespellError as error:
                _log.warning("Ignoring the checkpoint %s: %s", path, error.cause)
            else:
                if header["fingerprint"] == fingerprint:
                    history = [Iteration(*row) for row in header["history"]]
                    _log.info("Resuming after iteration %d", len(history) - 1)
                    return cls(history, _part(arrays, "last/"), _part(arrays, "best/"))
        return cls([], {}, {})


def _part(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

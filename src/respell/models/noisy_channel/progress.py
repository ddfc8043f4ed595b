"""How far EM has come."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from respell.modern.archive import Arrays
from respell.modern.checkpoints import read_checkpoint, write_checkpoint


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
        write_checkpoint(path, fingerprint, self.history, {"last": self.last, "best": self.best})

    @classmethod
    def resume(cls, path: Path, fingerprint: str) -> Self:
        """Read the checkpoint, or start afresh if it is missing, damaged or another run's."""
        history, groups = read_checkpoint(path, fingerprint)
        iterations = list(map(Iteration._make, history))
        return cls(iterations, groups.get("last", {}), groups.get("best", {}))

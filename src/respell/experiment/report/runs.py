"""One system's outcomes over the corpora, whoever ran it."""

from collections.abc import Mapping
from typing import NamedTuple

from respell.arrays import Bools
from respell.evaluation.metrics import percent
from respell.experiment.records import Outcome
from respell.experiment.report.cells import Values
from respell.experiment.report.results import Results

OURS, AUTHORS, PUBLISHED = "ours", "authors'", "published"

Selection = Mapping[str, Bools]
"""Some of the test tokens of each corpus."""


class Run(NamedTuple):
    """One system at one n, over the corpora."""

    n: str
    system: str
    source: str
    """Whose it is, in the words of a table."""
    modern: str | None
    outcomes: Mapping[str, Outcome | None]
    """By corpus. None stands for a cell of the grid that has no record."""

    def correct(self, corpus: str, among: Selection | None = None) -> Bools | None:
        """Tell which tokens are right, if there is a record and the tokens are known."""
        outcome = self.outcomes.get(corpus)
        if outcome is None or (among is not None and corpus not in among):
            return None
        return outcome.correct if among is None else outcome.correct[among[corpus]]

    def accuracies(self, among: Selection | None = None) -> Values:
        """Return the accuracy on each corpus, leaving out those with no such tokens."""
        values: dict[str, float | None] = {}
        for corpus in self.outcomes:
            if (correct := self.correct(corpus, among)) is None:
                values[corpus] = None
            elif len(correct):
                values[corpus] = percent(int(correct.sum()), len(correct))
        return values


def ours(results: Results, n: str, system: str) -> list[Run]:
    """Return a run for each modern corpus, or none if the grid lacks this system at this n."""
    return [
        Run(
            *(n, system, our_source(results, row.modern), row.modern),
            {corpus: row.first(corpus) for corpus in row.cells},
        )
        for row in results.rows
        if (row.n, row.system) == (n, system)
    ]


def our_source(results: Results, modern: str | None) -> str:
    """Name the modern corpus only where the notes could not tell which one a row used."""
    used = {row.modern for row in results.rows} | {record.modern for record in results.coverage}
    return f"{OURS} ({modern})" if modern and len(used - {None}) > 1 else OURS

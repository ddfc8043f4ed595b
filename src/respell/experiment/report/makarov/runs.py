"""Our records and the authors' predictions in one shape, so that a table can hold both."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from respell.arrays import Bools
from respell.evaluation.metrics import percent
from respell.experiment.records import Outcome
from respell.experiment.report import notes
from respell.experiment.report.cells import Values
from respell.experiment.report.results import Results

PROTOCOL = "makarov"
OURS, AUTHORS, PUBLISHED = "ours", "authors'", "published"
CSMTISER = "csmt"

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
        if (row.protocol, row.n, row.system) == (PROTOCOL, n, system)
    ]


def theirs(results: Results, n: str, system: str) -> list[Run]:
    """Return the authors' run, if they released one."""
    outcomes = results.released.get((n, system))
    return [Run(n, system, AUTHORS, None, outcomes)] if outcomes else []


def both(results: Results, n: str, system: str) -> list[Run]:
    """Return our runs of a system, then the authors'."""
    return [*ours(results, n, system), *theirs(results, n, system)]


def counterpart(results: Results, run: Run, n: str, system: str) -> Run | None:
    """Return what to compare a run with: a run of the same origin, or the only cSMTiser."""
    if run.source == AUTHORS or system == CSMTISER:
        return next(iter(theirs(results, n, system)), None)
    for other in (planned := ours(results, n, system)):
        if other.modern in (run.modern, None):
            return other
    # It was run with another modern corpus only, and two are never mixed.
    return planned[0]._replace(outcomes=dict.fromkeys(planned[0].outcomes)) if planned else None


def counted_sizes(results: Results) -> list[str]:
    """Return the sizes that are a number of tokens, in rising order."""
    return [n for n in results.sizes if n.isdigit()]


def our_source(results: Results, modern: str | None) -> str:
    """Name the modern corpus only where the notes could not tell which one a row used."""
    used = {row.modern for row in results.rows} | {record.modern for record in results.coverage}
    return f"{OURS} ({modern})" if modern and len(used - {None}) > 1 else OURS


def source_notes(runs: Iterable[Run]) -> list[str]:
    """Return the notes that say where some runs come from."""
    shown = list(runs)
    released = [notes.THEIRS] if any(run.source == AUTHORS for run in shown) else []
    if any(run.system in (CSMTISER, "norma") for run in shown):
        released.append("csmt and norma are cSMTiser and Norma, as the authors ran them.")
    if any(run.system.endswith("-style") for run in shown):
        released.append("The -style systems are our reimplementations, not the tools themselves.")
    return [*released, *notes.modern_corpora(run.modern for run in shown)]

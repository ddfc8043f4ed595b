"""The authors' released predictions as runs, so that a table can hold them beside ours."""

from collections.abc import Iterable

from respell.experiment.report import notes
from respell.experiment.report.results import Results
from respell.experiment.report.runs import AUTHORS, Run, ours

CSMTISER = "csmt"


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


def source_notes(runs: Iterable[Run]) -> list[str]:
    """Return the notes that say where some runs come from."""
    shown = list(runs)
    released = [notes.THEIRS] if any(run.source == AUTHORS for run in shown) else []
    if any(run.system in (CSMTISER, "norma") for run in shown):
        released.append("csmt and norma are cSMTiser and Norma, as the authors ran them.")
    if any(run.system.endswith("-style") for run in shown):
        released.append("The -style systems are our reimplementations, not the tools themselves.")
    return [*released, *notes.modern_corpora(run.modern for run in shown)]

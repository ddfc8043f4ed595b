"""Our runs of the paper's models, and those that are chosen on the dev set."""

from collections.abc import Sequence
from statistics import fmean

from respell.experiment.records import Outcome, TangRecord
from respell.experiment.report import notes
from respell.experiment.report.cells import cell, number, significance_mark
from respell.experiment.report.layout import Marked
from respell.experiment.report.results import Results
from respell.experiment.report.runs import OURS, Run, ours
from respell.models.nmt.settings import ARCHITECTURES, BPE_SIZES

BPE_SOFT, REFERENCE, HYBRID = "bpe-soft", "att-lstm", "+hybrid"
BPE_MODELS = tuple(f"bpe-{size}" for size in BPE_SIZES)
MODELS = (*(name for name in ARCHITECTURES if name not in BPE_MODELS), BPE_SOFT)
"""The eight of the paper's Table 1."""
SWEEP = dict(zip((0, *BPE_SIZES), (REFERENCE, *BPE_MODELS), strict=True))
"""The model for each number of merges."""
OTHER_SYSTEMS = ("csmt-style", "adaptive")

COST_HEADER = ("parameters", "CPU seconds")
COST_NOTE = "parameters, CPU seconds: the mean over our figures in that line."
MARKS_NOTE = f"↑ ↓: above or below {REFERENCE}, with {notes.MCNEMAR}, uncorrected."
BPE_NOTE = f"{BPE_SOFT}: for each corpus, the BPE size with the best dev accuracy."
PUBLISHED_BPE_NOTE = f"Their {BPE_SOFT} is the size with the best test accuracy."


def run_of(results: Results, system: str, n: str = "all") -> Run | None:
    """Return the run of an NMT model or of its hybrid, if the grid has it."""
    if not system.startswith(BPE_SOFT):
        return next(iter(ours(results, n, system)), None)
    outcomes: dict[str, Outcome | None] = {}
    for corpus, best in best_on_dev(results, BPE_MODELS, n).outcomes.items():
        if best is None:
            outcomes[corpus] = best
        elif run := run_of(results, system.replace(BPE_SOFT, best.system), n):
            outcomes |= {c: outcome for c, outcome in run.outcomes.items() if c == corpus}
    return Run(n, system, OURS, None, outcomes) if outcomes else None


def best_on_dev(results: Results, systems: Sequence[str] = ARCHITECTURES, n: str = "all") -> Run:
    """Choose for each corpus, once all that the grid has for it are run. Ties go to the first."""
    entrants: dict[str, list[TangRecord | None]] = {}
    for run in (run for system in systems for run in ours(results, n, system)):
        for corpus in run.outcomes:
            entrants.setdefault(corpus, []).append(record_of(run, corpus))
    best = {
        corpus: max(filter(None, records), key=_right_on_dev) if all(records) else None
        for corpus, records in entrants.items()
    }
    return Run(n, "best on dev", OURS, None, best)


def other_runs(results: Results) -> list[Run]:
    """Return the runs of the systems that are not the paper's."""
    return [run for system in OTHER_SYSTEMS for run in ours(results, "all", system)]


def record_of(run: Run, corpus: str) -> TangRecord | None:
    """Return a corpus's record, if it was run."""
    outcome = run.outcomes.get(corpus)
    return outcome if isinstance(outcome, TangRecord) else None


def accuracy_cell(run: Run, corpus: str, against: Run | None, *, bold: bool = False) -> Marked:
    """Format an accuracy, marked if it differs significantly from another run's."""
    own, other = run.correct(corpus), against.correct(corpus) if against else None
    marks = "" if own is None or other is None else significance_mark(own, other, "↑↓")
    return Marked(cell(run.accuracies(), corpus), bold, marks)


def cost_cells(run: Run) -> list[str]:
    """Return the cells under COST_HEADER, which stay blank until every corpus is run."""
    records = [record for corpus in run.outcomes if (record := record_of(run, corpus))]
    if len(records) < len(run.outcomes):
        return ["", ""]
    sizes = [record.network.parameters for record in records if record.network]
    seconds = fmean(record.usage.cpu_seconds for record in records)
    return [number(fmean(sizes) if sizes else None, ",.0f"), number(seconds, ",.0f")]


def _right_on_dev(record: TangRecord) -> int:
    return record.network.dev.right if record.network else 0

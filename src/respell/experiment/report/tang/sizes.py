"""Tables 10 and 11: more training data, and more BPE merges."""

from respell.experiment.report.cells import cell, number
from respell.experiment.report.layout import Line, Table
from respell.experiment.report.results import Results
from respell.experiment.report.runs import OURS, PUBLISHED
from respell.experiment.report.tang.paper import columns, label, printed, table_notes
from respell.experiment.report.tang.runs import (
    BPE_MODELS,
    COST_HEADER,
    COST_NOTE,
    MARKS_NOTE,
    REFERENCE,
    SWEEP,
    accuracy_cell,
    best_on_dev,
    cost_cells,
    run_of,
)
from respell.experiment.report.tang.statistics import (
    MISPRINT,
    SIZES,
    described,
    described_in_paper,
    heading,
)

_TABLE_10 = [
    "all+k: the first k test tokens are moved to the training and dev sets. So each n has its own "
    "test set, and no test compares two of them.",
    MARKS_NOTE,
]
_TABLE_11 = [
    f"0 merges: characters, which is {REFERENCE}.",
    "Bold: the BPE size with the best dev accuracy.",
    *(MARKS_NOTE, COST_NOTE),
]


def table_10(results: Results) -> Table:
    """Show the systems that were trained on a resplit, at each size of its corpus."""
    resplit = [row for row in results.rows if row.n != "all"]
    systems = list(dict.fromkeys(row.system for row in resplit))
    corpora = sorted({corpus for row in resplit for corpus in row.cells})
    groups = [
        lines
        for corpus in corpora
        for n in results.sizes
        if (lines := _at_size(results, corpus, n, systems))
    ]
    header = ["corpus", "n", "source", *map(heading, SIZES), *systems]
    runs = (run for row in resplit if (run := run_of(results, row.system, row.n)))
    remarks = table_notes(results, _TABLE_10, on_paper=[MISPRINT], runs=runs, corpora=corpora)
    title = "Table 10 of Tang et al.: word accuracy with more training data (%)"
    return Table(title, header, groups, remarks, text_columns=3)


def _at_size(results: Results, corpus: str, n: str, systems: list[str]) -> list[Line]:
    runs, reference = [run_of(results, s, n) for s in systems], run_of(results, REFERENCE, n)
    if not any(run and corpus in run.outcomes for run in runs):
        return []
    cells = [accuracy_cell(run, corpus, reference) if run else "" for run in runs]
    lines: list[Line] = [[label(corpus), n, OURS, *described(results, corpus, n, SIZES), *cells]]
    if any(theirs := [number(printed(results, f"{s} accuracy", n).get(corpus)) for s in systems]):
        sizes = described_in_paper(results, corpus, n, SIZES)
        lines.append([label(corpus), n, PUBLISHED, *sizes, *theirs])
    return lines


def table_11(results: Results) -> Table:
    """Show accuracy at each number of merges."""
    corpora, reference = columns(results), run_of(results, REFERENCE)
    chosen = best_on_dev(results, BPE_MODELS).outcomes
    groups = []
    for merges, system in SWEEP.items() if chosen else ():
        lines: list[Line] = []
        if run := run_of(results, system):
            winners = {c for c, best in chosen.items() if best and best.system == system}
            cells = (accuracy_cell(run, c, reference, bold=c in winners) for c in corpora)
            lines.append([f"{merges:,}", OURS, *cells, *cost_cells(run)])
        if theirs := printed(results, f"{system} accuracy"):
            lines.append([f"{merges:,}", PUBLISHED, *(cell(theirs, c) for c in corpora), "", ""])
        groups.append(lines)
    header = ["merges", "source", *map(label, corpora), *COST_HEADER]
    title = "Table 11 of Tang et al.: word accuracy by BPE size (%)"
    return Table(title, header, groups, table_notes(results, _TABLE_11), text_columns=2)

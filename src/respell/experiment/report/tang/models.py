"""Tables 5 and 7: each model, alone and as a hybrid; and what the models cost."""

from collections.abc import Iterable, Sequence
from itertools import chain

from respell.experiment.report import notes
from respell.experiment.report.cells import NOT_RUN, cell, highest, number
from respell.experiment.report.layout import Line, Marked, Table
from respell.experiment.report.results import Results
from respell.experiment.report.runs import PUBLISHED, Run, ours
from respell.experiment.report.tang.paper import columns, label, printed, table_notes
from respell.experiment.report.tang.runs import (
    BPE_NOTE,
    COST_HEADER,
    COST_NOTE,
    HYBRID,
    MARKS_NOTE,
    MODELS,
    PUBLISHED_BPE_NOTE,
    REFERENCE,
    accuracy_cell,
    cost_cells,
    other_runs,
    record_of,
    run_of,
)
from respell.models.nmt.settings import ARCHITECTURES

_TABLE_5 = [
    "CER: all edits over all gold characters, without spaces, as a fraction.",
    "Bold: the best accuracy of ours in its column.",
    *(MARKS_NOTE, BPE_NOTE, COST_NOTE),
]
_BASELINE = (
    "baseline: Pettersson et al. (2014), as Tang et al. print it. Its CER seems to count edits a "
    "word, not a character."
)
_TABLE_7 = [
    "Our hybrid copies a word that training left unchanged in more than half of its tokens.",
    f"gain: over the model alone, in points. ↑ ↓: {notes.MCNEMAR}, uncorrected.",
    BPE_NOTE,
]
_UNREACHABLE = "Their Icelandic figures cannot be reached by the method that they describe."


def table_5(results: Results) -> Table:
    """Show accuracy and character error rate."""
    corpora, reference = columns(results), run_of(results, REFERENCE)
    models = [run for name in MODELS if (run := run_of(results, name))]
    others = other_runs(results)
    best = {c: highest(cell(run.accuracies(), c) for run in models + others) for c in corpora}

    def our_line(run: Run) -> Line:
        cells: list[str | Marked] = []
        for corpus in corpora:
            accuracy, record = accuracy_cell(run, corpus, reference), record_of(run, corpus)
            cer = record.test.cer if record else None
            cells += [accuracy._replace(bold=accuracy.text == best[corpus])]
            cells += [number(None if cer is None else cer / 100, ".3f")]
        return [run.system, run.source, *cells, *cost_cells(run)]

    def their_lines(system: str) -> list[Line]:
        return [[*line, "", ""] for line in _published(results, system, "cer", ".2f")]

    groups = [[our_line(run), *their_lines(run.system)] for run in models]
    groups.append(list(map(our_line, others)))
    if any(groups):
        groups.insert(0, their_lines("baseline"))
    header = [*_paired_header(corpora, "CER"), *COST_HEADER]
    remarks = table_notes(results, _TABLE_5, on_paper=[PUBLISHED_BPE_NOTE, _BASELINE], runs=others)
    title = "Table 5 of Tang et al.: word accuracy (%) and character error rate"
    return Table(title, header, groups, remarks, text_columns=2)


def table_7(results: Results) -> Table:
    """Show each hybrid, and what it gains over its model."""
    corpora, groups = columns(results), []
    planned = any(row.system.endswith(HYBRID) for row in results.rows)
    for name in MODELS if planned else ():
        if hybrid := run_of(results, name + HYBRID):
            base = run_of(results, name)
            line: list[str | Marked] = [hybrid.system, hybrid.source]
            for corpus in corpora:
                line += [accuracy_cell(hybrid, corpus, base), _gain(hybrid, base, corpus)]
            groups.append([line, *_published(results, hybrid.system, "gain", "+.2f")])
    remarks = table_notes(results, _TABLE_7, on_paper=[_UNREACHABLE])
    title = "Table 7 of Tang et al.: word accuracy of the hybrid method (%)"
    return Table(title, _paired_header(corpora, "gain"), groups, remarks, text_columns=2)


def cost(results: Results) -> Table:
    """Show the size and the CPU time of each model on each corpus."""
    models = [run for name in ARCHITECTURES for run in ours(results, "all", name)]
    others = other_runs(results)
    groups = [
        [[run.system, run.source, *_costs(run, results.corpora)] for run in runs]
        for runs in (models, others)
    ]
    header = ["system", "source"]
    header += [f"{label(c)} {measure}" for c in results.corpora for measure in COST_HEADER]
    note = "CPU seconds are of training and decoding, without the steps that a corpus shares."
    remarks = table_notes(results, [note], on_paper=None, runs=others)
    return Table("The cost of Tang et al.'s models", header, groups, remarks, text_columns=2)


def _costs(run: Run, corpora: Sequence[str]) -> Iterable[str]:
    for corpus in corpora:
        if record := record_of(run, corpus):
            yield number(record.network.parameters if record.network else None, ",.0f")
            yield number(record.usage.cpu_seconds, ",.0f")
        else:
            yield from (NOT_RUN if corpus in run.outcomes else "", "")


def _gain(run: Run, base: Run | None, corpus: str) -> str:
    after, before = run.accuracies().get(corpus), base.accuracies().get(corpus) if base else None
    return "" if after is None or before is None else number(after - before, "+.2f")


def _paired_header(corpora: Sequence[str], second: str) -> list[str]:
    return ["system", "source", *(name for corpus in corpora for name in (label(corpus), second))]


def _published(results: Results, system: str, second: str, style: str) -> list[Line]:
    accuracies, seconds = (printed(results, f"{system} {name}") for name in ("accuracy", second))
    pairs = ((cell(accuracies, c), cell(seconds, c, style)) for c in columns(results))
    return [[system, PUBLISHED, *chain.from_iterable(pairs)]] if accuracies else []

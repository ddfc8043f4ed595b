"""Tables 4 and 5: the accuracy of every system at each n."""

from collections.abc import Mapping, Sequence

from respell.experiment.records import Record
from respell.experiment.report import notes
from respell.experiment.report.cells import Values, cell, highest, mean, number, significance_mark
from respell.experiment.report.layout import Line, Marked, Table
from respell.experiment.report.makarov.runs import CSMTISER, counted_sizes, source_notes, theirs
from respell.experiment.report.results import Results
from respell.experiment.report.runs import PUBLISHED, Run, ours
from respell.experiment.systems.registry import BEST_RELEASED, SYSTEMS

_LARGEST_IN_TABLE_4 = 1000
_ORDER = (
    *("norma", CSMTISER, "hmm", "hmm+rerank", "hmm+direct+rerank"),
    *("rnn", "rnn+rerank", "rnn+direct+rerank", "direct", BEST_RELEASED),
)
_MARKS = [
    f"↑ ↓: above or below cSMTiser at the same n, with {notes.MCNEMAR}. There is no cSMTiser at "
    "n = 0.",
    "△ ▽: above or below the authors' run of the same system, by the same test. For adaptive, "
    "that is their best system on that corpus at that n.",
    "Means are not tested, and no test is corrected for the number of tests.",
]
_SUPERVISED = "best supervised: Bollmann's (2019) best, as Makarov & Clematide (2020) print it."

Means = Mapping[str, Sequence[str]]
"""The corpora that each column of means is taken over."""


def table_4(results: Results) -> Table:
    """Show the sizes up to 1,000 tokens."""
    sizes = [n for n in counted_sizes(results) if int(n) <= _LARGEST_IN_TABLE_4]
    title = "Table 4 of Makarov & Clematide: word accuracy with up to 1,000 labels (%)"
    return _table(results, title, sizes, {"mean": results.corpora})


def table_5(results: Results) -> Table:
    """Show the larger sizes, with a second mean that leaves Hungarian out."""
    sizes = [n for n in counted_sizes(results) if int(n) > _LARGEST_IN_TABLE_4]
    means = {"mean": results.corpora}
    if "hu" in results.corpora and len(results.corpora) > 1:
        means["without hu"] = [corpus for corpus in results.corpora if corpus != "hu"]
    title = "Table 5 of Makarov & Clematide: word accuracy with over 1,000 labels (%)"
    return _table(results, title, sizes, means)


def _table(results: Results, title: str, sizes: list[str], means: Means) -> Table:
    contests = [runs for n in sizes if (runs := _contestants(results, n))]
    groups = [_contest(results, runs, means) for runs in contests]
    remarks = [notes.PROTOCOL, "Bold: the best of its column at that n."]
    if groups:
        groups.insert(0, _bounds(results, means))
    if results.released:
        remarks += _MARKS
    if results.published("best supervised"):
        remarks.append(_SUPERVISED)
    remarks += source_notes(run for runs in contests for run in runs)
    header = ["n", "system", "source", *results.corpora, *means]
    return Table(title, header, groups, remarks, text_columns=3)


def _contestants(results: Results, n: str) -> list[Run]:
    """Return the runs in the paper's order, each of ours just above its released counterpart."""
    runs = []
    for released in _ORDER:
        for name, system in SYSTEMS.items():
            if system.against == released:
                runs += ours(results, n, name)
        runs += theirs(results, n, released)
    return runs


def _bounds(results: Results, means: Means) -> list[Line]:
    """Return the lines for doing nothing, and for training on all labels."""
    identity = [run for n in results.sizes for run in ours(results, n, "identity")]
    lines = [("", run.system, run.source, run.accuracies()) for run in identity[:1]]
    if best := results.published("best supervised"):
        lines.append(("all", "best supervised", PUBLISHED, best))
    lines += [(r.n, r.system, r.source, r.accuracies()) for r in _contestants(results, "all")]
    return [[*start, *_cells(results, values, means)] for *start, values in lines]


def _contest(results: Results, runs: list[Run], means: Means) -> list[Line]:
    texts = [_cells(results, run.accuracies(), means) for run in runs]
    best = list(map(highest, zip(*texts, strict=True)))
    lines: list[Line] = []
    for run, row in zip(runs, texts, strict=True):
        marks = [_marks(results, run, corpus) for corpus in results.corpora] + [""] * len(means)
        cells = (Marked(t, t == top, mark) for t, top, mark in zip(row, best, marks, strict=True))
        lines.append([run.n, run.system, run.source, *cells])
    return lines


def _cells(results: Results, values: Values, means: Means) -> list[str]:
    cells = [cell(values, corpus) for corpus in results.corpora]
    return cells + [number(mean(values, corpora)) for corpora in means.values()]


def _marks(results: Results, run: Run, corpus: str) -> str:
    if (outcome := run.outcomes.get(corpus)) is None:
        return ""
    rivals = {
        "↑↓": results.released.get((run.n, CSMTISER), {}).get(corpus),
        "△▽": results.rival(outcome) if isinstance(outcome, Record) else None,
    }
    return "".join(
        significance_mark(outcome.correct, rival.correct, marks)
        for marks, rival in rivals.items()
        if rival
    )

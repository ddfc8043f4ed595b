"""The tables of the `review` protocol."""

from collections.abc import Iterator

from respell.experiment.report import notes
from respell.experiment.report.cells import (
    NOT_RUN,
    highest,
    mean,
    number,
    p_value,
    significance_mark,
    with_mean,
)
from respell.experiment.report.layout import Line, Marked, Table
from respell.experiment.report.results import Results
from respell.experiment.report.runs import Run, ours

_LABELLED = {
    "review": "reviewed words",
    "review@one-form": "reviewed words, each with one form only",
    "frequent": "most frequent words",
    "random": "random tokens",
}
_PROTOCOL = (
    "Test sets, lower-cased and without punctuation. The adaptive model has the text of the "
    "training set, and no dev labels.",
    "A word gets the gold forms of the three contexts that its row of the sheet shows. Random "
    "tokens are labelled in whole segments.",
)


def accuracy(results: Results) -> Table:
    """Show each way of labelling at each n."""
    groups: list[list[Line]] = []
    for n in results.sizes:
        runs = [run for system in _LABELLED for run in ours(results, n, system)]
        figures = [with_mean(run.accuracies(), results.corpora) for run in runs]
        best = [highest(column) if len(runs) > 1 else None for column in zip(*figures, strict=True)]
        groups.append(
            [
                [
                    *(n, "nothing" if n == "0" else _LABELLED[run.system], run.modern or ""),
                    *(Marked(text, text == top) for text, top in zip(texts, best, strict=True)),
                ]
                for run, texts in zip(runs, figures, strict=True)
            ]
        )
    header = ["n", "labelled", "modern", *results.corpora, "mean"]
    return Table(
        "Word accuracy after n labels (%)", header, groups, _notes(results), text_columns=3
    )


def gains(results: Results) -> Table:
    """Test the reviewed words against as many other labels, and against the most random tokens."""
    groups = [
        [_gain(results, run, rival) for rival in _rivals(results, run)]
        for n in results.sizes
        if n != "0"
        for run in ours(results, n, "review")
    ]
    header = ["reviewed", "against", "modern"]
    header += [*(name for corpus in results.corpora for name in (corpus, "p")), "mean"]
    remarks = [f"↑ ↓: better or worse, with {notes.MCNEMAR}.", *_notes(results)]
    title = "Gain in word accuracy from respell review (points)"
    return Table(title, header, list(filter(None, groups)), remarks, text_columns=3)


def _rivals(results: Results, run: Run) -> Iterator[Run]:
    most = max((row.n for row in results.rows if row.system == "random"), key=int, default=run.n)
    as_many = [(run.n, system) for system in _LABELLED if system != "review"]
    for n, system in dict.fromkeys([*as_many, (most, "random")]):
        yield from (rival for rival in ours(results, n, system) if rival.modern == run.modern)


def _gain(results: Results, run: Run, rival: Run) -> Line:
    cells: list[str | Marked] = []
    differences = {}
    for corpus in results.corpora:
        first, second = run.correct(corpus), rival.correct(corpus)
        if first is None or second is None:
            cells += [NOT_RUN if corpus in run.outcomes and corpus in rival.outcomes else "", ""]
            continue
        differences[corpus] = gain = 100 * float(first.mean() - second.mean())
        mark = significance_mark(first, second, "↑↓")
        cells += [Marked(number(gain, "+.2f"), marks=mark), p_value(first, second)]
    start = [run.n, f"{rival.n} {_LABELLED[rival.system]}", run.modern or ""]
    return [*start, *cells, number(mean(differences, results.corpora), "+.2f")]


def _notes(results: Results) -> list[str]:
    return [*_PROTOCOL, *notes.modern_corpora(row.modern for row in results.rows)]

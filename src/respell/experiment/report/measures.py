"""Tables of one measure, with a row for each system and n, and a column for each corpus."""

from collections.abc import Callable, Sequence
from statistics import fmean, stdev

from respell.experiment.records import Record
from respell.experiment.report import notes
from respell.experiment.report.cells import with_mean
from respell.experiment.report.layout import Table
from respell.experiment.report.results import Results, Row

Measure = Callable[[Record], float | None]


def accuracy(results: Results) -> Table:
    """Show every cell of the grid, and all that the authors released for its sizes."""
    groups = []
    for n in results.sizes:
        ours = [row for row in results.rows if row.n == n]
        group = [_our_line(results, row, lambda record: record.test.accuracy) for row in ours]
        for (size, system), outcomes in results.released.items():
            if size == n:
                values = {corpus: outcome.test.accuracy for corpus, outcome in outcomes.items()}
                group.append([n, f"{system} (authors')", "", *with_mean(values, results.corpora)])
        if n == "all" and (best := results.published("best supervised")):
            group.append([n, "best supervised (published)", "", *with_mean(best, results.corpora)])
        groups.append(group)
    sources = [notes.THEIRS, notes.PUBLISHED] if results.released else []
    return _by_corpus(results, "Word accuracy (%)", groups, sources)


def character_errors(results: Results) -> Table:
    """Show the character error rate."""
    title = "Character error rate: all edits over all gold characters (%)"
    return _of_ours(results, title, lambda record: record.test.cer)


def seen(results: Results) -> Table:
    """Show accuracy on the words that training had a label for."""
    title = "Accuracy on words that had a label (%)"
    return _of_ours(results, title, lambda record: record.seen.accuracy)


def unseen(results: Results) -> Table:
    """Show accuracy on the other words."""
    title = "Accuracy on words without a label (%)"
    return _of_ours(results, title, lambda record: record.unseen.accuracy)


def calibration(results: Results) -> Table:
    """Show the calibration error of the systems that give confidences."""
    return _of_ours(
        results,
        "Expected calibration error over ten bins (%)",
        lambda record: 100 * record.calibration.expected_error if record.calibration else None,
    )


def cpu_seconds(results: Results) -> Table:
    """Show what each cell cost."""
    title = "CPU seconds, without shared steps"
    return _of_ours(results, title, lambda record: record.usage.cpu_seconds)


def seeds(results: Results) -> Table:
    """Show the spread of the cells that were run with several seeds."""
    lines = []
    for row in results.rows:
        accuracies = {
            corpus: {seed: run.test.accuracy or 0.0 for seed, run in runs.items() if run}
            for corpus, runs in row.cells.items()
        }
        columns = [accuracies.get(corpus, {}) for corpus in results.corpora]
        if any(len(column) > 1 for column in columns):
            shared = set.intersection(*map(set, columns))
            means = {seed: fmean(column[seed] for column in columns) for seed in shared}
            spreads = [_spread(list(column.values())) for column in [*columns, means]]
            lines.append([row.n, row.system, row.modern or "", *spreads])
    note = "Mean ± standard deviation (number of seeds). A seed also draws the labelled sample."
    return _by_corpus(results, "Word accuracy over seeds (%)", [lines], [note])


def _of_ours(results: Results, title: str, measure: Measure) -> Table:
    rows = [
        row
        for row in results.rows
        if any(measure(record) is not None for record in filter(None, map(row.first, row.cells)))
    ]
    groups = [
        [_our_line(results, row, measure) for row in rows if row.n == n] for n in results.sizes
    ]
    return _by_corpus(results, title, groups)


def _by_corpus(
    results: Results, title: str, groups: list[list[list[str]]], own_notes: Sequence[str] = ()
) -> Table:
    header = ["n", "system", "modern", *results.corpora, "mean"]
    modern = notes.modern_corpora(row.modern for row in results.rows)
    return Table(title, header, groups, [notes.PROTOCOL, *own_notes, *modern], text_columns=3)


def _our_line(results: Results, row: Row, measure: Measure) -> list[str]:
    values: dict[str, float | None] = {}
    for corpus in row.cells:
        if (record := row.first(corpus)) is None:
            values[corpus] = None
        elif (value := measure(record)) is not None:
            values[corpus] = value
    return [row.n, row.system, row.modern or "", *with_mean(values, results.corpora)]


def _spread(values: list[float]) -> str:
    return f"{fmean(values):.2f} ± {stdev(values):.2f} ({len(values)})" if len(values) > 1 else ""

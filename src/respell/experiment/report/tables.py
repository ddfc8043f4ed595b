"""The tables of a study. Each lays out whichever systems, corpora and sizes the study has."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev

from respell.evaluation.significance import mcnemar
from respell.experiment.records import Outcome, Record
from respell.experiment.report.curves import MEAN, learning_curves
from respell.experiment.report.layout import Table
from respell.experiment.report.results import Results, Row
from respell.experiment.steps.scoring import COVERAGE_AT

Measure = Callable[[Record], float | None]

NOT_RUN = "not run"
_PROTOCOL = "Test sets, lower-cased and without punctuation. n is the number of labelled tokens."
_THEIRS = (
    "authors': predictions that Makarov & Clematide (2020) released, scored here. They used "
    "Wikipedia, and their own labelled samples."
)
_PUBLISHED = "published: as printed by Makarov & Clematide (2020)."
_BEST = (
    "best published: the best of the authors' released predictions; for n = all, the best "
    "supervised result of Bollmann (2019), as they print it."
)
_COLLECTIONS = {
    "open-text": "a far smaller stand-in for Wikipedia, with novels, Bibles and word lists in it",
    "demo": "synthetic; these figures mean nothing",
}


def build_tables(results: Results) -> dict[str, Table]:
    """Return the tables that have something to show, by the name of their files."""
    tables = {
        "accuracy": _accuracy(results),
        "summary": _summary(results),
        "against-authors": _against_authors(results),
        "cer": _of_ours(
            results,
            "Character error rate: all edits over all gold characters (%)",
            lambda record: record.test.cer,
        ),
        "seen": _of_ours(
            results, "Accuracy on words that had a label (%)", lambda record: record.seen.accuracy
        ),
        "unseen": _of_ours(
            results, "Accuracy on words without a label (%)", lambda record: record.unseen.accuracy
        ),
        "calibration": _of_ours(
            results,
            "Expected calibration error over ten bins (%)",
            lambda record: 100 * record.calibration.expected_error if record.calibration else None,
        ),
        "cpu-seconds": _of_ours(
            results, "CPU seconds, without shared steps", lambda record: record.usage.cpu_seconds
        ),
        "seeds": _seeds(results),
        "coverage": _coverage(results),
    }
    return {name: table for name, table in tables.items() if any(table.groups)}


def _accuracy(results: Results) -> Table:
    groups = []
    for n in results.sizes:
        ours = [row for row in results.rows if row.n == n]
        group = [_our_line(results, row, lambda record: record.test.accuracy) for row in ours]
        for (size, system), outcomes in results.released.items():
            if size == n:
                values = {corpus: outcome.test.accuracy for corpus, outcome in outcomes.items()}
                group.append([n, f"{system} (authors')", "", *_figures(results, values)])
        best = {
            corpus: results.published.get(("best supervised", corpus)) for corpus in results.corpora
        }
        if n == "all" and any(best.values()):
            group.append([n, "best supervised (published)", "", *_figures(results, best)])
        groups.append(group)
    sources = [_THEIRS, _PUBLISHED] if results.released else []
    return _by_corpus(results, "Word accuracy (%)", groups, sources)


def _summary(results: Results) -> Table:
    curves = learning_curves(results)
    lines = [
        [curve.name, *(_number(curve.points.get(n, {}).get(MEAN)) for n in results.sizes)]
        for curve in curves
        if any(MEAN in point for point in curve.points.values())
    ]
    header = ["system", *(f"n = {n}" for n in results.sizes)]
    notes = [_PROTOCOL, *([_THEIRS, _BEST] if results.released else [])]
    notes += _modern_notes(row.modern for row in results.rows)
    title = f"Mean word accuracy over {', '.join(results.corpora)} (%)"
    return Table(title, header, [lines], notes, text_columns=1)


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


def _seeds(results: Results) -> Table:
    lines = []
    for row in results.rows:
        accuracies = {
            corpus: {seed: run.test.accuracy or 0.0 for seed, run in seeds.items() if run}
            for corpus, seeds in row.cells.items()
        }
        columns = [accuracies.get(corpus, {}) for corpus in results.corpora]
        if any(len(column) > 1 for column in columns):
            shared = set.intersection(*map(set, columns))
            means = {seed: fmean(column[seed] for column in columns) for seed in shared}
            spreads = [_spread(list(column.values())) for column in [*columns, means]]
            lines.append([row.n, row.system, row.modern or "", *spreads])
    note = "Mean ± standard deviation (number of seeds). A seed also draws the labelled sample."
    return _by_corpus(results, "Word accuracy over seeds (%)", [lines], [note])


def _against_authors(results: Results) -> Table:
    groups = []
    for row in results.rows:
        records = filter(None, map(row.first, results.corpora))
        pairs = [(record, rival) for record in records if (rival := results.rival(record))]
        start = [row.n, row.system, row.modern or ""]
        group = [
            [*start, ours.corpus, theirs.system, *_side_by_side([ours], [theirs]), _p(ours, theirs)]
            for ours, theirs in pairs
        ]
        if len(pairs) > 1:
            means = _side_by_side(*zip(*pairs, strict=True))
            group.append([*start, f"mean of {len(pairs)}", "", *means, ""])
        groups.append(group)
    header = ["n", "system", "modern", "corpus", "against", "ours", "authors'", "difference", "p"]
    test = "p: the exact two-sided McNemar test on tokens."
    notes = [_PROTOCOL, _THEIRS, test, *_modern_notes(row.modern for row in results.rows)]
    return Table("Word accuracy beside the authors' (%)", header, groups, notes, text_columns=5)


def _coverage(results: Results) -> Table:
    lines = []
    for record in results.coverage:
        line = [record.corpus, record.modern or "", f"{record.tokens:,}", f"{record.types:,}"]
        line.append(str(record.overlapping_lines))
        for size in COVERAGE_AT:
            published = results.published.get((f"coverage at {size}", record.corpus))
            line += [_number(record.coverage.get(size), 1), _number(published, 1)]
        lines.append([*line, *(_number(record.perplexity[order], 0) for order in (2, 3))])
    header = ["corpus", "modern", "tokens", "types", "lines dropped"]
    header += [f"C@{size}{mark}" for size in COVERAGE_AT for mark in ("", " (published)")]
    notes = [
        "C@k: the percentage of training tokens whose gold form is among their first k candidates.",
        "published: Table 3 of Makarov & Clematide (2020), from Wikipedia.",
        "A modern line is dropped if it shares eight words in a row with the dev or test gold.",
        "Perplexity is of the modern side of the dev set.",
        *_modern_notes(record.modern for record in results.coverage),
    ]
    header += ["bigram perplexity", "trigram perplexity"]
    return Table("Modern text and candidate coverage", header, [lines], notes, text_columns=2)


def _by_corpus(
    results: Results, title: str, groups: list[list[list[str]]], notes: Sequence[str] = ()
) -> Table:
    header = ["n", "system", "modern", *results.corpora, "mean"]
    all_notes = [_PROTOCOL, *notes, *_modern_notes(row.modern for row in results.rows)]
    return Table(title, header, groups, all_notes, text_columns=3)


def _our_line(results: Results, row: Row, measure: Measure) -> list[str]:
    records = {corpus: row.first(corpus) for corpus in row.cells}
    values = {corpus: measure(record) for corpus, record in records.items() if record}
    missing = [corpus for corpus, record in records.items() if record is None]
    return [row.n, row.system, row.modern or "", *_figures(results, values, missing)]


def _figures(
    results: Results, values: dict[str, float | None], not_run: Sequence[str] = ()
) -> list[str]:
    """Return a cell for each corpus, and the mean if no corpus lacks a value."""
    known = [value for value in values.values() if value is not None]
    cells = [NOT_RUN if name in not_run else _number(values.get(name)) for name in results.corpora]
    return [*cells, _number(fmean(known) if len(known) == len(cells) else None)]


def _side_by_side(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> list[str]:
    first, second = (fmean(run.test.accuracy or 0.0 for run in side) for side in (ours, theirs))
    return [_number(first), _number(second), f"{first - second:+.2f}"]


def _p(first: Outcome, second: Outcome) -> str:
    p = mcnemar(first.correct, second.correct).p
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _spread(values: list[float]) -> str:
    return f"{fmean(values):.2f} ± {stdev(values):.2f} ({len(values)})" if len(values) > 1 else ""


def _number(value: float | None, decimals: int = 2) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


def _modern_notes(names: Iterable[str | None]) -> list[str]:
    return [
        f"Modern corpus {name}" + (f": {_COLLECTIONS[name]}." if name in _COLLECTIONS else ".")
        for name in dict.fromkeys(filter(None, names))
    ]

"""The tables that sum a study up."""

from collections.abc import Sequence
from statistics import fmean

from respell.experiment.records import Outcome
from respell.experiment.report import notes
from respell.experiment.report.cells import number, p_value
from respell.experiment.report.curves import MEAN, learning_curves
from respell.experiment.report.layout import Table
from respell.experiment.report.results import Results

_BEST = (
    "best published: the best of the authors' released predictions; for n = all, the best "
    "supervised result of Bollmann (2019), as they print it."
)


def summary(results: Results) -> Table:
    """Show each learning curve's mean over the corpora."""
    lines = []
    for curve in learning_curves(results):
        means = [number(curve.points.get(n, {}).get(MEAN)) for n in results.token_sizes]
        if any(means):
            lines.append([curve.name, *means])
    header = ["system", *(f"n = {n}" for n in results.token_sizes)]
    remarks = [notes.PROTOCOL, *([notes.THEIRS, _BEST] if results.released else [])]
    remarks += notes.modern_corpora(row.modern for row in results.rows)
    title = f"Mean word accuracy over {', '.join(results.corpora)} (%)"
    return Table(title, header, [lines], remarks, text_columns=1)


def against_authors(results: Results) -> Table:
    """Test each of our cells against its released counterpart."""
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
    remarks = [notes.PROTOCOL, notes.THEIRS, "p: the exact two-sided McNemar test on tokens."]
    remarks += notes.modern_corpora(row.modern for row in results.rows)
    return Table("Word accuracy beside the authors' (%)", header, groups, remarks, text_columns=5)


def modern_text(results: Results) -> Table:
    """Show the size of each prepared modern corpus, and how well it predicts the dev gold."""
    lines = [
        [
            *(record.corpus, record.modern or ""),
            *(f"{count:,}" for count in (record.tokens, record.types, record.overlapping_lines)),
            *(number(record.perplexity[order], ".0f") for order in (2, 3)),
        ]
        for record in results.coverage
    ]
    header = ["corpus", "modern", "tokens", "types", "lines dropped"]
    header += ["bigram perplexity", "trigram perplexity"]
    remarks = [
        "A modern line is dropped if it shares eight words in a row with the dev or test gold.",
        "Perplexity is of the modern side of the dev set.",
        *notes.modern_corpora(record.modern for record in results.coverage),
    ]
    return Table("Modern text", header, [lines], remarks, text_columns=2)


def _side_by_side(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> list[str]:
    first, second = (fmean(run.test.accuracy or 0.0 for run in side) for side in (ours, theirs))
    return [number(first), number(second), f"{first - second:+.2f}"]


def _p(first: Outcome, second: Outcome) -> str:
    return p_value(first.correct, second.correct)

"""Tables 6 and 8: the errors of the best model."""

from collections.abc import Callable, Sequence

from respell.evaluation.error_kinds import KINDS, ErrorCounts
from respell.evaluation.metrics import percent
from respell.experiment.report.cells import NOT_RUN, number
from respell.experiment.report.layout import Table
from respell.experiment.report.results import Results
from respell.experiment.report.runs import PUBLISHED
from respell.experiment.report.tang.paper import columns, label, printed, table_notes
from respell.experiment.report.tang.runs import best_on_dev, other_runs, record_of

DEFINITIONS = [
    "change: a token that should have stayed was changed. copy: one that should have changed was "
    "copied. other: it was changed to a wrong form."
]
BEST_NOTE = "Our NMT model is the one with the best dev accuracy on that corpus, without +hybrid."
_DISTANCES = [
    "changed: from the historical to the gold form, over the tokens where they differ.",
    "incorrect: from the prediction to the gold form, over those of them that are wrong.",
]


def table_6(results: Results) -> Table:
    """Show the share of each kind of error."""

    def shares(errors: ErrorCounts) -> list[float | None]:
        return [percent(errors.kinds[kind], sum(errors.kinds.values())) for kind in KINDS]

    title = "Table 6 of Tang et al.: kinds of error (%)"
    return _table(results, title, [f"{kind} errors" for kind in KINDS], shares, ".1f", DEFINITIONS)


def table_8(results: Results) -> Table:
    """Show how far changed tokens are from their gold forms, before and after normalization."""

    def distances(errors: ErrorCounts) -> list[float | None]:
        return [errors.changed_distance, errors.incorrect_distance]

    title, measures = "Table 8 of Tang et al.: mean edit distance", ("changed", "incorrect")
    return _table(results, title, [f"{m} distance" for m in measures], distances, ".2f", _DISTANCES)


def _table(
    results: Results,
    title: str,
    measures: Sequence[str],
    values: Callable[[ErrorCounts], list[float | None]],
    style: str,
    remarks: Sequence[str],
) -> Table:
    runs, groups = [best_on_dev(results), *other_runs(results)], []
    for corpus in columns(results):
        lines = []
        for run in (run for run in runs if corpus in run.outcomes):
            if record := record_of(run, corpus):
                cells = [number(value, style) for value in values(record.errors)]
                lines.append([record.system, run.source, *cells])
            else:
                lines.append([run.system, run.source, *[NOT_RUN] * len(measures)])
        if any(cells := [number(printed(results, m).get(corpus), style) for m in measures]):
            lines.append(["best on test", PUBLISHED, *cells])
        groups.append([[label(corpus), *line] for line in lines])
    all_notes = table_notes(results, [*remarks, BEST_NOTE], runs=runs)
    return Table(
        title, ["corpus", "system", "source", *measures], groups, all_notes, text_columns=3
    )

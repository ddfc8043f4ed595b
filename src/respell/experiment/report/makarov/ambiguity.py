"""Figure 1: accuracy on ambiguous and on unambiguous tokens."""

from respell.experiment.report import notes
from respell.experiment.report.cells import with_mean
from respell.experiment.report.layout import Table
from respell.experiment.report.makarov.runs import CSMTISER, both, counted_sizes, source_notes
from respell.experiment.report.results import Results
from respell.experiment.report.runs import Run, Selection

DEFINITION = (
    "A token is ambiguous if its historical form has several modern forms in the official "
    "training set. All others count as unambiguous, those that it lacks included."
)
_SYSTEMS = (CSMTISER, "hmm+direct+rerank", "adaptive")
_SIZES = ("1000", "5000")


def selections(results: Results) -> dict[str, Selection]:
    """Return the two kinds of test tokens, for the corpora that have been described."""
    ambiguous = {corpus: record.ambiguous for corpus, record in results.descriptions.items()}
    return {"ambiguous": ambiguous, "unambiguous": {c: ~flags for c, flags in ambiguous.items()}}


def figure_1_sizes(results: Results) -> list[str]:
    """Return the paper's two sizes. A study that has neither shows its largest."""
    sizes = counted_sizes(results)
    return [n for n in sizes if n in _SIZES] or sizes[-1:]


def figure_1_runs(results: Results) -> dict[str, list[Run]]:
    """Return the runs of each n that has any."""
    sizes = figure_1_sizes(results)
    runs = {n: [run for system in _SYSTEMS for run in both(results, n, system)] for n in sizes}
    return {n: shown for n, shown in runs.items() if shown}


def figure_1_table(results: Results) -> Table:
    """Show the figure's numbers, under the share of tokens that are ambiguous."""
    corpora, runs = results.corpora, figure_1_runs(results)
    groups = [
        [[n, kind, r.system, r.source, *with_mean(r.accuracies(among), corpora)] for r in shown]
        for n, shown in runs.items()
        for kind, among in selections(results).items()
    ]
    if groups:
        shares: dict[str, float | None] = dict.fromkeys(corpora)
        for corpus, record in results.descriptions.items():
            shares[corpus] = 100 * record.ambiguous_tokens / record.test_tokens
        groups.insert(
            0, [["", "ambiguous", "share of all tokens", "", *with_mean(shares, corpora)]]
        )
    remarks = [notes.PROTOCOL, DEFINITION]
    remarks += source_notes(run for shown in runs.values() for run in shown)
    title = "Figure 1 of Makarov & Clematide: word accuracy by ambiguity (%)"
    header = ["n", "tokens", "system", "source", *corpora, "mean"]
    return Table(title, header, groups, remarks, text_columns=4)

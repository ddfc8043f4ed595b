"""Table 3: the corpora."""

from respell.experiment.report.cells import NOT_RUN, number
from respell.experiment.report.layout import Table
from respell.experiment.report.results import Results
from respell.experiment.report.runs import OURS, PUBLISHED
from respell.experiment.report.tang.paper import columns, label, printed, table_notes

SIZES = {"train_tokens": ",.0f", "dev_tokens": ",.0f", "test_tokens": ",.0f"}
"""Fields of a description, each with its format."""
_STATISTICS = SIZES | {
    "unchanged": ".1f",
    "types": ",.0f",
    "characters": ".0f",
    "longest": ".0f",
    "mean_length": ".2f",
}
_DEFINITIONS = [
    "unchanged: the percentage of test tokens that are their own modern form, case aside.",
    "The last four columns are of both sides of the training set, with their case.",
]
MISPRINT = "Their 28,327 for sv is a misprint: the file and their Table 10's totals give 28,237."


def table_3(results: Results) -> Table:
    """Show the size of each corpus, and what its words are like."""
    planned = {corpus for row in results.rows if row.n == "all" for corpus in row.cells}
    groups = []
    for corpus in columns(results):
        lines = {
            OURS: described(results, corpus, "all", _STATISTICS) if corpus in planned else [],
            PUBLISHED: described_in_paper(results, corpus, "all", _STATISTICS),
        }
        groups.append([[label(corpus), who, *cells] for who, cells in lines.items() if any(cells)])
    header = ["corpus", "source", *map(heading, _STATISTICS)]
    remarks = table_notes(results, _DEFINITIONS, on_paper=[MISPRINT])
    return Table("Table 3 of Tang et al.: the corpora", header, groups, remarks, text_columns=2)


def heading(field: str) -> str:
    """Name a field of a description, in a header and in the sheet of published figures."""
    return field.replace("_", " ")


def described(results: Results, corpus: str, n: str, fields: dict[str, str]) -> list[str]:
    """Format some fields of our description of a corpus."""
    record = results.raw_descriptions.get((corpus, n))
    return [number(getattr(record, f), style) if record else NOT_RUN for f, style in fields.items()]


def described_in_paper(results: Results, corpus: str, n: str, fields: dict[str, str]) -> list[str]:
    """Format the paper's figures for the same fields."""
    return [number(printed(results, heading(f), n).get(corpus), s) for f, s in fields.items()]

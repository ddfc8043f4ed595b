"""Tables 2 and 3: the corpora."""

from respell.experiment.report import notes
from respell.experiment.report.cells import Values, cell, mean, number
from respell.experiment.report.layout import Table
from respell.experiment.report.results import Results
from respell.experiment.report.runs import PUBLISHED, our_source
from respell.experiment.steps.scoring import COVERAGE_AT

_STATISTICS = {"I": "unchanged", "NC": "oracle_accuracy", "H": "entropy"}
_DEFINITIONS = [
    "All on the official training set.",
    "Seg: whether the corpus comes in sentences. The others are split at punctuation.",
    "I: the percentage of tokens that are their own modern form.",
    "NC: the accuracy of giving each historical word its most frequent modern form (%).",
    "H: the entropy of a token's modern form given its historical one, in bits.",
    "C@k: the percentage of tokens whose modern form is among their first k candidates.",
]


def table_2(results: Results) -> Table:
    """Show the size of each part of each corpus."""
    columns = {}
    for part in ("train", "dev", "test"):
        columns[part] = _described(results, f"{part}_tokens"), ",.0f"
        if thousands := results.published(f"thousands of {part} tokens"):
            columns[f"{PUBLISHED} {part} (k)"] = thousands, ".1f"
    lines = [
        [
            *(corpus, results.corpus_sheet[corpus].name, results.published_words("period", corpus)),
            *(cell(values, corpus, style) for values, style in columns.values()),
        ]
        for corpus in results.corpora
    ]
    remarks = ["The official splits, without punctuation."]
    if any(PUBLISHED in name for name in columns):
        remarks.append(f"{notes.PUBLISHED} k: thousands. The periods are theirs too.")
    title = "Table 2 of Makarov & Clematide: the size of the corpora (tokens)"
    return Table(title, ["corpus", "name", "period", *columns], [lines], remarks, text_columns=3)


def table_3(results: Results) -> Table:
    """Show how ambiguous each corpus is, and how well its candidates cover it."""
    moderns = list(dict.fromkeys(record.modern for record in results.coverage)) or [None]
    sources = {
        our_source(results, modern): [
            *(_described(results, field) for field in _STATISTICS.values()),
            *(coverage(results, modern, size) for size in COVERAGE_AT),
        ]
        for modern in moderns
    }
    measures = [field.replace("_", " ") for field in _STATISTICS.values()]
    measures += [f"coverage at {size}" for size in COVERAGE_AT]
    if any(printed := list(map(results.published, measures))):
        sources[PUBLISHED] = list(printed)
    header = [*_STATISTICS, *(f"C@{size}" for size in COVERAGE_AT)]
    styles = [".3f" if name == "H" else ".1f" for name in header]

    groups = []
    for corpus in results.corpora:
        group = []
        for source, columns in sources.items():
            cells = [cell(v, corpus, style) for v, style in zip(columns, styles, strict=True)]
            if any(cells):
                group.append([corpus, source, _segmented(results, corpus, source), *cells])
        groups.append(group)
    if len(results.corpora) > 1:
        means = {s: [mean(v, results.corpora) for v in columns] for s, columns in sources.items()}
        groups.append([["mean", s, "", *map(number, row, styles)] for s, row in means.items()])

    remarks = list(_DEFINITIONS)
    if PUBLISHED in sources:
        remarks.append(f"{notes.PUBLISHED} Their candidates come from Wikipedia.")
    remarks += notes.modern_corpora(moderns)
    title = "Table 3 of Makarov & Clematide: ambiguity and candidate coverage"
    return Table(title, ["corpus", "source", "Seg", *header], groups, remarks, text_columns=3)


def coverage(results: Results, modern: str | None, size: int) -> Values:
    """Return our coverage at a number of candidates, unless the study searches for fewer."""
    records = {record.corpus: record for record in results.coverage if record.modern == modern}
    return {
        corpus: records[corpus].coverage[size] if corpus in records else None
        for corpus in results.covered
        if corpus not in records or size in records[corpus].coverage
    }


def _described(results: Results, field: str) -> Values:
    measured = {corpus: getattr(record, field) for corpus, record in results.descriptions.items()}
    return {corpus: measured.get(corpus) for corpus in results.corpora}


def _segmented(results: Results, corpus: str, source: str) -> str:
    if source == PUBLISHED:
        return results.published_words("segmented", corpus)
    return "yes" if results.corpus_sheet[corpus].segments == "sentences" else "no"

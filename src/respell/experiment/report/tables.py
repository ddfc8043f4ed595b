"""The tables of a study. Each lays out whichever systems, corpora and sizes the study has."""

from respell.experiment.report import measures, overview
from respell.experiment.report.layout import Table
from respell.experiment.report.makarov import accuracy, ambiguity, claims, corpora, dictionaries
from respell.experiment.report.results import Results

_TABLES = {
    "summary": overview.summary,
    "against-authors": overview.against_authors,
    "modern-text": overview.modern_text,
    "accuracy": measures.accuracy,
    "cer": measures.character_errors,
    "seen": measures.seen,
    "unseen": measures.unseen,
    "calibration": measures.calibration,
    "cpu-seconds": measures.cpu_seconds,
    "seeds": measures.seeds,
    "makarov-table-2": corpora.table_2,
    "makarov-table-3": corpora.table_3,
    "makarov-table-4": accuracy.table_4,
    "makarov-table-5": accuracy.table_5,
    "makarov-table-6": dictionaries.table_6,
    "makarov-figure-1": ambiguity.figure_1_table,
    "makarov-claim-context": claims.context,
    "makarov-claim-reranking": claims.reranking,
    "makarov-claim-direct": claims.direct_candidates,
    "makarov-claim-dictionary": dictionaries.worth_in_tokens,
}


def build_tables(results: Results) -> dict[str, Table]:
    """Return the tables that have something to show, by the name of their files."""
    tables = {name: build(results) for name, build in _TABLES.items()}
    return {name: table for name, table in tables.items() if any(table.groups)}

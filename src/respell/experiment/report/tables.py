"""The tables of a study. Each lays out whichever systems, corpora and sizes the study has."""

from collections.abc import Callable, Mapping
from functools import partial

from respell.experiment.report import measures, overview, review
from respell.experiment.report.layout import Table
from respell.experiment.report.makarov import accuracy, ambiguity, claims, corpora, dictionaries
from respell.experiment.report.results import Results
from respell.experiment.report.tang import errors, hypotheses, models, sizes, statistics

_MAKAROV = {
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
_TANG: dict[str, Callable[[Results], Table]] = {
    "tang-table-3": statistics.table_3,
    "tang-table-5": models.table_5,
    "tang-table-6": errors.table_6,
    "tang-table-7": models.table_7,
    "tang-table-8": errors.table_8,
    "tang-table-10": sizes.table_10,
    "tang-table-11": sizes.table_11,
    "tang-cost": models.cost,
    **{f"tang-hypothesis-{n}": partial(hypotheses.evidence, n) for n in hypotheses.HYPOTHESES},
}
_TABLES: dict[str, Mapping[str, Callable[[Results], Table]]] = {
    "makarov": _MAKAROV,
    "tang": _TANG,
    "review": {"review-accuracy": review.accuracy, "review-gains": review.gains},
}


def build_tables(results: Results) -> dict[str, Table]:
    """Return a protocol's tables that have something to show, by the name of their files."""
    tables = {name: build(results) for name, build in _TABLES[results.protocol].items()}
    return {name: table for name, table in tables.items() if any(table.groups)}

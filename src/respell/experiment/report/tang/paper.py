"""The paper's corpora and figures, and how tables speak of them."""

from collections.abc import Collection, Iterable

from respell.experiment.report import notes
from respell.experiment.report.results import Results
from respell.experiment.report.runs import Run

NOT_COMPARABLE = "de"
"""RIDGES. The paper's German is GerManC, so its figures are under `de-germanc`."""
_CORPORA = ("en", "de-germanc", "hu", "is", "sv")
_PROTOCOL = "Tang et al.'s protocol: case and punctuation are kept, and scoring ignores case."


def columns(results: Results) -> list[str]:
    """Return the study's corpora, and all of the paper's if the study has any of its languages."""
    related = not {*_CORPORA, NOT_COMPARABLE}.isdisjoint(results.corpora)
    return sorted({*results.corpora, *(_CORPORA if related else ())})


def label(corpus: str) -> str:
    """Name a corpus in a table."""
    return f"{corpus}†" if corpus == NOT_COMPARABLE else corpus


def printed(results: Results, measure: str, n: str = "all") -> dict[str, float]:
    """Return the paper's figures for the corpora that tables show."""
    size = "" if n == "all" else f" at {n}"
    return results.published(f"tang {measure}{size}", columns(results))


def corpus_notes(corpora: Collection[str]) -> list[str]:
    """Explain the mark that `label` sets."""
    note = "†: RIDGES. It is not comparable with the paper's German, which is GerManC (de-germanc)."
    return [note] if NOT_COMPARABLE in corpora else []


def table_notes(
    results: Results,
    own: Iterable[str],
    *,
    on_paper: Iterable[str] | None = (),
    runs: Iterable[Run] = (),
    corpora: Collection[str] | None = None,
) -> list[str]:
    """Return a table's notes. `on_paper` explains its published figures; None if it has none."""
    published = []
    if on_paper is not None and set(_CORPORA) <= set(columns(results)):
        published = ["published: as printed by Tang et al. (2018).", *on_paper]
    return [
        _PROTOCOL,
        *own,
        *published,
        *corpus_notes(corpora or results.corpora),
        *notes.modern_corpora(run.modern for run in runs),
    ]

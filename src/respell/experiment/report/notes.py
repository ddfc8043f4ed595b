"""The notes that several tables share."""

from collections.abc import Iterable

from respell.experiment.report.cells import SIGNIFICANCE

PROTOCOL = "Test sets, lower-cased and without punctuation. n is the number of labelled tokens."
THEIRS = (
    "authors': predictions that Makarov & Clematide (2020) released, scored here. They used "
    "Wikipedia, and their own labelled samples."
)
PUBLISHED = "published: as printed by Makarov & Clematide (2020)."
MCNEMAR = f"p < {SIGNIFICANCE} in the exact two-sided McNemar test on tokens"
_COLLECTIONS = {
    "open-text": "a far smaller stand-in for Wikipedia, with novels, Bibles and word lists in it",
    "demo": "synthetic; these figures mean nothing",
}


def modern_corpora(names: Iterable[str | None]) -> list[str]:
    """Return a note for each modern corpus."""
    return [
        f"Modern corpus {name}" + (f": {_COLLECTIONS[name]}." if name in _COLLECTIONS else ".")
        for name in dict.fromkeys(filter(None, names))
    ]

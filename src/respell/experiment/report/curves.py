"""Accuracy against the number of labels, for our systems and for the published ones."""

from statistics import fmean
from typing import NamedTuple

from respell.experiment.report.results import Results

MEAN = "mean"
BEST_PUBLISHED = "best published, picked per corpus"
CSMTISER_CURVE, NORMA_CURVE = "cSMTiser (authors' run)", "Norma (authors' run)"
_PEERS = {"csmt": CSMTISER_CURVE, "norma": NORMA_CURVE}


class Curve(NamedTuple):
    """One system's accuracies."""

    name: str
    system: str | None
    """Our name for it, if it is ours."""
    points: dict[str, dict[str, float]]
    """By n, then by corpus. MEAN is there where every corpus is."""


def learning_curves(results: Results) -> list[Curve]:
    """Return our curves, then the best of all published systems, then the established tools."""
    ours: dict[str, Curve] = {}
    for row in (row for row in results.rows if row.n in results.token_sizes):
        for record in filter(None, map(row.first, results.corpora)):
            curve = ours.setdefault(row.name, Curve(row.name, row.system, {}))
            curve.points.setdefault(row.n, {})[record.corpus] = record.test.accuracy or 0.0

    best = Curve(BEST_PUBLISHED, None, {})
    peers = {system: Curve(name, None, {}) for system, name in _PEERS.items()}
    for (n, system), outcomes in results.released.items():
        for corpus, outcome in outcomes.items():
            for curve in filter(None, (best, peers.get(system))):
                point = curve.points.setdefault(n, {})
                point[corpus] = max(point.get(corpus, 0.0), outcome.test.accuracy or 0.0)
    if supervised := results.published("best supervised"):
        best.points["all"] = supervised

    curves = [curve for curve in (*ours.values(), best, *peers.values()) if curve.points]
    for point in (point for curve in curves for point in curve.points.values()):
        if len(point) == len(results.corpora):
            point[MEAN] = fmean(point.values())
    return curves

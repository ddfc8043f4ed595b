"""Learning curves: our leading system beside the published ones."""

import math
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from respell.experiment.report.curves import BEST_PUBLISHED, CSMTISER, NORMA, Curve, learning_curves
from respell.experiment.report.figures.style import (
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
    add_legend,
    corpus_panels,
)
from respell.experiment.report.results import Results
from respell.experiment.systems.registry import BEST_RELEASED, SYSTEMS

_THEIRS: dict[str, dict[str, Any]] = {
    BEST_PUBLISHED: {"color": "0.15", "marker": "s", "linestyle": "--"},
    CSMTISER: {"color": ORANGE, "marker": "^"},
    NORMA: {"color": PURPLE, "marker": "v"},
}


def draw_learning_curves(results: Results) -> Figure | None:
    """Draw one system of ours, since a dozen curves cannot be read. `summary` has the others."""
    curves, sizes = learning_curves(results), results.token_sizes
    if not (leading := _leading(curves)):
        return None
    figure, panels = corpus_panels(results.corpora)
    for corpus, panel in panels.items():
        for number, curve in enumerate(leading):
            style: dict[str, Any] = {"color": (BLUE, GREEN)[number % 2], "marker": "o", "zorder": 3}
            values = _values(curve, sizes, corpus)
            panel.plot(values, label=f"respell {curve.name}", linewidth=2.2, markersize=5, **style)
        for curve in (curve for curve in curves if not curve.system):
            values = _values(curve, sizes, corpus)
            panel.plot(values, label=curve.name, linewidth=1.2, markersize=4, **_THEIRS[curve.name])
        panel.set_xticks(range(len(sizes)), map(_short, sizes))
        panel.set_xlim(-0.3, len(sizes) - 0.7)
    figure.supxlabel("labelled tokens (steps not to scale)")
    figure.supylabel("word accuracy on the test set (%)")
    add_legend(figure, columns=4 if len(panels) > 3 else 2)
    return figure


def _leading(curves: list[Curve]) -> list[Curve]:
    """Return the system that is compared with the best published, or else the most accurate."""
    against = {curve.name: SYSTEMS[curve.system].against for curve in curves if curve.system}
    rivalled = [curve for curve in curves if against.get(curve.name)]
    leading = [curve for curve in rivalled if against[curve.name] == BEST_RELEASED]
    return leading or sorted(rivalled, key=_overall_accuracy)[-1:]


def _overall_accuracy(curve: Curve) -> float:
    return fmean(value for point in curve.points.values() for value in point.values())


def _values(curve: Curve, sizes: list[str], corpus: str) -> list[float]:
    return [curve.points.get(n, {}).get(corpus, math.nan) for n in sizes]


def _short(n: str) -> str:
    return f"{int(n) / 1000:g}k" if n.isdigit() and int(n) >= 1000 else n

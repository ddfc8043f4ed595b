"""Learning curves: of our leading system beside the published ones, and of all our systems."""

import math
from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from respell.experiment.report.curves import (
    BEST_PUBLISHED,
    CSMTISER_CURVE,
    MEAN,
    NORMA_CURVE,
    Curve,
    learning_curves,
)
from respell.experiment.report.figures.style import (
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
    TRIVIAL,
    add_legend,
    add_side_legend,
    corpus_panels,
    system_style,
)
from respell.experiment.report.results import Results
from respell.experiment.systems.registry import BEST_RELEASED, SYSTEMS

_THEIRS: dict[str, dict[str, Any]] = {
    BEST_PUBLISHED: {"color": "0.15", "marker": "s", "linestyle": "--"},
    CSMTISER_CURVE: {"color": ORANGE, "marker": "^"},
    NORMA_CURVE: {"color": PURPLE, "marker": "v"},
}


def draw_learning_curves(results: Results) -> Figure | None:
    """Draw one system of ours, so that the comparison can be read at a glance."""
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
    _label_axes(figure, sizes)
    add_legend(figure, columns=4 if len(panels) > 3 else 2)
    return figure


def draw_all_learning_curves(results: Results) -> Figure | None:
    """Draw each system's mean, and again more closely, without the two trivial systems."""
    sizes = results.token_sizes
    corpus = MEAN if len(results.corpora) > 1 else "".join(results.corpora)
    curves = [
        curve
        for curve in learning_curves(results)
        if curve.system and any(corpus in point for point in curve.points.values())
    ]
    if not curves:
        return None
    figure = Figure(figsize=(11.5, 5.2))
    whole = figure.add_subplot(1, 2, 1, title="All systems")
    close = figure.add_subplot(1, 2, 2, title=f"Without {' and '.join(TRIVIAL)}")
    for curve in curves:
        for panel in [whole] if curve.system in TRIVIAL else [whole, close]:
            _plot(panel, curve, _values(curve, sizes, corpus))
    _label_axes(figure, sizes)
    figure.supylabel(f"test word accuracy (%), mean over {', '.join(results.corpora)}")
    add_side_legend(figure)
    return figure


def _plot(panel: Axes, curve: Curve, values: list[float]) -> None:
    style = system_style(curve.system or "")
    panel.plot(values, label=curve.name, linewidth=1.3, markersize=5, **style)


def _label_axes(figure: Figure, sizes: list[str]) -> None:
    for panel in figure.axes:
        panel.set_xticks(range(len(sizes)), map(_short, sizes))
        panel.set_xlim(-0.3, len(sizes) - 0.7)
    figure.supxlabel("labelled tokens (steps not to scale)")
    figure.supylabel("word accuracy on the test set (%)")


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

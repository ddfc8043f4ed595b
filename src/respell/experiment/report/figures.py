"""The figures of a study, as SVG that is the same byte for byte on every run."""

import math
from io import StringIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from respell.experiment.report.curves import BEST_PUBLISHED, MEAN, learning_curves
from respell.experiment.report.results import Results
from respell.experiment.systems.registry import SYSTEMS

_STYLE = {
    "svg.hashsalt": "respell",
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "legend.frameon": False,
}
_COLUMNS = 4


def build_figures(results: Results) -> dict[str, str]:
    """Return the figures that have something to show, by the name of their files."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figures = {"learning-curves": _learning_curves(results), "acceptance": _acceptance(results)}
        return {name: _svg(figure) for name, figure in figures.items() if figure}


def _svg(figure: Figure) -> str:
    text = StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns, rows = min(count, _COLUMNS), math.ceil(count / _COLUMNS)
    figure = Figure(figsize=(max(2.6 * columns, 6), 2.4 * rows + 0.8), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _learning_curves(results: Results) -> Figure | None:
    """Draw the systems that have a rival; the baselines would only squeeze the scale."""
    curves = [c for c in learning_curves(results) if not c.system or SYSTEMS[c.system].against]
    sizes = [n for n in results.sizes if not n.startswith("dict")]
    if not curves:
        return None
    figure, panels = _panels(len(results.corpora) + 1)
    legend = {}
    for panel, corpus in zip(panels, [MEAN, *results.corpora], strict=True):
        for number, curve in enumerate(curves):
            values = [curve.points.get(n, {}).get(corpus, math.nan) for n in sizes]
            theirs = "black" if curve.name == BEST_PUBLISHED else f"{0.35 + 0.3 * (number % 2)}"
            colour, line = (f"C{number}", "o-") if curve.system else (theirs, "s--")
            name = f"respell {curve.name}" if curve.system else curve.name
            (legend[name],) = panel.plot(values, line, color=colour, markersize=3, linewidth=1.3)
        panel.set_xticks(range(len(sizes)), sizes, fontsize=8)
        panel.set_title(corpus, fontweight="bold" if corpus == MEAN else "normal")
    figure.supxlabel("labelled tokens (not to scale)", fontsize=9)
    figure.supylabel("test accuracy (%)", fontsize=9)
    figure.legend(legend.values(), legend.keys(), loc="outside upper center", ncols=3)
    return figure


def _acceptance(results: Results) -> Figure | None:
    """Draw how accurate the most confident tokens are, for each n of the first system with any."""
    rows = [
        (row, records)
        for row in results.rows
        if (records := [r for r in map(row.first, results.corpora) if r and r.calibration])
    ]
    if not rows:
        return None
    system, modern = rows[0][0].system, rows[0][0].modern
    rows = [(row, records) for row, records in rows if (row.system, row.modern) == (system, modern)]
    figure, panels = _panels(len(results.corpora))
    legend = {}
    for number, (row, records) in enumerate(rows):
        for record in records:
            tokens, right, _ = np.cumsum(np.array(record.calibration)[:, ::-1], axis=1)
            shown = tokens > 0
            (legend[f"n = {row.n}"],) = panels[results.corpora.index(record.corpus)].plot(
                100 * tokens[shown] / tokens[-1],
                100 * right[shown] / tokens[shown],
                color=matplotlib.colormaps["viridis"](0.9 * number / len(rows)),
            )
    for panel, corpus in zip(panels, results.corpora, strict=True):
        panel.set(title=corpus, xlim=(0, 100))
    figure.supxlabel(
        f"test tokens accepted, the most confident first (%): {system}, {modern}", fontsize=9
    )
    figure.supylabel("accuracy of the accepted tokens (%)", fontsize=9)
    figure.legend(legend.values(), legend.keys(), loc="outside upper center", ncols=6)
    return figure

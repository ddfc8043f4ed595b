"""How accurate the tokens are that a user accepts unchecked, taking the most confident first."""

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from respell.arrays import Doubles
from respell.evaluation.calibration import Calibration
from respell.experiment.report.curves import MEAN
from respell.experiment.report.figures.style import add_legend, corpus_panels
from respell.experiment.report.results import Results, Row
from respell.experiment.systems.registry import BEST_RELEASED, SYSTEMS

_PERCENTAGES = np.arange(2.0, 101, 2)


def draw_acceptance(results: Results) -> Figure | None:
    """Draw a curve for each n of the leading system, or else of the first with confidences."""
    rows = [row for row in results.rows if row.n in results.token_sizes and _curves(row)]
    if not rows:
        return None
    first = min(rows, key=lambda row: SYSTEMS[row.system].against != BEST_RELEASED)
    rows = [row for row in rows if (row.system, row.modern) == (first.system, first.modern)]
    figure, panels = corpus_panels(results.corpora)
    for row, shade in zip(rows, np.linspace(0.88, 0, len(rows)), strict=True):
        curves = _curves(row)
        if MEAN in panels and len(curves) == len(results.corpora):
            curves[MEAN] = np.mean(list(curves.values()), axis=0)
        for name, accuracies in curves.items():
            colour = matplotlib.colormaps["plasma"](shade)
            panels[name].plot(_PERCENTAGES, accuracies, color=colour, label=row.n)
    for panel in panels.values():
        panel.set(xlim=(0, 100), xticks=range(0, 101, 25))
        panel.set_ylim(top=100.3)
        panel.grid(axis="x")
    figure.supxlabel("test tokens accepted, the most confident first (%)")
    figure.supylabel("accuracy of the accepted tokens (%)")
    title = f"respell {first.name}, by the number of labelled tokens"
    add_legend(figure, columns=len(rows), title=title)
    return figure


def accepted_accuracy(calibration: Calibration, percentages: Doubles) -> Doubles:
    """Return the accuracy of the most confident tokens, taking those of one bin at random."""
    tokens, right = (np.cumsum([0, *reversed(counts)]) for counts in calibration[:2])
    accepted = percentages / 100 * tokens[-1]
    accuracies: Doubles = 100 * np.interp(accepted, tokens, right) / accepted
    return accuracies


def _curves(row: Row) -> dict[str, Doubles]:
    return {
        record.corpus: accepted_accuracy(record.calibration, _PERCENTAGES)
        for record in map(row.first, row.cells)
        if record and record.calibration
    }

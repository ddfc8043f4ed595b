"""Figure 1 of Makarov & Clematide."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from respell.experiment.report.cells import mean
from respell.experiment.report.curves import MEAN
from respell.experiment.report.figures.style import BLUE, GREEN, ORANGE, add_legend
from respell.experiment.report.makarov.ambiguity import figure_1_runs, selections
from respell.experiment.report.makarov.runs import CSMTISER
from respell.experiment.report.results import Results
from respell.experiment.report.runs import AUTHORS, Run, Selection

_LOOKS = {CSMTISER: (ORANGE, "^"), "hmm+direct+rerank": (GREEN, "s"), "adaptive": (BLUE, "o")}
_GROUP_WIDTH = 0.8


def draw_ambiguity(results: Results) -> Figure | None:
    """Draw a row of panels for each n. Dots, unlike bars, need no axis that starts at zero."""
    runs, kinds = figure_1_runs(results), selections(results)
    described = results.descriptions
    if not any(run.outcomes.get(c) for shown in runs.values() for run in shown for c in described):
        return None
    figure = Figure(figsize=(10, 2.7 * len(runs) + 1))
    panels = figure.subplots(len(runs), len(kinds), sharey=True, squeeze=False)
    for row, (n, shown) in zip(panels, runs.items(), strict=True):
        for panel, (kind, among) in zip(row, kinds.items(), strict=True):
            panel.set_title(f"{kind.capitalize()} tokens, n = {n}")
            _draw_panel(panel, shown, among, results.corpora)
    figure.supylabel("word accuracy on the test set (%)")
    add_legend(figure, columns=4)
    return figure


def _draw_panel(panel: Axes, runs: list[Run], among: Selection, corpora: list[str]) -> None:
    names = [*corpora, MEAN] if len(corpora) > 1 else corpora
    places = np.arange(len(names))
    for place in places[::2]:
        panel.axvspan(place - 0.5, place + 0.5, color="0.96", linewidth=0, zorder=0)
    for number, run in enumerate(runs):
        accuracies = run.accuracies(among)
        values = {**accuracies, MEAN: mean(accuracies, corpora)}
        heights = [math.nan if value is None else value for value in map(values.get, names)]
        if not all(map(math.isnan, heights)):
            offset = _GROUP_WIDTH * ((number + 0.5) / len(runs) - 0.5)
            panel.plot(places + offset, heights, linestyle="", markeredgewidth=1.5, **_look(run))
    panel.set(xticks=places, xticklabels=names, xlim=(-0.5, len(names) - 0.5))
    panel.tick_params(axis="x", length=0)


def _look(run: Run) -> dict[str, Any]:
    """Fill our markers, and leave the authors' hollow."""
    colour, marker = _LOOKS[run.system]
    label = f"{'cSMTiser' if run.system == CSMTISER else run.system}, {run.source}"
    face = "white" if run.source == AUTHORS else colour
    return {"color": colour, "marker": marker, "markerfacecolor": face, "label": label}

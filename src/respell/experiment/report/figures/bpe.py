"""The BPE sweep: Table 11 of Tang et al. as curves."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from respell.experiment.report.cells import Values
from respell.experiment.report.figures.style import BLUE, add_legend, corpus_panels
from respell.experiment.report.results import Results
from respell.experiment.report.tang.paper import NOT_COMPARABLE, printed
from respell.experiment.report.tang.runs import BPE_MODELS, SWEEP, best_on_dev, run_of

_OURS: dict[str, Any] = {"color": BLUE, "marker": "o", "linewidth": 2.2, "markersize": 5}
_THEIRS: dict[str, Any] = {"color": "0.15", "marker": "s", "linestyle": "--", "linewidth": 1.2}
_RING: dict[str, Any] = {"color": BLUE, "marker": "o", "fillstyle": "none", "linestyle": ""}


def draw_bpe_sweep(results: Results) -> Figure | None:
    """Draw a panel for each corpus that has a record of a BPE model."""
    corpora = sorted({r.corpus for r in results.records if r.n == "all" and r.system in BPE_MODELS})
    if not corpora:
        return None
    systems, chosen = list(SWEEP.values()), best_on_dev(results, BPE_MODELS).outcomes
    ours = [run.accuracies() if (run := run_of(results, system)) else {} for system in systems]
    theirs = [printed(results, f"{system} accuracy") for system in systems]
    figure, panels = corpus_panels(corpora, mean=False)
    for corpus, panel in panels.items():
        panel.plot(_heights(ours, corpus), label="respell", zorder=3, **_OURS)
        if best := chosen.get(corpus):
            place = [systems.index(best.system)], [best.test.accuracy or 0.0]
            panel.plot(*place, label="the size chosen on dev", markersize=12, **_RING)
        if any(corpus in values for values in theirs):
            name = "published by Tang et al. (2018)"
            panel.plot(_heights(theirs, corpus), label=name, markersize=4, **_THEIRS)
        if corpus == NOT_COMPARABLE:
            panel.set_title("German: RIDGES, not comparable")
        ticks = [f"{merges // 1000}k" if merges >= 1000 else str(merges) for merges in SWEEP]
        panel.set_xticks(range(len(ticks)), ticks)
        panel.margins(0.08)
        panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    figure.supxlabel("BPE merges (0 is characters; steps not to scale)")
    figure.supylabel("test word accuracy (%)")
    add_legend(figure, columns=3)
    return figure


def _heights(points: Sequence[Values], corpus: str) -> list[float]:
    return [math.nan if (value := point.get(corpus)) is None else value for point in points]

"""Accuracy against CPU time, with a point for each system."""

from statistics import fmean
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from respell.experiment.report.figures.style import TRIVIAL, add_side_legend, system_style
from respell.experiment.report.results import Results

_SIZES = ("0", "1000", "5000")


class _Point(NamedTuple):
    system: str
    name: str
    seconds: float
    accuracy: float


def draw_accuracy_against_cpu(results: Results) -> Figure | None:
    """Draw the means over the corpora for few labels and for many, and below that more closely."""
    sizes = [n for n in _SIZES if n in results.sizes] or results.token_sizes[-len(_SIZES) :]
    panels = {f"{_labels(n)} labelled tokens": _points(results, n, results.corpora) for n in sizes}
    closer = {
        f"{title},\nwithout {' and '.join(TRIVIAL)}": [x for x in points if x.system not in TRIVIAL]
        for title, points in panels.items()
    }
    what = f"mean over {', '.join(results.corpora)}"
    return _draw(panels | closer, what, columns=sum(map(bool, panels.values())))


def draw_tang_accuracy_against_cpu(results: Results) -> Figure | None:
    """Draw a panel for each corpus. Hybrids cost what their models do, and are left out."""
    panels = {
        corpus: [one for one in _points(results, "all", [corpus]) if "+hybrid" not in one.system]
        for corpus in results.corpora
    }
    return _draw(panels, "all labels", columns=2)


def _points(results: Results, n: str, corpora: list[str]) -> list[_Point]:
    points = []
    for row in (row for row in results.rows if row.n == n):
        records = list(filter(None, map(row.first, corpora)))
        if len(records) == len(corpora):
            seconds = fmean(record.usage.cpu_seconds for record in records)
            accuracy = fmean(record.test.accuracy or 0.0 for record in records)
            points.append(_Point(row.system, results.name_of(row), seconds, accuracy))
    return points


def _draw(panels: dict[str, list[_Point]], what: str, columns: int) -> Figure | None:
    panels = {title: points for title, points in panels.items() if points}
    if not panels:
        return None
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(max(3.1 * columns, 4.5) + 2.6, max(3.2 * rows + 0.5, 4.6)))
    for place, (title, points) in enumerate(panels.items(), 1):
        panel = figure.add_subplot(rows, columns, place, title=title)
        _scatter(panel, points)
    figure.supxlabel("CPU seconds of training and decoding, without the steps that a corpus shares")
    figure.supylabel(f"test word accuracy (%), {what}")
    add_side_legend(figure)
    return figure


def _scatter(panel: Axes, points: list[_Point]) -> None:
    for point in points:
        style: dict[str, Any] = system_style(point.system) | {"linestyle": "", "markersize": 7}
        panel.plot(point.seconds, point.accuracy, label=point.name, **style)
    panel.set_xscale("log")
    seconds = [point.seconds for point in points]
    is_wide = max(seconds) > 50 * min(seconds)
    panel.xaxis.set_major_locator(LogLocator(subs=(1,) if is_wide else (1, 2, 3, 5)))
    panel.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    panel.xaxis.set_minor_formatter(NullFormatter())
    panel.margins(0.1)


def _labels(n: str) -> str:
    return f"{int(n):,}" if n.isdigit() else n

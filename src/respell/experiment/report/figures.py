"""The figures of a study, as SVG that is the same byte for byte on every run."""

import math
from collections.abc import Callable, Sequence
from io import StringIO
from itertools import chain
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from pandas import DataFrame

from respell.arrays import Doubles
from respell.evaluation.metrics import Calibration
from respell.experiment.report.frames import MEAN, select, spread, with_mean
from respell.experiment.report.makarov import figure_1_runs
from respell.experiment.report.overview import BEST_PUBLISHED, PAPERS_BEST, TOOLS, learning_curves
from respell.experiment.report.results import AUTHORS, CSMTISER, OURS, PUBLISHED, RIDGES, Results
from respell.experiment.report.tang import BPE_MODELS, SWEEP, best_on_dev
from respell.experiment.systems.registry import BEST_RELEASED

_STYLE: dict[str, Any] = {
    "svg.hashsalt": "respell",
    "svg.fonttype": "none",
    # An opaque background keeps the black text legible on a dark page.
    "savefig.facecolor": "white",
    "text.parse_math": False,
    "font.size": 10,
    "figure.labelsize": 10,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "axes.titlesize": 10,
    "axes.edgecolor": "0.4",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.columnspacing": 1.3,
    "legend.handletextpad": 0.5,
}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
VERMILION, SKY = "#d55e00", "#56b4e9"

# A family of systems has a colour, and each of its members a marker.
_FAMILIES: dict[str, tuple[str, ...]] = {
    BLUE: ("adaptive", "adaptive@no-dev", "adaptive@wordfreq", "adaptive@wordfreq-no-dev"),
    GREEN: ("hmm", "hmm+rerank", "hmm+direct+rerank", "att-rnn", "att-gru", "att-lstm"),
    VERMILION: ("rnn", "rnn+rerank", "rnn+direct+rerank", "noatt-rnn", "noatt-gru", "noatt-lstm"),
    PURPLE: ("direct", "transformer", "direct@joint"),
    SKY: BPE_MODELS,
    ORANGE: ("csmt-style", "norma-style"),
    "0.45": ("lookup", "identity"),
}
_TRIVIAL = ("identity", "lookup")
"""They lie so far below the others that they would squeeze them together."""
_MARKERS = "os^vDP"
_LINES = ("-", "--", ":")
_COLUMNS = 4
_LANGUAGES = {"de": "German", "en": "English", "es": "Spanish", "hu": "Hungarian"}
_LANGUAGES |= {"is": "Icelandic", "pt": "Portuguese", "sl": "Slovene", "sv": "Swedish"}
_THEIRS: dict[str, dict[str, Any]] = {
    BEST_PUBLISHED: {"color": "0.15", "marker": "s", "linestyle": "--"},
    TOOLS[CSMTISER]: {"color": ORANGE, "marker": "^"},
    TOOLS["norma"]: {"color": PURPLE, "marker": "v"},
}
_FIGURE_1 = {CSMTISER: (ORANGE, "^"), PAPERS_BEST: (GREEN, "s"), "adaptive": (BLUE, "o")}
_PERCENTAGES = np.arange(2.0, 101, 2)


class Drawing(NamedTuple):
    """A finished figure."""

    title: str
    svg: str


def build_figures(results: Results) -> dict[str, Drawing]:
    """Return a protocol's figures that have something to show, by the name of their files."""
    drawings = {}
    # Starting from the defaults keeps a user's matplotlibrc out of committed files.
    with matplotlib.style.context(_STYLE, after_reset=True):
        for name, (title, draw) in FIGURES[results.protocol].items():
            if figure := draw(results):
                text = StringIO()
                figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
                drawings[name] = Drawing(title, text.getvalue())
    return drawings


def leading_curves(results: Results) -> Figure | None:
    """Draw the system that is compared with the best published, or else our most accurate."""
    points, sizes = learning_curves(results), results.token_sizes
    rivalled = points[(points.origin == OURS) & (points.against != "")]
    if rivalled.empty:
        return None
    leading = list(select(rivalled, against=BEST_RELEASED).label.unique())
    leading = leading or [rivalled.groupby("label").accuracy.mean().idxmax()]
    looks: dict[str, dict[str, Any]] = {
        label: {"label": f"respell {label}", "color": (BLUE, GREEN)[number % 2], "marker": "o"}
        | {"zorder": 3, "linewidth": 2.2, "markersize": 5}
        for number, label in enumerate(leading)
    }
    for label in points.label[points.origin != OURS].unique():
        looks[label] = {"label": label, "linewidth": 1.2, "markersize": 4} | _THEIRS[label]
    figure, panels = _corpus_panels(results.corpora)
    for corpus, panel in panels.items():
        rows = select(points, corpus=corpus)
        curves = spread(rows, rows.accuracy, ["label"], sizes, "n").reindex(list(looks))
        for label, look in looks.items():
            panel.plot(curves.loc[label].to_numpy(), **look)
    _label_sizes(figure, sizes, "word accuracy on the test set (%)")
    _legend(figure, ncols=4 if len(panels) > 3 else 2)
    return figure


def all_curves(results: Results) -> Figure | None:
    """Draw each system's mean, and again more closely, without the two trivial systems."""
    means, sizes = select(learning_curves(results), origin=OURS, corpus=MEAN), results.token_sizes
    curves = spread(means, means.accuracy, ["label", "system"], sizes, "n").dropna(how="all")
    if curves.empty:
        return None
    figure = Figure(figsize=(11.5, 5.2))
    whole = figure.add_subplot(1, 2, 1, title="All systems")
    close = figure.add_subplot(1, 2, 2, title=f"Without {' and '.join(_TRIVIAL)}")
    for (label, system), values in zip(curves.index, curves.to_numpy(), strict=True):
        for panel in [whole] if system in _TRIVIAL else [whole, close]:
            panel.plot(values, label=label, linewidth=1.3, markersize=5, **_look(system))
    _label_sizes(figure, sizes, f"test word accuracy (%), mean over {', '.join(results.corpora)}")
    _side_legend(figure)
    return figure


def accuracy_against_cpu(results: Results) -> Figure | None:
    """Draw the means over the corpora for few labels and for many, and below that more closely."""
    sizes = [n for n in ("0", "1000", "5000") if n in results.sizes] or results.token_sizes[-3:]
    means = with_mean(results.ours, ["n", "system", "label"], results.corpora)
    means, whole, close = select(means, corpus=MEAN).dropna(subset="cpu_seconds"), {}, {}
    for n in sizes:
        title = f"{int(n):,} labelled tokens" if n.isdigit() else f"{n} labelled tokens"
        whole[title] = points = select(means, n=n)
        close[f"{title},\nwithout {' and '.join(_TRIVIAL)}"] = points[~points.system.isin(_TRIVIAL)]
    what, columns = f"mean over {', '.join(results.corpora)}", select(means, n=sizes).n.nunique()
    return _scatter(results, whole | close, what, columns)


def tang_accuracy_against_cpu(results: Results) -> Figure | None:
    """Draw a panel for each corpus. Hybrids cost what their models do, and are left out."""
    runs = select(results.ours, n="all").dropna(subset="cpu_seconds")
    runs = runs[~runs.system.str.endswith("+hybrid")]
    panels = {corpus: select(runs, corpus=corpus) for corpus in results.corpora}
    return _scatter(results, panels, "all labels", columns=2)


def _scatter(
    results: Results, panels: dict[str, DataFrame], what: str, columns: int
) -> Figure | None:
    if not (panels := {title: points for title, points in panels.items() if len(points)}):
        return None
    columns, rows = min(columns, len(panels)), math.ceil(len(panels) / columns)
    figure = Figure(figsize=(max(3.1 * columns, 4.5) + 2.6, max(3.2 * rows + 0.5, 4.6)))
    name = "label" if len(set(results.ours.modern) - {""}) > 1 else "system"
    for place, (title, points) in enumerate(panels.items(), 1):
        panel = figure.add_subplot(rows, columns, place, title=title)
        for _, point in points.iterrows():
            look: dict[str, Any] = _look(point.system) | {"linestyle": "", "markersize": 7}
            panel.plot(point.cpu_seconds, point.accuracy, label=point[name], **look)
        panel.set_xscale("log")
        is_wide = points.cpu_seconds.max() > 50 * points.cpu_seconds.min()
        panel.xaxis.set_major_locator(LogLocator(subs=(1,) if is_wide else (1, 2, 3, 5)))
        panel.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        panel.xaxis.set_minor_formatter(NullFormatter())
        panel.margins(0.1)
    figure.supxlabel("CPU seconds of training and decoding, without the steps that a corpus shares")
    figure.supylabel(f"test word accuracy (%), {what}")
    _side_legend(figure)
    return figure


def acceptance(results: Results) -> Figure | None:
    """Draw a curve for each n of the leading system, or else of the first with confidences."""
    runs = select(results.ours, n=results.token_sizes).dropna(subset="calibration")
    if runs.empty:
        return None
    label = [*select(runs, against=BEST_RELEASED).label, *runs.label][0]
    sizes = select(runs, label=label).groupby("n", sort=False).record
    figure, panels = _corpus_panels(results.corpora)
    for (n, records), shade in zip(sizes, np.linspace(0.88, 0, len(sizes)), strict=True):
        curves = {one.corpus: accepted_accuracy(one.calibration, _PERCENTAGES) for one in records}
        if MEAN in panels and len(curves) == len(results.corpora):
            curves[MEAN] = np.mean(list(curves.values()), axis=0)
        for name, curve in curves.items():
            colour = matplotlib.colormaps["plasma"](shade)
            panels[name].plot(_PERCENTAGES, curve, color=colour, label=n)
    for panel in panels.values():
        panel.set(xlim=(0, 100), xticks=range(0, 101, 25))
        panel.set_ylim(top=100.3)
        panel.grid(axis="x")
    figure.supxlabel("test tokens accepted, the most confident first (%)")
    figure.supylabel("accuracy of the accepted tokens (%)")
    _legend(figure, ncols=len(sizes), title=f"respell {label}, by the number of labelled tokens")
    return figure


def accepted_accuracy(calibration: Calibration, percentages: Doubles) -> Doubles:
    """Return the accuracy of the most confident tokens, taking those of one bin at random."""
    tokens, right = (np.cumsum([0, *reversed(counts)]) for counts in calibration[:2])
    accepted = percentages / 100 * tokens[-1]
    accuracies: Doubles = 100 * np.interp(accepted, tokens, right) / accepted
    return accuracies


def ambiguity(results: Results) -> Figure | None:
    """Draw a row of panels for each n. Dots, unlike bars, need no axis that starts at zero."""
    runs = figure_1_runs(results)
    if not runs.accuracy.count():
        return None
    names = [*results.corpora, MEAN] if len(results.corpora) > 1 else results.corpora
    figure, places = Figure(figsize=(10, 2.7 * runs.n.nunique() + 1)), np.arange(len(names))
    panels = figure.subplots(runs.n.nunique(), 2, sharey=True, squeeze=False).flat
    groups = runs.groupby(["n", "tokens"], sort=False)
    for panel, ((n, kind), rows) in zip(panels, groups, strict=True):
        panel.set_title(f"{str(kind).capitalize()} tokens, n = {n}")
        for place in places[::2]:
            panel.axvspan(place - 0.5, place + 0.5, color="0.96", linewidth=0, zorder=0)
        lines = spread(rows, rows.accuracy, ["system", "source"], names)
        for number, (system, source) in enumerate(lines.index):
            if (heights := lines.iloc[number]).count():
                colour, marker = _FIGURE_1[system]
                panel.plot(
                    places + 0.8 * ((number + 0.5) / len(lines) - 0.5),
                    heights.to_numpy(),
                    marker,
                    color=colour,
                    markeredgewidth=1.5,
                    markerfacecolor="white" if source == AUTHORS else colour,
                    label=f"{'cSMTiser' if system == CSMTISER else system}, {source}",
                )
        panel.set(xticks=places, xticklabels=names, xlim=(-0.5, len(names) - 0.5))
        panel.tick_params(axis="x", length=0)
    figure.supylabel("word accuracy on the test set (%)")
    _legend(figure, ncols=4)
    return figure


def bpe_sweep(results: Results) -> Figure | None:
    """Draw Table 11 of Tang et al., for each corpus that has a record of a BPE model."""
    runs = select(results.runs, n="all", system=SWEEP).dropna(subset="accuracy")
    if not (corpora := sorted(set(select(runs, origin=OURS, system=BPE_MODELS).corpus))):
        return None
    lines = spread(runs, runs.accuracy, ["origin", "corpus"], SWEEP, "system")
    curves = dict(zip(lines.index, lines.to_numpy(), strict=True))
    chosen = select(best_on_dev(results, BPE_MODELS), n="all").dropna(subset="accuracy")
    figure, panels = _corpus_panels(corpora, mean=False)
    for corpus, panel in panels.items():
        look: dict[str, Any] = {"color": BLUE, "linewidth": 2.2, "markersize": 5, "zorder": 3}
        panel.plot(curves[OURS, corpus], "o-", label="respell", **look)
        if len(best := select(chosen, corpus=corpus)):
            look = {"label": "the size chosen on dev", "fillstyle": "none", "markersize": 12}
            panel.plot(best.system.map(list(SWEEP).index), best.accuracy, "o", color=BLUE, **look)
        if (PUBLISHED, corpus) in curves:
            look = {"label": "published by Tang et al. (2018)", "linewidth": 1.2, "markersize": 4}
            panel.plot(curves[PUBLISHED, corpus], "s--", color="0.15", **look)
        if corpus == RIDGES:
            panel.set_title("German: RIDGES, not comparable")
        panel.set_xticks(range(len(SWEEP)), [_short(str(merges)) for merges in SWEEP.values()])
        panel.margins(0.08)
        panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    figure.supxlabel("BPE merges (0 is characters; steps not to scale)")
    figure.supylabel("test word accuracy (%)")
    _legend(figure, ncols=3)
    return figure


def _corpus_panels(corpora: Sequence[str], *, mean: bool = True) -> tuple[Figure, dict[str, Axes]]:
    """Return a titled panel for each corpus, by default after one for the mean of several."""
    titles = {MEAN: f"Mean of {len(corpora)} corpora"} if mean and len(corpora) > 1 else {}
    titles |= {corpus: _LANGUAGES.get(corpus, corpus) for corpus in corpora}
    columns, rows = min(len(titles), _COLUMNS), math.ceil(len(titles) / _COLUMNS)
    figure = Figure(figsize=(max(2.5 * columns, 7), 2.3 * rows + 1))
    panels = {}
    for place, (name, title) in enumerate(titles.items(), 1):
        panel = panels[name] = figure.add_subplot(rows, columns, place)
        panel.set_title(title, fontweight="bold" if name == MEAN else "normal")
        panel.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True))
    return figure, panels


def _label_sizes(figure: Figure, sizes: list[str], ylabel: str) -> None:
    for panel in figure.axes:
        panel.set_xticks(range(len(sizes)), map(_short, sizes))
        panel.set_xlim(-0.3, len(sizes) - 0.7)
    figure.supxlabel("labelled tokens (steps not to scale)")
    figure.supylabel(ylabel)


def _short(n: str) -> str:
    return f"{int(n) / 1000:g}k" if n.isdigit() and int(n) >= 1000 else n


def _legend(figure: Figure, **options: Any) -> None:
    """Name each line of all panels once, above them."""
    lines = {str(line.get_label()): line for panel in figure.axes for line in panel.lines}
    figure.legend(lines.values(), lines, loc="outside upper center", **options)


def _side_legend(figure: Figure) -> None:
    """Name the systems of all panels beside them, family by family."""
    lines = {str(line.get_label()): line for panel in figure.axes for line in panel.lines}
    places = {system: place for place, system in enumerate(chain(*_FAMILIES.values()))}
    labels = sorted(lines, key=lambda label: places.get(label.partition(" ")[0], len(places)))
    figure.legend([lines[label] for label in labels], labels, loc="outside right center")


def _look(system: str) -> dict[str, Any]:
    """Return the look that a system has in every figure of all systems."""
    for colour, family in _FAMILIES.items():
        if system in family:
            member = family.index(system)
            return {"color": colour, "marker": _MARKERS[member], "linestyle": _LINES[member % 3]}
    return {"color": "black", "marker": "x"}


FIGURES: dict[str, dict[str, tuple[str, Callable[[Results], Figure | None]]]] = {
    "makarov": {
        "learning-curves": ("Learning curves, beside the published systems", leading_curves),
        "all-learning-curves": ("Learning curves of all systems", all_curves),
        "accuracy-against-cpu": ("Accuracy against CPU time", accuracy_against_cpu),
        "acceptance": ("Accuracy of the most confident tokens", acceptance),
        "makarov-figure-1": ("Figure 1 of Makarov & Clematide: accuracy by ambiguity", ambiguity),
    },
    "tang": {
        "tang-bpe-sweep": ("Accuracy by the number of BPE merges", bpe_sweep),
        "tang-accuracy-against-cpu": (
            "Accuracy against CPU time, under Tang et al.'s protocol",
            tang_accuracy_against_cpu,
        ),
    },
    "review": {},
    "default": {},
}
"""By protocol and by the name of its file: each figure's title, and what draws it."""

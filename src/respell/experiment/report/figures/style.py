"""The look that the figures share."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from respell.experiment.report.curves import MEAN
from respell.models.nmt.settings import BPE_SIZES

STYLE: dict[str, Any] = {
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
    PURPLE: ("direct", "transformer"),
    SKY: tuple(f"bpe-{size}" for size in BPE_SIZES),
    ORANGE: ("csmt-style", "norma-style"),
    "0.45": ("lookup", "identity"),
}
TRIVIAL = ("identity", "lookup")
"""They lie so far below the others that they would squeeze them together."""
_MARKERS = "os^vDP"
_LINES = ("-", "--", ":")
_COLUMNS = 4
_LANGUAGES = {
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "hu": "Hungarian",
    "is": "Icelandic",
    "pt": "Portuguese",
    "sl": "Slovene",
    "sv": "Swedish",
}


def corpus_panels(corpora: Sequence[str], *, mean: bool = True) -> tuple[Figure, dict[str, Axes]]:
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


def add_legend(figure: Figure, columns: int, title: str | None = None) -> None:
    """Name each labelled line of all panels once, above them."""
    named = _named_lines(figure)
    figure.legend(named.values(), named, loc="outside upper center", ncols=columns, title=title)


def add_side_legend(figure: Figure) -> None:
    """Name the systems of all panels beside them, family by family."""
    order = [system for family in _FAMILIES.values() for system in family]
    lines = _named_lines(figure)

    def place(label: str) -> int:
        system = label.partition(" ")[0]
        return order.index(system) if system in order else len(order)

    labels = sorted(lines, key=place)
    figure.legend([lines[label] for label in labels], labels, loc="outside right center")


def system_style(system: str) -> dict[str, Any]:
    """Return the look that a system has in every figure of all systems."""
    for colour, family in _FAMILIES.items():
        if system in family:
            member = family.index(system)
            return {"color": colour, "marker": _MARKERS[member], "linestyle": _LINES[member % 3]}
    return {"color": "black", "marker": "x"}


def _named_lines(figure: Figure) -> dict[str, Line2D]:
    lines = {str(line.get_label()): line for panel in figure.axes for line in panel.lines}
    return {label: line for label, line in lines.items() if not label.startswith("_")}

"""The figures of a study, as SVG that is the same byte for byte on every run."""

from collections.abc import Callable
from io import StringIO
from typing import NamedTuple

import matplotlib.style
from matplotlib.figure import Figure

from respell.experiment.report.figures import acceptance, ambiguity, bpe, cost, learning
from respell.experiment.report.figures.style import STYLE
from respell.experiment.report.results import Results

FIGURES: dict[str, dict[str, tuple[str, Callable[[Results], Figure | None]]]] = {
    "makarov": {
        "learning-curves": (
            "Learning curves, beside the published systems",
            learning.draw_learning_curves,
        ),
        "all-learning-curves": (
            "Learning curves of all systems",
            learning.draw_all_learning_curves,
        ),
        "accuracy-against-cpu": ("Accuracy against CPU time", cost.draw_accuracy_against_cpu),
        "acceptance": ("Accuracy of the most confident tokens", acceptance.draw_acceptance),
        "makarov-figure-1": (
            "Figure 1 of Makarov & Clematide: ambiguous and unambiguous tokens",
            ambiguity.draw_ambiguity,
        ),
    },
    "tang": {
        "tang-bpe-sweep": ("Accuracy by the number of BPE merges", bpe.draw_bpe_sweep),
        "tang-accuracy-against-cpu": (
            "Accuracy against CPU time, under Tang et al.'s protocol",
            cost.draw_tang_accuracy_against_cpu,
        ),
    },
}
"""By protocol and by the name of its file: each figure's title, and what draws it."""


class Drawing(NamedTuple):
    """A finished figure."""

    title: str
    svg: str


def build_figures(results: Results) -> dict[str, Drawing]:
    """Return a protocol's figures that have something to show, by the name of their files."""
    drawings = {}
    # Starting from the defaults keeps a user's matplotlibrc out of committed files.
    with matplotlib.style.context(STYLE, after_reset=True):
        for name, (title, draw) in FIGURES.get(results.protocol, {}).items():
            if figure := draw(results):
                text = StringIO()
                figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
                drawings[name] = Drawing(title, text.getvalue())
    return drawings

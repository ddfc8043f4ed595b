"""The figures of a study, as SVG that is the same byte for byte on every run."""

from io import StringIO

import matplotlib.style

from respell.experiment.report.figures.acceptance import draw_acceptance
from respell.experiment.report.figures.ambiguity import draw_ambiguity
from respell.experiment.report.figures.bpe import draw_bpe_sweep
from respell.experiment.report.figures.learning import draw_learning_curves
from respell.experiment.report.figures.style import STYLE
from respell.experiment.report.results import Results

FIGURES = {
    "learning-curves": draw_learning_curves,
    "acceptance": draw_acceptance,
    "makarov-figure-1": draw_ambiguity,
}
TANG_FIGURES = {"tang-bpe-sweep": draw_bpe_sweep}
_FIGURES_UNDER = {"makarov": FIGURES, "tang": TANG_FIGURES}


def build_figures(results: Results) -> dict[str, str]:
    """Return a protocol's figures that have something to show, by the name of their files."""
    drawings = {}
    # Starting from the defaults keeps a user's matplotlibrc out of committed files.
    with matplotlib.style.context(STYLE, after_reset=True):
        for name, draw in _FIGURES_UNDER.get(results.protocol, {}).items():
            if figure := draw(results):
                text = StringIO()
                figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
                drawings[name] = text.getvalue()
    return drawings

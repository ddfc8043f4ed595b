"""The pages of `snakemake --report`: a study's tables and figures, sorted for a reader."""

from pathlib import Path
from typing import NamedTuple

from respell.experiment.config import PROTOCOLS, Study
from respell.experiment.costs import estimate
from respell.experiment.plan import RESULTS, Plan
from respell.experiment.report.figures import build_figures
from respell.experiment.report.results import Results
from respell.experiment.report.writing import build_tables
from respell.files import atomic_folder

_CHAPTERS = {
    "makarov": "Makarov & Clematide",
    "tang": "Tang et al.",
    "review": "Reviewing words",
    "default": "Language packs",
}
_OVERVIEW = ("summary", "learning-curves", "all-learning-curves")
_RUN_TIMES = ("cpu-seconds", "tang-cost", "accuracy-against-cpu", "tang-accuracy-against-cpu")
_CORES = 32


class Page(NamedTuple):
    """A file, and where the report lists it."""

    path: Path
    chapter: str
    title: str


def write_pages(name: str, study: Study, root: Path = RESULTS) -> list[Page]:
    """Write the pages under `work/report/`, from the records alone."""
    contents = []
    for protocol in PROTOCOLS:
        results = Results(name, study, protocol, root)
        for stem, (title, drawing) in build_figures(results).items():
            contents.append((f"{stem}.svg", _chapter(stem, protocol), title, drawing))
        for stem, table in build_tables(results).items():
            contents.append((f"{stem}.html", _chapter(stem, protocol), table.title, table.html()))
    steps = estimate(name, Plan(name, study, root=root).records, _CORES)
    contents.append(("estimate.html", "Run times", steps.title, steps.html()))

    folder = Path("work/report", name)
    with atomic_folder(folder) as draft:
        for file, _, _, content in contents:
            (draft / file).write_text(content, encoding="utf-8")
    return [Page(folder / file, chapter, title) for file, chapter, title, _ in contents]


def _chapter(stem: str, protocol: str) -> str:
    if stem in _OVERVIEW:
        return "At a glance"
    return "Run times" if stem in _RUN_TIMES else _CHAPTERS[protocol]

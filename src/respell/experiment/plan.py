"""From the studies in `params.yaml` to the steps that compute their records.

Committed results are kept safe: trials write elsewhere, and only `prune` removes a record.
"""

import hashlib
from collections.abc import Container, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from respell.errors import RespellError
from respell.experiment.catalog import Catalog
from respell.experiment.config import PARAMS_FILE, Cell, Study, check_names, parse_studies
from respell.experiment.sheets import ReleasedFile, Source, read_sheet
from respell.experiment.step import Step, with_ancestors
from respell.experiment.steps.data import Retrieve
from respell.experiment.steps.scoring import (
    DescribeCorpus,
    DescribeRawCorpus,
    MeasureCoverage,
    ScoreCell,
    ScoreDefaultCell,
    ScoreReleased,
    ScoreTangCell,
)
from respell.experiment.systems.adaptive import plan_ranker
from respell.experiment.systems.registry import SYSTEMS_UNDER
from respell.files import atomic_copy, atomic_write

RESULTS = Path("results")
TRIALS = RESULTS / "trials"
"""Holds the results of runs whose params are not those of `params.yaml`. Git ignores it."""
PARAMS_VARIABLE = "RESPELL_PARAMS"
"""Hands jobs the params that their workflow started with, `--config` included, as JSON."""
TRIALS_VARIABLE = "RESPELL_TRIALS"
"""Tells jobs which studies of those params are trials, with spaces between their names."""
KEEP_VARIABLE = "RESPELL_KEEP_OTHER_MODERN"
"""If set, a cell is not computed anew just because its record is of another modern corpus."""


class Plan:
    """The records that one study consists of."""

    def __init__(
        self, name: str, study: Study, collection: str | None = None, root: Path = RESULTS
    ) -> None:
        """Put the study's files under `root`, which for a trial is not `RESULTS`."""
        self.root, self.folder = root, root / name
        self._catalog = catalog = Catalog(study, collection)
        cells = study.cells()
        check_names(f"{name}.grid.corpora", (cell.corpus for cell in cells), catalog.corpora)
        check_names(f"{name}.resplits", (one.corpus for one in study.resplits), catalog.corpora)
        for cell in cells:
            _check_system(f"{name}.grid.systems", cell)
            _check_size(f"{name}.grid.n", cell, study)
        check_names(f"{name}.coverage", study.coverage, catalog.corpora)
        learned_from = study.adaptive.conditions.corpora
        check_names(f"{name}.adaptive.drills.corpora", learned_from, catalog.corpora)
        check_names(f"{name}.modern.collections", study.modern.collections, catalog.collections)

        self.cells = [self._score(cell) for cell in cells]
        self.coverage = [self._measure_coverage(corpus) for corpus in study.coverage]
        corpora = dict.fromkeys(cell.corpus for cell in study.under("makarov").cells())
        self.descriptions = [
            DescribeCorpus(corpus, self.folder / "descriptions", catalog.corpus(corpus))
            for corpus in corpora
        ]
        sizes = dict.fromkeys((cell.corpus, cell.n) for cell in study.under("tang").cells())
        self.raw_descriptions = [self._describe_raw(corpus, n) for corpus, n in sizes]
        released = read_sheet(ReleasedFile)
        self.released = [
            self._score_released(corpus, rows)
            for corpus in corpora
            if (rows := [row for row in released if row.corpus == corpus])
        ]
        self.records: list[Step] = [
            *self.cells,
            *self.coverage,
            *self.descriptions,
            *self.raw_descriptions,
            *self.released,
        ]
        self.ranker = plan_ranker(catalog)
        """The general weights from all languages. The benchmark's are the package's."""

    def committed(self, record: Step) -> Path:
        """Return where a record is if the same cell, with the same key, was run outside a trial."""
        return RESULTS / record.product.relative_to(self.root)

    def _score(self, cell: Cell) -> ScoreCell:
        predictions = SYSTEMS_UNDER[cell.protocol][cell.system].plan(self._catalog, cell)
        score = {"tang": ScoreTangCell, "default": ScoreDefaultCell}.get(cell.protocol, ScoreCell)
        return score(cell.label, self.folder / "records" / cell.protocol, cell, predictions)

    def _describe_raw(self, corpus: str, n: str) -> DescribeRawCorpus:
        raw = self._catalog.raw_corpus(corpus, n)
        return DescribeRawCorpus(f"{corpus}-raw-n{n}", self.folder / "descriptions", corpus, n, raw)

    def _measure_coverage(self, corpus: str) -> MeasureCoverage:
        models = tuple(self._catalog.ngrams(corpus, order) for order in (2, 3))
        candidates = self._catalog.candidates(corpus)
        return MeasureCoverage(corpus, self.folder / "coverage", candidates, models)

    def _score_released(self, corpus: str, rows: list[ReleasedFile]) -> ScoreReleased:
        files = Retrieve(f"released-{corpus}", tuple(Source(row.path, row.sha256) for row in rows))
        runs = tuple((row.system, row.n) for row in rows)
        return ScoreReleased(
            corpus, self.root / "released", self._catalog.corpus(corpus), files, runs
        )


def _check_system(place: str, cell: Cell) -> None:
    owners = [protocol for protocol, systems in SYSTEMS_UNDER.items() if cell.system in systems]
    if owners and cell.protocol not in owners:
        raise RespellError(
            f"{place}: the {cell.protocol} protocol has no system {cell.system}",
            path=PARAMS_FILE,
            fix=f"Name it in a block with `protocol: {owners[0]}`.",
        )
    check_names(place, [cell.system], SYSTEMS_UNDER[cell.protocol])


def _check_size(place: str, cell: Cell, study: Study) -> None:
    if cell.protocol == "tang":
        sizes = study.tang_sizes(cell.corpus)
        allowed = cell.n in sizes
        fix = f"Valid here: {', '.join(sizes)}. Further sizes are defined under `resplits`."
    elif cell.protocol == "review":
        allowed = cell.n.isdigit() and (cell.system == "random" or int(cell.n) <= study.sheet_words)
        fix = f"Name a number of tokens, or of at most {study.sheet_words:,} words."
    elif cell.protocol == "default":
        allowed, fix = cell.n.isdigit(), "Name a number of labelled tokens, or of reviewed words."
    else:
        allowed = not cell.n.startswith("all+")
        fix = "Name a resplit in a block with `protocol: tang`."
    if not allowed:
        cause = f"{place}: the {cell.protocol} protocol has no n = {cell.n} for {cell.corpus}"
        raise RespellError(cause, path=PARAMS_FILE, fix=fix)


def root_of(study: Study, *, trial: bool) -> Path:
    """Return the folder under which a study's results go. A trial's is named by its params."""
    if not trial:
        return RESULTS
    return TRIALS / hashlib.sha256(study.model_dump_json().encode()).hexdigest()[:8]


class Pipeline:
    """All studies, and their steps."""

    def __init__(self, params: Mapping[str, Any], trials: Container[str] = ()) -> None:
        self.studies = parse_studies(params)
        self.plans = {
            name: Plan(name, study, root=root_of(study, trial=name in trials))
            for name, study in self.studies.items()
        }
        # One walk for each study: two studies may have a record's job in common, but not its file.
        ends = ([*plan.records, plan.ranker] for plan in self.plans.values())
        steps = list(chain.from_iterable(map(with_ancestors, ends)))
        self.by_job = {step.job: step for step in steps}
        self.by_product = {step.product: step for step in steps}

    def records(self, study: str) -> list[Step]:
        """Return the steps that write a study's records."""
        check_names("studies", [study], self.plans)
        return self.plans[study].records

    def missing(self, study: str, *, keep_other_modern: bool = False) -> list[Step]:
        """Return those that have not run, in this trial or outside it.

        With `keep_other_modern`, a current record will do even if it was made with another modern
        corpus than this machine would use.
        """
        alike, plan = [self.records(study)], self.plans[study]
        if keep_other_modern:
            settings = self.studies[study]
            collections = settings.modern.collections
            alike += [Plan(study, settings, name, plan.root).records for name in collections]
        return [
            steps[0]
            for steps in zip(*alike, strict=True)
            if not any(step.product.exists() or plan.committed(step).exists() for step in steps)
        ]


_FOLDERS_OF_RECORDS = ("records/*", "coverage", "descriptions")


def find_trials(params: Mapping[str, Any], committed: Mapping[str, Any]) -> list[str]:
    """Return the studies whose settings are not the committed ones, however they are spelled."""
    studies, originals = parse_studies(params), parse_studies(committed)
    return [name for name, study in studies.items() if study != originals.get(name)]


def complete_trial(name: str, study: Study, root: Path) -> None:
    """Give a trial's folder its params, and a copy of each committed record that it shares."""
    if root == RESULTS:
        return
    with atomic_write(root / "params.yaml") as file:
        yaml.safe_dump({name: study.model_dump(mode="json")}, file, sort_keys=False)
    for collection in study.modern.collections:
        plan = Plan(name, study, collection, root)
        for record in plan.records:
            if plan.committed(record).exists() and not record.product.exists():
                atomic_copy(plan.committed(record), record.product)


def stale_records(studies: Mapping[str, Study]) -> list[Path]:
    """Return the records that no study would show, with any of its modern collections."""
    current = {
        record.product
        for name, study in studies.items()
        for collection in study.modern.collections
        for record in Plan(name, study, collection).records
    }
    folders = ["released", *(f"{name}/{kind}" for name in studies for kind in _FOLDERS_OF_RECORDS)]
    stored = {path for folder in folders for path in RESULTS.glob(f"{folder}/*.json")}
    return sorted(stored - current)

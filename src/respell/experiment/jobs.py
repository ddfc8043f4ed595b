"""What the rules need to know: the records to compute, and each job's step, turn and resources.

It also lets the same command go on after a run was killed.
"""

import fcntl
import os
import shutil
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from respell.errors import RespellError
from respell.experiment.catalog import Catalog
from respell.experiment.config import Study, parse_studies
from respell.experiment.corpora import Corpus, read_corpora
from respell.experiment.costs import Costs, Request
from respell.experiment.documents import Collection, plan_collections
from respell.experiment.machine import torch_has_cuda
from respell.experiment.plan import KEEP_VARIABLE, Pipeline, Plan, root_of
from respell.experiment.step import Step, with_ancestors
from respell.experiment.steps.packs import plan_shipped
from respell.experiment.steps.scoring import DescribeRawCorpus, ScoreCell

# Snakemake refuses a name of one letter, so n is called `labels` here.
_SELECTORS = ("protocol", "language", "corpus", "system", "labels", "seed")
_START_AGAIN = "If the params, the data or the code changed during the run, start it again."


class Selection:
    """A part of a study's grid, as in `--config corpus=de,sl system=hmm labels=1000`."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._wanted = {
            name: list(map(str, value)) if isinstance(value, list) else str(value).split(",")
            for name, value in config.items()
            if name in _SELECTORS and not isinstance(value, Mapping)
        }
        self.params = {name: value for name, value in config.items() if name not in self._wanted}
        """The rest of the config, which is the studies."""
        for name, value in self.params.items():
            if not isinstance(value, Mapping):
                fix = f"Cells are selected by: {', '.join(_SELECTORS)}."
                raise RespellError(f"{name} is not a study, and selects no cells", fix=fix)

    def among(self, records: list[Step]) -> list[Step]:
        """Return the chosen records. Those that describe a corpus go with its name or language."""
        if not self._wanted:
            return records
        corpora = read_corpora()
        chosen = [(record, _coordinates(record, corpora)) for record in records]
        for name in sorted(self._wanted, key=_SELECTORS.index):
            there = dict.fromkeys(place[name] for _, place in chosen if name in place)
            if unknown := [value for value in self._wanted[name] if value not in there]:
                asked = " ".join(f"{key}={','.join(one)}" for key, one in self._wanted.items())
                raise RespellError(
                    f"{asked}: the study's grid has no such cell with {name}={unknown[0]}",
                    fix=f"Valid here: {', '.join(there) or 'none'}. For a cell outside the grid, "
                    "run a trial: see docs/research/params.md.",
                )
            chosen = [entry for entry in chosen if entry[1].get(name) in self._wanted[name]]
        return [record for record, _ in chosen]


def _coordinates(record: Step, corpora: Mapping[str, Corpus]) -> dict[str, str]:
    if isinstance(record, ScoreCell):
        place = {name: str(value) for name, value in record.cell._asdict().items()}
        place["labels"] = place.pop("n")
    else:
        place = {"corpus": record.name if isinstance(record, DescribeRawCorpus) else record.label}
    return place | {"language": corpora[place["corpus"]].language}


class Jobs:
    """The jobs of all studies and of a user's documents."""

    def __init__(self, params: Mapping[str, Any], trials: Container[str] = ()) -> None:
        self.pipeline = Pipeline(params, trials)
        self._records = [step for plan in self.pipeline.plans.values() for step in plan.records]

    def records(self, study: str, selection: Selection, *, only_missing: bool) -> list[str]:
        """Return the files of the selected records of a study."""
        paths = [step.product for step in selection.among(self.pipeline.records(study))]
        if only_missing:
            steps = self.pipeline.missing(study, keep_other_modern=bool(os.getenv(KEEP_VARIABLE)))
            missing = {step.product for step in steps}
            paths = [path for path in paths if path in missing]
        return list(map(str, paths))

    def shards(self, *, only_missing: bool) -> list[str]:
        """Return the files that show that each shard of a user's documents is normalized."""
        if not self._collections:
            fix = "Add a row with a path under `documents`: see docs/research/clusters.md."
            raise RespellError("no row has documents to normalize", path=Corpus.sheet, fix=fix)
        paths = (shard.product for one in self._collections for shard in one.shards)
        return [str(path) for path in paths if not (only_missing and path.exists())]

    def shipped(self) -> dict[str, list[Step]]:
        """Return the steps whose products the package ships for its languages."""
        return plan_shipped(Catalog(self.pipeline.studies["benchmark"]))

    def step(self, products: Sequence[Path]) -> Step:
        """Return the step that writes one of some files, which all hold the same key."""
        for product in products:
            if step := self.pipeline.by_product.get(product):
                return step
        for product in products:
            if step := self._document_steps.get(product) or self._pack_steps.get(product):
                return step
        raise RespellError("no step writes a file with these wildcards", fix=_START_AGAIN)

    def priority(self, step: Step) -> int:
        """Return a number that is the higher, the cheaper a record that waits for the step is.

        So a run that is cut short has finished as many cells as it could, and has scored them.
        """
        return -self._turns.get(step.job, 0)

    def request(self, step: Step, attempt: int) -> Request:
        """Return a job's resources. No GPU is asked for that PyTorch could not use."""
        request = self._costs.request(step, attempt)
        return request if request.gpus and torch_has_cuda() else request._replace(gpus=0)

    def move_flat_folders(self) -> None:
        """Move what earlier releases left in `work/METHOD/NAME-KEY/`, so that it is not redone."""
        for folder in sorted(Path("work").glob(f"*/*-{'[0-9a-f]' * 12}")):
            for step in self._by_key.get(folder.name[-12:], []):
                if step.method == folder.parent.name and not step.folder.exists():
                    step.folder.parent.mkdir(parents=True, exist_ok=True)
                    folder.rename(step.folder)
                    break

    @cached_property
    def _by_key(self) -> dict[str, list[Step]]:
        steps: dict[str, list[Step]] = {}
        for step in self.pipeline.by_job.values():
            steps.setdefault(step.key, []).append(step)
        return steps

    @cached_property
    def _costs(self) -> Costs:
        return Costs(self._records)

    @cached_property
    def _turns(self) -> dict[str, int]:
        waiting = (record for record in self._records if not record.product.exists())
        turns: dict[str, int] = {}
        for turn, record in enumerate(self._costs.cheapest_first(waiting)):
            for step in with_ancestors([record]):
                turns.setdefault(step.job, turn)
        return turns

    @cached_property
    def _collections(self) -> list[Collection]:
        """Planned on demand: a study must not wait for a large collection to be listed."""
        return plan_collections()

    @cached_property
    def _pack_steps(self) -> dict[Path, Step]:
        return {step.product: step for step in _steps_of_packs(self.pipeline.studies)}

    @cached_property
    def _document_steps(self) -> dict[Path, Step]:
        return {step.product: step for step in _steps_of(self._collections)}


def find_step(params: Mapping[str, Any], product: Path, trials: Container[str] = ()) -> Step:
    """Return the step that writes a file. Each job starts here, so it plans as little as it can."""
    for step in _likely_steps_first(parse_studies(params), trials, str(product)):
        if step.product == product:
            return step
    raise RespellError("no step writes this file", path=product, fix=_START_AGAIN)


def _likely_steps_first(
    studies: Mapping[str, Study], trials: Container[str], path: str
) -> Iterator[Step]:
    for narrow in (True, False):
        for name, study in studies.items():
            root = root_of(study, trial=name in trials)
            plan = Plan(name, _with_corpora_in(path, study) if narrow else study, root=root)
            yield from with_ancestors([plan.ranker, *plan.records])
    yield from _steps_of(plan_collections())
    yield from _steps_of_packs(studies)


def _steps_of_packs(studies: Mapping[str, Study]) -> Iterator[Step]:
    if "benchmark" in studies:
        yield from with_ancestors([*chain(*plan_shipped(Catalog(studies["benchmark"])).values())])


def _with_corpora_in(path: str, study: Study) -> Study:
    grid = [
        block.model_copy(update={"corpora": [one for one in block.corpora if f"/{one}" in path]})
        for block in study.grid
    ]
    return study.model_copy(update={"grid": grid})


def _steps_of(collections: list[Collection]) -> Iterator[Step]:
    return with_ancestors([shard for collection in collections for shard in collection.shards])


_SNAKEMAKE = Path(".snakemake")
_FOLDERS_WITH_DRAFTS = ("work/**", "results/**", "normalized/*/**")


def live_run(*, clear_up: bool, when_alone: Callable[[], None] = lambda: None) -> ExitStack:
    """Count as a live run until the result is closed. Without another one, `clear_up` after them.

    Snakemake's locks are files, which outlive a killed run. The kernel's lock does not, and so it
    tells whether those files still stand for anyone. `when_alone` is a part of clearing up.
    """
    stack = ExitStack()
    # In a read-only folder, or on a file system without locks, nothing can be told.
    with suppress(OSError):
        _SNAKEMAKE.mkdir(exist_ok=True)
        presence = stack.enter_context((_SNAKEMAKE / "live-runs").open("a+"))
        if clear_up:
            with suppress(BlockingIOError):
                fcntl.flock(presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove_leftovers()
                when_alone()
        fcntl.flock(presence, fcntl.LOCK_SH)
    return stack


def _remove_leftovers() -> None:
    for lock in _SNAKEMAKE.glob("locks/*.lock"):
        lock.unlink(missing_ok=True)
    for folder in _FOLDERS_WITH_DRAFTS:
        for draft in list(Path().glob(f"{folder}/.*.partial")):
            shutil.rmtree(draft, ignore_errors=True)

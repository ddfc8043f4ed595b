"""What a rule needs to know about a job: its inputs, its turn and its resources."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from respell.errors import RespellError
from respell.experiment.corpora import Corpus
from respell.experiment.documents import Collection, plan_collections
from respell.experiment.machine import torch_has_cuda
from respell.experiment.plan import KEEP_VARIABLE, Pipeline
from respell.experiment.running.costs import Costs, Request, missing_steps
from respell.experiment.step import Step, with_ancestors

_START_AGAIN = "If the params, the data or the code changed during the run, start it again."


class Jobs:
    """The jobs of all studies and of a user's documents, by the value of the `job` wildcard."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.pipeline = Pipeline(params)
        self._records = [step for plan in self.pipeline.plans.values() for step in plan.records]

    def records(self, study: str, *, only_missing: bool) -> list[str]:
        """Return the files of a study's records.

        A record that exists must stay out of the DAG: Snakemake would compute it again whenever
        another cell has a shared step rebuilt.
        """
        if only_missing:
            steps = self.pipeline.missing(study, keep_other_modern=bool(os.getenv(KEEP_VARIABLE)))
        else:
            steps = self.pipeline.records(study)
        return [str(step.product) for step in steps]

    def shards(self, *, only_missing: bool) -> list[str]:
        """Return the files that show that each shard of a user's documents is normalized."""
        if not self._collections:
            fix = "Add a row with a file or a folder under `documents`: see docs/collections.md."
            raise RespellError("no row has documents to normalize", path=Corpus.sheet, fix=fix)
        paths = (shard.product for one in self._collections for shard in one.shards)
        return [str(path) for path in paths if not (only_missing and path.exists())]

    def inputs(self, job: str, *, direct: bool = False) -> list[str]:
        """Return the files that a job waits for.

        A step may also read what the steps before it read, so those come too if they are missing,
        unless only the `direct` inputs are asked for.
        """
        needs = self._step(job).needs
        steps = [*needs, *([] if direct else missing_steps(needs))]
        return list(dict.fromkeys(str(step.product) for step in steps))

    def priority(self, job: str) -> int:
        """Return a number that is the higher, the cheaper a record that waits for the job is.

        So a run that is cut short has finished as many cells as it could, and has scored them.
        """
        return -self._turns.get(job, 0)

    def request(self, job: str, attempt: int) -> Request:
        """Return a job's resources. No GPU is asked for that PyTorch could not use."""
        request = self._costs.request(self._step(job), attempt)
        return request if request.gpus and torch_has_cuda() else request._replace(gpus=0)

    def _step(self, job: str) -> Step:
        if step := self.pipeline.by_job.get(job) or self._document_steps.get(job):
            return step
        raise RespellError(f"no step has the job {job}", fix=_START_AGAIN)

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
    def _document_steps(self) -> dict[str, Step]:
        return {step.job: step for step in _steps_of(self._collections)}


def find_step(params: Mapping[str, Any], product: Path) -> Step:
    """Return the step that writes a file. Each job starts here, so it plans as little as it can."""
    for name, study in params.items():
        if step := Pipeline({name: study}).by_product.get(product):
            return step
    for step in _steps_of(plan_collections()):
        if step.product == product:
            return step
    raise RespellError("no step writes this file", path=product, fix=_START_AGAIN)


def _steps_of(collections: list[Collection]) -> Iterator[Step]:
    return with_ancestors([shard for collection in collections for shard in collection.shards])

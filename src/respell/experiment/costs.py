"""What a job takes in time, memory and disk, and what a study takes on a machine of some size."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import NonNegativeFloat, PositiveInt

from respell.errors import RespellError
from respell.experiment.records import Record
from respell.experiment.report.layout import Table
from respell.experiment.sheets import SheetRow, read_sheet
from respell.experiment.step import Step, with_ancestors
from respell.experiment.steps.modern import ExtractWikipedia, PrepareModern, TrainLstm
from respell.experiment.steps.predict import Train
from respell.experiment.steps.scoring import ScoreCell
from respell.experiment.systems.papers import TrainChannel, TrainNmt

# A request leaves room for a slower node and a larger corpus, and for compiling the kernels.
_TIME_MARGIN, _STARTING_MINUTES, _MEMORY_MARGIN, _LEAST_MEMORY_MB = 3, 10, 1.5, 500
LONGEST_MINUTES = 48 * 60
"""Few clusters allow more."""


class StepCost(SheetRow, frozen=True):
    """The cost of one job of a step, at the sizes of the `benchmark` or of the `paper` study."""

    sheet = Path("workflow/costs.tsv")
    size: Literal["benchmark", "paper"]
    step: str
    mean_seconds: NonNegativeFloat
    longest_seconds: NonNegativeFloat
    memory_mb: PositiveInt
    disk_mb: NonNegativeFloat
    gpu: bool = False
    """Whether the job is worth a GPU. Its seconds are those of one core all the same."""


class Request(NamedTuple):
    """What a job asks the scheduler for."""

    memory_mb: int
    minutes: int
    gpus: int


class Costs:
    """Estimates for any step. A cell that was once recorded is expected to cost the same again."""

    def __init__(self, records: Iterable[Step]) -> None:
        self._rows = {(row.size, row.step): row for row in read_sheet(StepCost)}
        self._cells = [step for step in records if isinstance(step, ScoreCell)]

    @cached_property
    def _recorded(self) -> dict[str, float]:
        return _recorded_seconds(self._cells)

    def row(self, step: Step) -> StepCost:
        """Return the sheet's row for a step of this size."""
        large = self._rows.get(("paper", step.method))
        if large and any(map(_has_published_size, with_ancestors([step]))):
            return large
        if row := self._rows.get(("benchmark", step.method)):
            return row
        fix = "Add one with the size `benchmark`. A job's log ends with what it took."
        raise RespellError(f"the step {step.method} has no row", path=StepCost.sheet, fix=fix)

    def seconds(self, step: Step) -> float:
        """Return the CPU time of a step alone. A record's time includes the training before it."""
        row = self.row(step)
        if step.job not in self._recorded:
            return row.mean_seconds
        earlier = step.earlier_training if isinstance(step, Train) else ()
        own = self._recorded[step.job] - sum(map(self.seconds, earlier))
        return own if own > 0 else row.mean_seconds

    def longest_seconds(self, step: Step) -> float:
        """Return the time of a step that has a record, and else that of the longest of its kind."""
        return self.seconds(step) if step.job in self._recorded else self.row(step).longest_seconds

    def seconds_left(self, record: Step) -> float:
        """Return the CPU time of all jobs that a record still waits for, its own included."""
        return sum(map(self.seconds, missing_steps([record])))

    def cheapest_first(self, records: Iterable[Step]) -> list[Step]:
        """Order records by the time that each would take if it came first."""
        return sorted(records, key=self.seconds_left)

    def request(self, step: Step, attempt: int = 1) -> Request:
        """Return the most that was measured, with a margin. Each retry doubles it."""
        row, growth = self.row(step), 2 ** (attempt - 1)
        memory_mb = max(_LEAST_MEMORY_MB, 100 * math.ceil(_MEMORY_MARGIN * row.memory_mb / 100))
        minutes = _STARTING_MINUTES + math.ceil(_TIME_MARGIN * row.longest_seconds / 60)
        return Request(growth * memory_mb, min(growth * minutes, LONGEST_MINUTES), int(row.gpu))


def missing_steps(records: list[Step]) -> list[Step]:
    """Return the records and the steps that lead to them, without those that are done."""
    return [step for step in with_ancestors(records) if not step.product.exists()]


def _has_published_size(step: Step) -> bool:
    match step:
        case ExtractWikipedia() | PrepareModern():
            return step.max_tokens > 100_000_000
        case TrainLstm():
            return step.settings.hidden > 512
        case TrainChannel():
            return step.settings.pruning is None
        case TrainNmt():
            return step.design.size.embedding > 256
    return False


def _recorded_seconds(cells: list[ScoreCell]) -> dict[str, float]:
    """Return each cell's time by the job that predicts it, from a record that a CPU computed.

    A stale record will do.
    """
    stored = {}
    for folder in {cell.destination for cell in cells}:
        for path in sorted(folder.glob("*.json")):
            stored[folder / path.stem.rpartition("-")[0]] = path
    seconds = {}
    for cell in cells:
        found = cell.product if cell.product.exists() else stored.get(cell.destination / cell.label)
        if found:
            with suppress(RespellError):  # The tables will report a damaged record.
                if not (usage := Record.load(found).usage).on_gpu:
                    seconds[cell.predictions.job] = usage.cpu_seconds
    return seconds


class Schedule(NamedTuple):
    """The course of a run."""

    seconds: float
    memory_mb: int
    """The most that the jobs of one moment need together."""


def play(steps: list[Step], costs: Costs, cores: int) -> Schedule:
    """Give each free core the first of the steps whose inputs are done."""
    turns = {step.job: turn for turn, step in enumerate(steps)}
    order = TopologicalSorter(
        {turns[step.job]: [turns[need.job] for need in step.needs] for step in steps}
    )
    order.prepare()
    ready: list[int] = []
    running: list[tuple[float, int, int]] = []
    now, most_memory = 0.0, 0
    while order.is_active():
        ready = sorted([*ready, *order.get_ready()], reverse=True)
        while ready and len(running) < cores:
            step = steps[turn := ready.pop()]
            heapq.heappush(running, (now + costs.seconds(step), turn, costs.row(step).memory_mb))
        most_memory = max(most_memory, sum(memory for _, _, memory in running))
        now, turn, _ = heapq.heappop(running)
        order.done(turn)
    return Schedule(now, most_memory)


def estimate(name: str, records: list[Step], cores: int) -> Table:
    """Show what computing all records from nothing would take, step by step and in all."""
    costs = Costs(records)
    needed = (with_ancestors([record]) for record in costs.cheapest_first(records))
    steps = list({step.job: step for ancestors in needed for step in ancestors}.values())
    by_method = defaultdict(list)
    for step in steps:
        by_method[step.method].append(step)

    def longest(jobs: list[Step]) -> float:
        return max(map(costs.longest_seconds, jobs), default=0)

    def line(title: str, jobs: list[Step]) -> list[str]:
        seconds, rows = list(map(costs.seconds, jobs)), list(map(costs.row, jobs))
        return [
            *(title, f"{len(jobs):,}", _duration(sum(seconds)), _duration(longest(jobs))),
            f"{max((row.memory_mb for row in rows), default=0) / 1024:,.1f}",
            f"{sum(row.disk_mb for row in rows) / 1024:,.1f}",
        ]

    groups = sorted(by_method.items(), key=lambda entry: -sum(map(costs.seconds, entry[1])))
    schedule = play(steps, costs, cores)
    # The schedule gives each job the mean time of its kind.
    seconds = max(schedule.seconds, longest(steps))
    header = ["step", "jobs", "CPU time", "longest job", "memory of a job (GB)", "disk (GB)"]
    notes = [
        f"On {cores} cores: {_duration(seconds)}, and at most "
        f"{schedule.memory_mb / 1024:,.0f} GB of memory at a time.",
        "A cell takes the time in its record. All else is from workflow/costs.tsv. No GPU is "
        "assumed, and downloads are not counted.",
    ]
    lines = [[line(*group) for group in groups], [line("all", steps)]]
    return Table(f"An estimate for the {name} study, from nothing", header, lines, notes, 1)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.{0 if seconds >= 10 * length else 1}f} {unit}"
    return f"{seconds:.0f} s"

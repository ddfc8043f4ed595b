"""What a study would take on a machine of some size, by playing its schedule through."""

import heapq
from collections import defaultdict
from graphlib import TopologicalSorter
from typing import NamedTuple

from respell.experiment.report.layout import Table
from respell.experiment.running.costs import Costs
from respell.experiment.step import Step, with_ancestors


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

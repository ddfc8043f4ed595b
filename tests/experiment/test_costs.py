from itertools import chain
from pathlib import Path

import pytest

from respell.experiment import jobs
from respell.experiment.costs import LONGEST_MINUTES, Costs, StepCost, estimate, play
from respell.experiment.jobs import Jobs
from respell.experiment.records import Record
from respell.experiment.sheets import read_sheet
from respell.experiment.step import with_ancestors
from respell.experiment.versions import METHOD_VERSIONS


@pytest.fixture
def flat_costs(project):
    """Every job takes 10 seconds and 100 MB, but a language model 1,000 seconds."""
    rows = [
        f"benchmark\t{step}\t{1000 if step == 'lstm' else 10}\t10\t100\t1\n"
        for step in METHOD_VERSIONS
    ]
    header = StepCost.sheet.read_text().partition("\n")[0]
    StepCost.sheet.write_text("".join([f"{header}\n", *rows]))


def test_every_step_has_a_cost(project):
    measured = {row.step for row in read_sheet(StepCost) if row.size == "benchmark"}
    assert measured == set(METHOD_VERSIONS)


def test_requests_cover_every_committed_record(root, params, plan):
    collections = params["benchmark"]["modern"]["collections"]
    alike = [plan("benchmark", collection=name).cells for name in collections]
    cells, costs = [x for x in chain(*alike) if (root / x.product).exists()], Costs([])
    assert len(cells) >= len(alike[0])
    for cell in cells:
        # A record includes the training that its cell builds on.
        usage = Record.load(root / cell.product).usage
        asked = [costs.request(step) for step in with_ancestors([cell.predictions])]
        assert usage.peak_memory_mb < max(one.memory_mb for one in asked), cell.label
        assert usage.cpu_seconds < 60 * max(one.minutes for one in asked), cell.label


def test_published_sizes_ask_for_more_and_for_a_gpu_that_torch_can_use(params, monkeypatch):
    planned = Jobs(params)

    def request(study, attempt=1):
        cells = planned.pipeline.plans[study].cells
        cell = next(cell for cell in cells if cell.cell.system == "transformer")
        return planned.request(cell.predictions, attempt)

    monkeypatch.setattr(jobs, "torch_has_cuda", lambda: True)
    small, large = request("benchmark"), request("paper")
    assert (small.gpus, large.gpus) == (0, 1)
    assert small.memory_mb < large.memory_mb
    assert small.minutes < large.minutes <= LONGEST_MINUTES
    assert request("benchmark", attempt=2) == (2 * small.memory_mb, 2 * small.minutes, 0)
    monkeypatch.setattr(jobs, "torch_has_cuda", lambda: False)
    assert request("paper").gpus == 0


def test_the_cheapest_cell_goes_first(flat_costs, params):
    params["demo"]["grid"] = [
        {"systems": ["rnn", "hmm", "lookup"], "corpora": ["demo"], "n": [200]}
    ]
    planned = Jobs({"demo": params["demo"]})
    rnn, hmm, lookup = planned.pipeline.plans["demo"].cells
    steps = [lookup.predictions, hmm.predictions, rnn.predictions.lstm]
    first, second, third = (planned.priority(step) for step in steps)
    assert first > second > third
    assert planned.priority(lookup) == planned.priority(hmm.predictions.split) == first


def test_a_stale_record_still_tells_the_time(flat_costs, params, plan, build):
    params["demo"]["grid"] = [{"systems": ["lookup"], "corpora": ["demo"], "n": [200]}]
    path = build(plan().cells[0]).product
    record = Record.load(path)
    usage = record.usage.model_copy(update={"cpu_seconds": 77})
    record.model_copy(update={"usage": usage}).save(path)
    with Path("workflow/demo/train.tsv").open("a") as file:
        file.write("a\ta\n")
    [cell] = plan().cells
    assert cell.product != path
    # The files, the corpus, the split and the scoring take 10 seconds each.
    assert Costs([cell]).seconds_left(cell) == 77 + 4 * 10


def test_a_schedule_lies_between_the_longest_chain_and_the_sum(flat_costs, plan):
    steps, costs = list(with_ancestors(plan().records)), Costs([])

    def path_to(step):
        return costs.seconds(step) + max(map(path_to, step.needs), default=0)

    total, longest = sum(map(costs.seconds, steps)), max(map(path_to, steps))
    assert play(steps, costs, cores=1) == (total, 100)
    assert play(steps, costs, cores=1000).seconds == longest
    # Graham's bound on any list schedule.
    assert max(longest, total / 2) <= play(steps, costs, cores=2).seconds <= total / 2 + longest


def test_no_study_ends_before_its_longest_job(flat_costs, plan):
    sheet = StepCost.sheet.read_text()
    StepCost.sheet.write_text(sheet.replace("lstm\t1000\t10\t", "lstm\t1000\t432000\t"))
    text = estimate("demo", plan().records, cores=32).markdown()
    assert "On 32 cores: 5.0 days" in text
    assert "5.0 days" in next(line for line in text.splitlines() if line.startswith("| lstm"))

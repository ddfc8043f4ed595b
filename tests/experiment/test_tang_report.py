"""Tang et al.'s tables and figure, from synthetic records whose answers are plain to see."""

import csv
import json
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from respell.errors import RespellError
from respell.evaluation.breakdowns import ErrorCounts
from respell.experiment.config import parse_studies
from respell.experiment.costs import Costs
from respell.experiment.machine import Usage
from respell.experiment.records import Network, RawDescriptionRecord, Tally, TangRecord, pack_bits
from respell.experiment.report.comparison import compare
from respell.experiment.report.figures import bpe_sweep, build_figures
from respell.experiment.report.layout import Marked
from respell.experiment.report.results import Results
from respell.experiment.report.tang import cost, hypothesis, table_5
from respell.experiment.report.writing import build_tables, write_report

TOKENS = np.arange(1000)
# Right tokens of a thousand, on test and on dev. A gap of 6 is significant. Test would choose
# bpe-100, and dev chooses bpe-200.
RIGHT = {
    "noatt-lstm": (850, 850),
    "att-rnn": (892, 880),
    "att-lstm": (900, 890),
    "transformer": (903, 880),
    "bpe-100": (930, 900),
    "bpe-200": (920, 910),
    "att-lstm+hybrid": (902, 990),
    "bpe-100+hybrid": (990, 900),
    "bpe-200+hybrid": (940, 900),
    "adaptive": (950, None),
}


def tally(right):
    return Tally(tokens=1000, right=right, edits=1000 - right, characters=5000)


def save_record(step, right, dev):
    TangRecord(
        **step.cell._asdict(),
        key=step.key,
        modern=step.collection,
        **dict.fromkeys(("test", "seen", "unseen"), tally(right)),
        bits=pack_bits(right > TOKENS),
        labelled_tokens=0,
        calibration=None,
        usage=Usage(
            cpu_seconds={"de": 10}.get(step.cell.corpus, 30), peak_memory_mb=1, commit=None
        ),
        errors=ErrorCounts(
            kinds={"change": 10, "copy": 30, "other": 960 - right},
            changed_tokens=400,
            changed_edits=600,
            remaining_edits=140,
        ),
        network=dev and Network(parameters=12_345, dev=tally(dev)),
    ).save(step.product)


@pytest.fixture
def planned(params, plan):
    tang = {"protocol": "tang", "n": ["all"]}
    params["benchmark"]["grid"] = [
        tang | {"systems": list(RIGHT), "corpora": ["de", "sv"]},
        tang | {"systems": ["att-lstm", "transformer"], "corpora": ["sv"], "n": ["all+27000"]},
    ]
    planned = plan("benchmark", collection="open-text")
    for step in planned.cells:
        more_data = step.cell.n != "all" and step.cell.system == "transformer"
        save_record(step, *((960, 960) if more_data else RIGHT[step.cell.system]))
    for step in planned.raw_descriptions:
        fields = dict.fromkeys(RawDescriptionRecord.model_fields, 1)
        names = {"key": step.key, "corpus": step.name, "n": step.n, "modern": None}
        RawDescriptionRecord(**fields | names | {"types": 2000}).save(step.product)
    return planned


@pytest.fixture
def results(params, planned):
    return lambda protocol="tang": Results(
        "benchmark", parse_studies(params)["benchmark"], protocol
    )


def lines(table, *start):
    """Return the rest of each line that starts with these cells, without its blank cells."""
    shown = ([text(cell) for cell in line] for line in chain(*table.groups))
    return [" ".join(filter(None, x[len(start) :])) for x in shown if (*x[: len(start)],) == start]


def text(cell):
    return cell.marks + cell.text + "!" * cell.bold if isinstance(cell, Marked) else cell


def test_tables(results):
    tables = {name.removeprefix("tang-"): table for name, table in build_tables(results()).items()}
    assert lines(tables["table-3"], "sv") == [
        "ours 1 1 1 1.0 2,000 1 1 1.00",
        "published 28,327 2,590 33,544 64.6 11,129 92 36 4.55",
    ]
    assert lines(tables["table-5"], "bpe-soft") == [
        "ours ↑92.00 0.016 ↑92.00 0.016 12,345 20",
        "published 96.64 0.01 95.02 0.02 91.96 0.03 87.19 0.03 91.21 0.03",
    ]
    assert lines(tables["table-5"], "adaptive") == ["ours ↑95.00! 0.010 ↑95.00! 0.010 20"]
    assert lines(tables["table-6"], "sv") == [
        "bpe-200 ours 12.5 37.5 50.0",
        "adaptive ours 20.0 60.0 20.0",
        "best on test published 25.0 23.6 51.4",
    ]
    assert lines(tables["table-7"], "bpe-soft+hybrid", "ours") == ["↑94.00 +2.00 ↑94.00 +2.00"]
    assert lines(tables["table-7"], "att-lstm+hybrid", "ours") == ["90.20 +0.20 90.20 +0.20"]
    assert lines(tables["table-8"], "sv", "bpe-200") == ["ours 1.50 2.00"]
    assert lines(tables["table-10"], "sv", "all+27000") == [
        "ours 1 1 1 90.00 ↑96.00",
        "published 51,237 6,590 6,544 94.97 95.18",
    ]
    assert lines(tables["table-11"], "100", "ours") == ["↑93.00 ↑93.00 12,345 20"]
    assert lines(tables["table-11"], "200", "ours") == ["↑92.00! ↑92.00! 12,345 20"]
    assert lines(tables["cost"], "att-rnn") == ["ours 12,345 10 12,345 30"]


def test_hypotheses(results):
    tables = [hypothesis(which, results()) for which in (1, 2, 3, 4)]
    assert [lines(table, "de†") for table in tables] == [
        ["all att-rnn att-lstm yes 89.20 90.00 -0.80 0.008"],
        ["all noatt-lstm att-lstm yes 85.00 90.00 -5.00 < 0.001"],
        [
            "all transformer att-rnn yes 90.30 89.20 +1.10 < 0.001",
            "all transformer att-lstm unclear 90.30 90.00 +0.30 0.250",
        ],
        ["all bpe-200 att-lstm yes 92.00 90.00 +2.00 < 0.001"],
    ]
    # The paper's Swedish att-lstm has 91.72, and 94.97 with more data.
    assert lines(tables[2], "sv")[1:] == [
        "all transformer att-lstm not tested at this scale 90.30 90.00 +0.30 0.250 -2.73",
        "all+27000 transformer att-lstm not tested at this scale 96.00 90.00 +6.00 < 0.001 +0.21",
    ]


@pytest.mark.parametrize(
    ("which", "system", "accuracies", "expected"),
    [
        (1, "att-rnn", [90.6], "yes 90.60 96.00 -5.40 < 0.001 -0.16"),
        (1, "att-rnn", [90.5], "not tested at this scale 90.50 96.00 -5.50 < 0.001 -0.16"),
        (3, "transformer", [96.4], "unclear 96.40 96.00 +0.40 < 0.001 -2.73"),
        (3, "transformer", [95.5], "no 95.50 96.00 -0.50 < 0.001 -2.73"),
        (3, "transformer", [96.4, 96.1, 97], "yes 96.40 96.00 +0.40 < 0.001 +0.10, +1.00 -2.73"),
        (3, "transformer", [97, 97, 95.9], "unclear 97.00 96.00 +1.00 < 0.001 +1.00, -0.10 -2.73"),
        (3, "transformer", [], "not run not run 96.00 -2.73"),
    ],
)
def test_a_verdict_needs_the_papers_accuracy_and_seeds_that_agree(
    params, plan, which, system, accuracies, expected
):
    table = judged(params, plan, which, "sv", system, accuracies)
    assert lines(table, "sv", "all", system, "att-lstm") == [expected]


@pytest.mark.parametrize(
    ("which", "system", "accuracy", "verdict"),
    [
        *((1, "att-rnn", 90.5, "yes"), (1, "att-rnn", 90, "unclear"), (1, "att-rnn", 89, "no")),
        *((2, "noatt-lstm", 88, "yes"), (2, "noatt-lstm", 86, "no")),
    ],
)
def test_small_is_measured_against_machine_translation(
    params, plan, which, system, accuracy, verdict
):
    table = judged(params, plan, which, "de", system, [accuracy])
    assert lines(table, "de†", "all", system, "att-lstm", verdict)


def judged(params, plan, which, corpus, system, accuracies):
    """Hold a system, with an accuracy for each seed, against an att-lstm with 96% of 10,000."""
    block = {"protocol": "tang", "systems": [system, "att-lstm"], "corpora": [corpus], "n": ["all"]}
    params["benchmark"]["grid"] = [block | {"seeds": list(range(len(accuracies) or 1))}]
    for step in plan("benchmark", collection="open-text").cells:
        if step.cell.system == system and not accuracies:
            continue
        right = round(100 * accuracies[step.cell.seed]) if step.cell.system == system else 9600
        save_record(step, 900, 900)
        test = Tally(tokens=10_000, right=right, edits=10_000 - right, characters=50_000)
        scores = {"test": test, "bits": pack_bits(right > np.arange(10_000))}
        TangRecord.load(step.product).model_copy(update=scores).save(step.product)
    return hypothesis(which, Results("benchmark", parse_studies(params)["benchmark"], "tang"))


def test_a_record_from_a_gpu_has_no_cpu_seconds(planned, results):
    step = next(s for s in planned.cells if s.cell[1:4] == ("sv", "all", "att-rnn"))
    usage = Usage(cpu_seconds=3, peak_memory_mb=1, commit=None, processor="A CPU; a GPU")
    TangRecord.load(step.product).model_copy(update={"usage": usage}).save(step.product)
    assert lines(cost(results()), "att-rnn") == ["ours 12,345 10 12,345"]
    assert lines(table_5(results()), "att-rnn", "ours")[0].endswith(" 12,345")
    assert Costs(planned.cells).seconds(step.predictions) == Costs([]).seconds(step.predictions)


def test_no_model_is_chosen_until_all_are_run(planned, results):
    next(s for s in planned.cells if s.cell[1:4] == ("sv", "all", "bpe-200")).product.unlink()
    tables = build_tables(results())
    assert lines(tables["tang-table-5"], "bpe-soft", "ours") == ["↑92.00 0.016 not run"]
    assert lines(tables["tang-table-7"], "bpe-soft+hybrid", "ours") == ["↑94.00 +2.00 not run"]
    assert lines(tables["tang-table-8"], "sv", "best on dev") == ["ours not run not run"]
    assert lines(tables["tang-hypothesis-4"], "sv", "all", "bpe-soft", "att-lstm", "not run")


def test_ridges_is_marked_everywhere_and_has_no_published_figure(results):
    tables = build_tables(results())
    assert "†" not in tables.pop("tang-table-10").markdown()
    for table in [*tables.values(), compare(results(), "all", "att-rnn", "att-lstm")]:
        assert "de" not in chain(table.header, *chain(*table.groups))
        assert "not comparable" in table.markdown()
        assert "†" not in table.latex()
        assert not [line for line in lines(table, "de†") if "published" in line]
    column = tables["tang-table-5"].header.index("de†")
    assert {x[column] for x in chain(*tables["tang-table-5"].groups) if x[1] == "published"} == {""}
    assert "not comparable" in build_figures(results())["tang-bpe-sweep"].svg


def test_figure_rings_the_size_chosen_on_dev_and_is_always_the_same(results):
    german, swedish = bpe_sweep(results()).axes
    ours, ring, published = swedish.lines
    assert list(ours.get_ydata()[:3]) == [90, 93, 92]
    assert ring.get_xydata().tolist() == [[2, 92]]
    assert list(published.get_ydata()) == [91.72, 91.21, 91.13, 90.84, 90.57, 89.67, 85.47]
    assert len(german.lines) == 2
    assert build_figures(results()) == build_figures(results())


def test_protocols_share_the_scores_and_no_table(params, plan, results):
    def report():
        write_report("benchmark", parse_studies(params)["benchmark"])
        files = [*Path("results/benchmark").glob("tables/*"), *Path("results").rglob("*.svg")]
        return [
            {path.name: path.read_text() for path in files if ("tang-" in path.name) == is_tang}
            for is_tang in (False, True)
        ]

    grid = params["benchmark"]["grid"]
    tang_alone = report()[1]
    makarov = {"systems": ["adaptive", "lookup"], "corpora": ["es", "sv"], "n": ["all"]}
    params["benchmark"]["grid"] = [makarov]
    for step in plan("benchmark", collection="open-text").cells:
        save_record(step, {"adaptive": 777, "lookup": 700}[step.cell.system], None)
    makarov_alone, nothing = report()
    params["benchmark"]["grid"] = [*grid, makarov]
    assert report() == [makarov_alone, tang_alone]
    assert (len(tang_alone), nothing) == (2 * 12 + 2, {})

    with Path("results/benchmark/scores.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if (r["system"], r["corpus"]) == ("adaptive", "sv")]
    assert {r["protocol"]: r["accuracy"] for r in rows} == {"makarov": "77.70", "tang": "95.00"}
    metrics = json.loads(Path("results/benchmark/metrics.json").read_text())
    assert metrics == {"adaptive_all": 77.7, "lstm_all": 90, "transformer_all": 90.3}

    assert lines(compare(results(), "all", "adaptive", "att-lstm"), "sv")[0].startswith(
        "95.00 90.00 50 0"
    )
    assert lines(compare(results("makarov"), "all", "adaptive", "lookup"), "sv")[0][:5] == "77.70"
    with pytest.raises(RespellError, match=r"(?s)att-lstm has no record.*--protocol"):
        compare(results("makarov"), "all", "adaptive", "att-lstm")


def test_own_corpus_has_no_published_figures(params):
    tables = build_tables(Results("demo", parse_studies(params)["demo"], "tang"))
    assert lines(tables["tang-table-5"]) == ["att-lstm ours not run"]
    assert not [name for name, table in tables.items() if "published" in table.markdown()]

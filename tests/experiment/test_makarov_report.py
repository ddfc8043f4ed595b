"""The paper's tables and the figures, from synthetic records whose answers are plain to see."""

import json
import shutil
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from respell.evaluation.metrics import Calibration
from respell.evaluation.symmetrised import WordAccuracy
from respell.experiment.config import parse_studies
from respell.experiment.machine import Usage
from respell.experiment.records import (
    CoverageRecord,
    DescriptionRecord,
    Outcome,
    Record,
    ReleasedRecord,
    Tally,
    pack_bits,
)
from respell.experiment.report.figures import FIGURES, accepted_accuracy, build_figures
from respell.experiment.report.layout import Marked
from respell.experiment.report.makarov import tokens_to_reach
from respell.experiment.report.results import Results
from respell.experiment.report.writing import TABLES, build_tables, write_report

CORPORA = ["de", "hu", "sl"]
SYSTEMS = ["hmm", "hmm+rerank", "hmm+direct+rerank", "rnn", "rnn+direct+rerank", "direct"]
TOKENS = np.arange(100)
AMBIGUOUS = TOKENS >= 60


def outcome(right):
    """The first `right` of a hundred tokens are right. So a gap of 6 or more is significant."""
    tally = Tally(tokens=100, right=right, edits=100 - right, characters=500)
    return {"test": tally, "bits": pack_bits(right > TOKENS)}


class Study:
    """The benchmark on three corpora, with whatever records a test gives it."""

    def __init__(self, params, plan, *more_blocks):
        systems = ["identity", *SYSTEMS, "adaptive"]
        params["benchmark"]["coverage"] = CORPORA
        params["benchmark"]["modern"]["collections"] = ["open-text", "wikipedia"]
        params["benchmark"]["grid"] = [
            {"systems": systems, "corpora": CORPORA, "n": [0, 500, 1000, 2500, 5000]},
            {"systems": ["csmt-style"], "corpora": ["de"], "n": [500]},
            {"systems": ["hmm", "adaptive"], "corpora": ["de", "sl"], "n": ["dict250", "dict1000"]},
            *more_blocks,
        ]
        self.settings = parse_studies(params)["benchmark"]
        self.plans = {name: plan("benchmark", collection=name) for name in self.collections}
        self.plan = self.plans["open-text"]

    @property
    def collections(self):
        return self.settings.modern.collections

    def ours(self, n, system, modern="open-text", freem=None, **right):
        for step in self.plans[modern].cells:
            if (step.cell.n, step.cell.system) == (n, system) and step.cell.corpus in right:
                count = right[step.cell.corpus]
                scores = outcome(count)
                Record(
                    **step.cell._asdict(),
                    **scores,
                    key=step.key,
                    modern=step.collection,
                    labelled_tokens=0,
                    seen=scores["test"],
                    unseen=scores["test"],
                    calibration=Calibration.of(1 - TOKENS / 100, count > TOKENS),
                    usage=Usage(cpu_seconds=1, peak_memory_mb=1, commit=None),
                    freem=freem,
                ).save(step.product)

    def theirs(self, runs):
        for step in self.plan.released:
            outcomes = [Outcome(n=n, system=name, **outcome(right)) for n, name, right in runs]
            ReleasedRecord(key=step.key, corpus=step.label, outcomes=outcomes).save(step.product)

    def describe(self, **coverage):
        for step in self.plan.descriptions:
            DescriptionRecord(
                key=step.key,
                corpus=step.label,
                train_tokens=1234,
                dev_tokens=200,
                test_tokens=100,
                unchanged=50,
                oracle_accuracy=90,
                entropy=0.25,
                ambiguous_tokens=40,
                bits=pack_bits(AMBIGUOUS),
            ).save(step.product)
        for step in (step for step in self.plan.coverage if step.label in coverage):
            CoverageRecord(
                key=step.key,
                corpus=step.label,
                modern="open-text",
                tokens=1,
                types=1,
                overlapping_lines=0,
                coverage={50: 1, 150: coverage[step.label]},
                perplexity={2: 1, 3: 1},
            ).save(step.product)

    def results(self):
        return Results("benchmark", self.settings)

    def lines(self, table, *start):
        """Return the rest of each line that starts with these cells."""
        build = TABLES["makarov"].get(table) or TABLES["makarov"][f"makarov-{table}"]
        return rest_of_lines(build(self.results()), *start)


def rest_of_lines(table, *start):
    lines = ([shown(cell) for cell in line] for line in chain(*table.groups))
    return [line[len(start) :] for line in lines if tuple(line[: len(start)]) == start]


def shown(cell):
    return cell.marks + cell.text + "!" * cell.bold if isinstance(cell, Marked) else cell


@pytest.fixture
def study(params, plan):
    return Study(params, plan)


def test_corpora_stand_beside_the_published_figures(study):
    assert study.lines("table-3", "de", "ours") == [["yes", *["not run"] * 5]]
    study.describe(de=80, hu=70)
    assert study.lines("table-2", "de") == [
        ["RIDGES", "1482-1652", "1,234", "41.9", "200", "9.7", "100"]
    ]
    assert study.lines("table-3", "hu") == [
        ["ours", "no", "50.0", "90.0", "0.250", "1.0", "70.0"],
        ["published", "no", "17.6", "98.0", "0.075", "78.1", "81.2"],
    ]
    # The published mean is of this study's corpora, and ours waits for the last of them.
    assert [line[-1] for line in study.lines("table-3", "mean")] == ["", "89.2"]


def test_best_is_bold_and_significant_differences_are_marked(study):
    study.theirs([("1000", "csmt", 70), ("1000", "hmm", 76)])
    study.ours("1000", "hmm", de=82, hu=64, sl=75)
    study.ours("1000", "adaptive", de=82, hu=76)
    lines = study.lines("table-4", "1000")
    assert lines[:3] == [
        ["csmt", "authors'", "70.00", "70.00", "70.00", "70.00"],
        ["hmm", "ours", "↑△82.00!", "↓▽64.00", "75.00", "73.67"],
        ["hmm", "authors'", "↑76.00", "↑76.00!", "↑76.00!", "76.00!"],
    ]
    assert lines[-1] == ["adaptive", "ours", "↑△82.00!", "↑76.00!", "not run", ""]


def test_reimplemented_baseline_stands_above_the_tool(study):
    study.theirs([("500", "csmt", 70)])
    study.ours("500", "csmt-style", de=60)
    assert study.lines("table-4", "500")[:2] == [
        ["csmt-style", "ours", "↓▽60.00", "", "", ""],
        ["csmt", "authors'", *["70.00!"] * 4],
    ]


def test_table_5_has_the_larger_sizes_and_a_mean_without_hungarian(study):
    study.ours("0", "identity", de=40, hu=10, sl=40)
    study.ours("2500", "rnn", de=80, hu=50, sl=90)
    assert study.lines("table-5", "", "identity")[0][-2:] == ["30.00", "40.00"]
    assert study.lines("table-5", "all", "best supervised", "published")[0][0] == "88.22"
    assert study.lines("table-5", "2500", "rnn")[0][-2:] == ["73.33!", "85.00!"]
    assert study.lines("table-5", "1000") == study.lines("table-4", "2500") == []


def test_released_predictions_give_the_papers_daggers(root, study):
    shutil.copytree(root / "results/released", "results/released")
    # In their Table 5, the best model is not significantly different from cSMTiser on Slovene.
    assert study.lines("table-5", "2500", "csmt")[0][:4] == [
        "authors'",
        "82.08",
        "75.85!",
        "88.32!",
    ]
    best = study.lines("table-5", "2500", "rnn+direct+rerank", "authors'")[0]
    assert best[:3] == ["↑84.83", "↓72.45", "88.12"]


def test_dictionary_stands_beside_twice_as_many_tokens(study):
    study.theirs([("500", "rnn", 81), ("500", "hmm", 82), ("2500", "hmm", 84)])
    study.ours("dict1000", "hmm", de=75, sl=90)
    for n, right in {"0": 60, "500": 65, "1000": 70, "2500": 80}.items():
        study.ours(n, "hmm", de=right, sl=right)
    assert study.lines("table-6", "1000", "hmm") == [
        ["ours", "75.00", "90.00", "2500", "80.00", "80.00"],
        ["published", "", "86.33", "2500", "", "84.00"],
    ]
    assert study.lines("table-6", "250", "rnn") == [["published", "82.08", "", "500", "81.00", ""]]
    assert study.lines("claim-dictionary", "1000", "de", "hmm")[0][-3:] == ["not run", "", ""]
    study.ours("5000", "hmm", de=85, sl=85)
    assert study.lines("claim-dictionary", "1000", "de", "hmm")[0][-2:] == ["1750", "1.8"]
    assert study.lines("claim-dictionary", "1000", "sl", "hmm")[0][-2:] == ["> 5000", "> 5.0"]


@pytest.mark.parametrize(
    ("accuracy", "tokens"), [(50, 0), (65, 250), (70, 500), (75, 2e3), (81, None)]
)
def test_worth_is_where_the_curve_first_gets_there(accuracy, tokens):
    assert tokens_to_reach(accuracy, {0: 60, 500: 70, 1000: 65, 2500: 80}) == tokens


def test_accuracy_and_gains_are_split_by_ambiguity(study):
    study.theirs([("1000", "csmt", 57)])
    study.ours("1000", "adaptive", de=70, hu=70, sl=70)
    assert study.lines("figure-1", "1000", "ambiguous", "adaptive")[0][1] == "not run"
    study.describe()
    assert study.lines("figure-1", "", "ambiguous")[0][-1] == "40.00"
    assert study.lines("figure-1", "1000", "ambiguous", "adaptive") == [["ours", *["25.00"] * 4]]
    assert study.lines("figure-1", "1000", "unambiguous", "csmt") == [["authors'", *["95.00"] * 4]]
    assert study.lines("claim-context", "1000", "adaptive", "csmt", "ours") == [
        ["ambiguous", *["↑+25.00"] * 3, "+25.00", "25.0"],
        ["unambiguous", *["+5.00"] * 3, "+5.00", "100.0"],
    ]


def test_each_side_is_compared_with_its_own_base_model(study):
    study.theirs([("0", "hmm", 80), ("0", "hmm+rerank", 78)])
    study.ours("0", "hmm", de=60, hu=60, sl=60)
    study.ours("0", "hmm+rerank", de=70, hu=61, sl=61)
    study.ours("0", "hmm+rerank", "wikipedia", de=99)
    assert study.lines("claim-reranking", "0", "hmm+rerank", "hmm") == [
        ["ours (open-text)", "↑+10.00", "+1.00", "+1.00", "+4.00", "10.0"],
        ["ours (wikipedia)", *["not run"] * 3, "", ""],
        ["authors'", *["-2.00"] * 4, "-10.0"],
    ]


def test_gain_of_direct_candidates_stands_beside_coverage(study):
    study.describe(de=90, hu=70, sl=80)
    study.ours("0", "hmm+rerank", de=60, hu=60, sl=60)
    study.ours("0", "hmm+direct+rerank", de=61, hu=65, sl=63)
    assert study.lines("claim-direct", "", "C@150")[0][1:6] == [
        "ours",
        "90.0",
        "70.0",
        "80.0",
        "80.0",
    ]
    assert study.lines("claim-direct", "0", "hmm+direct+rerank", "hmm+rerank", "ours") == [
        ["+1.00", "+5.00", "+3.00", "+3.00", "7.5", "-1.00"]
    ]


@pytest.fixture
def filled(study):
    study.describe(de=90, hu=70, sl=80)
    study.theirs([("1000", "csmt", 70), ("1000", "hmm+direct+rerank", 75)])
    for n in ("0", "1000", "dict250"):
        study.ours(n, "hmm", de=70, hu=70, sl=70)
        study.ours(n, "adaptive", de=80, hu=71, sl=89)
    return study.results()


def test_every_line_fits_its_header(filled):
    tables = build_tables(filled)
    assert len([name for name in tables if name.startswith("makarov-")]) == 10
    for name, table in tables.items():
        assert {len(line) for line in chain(*table.groups)} == {len(table.header)}, name
        assert not set(table.latex()) & set("↑↓△▽"), name
    assert tables["summary"].header[-1] == "n = 5000"


def draw(name, results):
    return FIGURES["makarov"][name][1](results)


def test_figures_draw_the_records(filled):
    mean, german, *_ = draw("learning-curves", filled).axes
    assert [label.get_text() for label in mean.get_xticklabels()] == [
        "0",
        "500",
        "1k",
        "2.5k",
        "5k",
    ]
    assert {line.get_label(): line.get_ydata()[2] for line in german.lines} == {
        "respell adaptive (open-text)": 80,
        "best published, picked per corpus": 75,
        "cSMTiser (authors' run)": 70,
    }
    german = draw("acceptance", filled).axes[1]
    assert {line.get_label(): line.get_ydata()[-1] for line in german.lines} == {
        "0": 80,
        "1000": 80,
    }
    ambiguous = draw("makarov-figure-1", filled).axes[0]
    assert list(ambiguous.lines[-1].get_ydata()) == [50, 27.5, 72.5, 50]


def test_figures_of_all_systems_have_each_of_them(filled):
    curves = draw("all-learning-curves", filled).axes[0].lines
    assert {line.get_label(): line.get_ydata()[2] for line in curves} == {
        "hmm (open-text)": 70,
        "adaptive (open-text)": 80,
    }
    panel = draw("accuracy-against-cpu", filled).axes[1]
    points = {line.get_label(): tuple(line.get_xydata()[0]) for line in panel.lines}
    assert panel.get_title() == "1,000 labelled tokens"
    assert points == {"hmm": (1, 70), "adaptive": (1, 80)}


def test_figures_are_opaque_and_the_same_whatever_the_users_settings(filled):
    drawings = build_figures(filled)
    assert drawings.keys() == FIGURES["makarov"].keys()
    with matplotlib.rc_context({"savefig.transparent": True, "lines.linewidth": 9}):
        assert build_figures(filled) == drawings
    for drawing in drawings.values():
        background = ElementTree.fromstring(drawing.svg).find(".//{*}g[@id='patch_1']/{*}path")
        assert background.get("style") == "fill: #ffffff"


def test_accepted_tokens_are_the_most_confident():
    calibration = Calibration.of([0.95, 0.95, 0.3, 0.3], np.array([True, True, True, False]))
    accuracies = accepted_accuracy(calibration, np.array([25.0, 50, 75, 100]))
    assert accuracies == pytest.approx([100, 100, 100 * 2.5 / 3, 75])


def test_study_with_nothing_published_does_not_speak_of_it(params, plan, build):
    params["demo"]["grid"] = [{"systems": ["identity", "hmm"], "corpora": ["demo"], "n": [0, 200]}]
    build(plan().descriptions[0])
    results = Results("demo", parse_studies(params)["demo"])
    tables = build_tables(results)
    assert rest_of_lines(tables["makarov-table-4"], "200") == [["hmm", "ours", "not run", ""]]
    assert not {"makarov-table-5", "makarov-table-6"} & tables.keys()
    text = "".join(table.markdown() for table in tables.values())
    assert not [word for word in ("published", "authors", "cSMTiser") if word in text]
    assert build_figures(results) == {}


def test_every_table_with_a_mean_names_its_corpora(filled):
    tables = build_tables(filled)
    with_mean = [table for table in tables.values() if "mean" in table.header]
    with_mean.append(tables["makarov-table-3"])
    assert len(with_mean) >= 10
    assert all("mean: over de, hu, sl." in table.notes for table in with_mean)
    assert "over de, hu, sl" in tables["summary"].title


def test_added_corpus_gets_a_table_and_changes_nothing_else(params, plan, filled):
    def report(study):
        write_report("benchmark", study.settings)
        files = [path for path in Path("results/benchmark").rglob("*.*") if path.is_file()]
        return {path.name: path.read_text() for path in files if "records" not in path.parts}

    before = report(Study(params, plan))
    with Path("workflow/corpora.tsv").open("a") as sheet:
        sheet.write("mine\tde\tMy letters\tworkflow/demo/{part}.tsv\n")
    block = {"systems": ["lookup", "adaptive"], "corpora": ["mine"], "n": [77, 1000]}
    study = Study(params, plan, block)
    study.ours("1000", "adaptive", mine=12)
    after = report(study)
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {"other-corpora.md", "other-corpora.tex", "scores.csv"}
    assert study.lines("summary", "adaptive (open-text)") == [["80.00", "", "80.00", "", ""]]
    assert study.lines("other-corpora", "1000") == [
        ["lookup", "", "not run"],
        ["adaptive", "open-text", "12.00"],
    ]
    assert "mine: My letters." in after["other-corpora.md"]


def test_without_the_papers_corpora_a_mean_is_over_those_with_the_most_cells(params):
    def corpora():
        results = Results("demo", parse_studies(params)["demo"])
        return results.corpora, results.other_corpora

    block = {"systems": ["identity"], "corpora": ["demo", "demo-drill"], "n": [0]}
    params["demo"]["grid"] = [block]
    assert corpora() == (["demo", "demo-drill"], [])
    params["demo"]["grid"].append(block | {"systems": ["lookup"], "corpora": ["demo"]})
    assert corpora() == (["demo"], ["demo-drill"])


def test_open_corpora_say_how_they_were_aligned_and_what_was_published(params, plan):
    block = {"systems": ["lookup"], "corpora": ["en-kjv", "fr"], "n": ["all"]}
    study = Study(params, plan, block)
    words = WordAccuracy(
        reference_words=10, reference_right=9, predicted_words=10, predicted_right=8
    )
    study.ours("all", "lookup", freem=words, fr=95)
    study.ours("all", "lookup", **{"en-kjv": 99})
    table = TABLES["makarov"]["other-corpora"](study.results())
    assert table.header[3:] == ["en-kjv", "fr", "fr, FreEMnorm's measure"]
    assert rest_of_lines(table, "all") == [
        ["lookup", "", "99.00", "95.00", "85.00"],
        ["best (published)", "", "", "", "97.24"],
    ]
    assert "aligned automatically" in table.markdown()
    assert "published, fr: Bawden" in table.markdown()


def test_summary_has_our_runs_of_the_papers_systems(study):
    study.theirs([("0", "hmm", 60), ("0", "hmm+direct+rerank", 65)])
    study.ours("0", "adaptive", de=99, hu=99, sl=99)
    study.ours("0", "hmm+direct+rerank", de=70, hu=70, sl=70)
    study.ours("0", "hmm", de=76, hu=60)

    def at_0():
        return [
            line[:2] for line in study.lines("summary") if "our" in line[0] or "best" in line[0]
        ]

    papers = ["the paper's best system, our run (open-text)", "70.00"]
    published = ["best published, picked per corpus", "65.00"]
    assert at_0() == [papers, published]
    study.ours("0", "hmm", sl=60)
    assert at_0() == [
        papers,
        ["best of our reruns, picked per corpus (open-text)", "72.00"],
        published,
    ]


def test_headlines_are_complete_means_and_name_their_n(params, plan):
    study = Study(params, plan, {"systems": ["norma-style"], "corpora": ["de"], "n": [2500, 5000]})
    study.ours("1000", "hmm", de=70, hu=71, sl=71)
    study.ours("1000", "rnn", de=70, hu=71)
    study.ours("5000", "adaptive", de=90, hu=90, sl=90)
    study.ours("500", "csmt-style", de=60)
    study.ours("2500", "norma-style", de=50)
    write_report("benchmark", study.settings)
    metrics = json.loads(Path("results/benchmark/metrics.json").read_text())
    assert metrics == {"adaptive_5k": 90, "hmm_1k": 70.67, "norma_2500": 50, "csmt_500": 60}


def test_a_variant_leaves_the_papers_table_as_it_is(params, plan):
    study = Study(params, plan, {"systems": ["direct@joint"], "corpora": ["de"], "n": [0]})
    study.theirs([("0", "direct", 50), ("500", "hmm", 50)])
    study.ours("0", "direct@joint", de=90)
    study.ours("500", "hmm", de=90)
    assert study.lines("table-4", "0", "direct@joint") == []
    assert study.lines("table-4", "500", "hmm", "ours")[0][0] == "△90.00!"

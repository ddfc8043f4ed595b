"""The demo, and which jobs Snakemake plans."""

import csv
import filecmp
import re
import sys
from pathlib import Path

import pytest

from respell.experiment.machine import usable_cores

# The demo's accuracy under each key. When a key moves, copy the new line from results/demo.
# These scores show that the rules are wired right. test_pins.py notices a change in a method.
DEMO_SCORES = {
    ("att-lstm", "all", "e0584180ee7a"): 76.95,
    ("att-lstm+hybrid", "all", "bef70f64e8c9"): 79.69,
    ("identity", "0", "b6a75863dd7e"): 74.03,
    ("lookup", "0", "f66085c85a1a"): 74.03,
    ("hmm", "0", "0e3bbeab39a8"): 96.1,
    ("adaptive", "0", "5f27cf08cb23"): 100.0,
    ("identity", "200", "d9f40e6f78cd"): 74.03,
    ("lookup", "200", "02567bd81ae1"): 80.52,
    ("norma-style", "200", "0e3b78ec2856"): 100.0,
    ("csmt-style", "200", "3b33ea6ea4b5"): 100.0,
    ("hmm", "200", "760159828ca5"): 98.27,
    ("hmm+rerank", "200", "9a05fdf7d661"): 99.57,
    ("rnn", "200", "54dffe21398f"): 98.27,
    ("rnn+direct+rerank", "200", "df033153be55"): 98.27,
    ("direct", "200", "9685f447fd13"): 97.84,
    ("adaptive", "200", "f34ca9c98424"): 100.0,
    ("review", "0", "d8efadea6655"): 100.0,
    ("review", "20", "e64228943734"): 100.0,
}
EXACT_SYSTEMS = ("identity", "lookup")
# Floating-point sums differ between CPUs, which can flip a close call: three of 231 tokens.
TOLERANCE = 1.35


def test_demo_scores_are_pinned(demo):
    with (demo[0] / "results/demo/scores.csv").open() as file:
        rows = {(row["system"], row["n"], row["key"]): row for row in csv.DictReader(file)}
    scores = {cell: float(row["accuracy"]) for cell, row in rows.items()}
    assert scores == {
        cell: pytest.approx(accuracy, abs=0 if cell[0] in EXACT_SYSTEMS else TOLERANCE)
        for cell, accuracy in DEMO_SCORES.items()
    }


def test_demo_runs_every_rule_and_says_where_its_tables_are(demo):
    folder, output = demo
    sources = "".join(path.read_text() for path in (folder / "workflow/rules").iterdir())
    # Nobody has released predictions for the demo corpus, and it is no collection of documents.
    others = {"score_released", "train_on_documents", "normalize_shard"}
    others |= {"cut_document", "normalize_slice", "join_slices"}
    # Its modern text is no public repository.
    others |= {"fetch_source", "extract_text", "list_word_forms", "mend_spelling", "check_overlap"}
    # Language packs are built on those.
    others |= set(re.findall(r"rule (\w+):", (folder / "workflow/rules/packs.smk").read_text()))
    assert set(re.findall(r"(?m)^rule (\w+):", sources)) - set(output.jobs) == others
    assert (folder / "results/demo/tables/accuracy.md").read_text() in output
    assert "Tables: results/demo/tables" in output


def test_each_job_reads_only_the_steps_that_its_rule_names(demo):
    folder, output = demo
    jobs = re.findall(r"(?m)^(?: +input: (.*)\n)? +output: ([^,\n]+)", output)
    named = {product: {Path(x).parent for x in (product, *xs.split(", "))} for xs, product in jobs}
    opened = [line.split("\t") for line in (folder.parent / "opened.tsv").read_text().splitlines()]
    assert len(opened) > 2 * len(named) > 100
    unnamed = [
        (product, path)
        for product, path in opened
        if not any(map(Path(path).is_relative_to, named[product] - {Path()}))
    ]
    assert unnamed == []


def test_cores_are_not_oversubscribed(demo):
    running = most = 0
    for started in re.findall(r"(?m)^Execute (\d+) jobs|^Finished jobid", demo[1]):
        running += int(started or -1)
        most = max(most, running)
    assert 1 <= most <= usable_cores()


def test_only_cells_without_a_current_record_are_computed(call, demo, demo_records):
    def planned(*options):
        return call(demo_records, "snakemake", "demo", "--dry-run", *options).jobs

    assert planned() == {"demo": 1}
    assert planned("--forceall") == demo[1].jobs
    changed = planned("--config", "demo={hmm: {iterations: 1}}")
    assert (changed["train_hmm"], changed["rerank_sentences"], changed["score_cell"]) == (2, 1, 3)
    assert not {"apply_baseline", "train_rnn", "measure_coverage"} & set(changed)


def test_all_stops_at_once_with_neither_mirror_nor_network(call, project, dead_url):
    output = call(project, "snakemake", "--quiet", "rules", check=False)
    assert re.search(rf"cannot reach {dead_url}/\S+", output)
    assert "`./run demo` and `./run snakemake tables`" in output


def test_mistyped_param(call, project):
    output = call(project, "snakemake", "demo", "--config", "demo={hmm: {lr: 1}}", check=False)
    assert "params.yaml: demo.hmm: unknown name 'lr'" in output


def test_paper_study_dry_runs(call, project):
    planned = call(project, "snakemake", "paper", "--dry-run", "--quiet", "rules").jobs
    assert (planned["extract_wikipedia"], planned["train_lstm"]) == (7, 14)
    assert planned["train_hmm"] == planned["train_rnn"] == 7 * 5 + 2 * 2
    assert planned["train_nmt"] == (13 + 3) * 4 + 4 * 2


def test_artifacts_are_gathered(call, demo):
    call(demo[0], sys.executable, "-m", "respell.experiment", "artifacts", "demo")
    names = {path.name for path in (demo[0] / "artifacts/demo").rglob("*")}
    assert {"predictions.tsv", "model.npz", "text.txt"} <= names


def test_demo_corpus_is_what_its_generator_writes(call, root, tmp_path):
    call(tmp_path, sys.executable, root / "workflow/demo/generate.py", tmp_path)
    names = sorted(path.name for path in tmp_path.iterdir())
    assert filecmp.cmpfiles(tmp_path, root / "workflow/demo", names, shallow=False)[0] == names
    assert "test.tsv" in names

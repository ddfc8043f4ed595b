"""Snakemake and DVC themselves, in copies of the project."""

import csv
import filecmp
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from respell.experiment.machine import usable_cores

# The demo's accuracy under each key. When a score moves while its key stays, a method has changed
# without its number in versions.py. When a key moves, copy the new line from results/demo.
DEMO_SCORES = {
    ("att-lstm", "all", "867ed181d23d"): 76.95,
    ("att-lstm+hybrid", "all", "3945d050606c"): 79.69,
    ("identity", "0", "b6a75863dd7e"): 74.03,
    ("lookup", "0", "f66085c85a1a"): 74.03,
    ("hmm", "0", "fdbdfbf5fbee"): 96.1,
    ("adaptive", "0", "2762308d9130"): 100.0,
    ("identity", "200", "d9f40e6f78cd"): 74.03,
    ("lookup", "200", "02567bd81ae1"): 80.52,
    ("norma-style", "200", "3fd9571befd8"): 100.0,
    ("csmt-style", "200", "071d4a93d58a"): 100.0,
    ("hmm", "200", "d17d20f758de"): 98.27,
    ("hmm+rerank", "200", "af5099cacf7d"): 99.57,
    ("rnn", "200", "28c81c65f159"): 98.27,
    ("rnn+direct+rerank", "200", "fd50b7eb1c79"): 98.27,
    ("direct", "200", "3886d1f4c551"): 97.84,
    ("adaptive", "200", "34fb0d3bafaa"): 100.0,
    ("review", "0", "2ed33cc8bc48"): 100.0,
    ("review", "20", "84cde153efa4"): 100.0,
}
EXACT_SYSTEMS = ("identity", "lookup")
# Floating-point sums differ between CPUs, which can flip a close call: three of 231 tokens.
TOLERANCE = 1.35


def call(folder, *command, check=True):
    environment = os.environ | {"RESPELL_MIRROR": "", "no_proxy": "127.0.0.1"}
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert (done.returncode == 0) == check, done.stdout
    assert "Traceback" not in done.stdout
    return done.stdout


def jobs(output):
    """Return how many jobs of each rule Snakemake set out to run."""
    table = output.partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", table)}


@pytest.fixture(scope="module")
def demo(copy_project, tmp_path_factory):
    folder = copy_project(tmp_path_factory.mktemp("a demo"))
    return folder, call(folder, "snakemake", "demo", "--cores", "32")


@pytest.fixture
def demo_records(demo, project):
    """A project with the demo's records and no intermediates, as in a fresh clone."""
    shutil.copytree(demo[0] / "results", project / "results")
    return project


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
    # Nobody has released predictions for the demo corpus.
    assert set(re.findall(r"(?m)^rule (\w+):", sources)) - set(jobs(output)) == {"score_released"}
    assert (folder / "results/demo/tables/accuracy.md").read_text() in output
    assert "Tables: results/demo/tables" in output


def test_cores_are_not_oversubscribed(demo):
    running = most = 0
    for started in re.findall(r"(?m)^Execute (\d+) jobs|^Finished jobid", demo[1]):
        running += int(started or -1)
        most = max(most, running)
    assert 1 <= most <= usable_cores()


def test_only_cells_without_a_current_record_are_computed(demo, demo_records):
    def planned(*options):
        return jobs(call(demo_records, "snakemake", "demo", "--dry-run", *options))

    assert planned() == {"demo": 1}
    assert planned("--forceall") == jobs(demo[1])
    changed = planned("--config", "demo={hmm: {iterations: 1}}")
    assert (changed["train_hmm"], changed["rerank_sentences"], changed["score_cell"]) == (2, 1, 3)
    assert not {"apply_baseline", "train_rnn", "measure_coverage"} & set(changed)


def test_tables_rebuild_from_the_committed_records_alone(root, project):
    for folder in ("released", "benchmark/records", "benchmark/coverage", "benchmark/descriptions"):
        shutil.copytree(root / "results" / folder, project / "results" / folder)
    assert jobs(call(project, "snakemake", "tables")) == {"tables": 1}
    made = [path for path in Path("results/benchmark").rglob("*") if path.is_file()]
    assert Path("results/benchmark/tables/against-authors.tex") in made
    assert [path for path in made if path.read_bytes() != (root / path).read_bytes()] == []
    assert "authors" not in Path("results/benchmark/scores.csv").read_text()


def test_all_stops_at_once_with_neither_mirror_nor_network(project, dead_url):
    output = call(project, "snakemake", "--quiet", "rules", check=False)
    assert re.search(rf"cannot reach {dead_url}/\S+", output)
    assert "`./run demo` and `./run snakemake tables`" in output


def test_mistyped_param(project):
    output = call(project, "snakemake", "demo", "--config", "demo={hmm: {lr: 1}}", check=False)
    assert "params.yaml: demo.hmm: unknown name 'lr'" in output


def test_paper_study_dry_runs(project):
    planned = jobs(call(project, "snakemake", "paper", "--dry-run", "--quiet", "rules"))
    assert (planned["extract_wikipedia"], planned["train_lstm"]) == (7, 14)
    assert planned["train_hmm"] == planned["train_rnn"] == 7 * 5 + 2 * 2
    assert planned["train_nmt"] == 13 * 4 + 4 * 2


def test_artifacts_are_gathered(demo):
    call(demo[0], sys.executable, "-m", "respell.experiment", "artifacts", "demo")
    names = {path.name for path in (demo[0] / "artifacts/demo").rglob("*")}
    assert {"predictions.tsv", "model.npz", "text.txt"} <= names


def test_dvc_repro_does_nothing_in_a_fresh_clone(root, project):
    for folder in (".dvc", "results", "src"):
        ignore = shutil.ignore_patterns("tmp", "cache", "demo", "__pycache__")
        shutil.copytree(root / folder, project / folder, ignore=ignore)
    for name in ("dvc.yaml", "dvc.lock", ".dvcignore", ".gitignore"):
        shutil.copy(root / name, project)
    call(project, "git", "init")
    call(project, "git", "add", ".")
    advice = "dvc.lock is out of date: run `./run dvc repro`, and commit what it changes"
    assert "are up to date" in call(project, "dvc", "status"), advice
    assert "Running stage" not in call(project, "dvc", "repro")
    assert call(project, "git", "ls-files", "--modified", "--others", "--exclude-standard") == ""


def test_demo_corpus_is_what_its_generator_writes(root, tmp_path):
    call(tmp_path, sys.executable, root / "workflow/demo/generate.py", tmp_path)
    names = sorted(path.name for path in tmp_path.iterdir())
    assert filecmp.cmpfiles(tmp_path, root / "workflow/demo", names, shallow=False)[0] == names
    assert "test.tsv" in names

"""The script behind the GitHub Actions workflow."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest
import yaml

from respell.experiment.params import read_params
from respell.experiment.running import regenerate as script

SUMMARY = "work/regenerated/summary.md"
RERANKER_LOGS = "work/logs/rerank_sentences/*"


@pytest.fixture
def regenerate(call, repository):
    command = (sys.executable, "-m", "respell.experiment", "regenerate")
    return lambda *options, **settings: call(repository, *command, *options, **settings)


@pytest.fixture
def regenerate_until_stuck(repository, monkeypatch):
    """Let the budget end once the cheap cell is done, however long this machine takes for it."""
    records, wait = repository / "results/benchmark/records/makarov", subprocess.Popen.wait

    def run():
        before, logs = set(records.glob("*.json")), len(list(repository.glob(RERANKER_LOGS)))

        def wait_for_that(process, timeout=None):
            while timeout and process.poll() is None:
                is_scored = set(records.glob("*.json")) - before
                if is_scored and len(list(repository.glob(RERANKER_LOGS))) > logs:
                    return wait(process, 0)
                time.sleep(0.1)
            return wait(process)

        with monkeypatch.context() as patch:
            patch.chdir(repository)
            patch.setattr(subprocess.Popen, "wait", wait_for_that)
            return script.regenerate(read_params(), "HEAD~", minutes=1)

    return run


def states(repository):
    summary = (repository / SUMMARY).read_text()
    return re.findall(r"(?m)^\| makarov +\| demo-(\S+)-n200-s0 +\| (\w+) ", summary)


def test_what_the_budget_leaves_is_named_and_the_next_run_computes_it(
    call, commit, set_param, repository, regenerate, regenerate_until_stuck
):
    set_param(repository, "rerank.hypotheses", 1)
    set_param(repository, "norma.max_distance", 0.001)
    commit(repository)

    # The reranker's job waits for ever at this pipe, so the budget ends while it runs.
    model = next(repository.glob("work/lstm/demo-characters-*/model.npz"))
    hidden = model.rename(repository / "work/hidden.npz")
    os.mkfifo(model)
    shutil.copystat(hidden, model)
    output = regenerate_until_stuck()
    assert "Stale records: 2. Recomputed: 1. Left: 1. The budget" in output
    assert states(repository) == [("norma-style", "recomputed"), ("hmm+rerank", "left")]
    assert "not run" in (repository / "results/benchmark/tables/accuracy.md").read_text()
    assert "records:" in call(repository, "dvc", "status")

    hidden.replace(model)
    output = regenerate("--base", "HEAD~")
    assert "Stale records: 1. Recomputed: 1. Left: 0.\n" in output
    assert states(repository) == [("hmm+rerank", "recomputed")]
    assert "are up to date" in call(repository, "dvc", "status")
    summary = (repository / SUMMARY).read_text()
    assert re.search(r"benchmark.rerank.hypotheses +\| 20 +\| 1 ", summary)
    assert re.search(r"\| norma-style \(demo\).200.demo +\| [\d.]+ +\| [\d.]+ +\| -\d", summary)
    table = "results/benchmark/tables/accuracy.md"
    assert (repository / table).read_text() in summary
    assert (repository / "work/regenerated" / table).read_text() in summary
    assert "Modern text" not in summary


def test_a_failed_job_fails_the_run_after_its_summary(repository, regenerate):
    # DVC sees nothing of this: the file has no checksum in the sheet.
    with (repository / "workflow/demo/test.tsv").open("a") as file:
        file.write("one\ttwo\tthree\n")
    assert "error: a job failed" in regenerate(check=False)
    assert states(repository) == [("norma-style", "left"), ("hmm+rerank", "left")]


def test_an_unknown_commit(regenerate):
    assert "there is no commit 'nowhere'" in regenerate("--base", "nowhere", check=False)


def test_the_workflow_runs_whenever_the_records_could_go_stale(root):
    stage = yaml.safe_load((root / "dvc.yaml").read_text())["stages"]["records"]
    # YAML reads the key `on` as true.
    events = yaml.safe_load((root / ".github/workflows/results.yml").read_text())[True]
    for event in ("push", "pull_request"):
        watched = {path for pattern in events[event]["paths"] for path in root.glob(pattern)}
        assert {root / name for name in ("params.yaml", *stage["deps"])} <= watched

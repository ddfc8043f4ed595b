"""The script behind the GitHub Actions workflow."""

import re
import sys

import pytest
import yaml

SUMMARY = "work/regenerated/summary.md"


@pytest.fixture
def regenerate(call, repository):
    command = (sys.executable, "-m", "respell.experiment", "regenerate")
    return lambda *options, **settings: call(repository, *command, *options, **settings)


def states(repository):
    summary = (repository / SUMMARY).read_text()
    return re.findall(r"(?m)^\| makarov +\| demo-(\S+)-n200-s0 +\| (\w+) ", summary)


def test_what_the_budget_leaves_is_named_and_the_next_run_computes_it(
    call, commit, set_param, repository, regenerate
):
    set_param(repository, "rerank.hypotheses", 1)
    set_param(repository, "norma.max_distance", 0.001)
    commit(repository)

    # Not even DVC starts within this.
    output = regenerate("--base", "HEAD~", "--minutes", "0.001")
    assert "Stale records: 2. Recomputed: 0. Left: 2. The budget" in output
    assert states(repository) == [("norma-style", "left"), ("hmm+rerank", "left")]
    assert "not run" in (repository / "results/benchmark/tables/accuracy.md").read_text()
    assert "records:" in call(repository, "dvc", "status")

    output = regenerate("--base", "HEAD~")
    assert "Stale records: 2. Recomputed: 2. Left: 0.\n" in output
    assert states(repository) == [("norma-style", "recomputed"), ("hmm+rerank", "recomputed")]
    assert output.index("rule train_norma") < output.index("rule rerank_sentences")
    assert "are up to date" in call(repository, "dvc", "status")
    summary = (repository / SUMMARY).read_text()
    assert re.search(r"benchmark.rerank.hypotheses +\| 20 +\| 1 ", summary)
    assert re.search(r"\| norma-style \(demo\).200.demo +\| [\d.]+ +\| [\d.]+ +\| -\d", summary)
    table = "results/benchmark/tables/accuracy.md"
    assert (repository / table).read_text() in summary
    assert (repository / "work/regenerated" / table).read_text() in summary
    assert "Modern text" not in summary


def test_a_failed_job_fails_the_run_after_its_summary(set_param, repository, regenerate):
    set_param(repository, "norma.max_distance", 0.001)
    next(repository.glob("work/trie/*/lexicon.npz")).write_text("damaged")
    assert "error: a job failed" in regenerate(check=False)
    assert states(repository) == [("norma-style", "left")]


def test_an_unknown_commit(regenerate):
    assert "there is no commit 'nowhere'" in regenerate("--base", "nowhere", check=False)


def test_the_workflow_runs_whenever_the_records_could_go_stale(root):
    stage = yaml.safe_load((root / "dvc.yaml").read_text())["stages"]["records"]
    # YAML reads the key `on` as true.
    events = yaml.safe_load((root / ".github/workflows/results.yml").read_text())[True]
    for event in ("push", "pull_request"):
        watched = {path for pattern in events[event]["paths"] for path in root.glob(pattern)}
        assert {root / name for name in ("params.yaml", *stage["deps"])} <= watched

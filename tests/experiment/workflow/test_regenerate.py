"""The script behind the GitHub Actions workflow."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest
import yaml

from respell.experiment import regenerate as script
from respell.experiment.config import read_params
from respell.experiment.sheets import SheetRow
from respell.experiment.steps.public import FetchSource
from respell.experiment.store import DOWNLOADS

SUMMARY = "work/regenerated/summary.md"


@pytest.fixture
def regenerate(call, repository):
    command = (sys.executable, "-m", "respell.experiment", "regenerate")
    return lambda *options, **settings: call(repository, *command, *options, **settings)


@pytest.fixture
def regenerate_until_stuck(repository, monkeypatch):
    """Let the budget end once the cheap cell is done, however long this machine takes for it."""
    records, wait = repository / "results/benchmark/records/makarov", subprocess.Popen.wait

    def run():
        before = set(records.glob("*.json"))

        def wait_for_that(process, timeout=None):
            while timeout and process.poll() is None:
                if set(records.glob("*.json")) - before:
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
    return dict(re.findall(r"(?m)^\| makarov +\| demo-(\S+)-n200-s0 +\| (\w+) ", summary))


def test_what_the_budget_leaves_is_named_and_the_next_run_computes_it(
    call, commit, set_param, repository, regenerate, regenerate_until_stuck
):
    set_param(repository, "norma.max_distance", 0.001)
    params = yaml.safe_load((repository / "params.yaml").read_text())
    params["benchmark"]["grid"].append({"systems": ["identity"], "corpora": ["demo"], "n": [200]})
    (repository / "params.yaml").write_text(yaml.safe_dump(params))
    # Its earlier record makes Norma the dearer cell, so that it comes second on one core too.
    [record] = repository.glob("results/benchmark/records/makarov/*norma*")
    record.write_text(re.sub(r'(?<="cpu_seconds":) ?[\d.]+', "1000", record.read_text()))
    commit(repository)

    # Norma's job would wait for ever at this pipe, so only the other cell can be finished.
    [trie] = (path for path in repository.glob("work/trie/**/*") if path.is_file())
    hidden = trie.rename(repository / "work/hidden")
    os.mkfifo(trie)
    shutil.copystat(hidden, trie)
    output = regenerate_until_stuck()
    assert "Stale records: 2. Recomputed: 1. Left: 1. The budget" in output
    assert states(repository) == {"identity": "recomputed", "norma-style": "left"}
    assert "not run" in (repository / "results/benchmark/tables/accuracy.md").read_text()
    assert "records:" in call(repository, "dvc", "status", "records")

    hidden.replace(trie)
    output = regenerate("--base", "HEAD~")
    assert "Stale records: 1. Recomputed: 1. Left: 0.\n" in output
    assert states(repository) == {"norma-style": "recomputed"}
    assert "are up to date" in call(repository, "dvc", "status", "records", "tables")
    summary = re.sub(" +", " ", (repository / SUMMARY).read_text()).replace("\\", "")
    assert "| benchmark.norma.max_distance | 2.5 | 0.001 |" in summary
    assert re.search(r"benchmark.grid \| \S+ \| [^|]*identity[^|]* \|", summary)
    assert re.search(r"\| norma_200 \| [\d.]+ \| [\d.]+ \| -\d", summary)
    assert re.search(r"\| demo \| 200 \| norma-style \| 0 \| [\d.]+ \| [\d.]+ \| -\d", summary)
    assert re.search(r"\| demo \| 200 \| identity \| 0 \| - \| [\d.]+ \| - \|", summary)
    assert "drills" not in summary
    assert "lookup" not in summary.partition("## Cells")[0]
    table = "results/benchmark/tables/accuracy.md"
    assert (repository / table).read_text() in (repository / SUMMARY).read_text()
    for name in (table, "results/benchmark.keys", "dvc.lock"):
        copy = repository / "work/regenerated" / name
        assert copy.read_text() == (repository / name).read_text()


def test_a_failed_job_fails_the_run_after_its_summary(repository, regenerate):
    with (repository / "workflow/demo/test.tsv").open("a") as file:
        file.write("one\ttwo\tthree\n")
    assert "error: a job failed" in regenerate(check=False)
    assert states(repository) == {"lookup": "left", "norma-style": "left"}


def test_an_unknown_commit(regenerate):
    assert "there is no commit 'nowhere'" in regenerate("--base", "nowhere", check=False)


@pytest.fixture
def workflow(root):
    return yaml.safe_load((root / ".github/workflows/results.yml").read_text())


def test_the_workflow_runs_whenever_the_records_could_go_stale(root, workflow):
    sheets = (row_type.sheet for row_type in SheetRow.__subclasses__())
    keyed = {root / name for name in ("params.yaml", "src/respell/experiment/versions.py", *sheets)}
    # YAML reads the key `on` as true.
    for event in ("push", "pull_request"):
        patterns = workflow[True][event]["paths"]
        assert keyed <= {path for pattern in patterns for path in root.glob(pattern)}


def test_downloads_are_deleted_before_the_cache_is_saved(workflow, tmp_path):
    *_, drop, save = workflow["jobs"]["regenerate"]["steps"]
    assert save["uses"].startswith("actions/cache/save@")
    assert drop["if"] == save["if"]
    for folder in (DOWNLOADS / "dump", f"work/{FetchSource.method}", "work/modern"):
        (tmp_path / folder).mkdir(parents=True)
    subprocess.run(["bash", "-c", drop["run"]], cwd=tmp_path, check=True)
    assert [path.name for path in (tmp_path / save["with"]["path"]).iterdir()] == ["modern"]

"""After a kill or a full disk, the same command goes on."""

import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from respell.experiment.jobs import live_run


def dates(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.glob(pattern)}


def records(folder):
    found = {}
    for path in folder.glob("results/demo/*/**/*.json"):
        found[path.relative_to(folder)] = json.loads(path.read_text()) | {"usage": None}
    return found


@pytest.fixture(scope="module")
def resumed(demo, copy_project, start, call, tmp_path_factory):
    """A second run of the demo from nothing, killed in the middle of EM and started again."""
    folder = copy_project(tmp_path_factory.mktemp("killed"))
    with start(folder, "snakemake", "demo") as run:
        threading.Thread(target=run.stdout.read, daemon=True).start()
        while run.poll() is None and not list(folder.glob("work/hmm/*/*/*/checkpoints/*.npz")):
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGKILL)
    assert run.returncode == -signal.SIGKILL
    assert list(folder.glob(".snakemake/locks/*"))
    finished = dates(folder, "results/demo/records/*/*.json") | dates(folder, "work/**/bands.npz")
    call(folder, "snakemake", "demo")
    return folder, finished


def test_finished_work_outlives_a_kill(resumed):
    _, finished = resumed
    assert len(finished) > 1
    assert {path: path.stat().st_mtime_ns for path in finished} == finished


def test_two_runs_from_nothing_agree_exactly(demo, resumed):
    first, second = demo[0], resumed[0]
    assert records(second) == records(first) != {}
    predictions = [path.relative_to(first) for path in first.glob("work/**/predictions.tsv")]
    assert len(predictions) > 10
    assert [x for x in predictions if (first / x).read_text() != (second / x).read_text()] == []


def test_locks_and_drafts_stay_while_their_run_lives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lock = Path(".snakemake/locks/0.output.lock")
    places = (
        "work/nmt/a/b/c",
        "work/report",
        "results/demo",
        "normalized/mine-1",
        "normalized/a/b",
    )
    drafts = [Path(place, ".file.1.partial") for place in places]
    with live_run(clear_up=False):
        for folder in (lock.parent, *drafts):
            folder.mkdir(parents=True)
        lock.touch()
        live_run(clear_up=True).close()
        assert all(path.exists() for path in (lock, *drafts))
    live_run(clear_up=True).close()
    assert not any(path.exists() for path in (lock, *drafts))


# work/ is a small file system, which fills up after the first cell.
FULL_DISK = """
set -e
run() {
  grid="[{systems: [lookup], corpora: [demo], n: $1}]"
  snakemake demo --config "demo={coverage: [], grid: $grid}"
}
mkdir work
mount -t tmpfs -o size=1m tmpfs work
run '[0]'
head -c 1m /dev/zero >work/filler 2>/dev/null || true
echo FULL
run '[0, 200]' && exit 1
rm work/filler
echo FREED
run '[0, 200]'
"""


def test_finished_work_outlives_a_full_disk(call, project):
    private = ("unshare", "--map-root-user", "--mount")
    trial = [*private, "mount", "-t", "tmpfs", "tmpfs", project]
    if subprocess.run(["env", *trial], capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system in a namespace of its own")
    output = call(project, *private, "bash", "-c", FULL_DISK)
    full, freed = output.partition("FULL")[2].split("FREED")
    assert "No space left on device" in full
    assert "Free some space" in full
    jobs = type(output)(freed).jobs
    assert (jobs["split_corpus"], jobs["apply_baseline"], jobs.get("prepare_corpus")) == (
        1,
        1,
        None,
    )
    assert len(list(project.glob("results/trials/*/demo/records/makarov/*-n200-*"))) == 1

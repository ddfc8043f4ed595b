"""`./run` in a copy, with scripts in place of micromamba and Snakemake."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

# It notes each build, and says when it has begun. It then waits for as long as `hold` exists.
MICROMAMBA = """#!/bin/sh
[ "$1" = create ] || exit 0
mkdir -p "$5/bin"
echo "$5" >>builds
[ ! -p begun ] || echo >begun
while [ -e hold ]; do sleep 0.05; done
[ ! -e fail ] || { echo "no space left"; exit 1; }
"""
TOOLS = "bash basename cat chmod cksum dirname flock head ls mkdir rm sed sleep tail tee true"


@pytest.fixture(autouse=True)
def checkout(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(root / "envs", "a checkout/envs")
    shutil.copy(root / "run", "a checkout")
    tools = tmp_path / "tools"
    tools.mkdir()
    for tool in map(Path, filter(None, map(shutil.which, TOOLS.split()))):
        (tools / tool.name).symlink_to(tool)
    (tools / "micromamba").write_text(MICROMAMBA)
    (tools / "micromamba").chmod(0o755)
    Path("builds").touch()


def start(folder="a checkout", **variables):
    environment = {"PATH": str(Path("tools").absolute()), **variables}
    command = [f"{folder}/run", "true"]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def finish(process, status=0):
    _, messages = process.communicate(timeout=60)
    assert process.returncode == status, messages
    return messages


def start_held():
    """Start a build, and return once it is under way. It goes on when `hold` is deleted."""
    Path("hold").touch()
    os.mkfifo("begun")
    process = start()
    Path("begun").read_text()
    Path("begun").unlink()
    return process


def builds():
    return len(Path("builds").read_text().splitlines())


def change_envs():
    with Path("a checkout/envs/kenlm.txt").open("a") as file:
        file.write("\n")


def test_builds_on_first_use_and_when_envs_change():
    finish(start())
    assert finish(start()) == ""
    assert builds() == 1
    change_envs()
    finish(start())
    assert builds() == 2


def test_change_during_a_build_is_not_missed():
    process = start_held()
    change_envs()
    Path("hold").unlink()
    finish(process)
    finish(start())
    assert builds() == 2


def test_failed_build_says_why_and_is_started_afresh():
    Path("fail").touch()
    assert "no space left" in finish(start(), status=1)
    Path("fail").rename("a checkout/.environment/leftover")
    finish(start())
    assert not Path("a checkout/.environment/leftover").exists()


def test_killed_build_is_started_again():
    process = start_held()
    process.kill()
    Path("hold").unlink()
    finish(process, status=-9)
    finish(start())
    assert builds() == 2


@pytest.mark.skipif(shutil.which("flock") is None, reason="needs flock")
def test_second_run_waits_for_the_first_ones_build():
    first, second = start_held(), start()
    message = second.stderr.readline()
    Path("hold").unlink()
    finish(first)
    finish(second)
    assert message.startswith("Waiting")
    assert builds() == 1


def test_builds_without_flock():
    Path("tools/flock").unlink(missing_ok=True)
    assert "flock" not in finish(start()).replace(str(Path.cwd()), "")
    assert builds() == 1


def test_moved_environment_is_built_again_but_a_linked_one_is_not():
    finish(start())
    Path("link").symlink_to("a checkout")
    finish(start("link"))
    assert builds() == 1
    Path("a checkout").rename("moved")
    finish(start("moved"))
    assert builds() == 2


def test_only_its_own_folder_or_an_empty_one_is_replaced():
    Path("mine").mkdir()
    for name in ("mine/thesis", "mine.log"):
        Path(name).write_text("precious")
    assert "was not made by ./run" in finish(start(RESPELL_ENV="mine"), status=1)
    assert Path("mine/thesis").read_text() == Path("mine.log").read_text() == "precious"
    Path("empty").mkdir()
    finish(start(RESPELL_ENV="empty"))
    assert builds() == 1


def test_says_how_to_get_a_package_manager():
    Path("tools/micromamba").unlink()
    assert "Install one" in finish(start(), status=1)


def run_demo(script):
    finish(start())
    Path("tools/snakemake").write_text(f"#!/bin/sh\n{script}")
    Path("tools/snakemake").chmod(0o755)
    environment = {"PATH": str(Path("tools").absolute())}
    command = ["a checkout/run", "demo", "--cores", "1"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_demo_shows_progress_and_scores_and_logs_the_rest():
    lines = "".join(f"rule {n}\n{n} of 20 steps ({5 * n}%) done\n" for n in range(1, 21))
    done = run_demo(f'printf %s "{lines}" >&2; echo "Tables of $*"')
    assert (done.returncode, done.stdout) == (0, "Tables of demo --cores 1\n")
    assert done.stderr.splitlines()[1:] == [f"{n} of 20 jobs done" for n in range(2, 21, 2)]
    assert Path("a checkout/work/logs/snakemake-demo.log").read_text() == lines


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        (
            "rule a\nerror: x, line 3\nMend it.\nRuleException:\nrule b",
            "error: x, line 3\nMend it.",
        ),
        ("Error in rule a:\n  killed", "Error in rule a:\n  killed"),
    ],
)
def test_failed_demo_shows_the_cause(printed, cause):
    done = run_demo(f'echo "{printed}" >&2; exit 1')
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines()[1:-1] == cause.splitlines()

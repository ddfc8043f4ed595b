"""The demo on a real Slurm. It takes minutes and needs root, so it runs only when asked to.

Install Debian's `slurmctld`, `slurmd`, `slurm-client`, `munge` and `iproute2` first.
"""

import os
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("RESPELL_TEST_SLURM"),
    reason="set RESPELL_TEST_SLURM=1, as root and with Slurm installed",
)


def test_the_demo_scores_the_same_on_slurm(call, demo, project):
    output = call(
        *(project, "bash", Path(__file__).with_name("with-slurm.sh")),
        *("snakemake", "demo", "--profile", "profiles/slurm", "--retries", "0"),
        *("--slurm-no-account", "--slurm-init-seconds-before-status-checks", "3"),
        *("--seconds-between-status-checks", "3"),
        seconds=3600,
    )
    table = "results/demo/tables/accuracy.md"
    assert (project / table).read_text() == (demo[0] / table).read_text()

    ended = re.findall(r"JobState=(\w+) .*TimeLimit=(\w+) .*mem=(\w+)", output)
    assert len(ended) == output.count("has been submitted with SLURM jobid") > 20
    assert {state for state, _, _ in ended} == {"COMPLETED"}
    assert len({(minutes, memory) for _, minutes, memory in ended}) > 3

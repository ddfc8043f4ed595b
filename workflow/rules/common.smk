import json
import os
import sys

from respell.errors import RespellError
from respell.experiment.machine import usable_cores, usable_memory_mb
from respell.experiment.params import read_params
from respell.experiment.plan import PARAMS_VARIABLE, Pipeline
from respell.experiment.step import with_ancestors
from respell.experiment.systems.noisy_channel import TrainChannel


def call_or_exit(function, *arguments):
    try:
        return function(*arguments)
    except RespellError as error:
        sys.exit(f"error: {error}")


# Snakemake's own reader names no line in its errors, and takes a key that is set twice.
call_or_exit(read_params)


configfile: "params.yaml"


PIPELINE = call_or_exit(Pipeline, config)
os.environ[PARAMS_VARIABLE] = json.dumps(config)

# ./run builds this environment, adds the rest of envs/ to it, and runs every job in it.
ENVIRONMENT = os.path.join(workflow.basedir, "envs", "environment.yml")
STEP = "python -m respell.experiment --log {log:q} step {output.product:q}"
REPORT = "python -m respell.experiment --log {log:q} report {params.study}"

# Snakemake takes --cores at its word, and knows nothing of the machine's memory.
if workflow.local_exec:
    for name, limit in {"_cores": usable_cores(), "mem_mb": usable_memory_mb()}.items():
        asked = workflow.global_resources.get(name)
        if asked is None or asked.value is None or asked.value > limit:
            workflow.register_resource(name, limit)


wildcard_constraints:
    job=r"[^/]+-[0-9a-f]{12}",
    study=r"\w+",
    protocol=r"\w+",


def steps_before(wildcards):
    return PIPELINE.inputs(wildcards.job)


def modern_memory_mb(wildcards):
    step = PIPELINE.by_job[wildcards.job]
    return 1500 + 50 * getattr(step, "modern", step).max_tokens // 1_000_000


def channel_memory_mb(wildcards):
    steps = with_ancestors([PIPELINE.by_job[wildcards.job]])
    base = next(step for step in steps if isinstance(step, TrainChannel))
    return 3000 if base.settings.pruning else 16000


def nmt_memory_mb(wildcards):
    size = PIPELINE.by_job[wildcards.job].design.size
    return 1500 if size.embedding <= 256 else 16000


def benchmark_ranker(wildcards):
    return str(PIPELINE.plans["benchmark"].ranker.product)


def records_to_compute(study):
    """An input function, because --forceall is not yet known while the rules are read."""
    return lambda _: PIPELINE.records(
        study, only_missing=not workflow.dag_settings.forceall
    )

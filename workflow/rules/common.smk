import json
import os
import sys

from respell.errors import RespellError
from respell.experiment.machine import usable_cores, usable_memory_mb
from respell.experiment.params import read_params
from respell.experiment.plan import PARAMS_VARIABLE
from respell.experiment.running.jobs import Jobs
from respell.experiment.running.recovery import live_run


def call_or_exit(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except RespellError as error:
        sys.exit(f"error: {error}")


# Snakemake's own reader names no line in its errors, and takes a key that is set twice.
call_or_exit(read_params)


configfile: "params.yaml"


JOBS = call_or_exit(Jobs, config)
os.environ[PARAMS_VARIABLE] = json.dumps(config)
if workflow.is_main_process:
    THIS_RUN = live_run(clear_up=True)

# ./run builds this environment, adds the rest of envs/ to it, and runs every job in it.
ENVIRONMENT = os.path.join(workflow.basedir, "envs", "environment.yml")

# Snakemake does not tell a workflow that a report is asked for.
OPTIONS = {argument.partition("=")[0] for argument in sys.argv}
MAKES_REPORT = not OPTIONS.isdisjoint({"--report", "--reporter"})
ONLY_REPORTS = MAKES_REPORT and "--report-after-run" not in OPTIONS

# Snakemake takes --cores at its word, and knows nothing of the machine's memory.
if workflow.local_exec:
    for name, limit in {"_cores": usable_cores(), "mem_mb": usable_memory_mb()}.items():
        asked = workflow.global_resources.get(name)
        if asked is None or asked.value is None or asked.value > limit:
            workflow.register_resource(name, limit)


wildcard_constraints:
    job=r"[^/]+-[0-9a-f]{12}",
    collection=r"[^/]+",
    study=r"\w+",
    protocol=r"\w+",


def steps_before(wildcards):
    return call_or_exit(JOBS.inputs, wildcards.job, direct=ONLY_REPORTS)


def turn(wildcards):
    """On a cluster each job reads the rules again, and by then its turn has come."""
    return call_or_exit(JOBS.priority, wildcards.job) if workflow.is_main_process else 0


def requested(resource):
    return lambda wildcards, attempt: getattr(
        call_or_exit(JOBS.request, wildcards.job, attempt), resource
    )


def benchmark_ranker(wildcards):
    return str(JOBS.pipeline.plans["benchmark"].ranker.product)


def records_to_compute(study):
    """An input function, because --forceall is not yet known while the rules are read."""
    return lambda _: call_or_exit(
        JOBS.records,
        study,
        only_missing=not (workflow.dag_settings.forceall or ONLY_REPORTS),
    )


def shards_to_compute(wildcards):
    return call_or_exit(JOBS.shards, only_missing=not workflow.dag_settings.forceall)


def marked_for_report(page):
    kind = "figure" if page.path.suffix == ".svg" else "table"
    labels = {"kind": kind, "title": page.title}
    return report(str(page.path), category=page.chapter, labels=labels)


def report_pages(study):
    """An input function that writes the pages, since no job runs for a report."""

    def pages(wildcards):
        if not MAKES_REPORT:
            return []
        from respell.experiment.report.pages import write_pages

        written = call_or_exit(write_pages, study, JOBS.pipeline.studies[study])
        return list(map(marked_for_report, written))

    return pages


# Committed records were computed elsewhere, which is no reason for a warning on each.
if MAKES_REPORT:
    logger.addFilter(lambda entry: not str(entry.msg).startswith("Missing metadata"))

import json
import os
import re
import sys
from functools import cache
from operator import attrgetter
from pathlib import Path

from snakemake.io import strip_wildcard_constraints

from respell.errors import RespellError
from respell.experiment.config import read_params
from respell.experiment.corpora import read_corpora
from respell.experiment.machine import usable_cores, usable_memory_mb
from respell.experiment.plan import PARAMS_VARIABLE, TRIALS_VARIABLE
from respell.experiment.plan import complete_trial, find_trials
from respell.experiment.jobs import Jobs, Selection, live_run
from respell.experiment.systems.registry import SYSTEMS_UNDER


def call_or_exit(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except RespellError as error:
        sys.exit(f"error: {error}")


# Snakemake's own reader names no line in its errors, and takes a key that is set twice.
COMMITTED_PARAMS = call_or_exit(read_params)


configfile: "params.yaml"


SELECTION = call_or_exit(Selection, config)
TRIALS = call_or_exit(find_trials, SELECTION.params, COMMITTED_PARAMS)
JOBS = call_or_exit(Jobs, SELECTION.params, TRIALS)
PLANS = JOBS.pipeline.plans
os.environ[PARAMS_VARIABLE] = json.dumps(SELECTION.params)
os.environ[TRIALS_VARIABLE] = " ".join(TRIALS)
if workflow.is_main_process:
    THIS_RUN = live_run(clear_up=True, when_alone=JOBS.move_flat_folders)
    for study in TRIALS:
        logger.warning(
            f"This is a trial, as {study} is not as in params.yaml. "
            f"Its results go to {PLANS[study].folder}."
        )

# ./run builds this environment, adds the rest of envs/ to it, and runs every job in it.
ENVIRONMENT = os.path.join(workflow.basedir, "envs", "environment.yml")

# Snakemake takes --cores at its word, and knows nothing of the machine's memory.
if workflow.local_exec:
    for name, limit in {"_cores": usable_cores(), "mem_mb": usable_memory_mb()}.items():
        asked = workflow.global_resources.get(name).value
        if asked is None or asked > limit:
            workflow.register_resource(name, limit)

# Wikimedia allows three connections from one address. In a profile, any --resources would undo this.
if workflow.global_resources.get("downloads").value is None:
    workflow.register_resource("downloads", 3)


def one_of(names):
    return "|".join(map(re.escape, dict.fromkeys(names)))


wildcard_constraints:
    results=r"results|results/trials/[0-9a-f]+",
    study=one_of(PLANS),
    protocol=one_of(SYSTEMS_UNDER),
    corpus=one_of(read_corpora()),
    system=one_of(name for systems in SYSTEMS_UNDER.values() for name in systems),
    n=r"[a-z+]*\d*",
    seed=r"\d+",
    key=r"[0-9a-f]{12}",
    model_key=r"[0-9a-f]{12}",
    shard=r"\d+",
    document=r"\d+",
    name=r"[^/]+",
    language=r"[a-z]+",


# From a job to its step, which holds the settings and the earlier steps that the key stands for.


@cache
def output_patterns(names):
    rules = (rule for rule in workflow.rules if rule.wildcard_names == names)
    return [list(map(strip_wildcard_constraints, rule.output)) for rule in rules]


@cache
def find_job(wildcards):
    """Return a job's step and outputs. An input function is not told its rule, but the key tells."""
    values = dict(wildcards)
    outputs = {
        Path(patterns[0].format_map(values)): patterns
        for patterns in output_patterns(frozenset(values))
    }
    step = call_or_exit(JOBS.step, list(outputs))
    return step, [pattern.format_map(values) for pattern in outputs[step.product]]


def step_of(wildcards):
    return find_job(tuple(wildcards.items()))[0]


def is_done(wildcards):
    """A finished job needs nothing: under one key, its inputs can only come out the same again."""
    asked = workflow.dag_settings
    if asked.forceall or asked.forcerun or asked.forcetargets or shows_the_method():
        return False
    return all(map(os.path.exists, find_job(tuple(wildcards.items()))[1]))


def output_of(field, file=None, optional=False):
    """An input: the first output, or another file, of the steps in a field of the job's step.

    `split.corpus` is read by way of `split`, so a drawing needs no edge for it.
    Only some steps of the rule have a field that is `optional`.
    """

    def paths(wildcards):
        if is_done(wildcards) or ("." in field and shows_the_method()):
            return []
        owner = step_of(wildcards)
        if optional and not hasattr(owner, field):
            return []
        found = attrgetter(field)(owner) or ()
        steps = found if isinstance(found, tuple) else [found]
        return [str(step.folder / file if file else step.product) for step in steps]

    return paths


def setting(field):
    """A param: a field of the job's step, which comes from params.yaml or from a sheet."""
    return lambda wildcards: str(attrgetter(field)(step_of(wildcards)))


def cheapest_first(wildcards):
    """On a cluster each job reads the rules again, and by then its turn has come."""
    if not workflow.is_main_process:
        return 0
    return call_or_exit(JOBS.priority, step_of(wildcards))


def requested(resource):
    return lambda wildcards, attempt: getattr(
        call_or_exit(JOBS.request, step_of(wildcards), attempt), resource
    )


COSTS = {
    "mem_mb": requested("memory_mb"),
    "runtime": requested("minutes"),
    "gpu": requested("gpus"),
}


# What the targets ask for. These are input functions, as the options are not known before then.


def shows_the_method():
    """Drawings and the report have every job. A run has only those that are left to do."""
    return MAKES_REPORT or workflow.dag_settings.print_dag_as is not None


def only_missing():
    return not (workflow.dag_settings.forceall or shows_the_method())


def records_of(study):
    return lambda _: call_or_exit(
        JOBS.records, study, SELECTION, only_missing=only_missing()
    )


def shards_of_documents(wildcards):
    return call_or_exit(JOBS.shards, only_missing=only_missing())


def benchmark_ranker(wildcards):
    return str(PLANS["benchmark"].ranker.product)


def shipped(part):
    return lambda _: [str(step.product) for step in call_or_exit(JOBS.shipped)[part]]


def ranker_destination(wildcards):
    if "benchmark" in TRIALS:
        return str(PLANS["benchmark"].root)
    return "src/respell/models/adaptive"


# The report. No job runs for it, and Snakemake has no handler for it, so its method is wrapped.

MAKES_REPORT = False


def create_report(*arguments, create=workflow.create_report, **options):
    global MAKES_REPORT
    MAKES_REPORT = True
    # Committed records were computed elsewhere, which is no reason for a warning on each.
    logger.addFilter(lambda entry: not str(entry.msg).startswith("Missing metadata"))
    create(*arguments, **options)


workflow.create_report = create_report


def marked_for_report(page):
    kind = "figure" if page.path.suffix == ".svg" else "table"
    labels = {"kind": kind, "title": page.title}
    return report(str(page.path), category=page.chapter, labels=labels)


def report_pages(study):
    def pages(wildcards):
        if not MAKES_REPORT:
            return []
        from respell.experiment.report.pages import write_pages

        arguments = study, JOBS.pipeline.studies[study], PLANS[study].root
        call_or_exit(complete_trial, *arguments)
        return list(map(marked_for_report, call_or_exit(write_pages, *arguments)))

    return pages

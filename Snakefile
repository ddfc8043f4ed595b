# The experiments. docs/pipeline.md lists the targets and explains the keys.

from snakemake.utils import min_version

min_version("9.0")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/modern.smk"
include: "workflow/rules/baselines.smk"
include: "workflow/rules/systems.smk"
include: "workflow/rules/nmt.smk"
include: "workflow/rules/adaptive.smk"
include: "workflow/rules/review.smk"
include: "workflow/rules/records.smk"


# A rule without outputs runs every time, so the tables always follow the records.
for target, study in {"all": "benchmark", **{name: name for name in config}}.items():

    rule:
        name:
            target
        default_target: target == "all"
        input:
            records_to_compute(study),
        log:
            f"work/logs/{target}.log",
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=500,
        params:
            study=study,
        shell:
            REPORT


rule records:
    """Compute the benchmark's cells that lack a current record, and build no tables."""
    input:
        records_to_compute("benchmark"),
    localrule: True


rule default_ranker:
    """Learn the weights that the package ships, from the drills in all languages."""
    input:
        benchmark_ranker,
    log:
        "work/logs/default_ranker.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=100,
    shell:
        "cp -v {input:q} src/respell/models/adaptive/ranker.json > {log:q}"


rule tables:
    """Rebuild all scores and tables from the records alone. Needs no data and no network."""
    log:
        "work/logs/tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        study="",
    shell:
        REPORT

# A rule without outputs runs every time, so the tables always follow the records.
for target, study in {"all": "benchmark", **{name: name for name in config}}.items():

    rule:
        name:
            target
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

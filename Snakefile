# The experiments. docs/research/pipeline.md lists the targets and explains the keys.

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/public.smk"
include: "workflow/rules/modern.smk"
include: "workflow/rules/baselines.smk"
include: "workflow/rules/noisy_channel.smk"
include: "workflow/rules/nmt.smk"
include: "workflow/rules/adaptive.smk"
include: "workflow/rules/review.smk"
include: "workflow/rules/packs.smk"
include: "workflow/rules/records.smk"
include: "workflow/rules/documents.smk"


# On a cluster these stay on the submitting host: they need the network, or take seconds.
localrules:
    retrieve_files,
    fetch_source,
    extract_wikipedia,
    prepare_corpus,
    prepare_raw_corpus,
    split_corpus,
    apply_baseline,
    apply_hybrid,
    label_random_tokens,
    simulate_user,
    score_cell,
    describe_corpus,
    describe_raw_corpus,
    score_released,


# A rule without outputs runs every time, so the tables always follow the records.
for target, study in {"all": "benchmark", **{name: name for name in PLANS}}.items():

    rule:
        name:
            target
        default_target: target == "all"
        input:
            records=records_of(study),
            pages=report_pages(study),
        log:
            f"work/logs/{target}.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            study=study,
        shell:
            "python -m respell.experiment --log {log:q} report {params.study}"


rule records:
    """Compute the benchmark's cells that lack a current record, and build no tables."""
    input:
        records=records_of("benchmark"),
    localrule: True


rule tables:
    """Rebuild all scores and tables from the records alone. Needs no data and no network."""
    log:
        "work/logs/tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python -m respell.experiment --log {log:q} report"


rule normalize:
    """Normalize the documents that the corpus sheet names, and say where they are."""
    input:
        shards=shards_of_documents,
    log:
        "work/logs/normalize.log",
    # It fails to name the documents that could not be read, which a second try would not mend.
    retries: 0
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python -m respell.experiment --log {log:q} normalized"


rule default_ranker:
    """Learn the weights that the package ships, from the training conditions in all languages."""
    input:
        ranker=benchmark_ranker,
    log:
        "work/logs/default_ranker.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        folder=ranker_destination,
    shell:
        "mkdir -p {params.folder:q} && cp -v {input.ranker:q} {params.folder:q} | tee {log:q}"


rule packs:
    """Build the language packs that the package ships, and the weights that go with them."""
    input:
        packs=shipped("packs"),
        caution=shipped("caution"),
    log:
        "work/logs/packs.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python -m respell.experiment --log {log:q} ship-packs"

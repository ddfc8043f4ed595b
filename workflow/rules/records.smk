rule score_cell:
    """Score a cell's predictions against the test gold."""
    input:
        steps_before,
    output:
        product="results/{study}/records/{protocol}/{job}.json",
    log:
        "work/logs/records/{study}/{protocol}/{job}.log",
    # Scored at once, a trained cell outlives a run that is cut short and the loss of work/.
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP


rule measure_coverage:
    """Measure how well the candidates and the language models cover a corpus."""
    input:
        steps_before,
    output:
        product="results/{study}/coverage/{job}.json",
    log:
        "work/logs/coverage/{study}/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
    shell:
        STEP


rule describe_corpus:
    """Measure the size and the ambiguity of a corpus."""
    input:
        steps_before,
    output:
        product="results/{study}/descriptions/{job}.json",
    log:
        "work/logs/descriptions/{study}/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP


rule score_released:
    """Score the authors' released predictions."""
    input:
        steps_before,
    output:
        product="results/released/{job}.json",
    log:
        "work/logs/released/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP

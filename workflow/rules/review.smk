rule survey_text:
    """Train the adaptive model without labels, and choose the words to review."""
    input:
        steps_before,
    output:
        product="work/survey/{job}/predictions.tsv",
        usage="work/survey/{job}/usage.json",
        sheets="work/survey/{job}/sheets.json",
    log:
        "work/logs/survey/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=3000,
    shell:
        STEP


rule simulate_user:
    """Answer a review sheet, or label random tokens, from the gold of the training set."""
    input:
        steps_before,
    output:
        product="work/labelling/{job}/split.json",
    log:
        "work/logs/labelling/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP

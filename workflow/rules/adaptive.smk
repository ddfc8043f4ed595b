rule run_drill:
    """Train under one condition, and describe held-out tokens for the ranker."""
    input:
        steps_before,
    output:
        product="work/drill/{job}/examples.npz",
    log:
        "work/logs/drill/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2500,
    shell:
        STEP


rule learn_ranker:
    """Learn the ranker's general weights from drills."""
    input:
        steps_before,
    output:
        product="work/ranker/{job}/ranker.json",
    log:
        "work/logs/ranker/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
    shell:
        STEP


rule train_adaptive:
    """Train the adaptive model, and normalize the test set."""
    input:
        steps_before,
    output:
        product="work/adaptive/{job}/predictions.tsv",
        usage="work/adaptive/{job}/usage.json",
    log:
        "work/logs/adaptive/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=3000,
    shell:
        STEP

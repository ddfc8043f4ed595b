rule apply_baseline:
    """Run identity or lookup."""
    input:
        steps_before,
    output:
        product="work/baseline/{job}/predictions.tsv",
        usage="work/baseline/{job}/usage.json",
    log:
        "work/logs/baseline/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP


rule train_hmm:
    """Train the neural HMM by EM, and decode. Its checkpoints are no output, so they survive a kill."""
    input:
        steps_before,
    output:
        product="work/hmm/{job}/predictions.tsv",
        usage="work/hmm/{job}/usage.json",
        model="work/hmm/{job}/model.npz",
    log:
        "work/logs/hmm/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=hmm_memory_mb,
    shell:
        STEP

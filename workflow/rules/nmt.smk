rule train_nmt:
    """Train an encoder-decoder, and decode. Its checkpoints are no output, so they survive a kill."""
    input:
        steps_before,
    output:
        product="work/nmt/{job}/predictions.tsv",
        dev="work/nmt/{job}/dev.tsv",
        usage="work/nmt/{job}/usage.json",
        model="work/nmt/{job}/model.npz",
        parameters="work/nmt/{job}/size.json",
    log:
        "work/logs/nmt/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=nmt_memory_mb,
    shell:
        STEP


rule apply_hybrid:
    """Copy the words that training mostly left unchanged, and keep a model's other predictions."""
    input:
        steps_before,
    output:
        product="work/hybrid/{job}/predictions.tsv",
        dev="work/hybrid/{job}/dev.tsv",
        usage="work/hybrid/{job}/usage.json",
    log:
        "work/logs/hybrid/{job}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP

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
        mem_mb=channel_memory_mb,
    shell:
        STEP


rule train_rnn:
    """Train the RNN LM-based model by hard EM, and decode. It resumes in the same way."""
    input:
        steps_before,
    output:
        product="work/rnn/{job}/predictions.tsv",
        usage="work/rnn/{job}/usage.json",
        model="work/rnn/{job}/model.npz",
    log:
        "work/logs/rnn/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=channel_memory_mb,
    shell:
        STEP


rule train_direct:
    """Train the direct model on a generative model's posteriors."""
    input:
        steps_before,
    output:
        product="work/direct/{job}/model.npz",
        usage="work/direct/{job}/usage.json",
    log:
        "work/logs/direct/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=channel_memory_mb,
    shell:
        STEP


rule rerank_words:
    """Decode with the direct model, and rerank each word's beam."""
    input:
        steps_before,
    output:
        product="work/rerank_words/{job}/predictions.tsv",
        usage="work/rerank_words/{job}/usage.json",
    log:
        "work/logs/rerank_words/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=channel_memory_mb,
    shell:
        STEP


rule rerank_sentences:
    """Decode with a generative model, and rerank each sentence's hypotheses."""
    input:
        steps_before,
    output:
        product="work/rerank_sentences/{job}/predictions.tsv",
        usage="work/rerank_sentences/{job}/usage.json",
    log:
        "work/logs/rerank_sentences/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=channel_memory_mb,
    shell:
        STEP

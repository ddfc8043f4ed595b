rule build_lexicon_trie:
    """Build the trie of the modern word list."""
    input:
        steps_before,
    output:
        product="work/trie/{job}/lexicon.npz",
    log:
        "work/logs/trie/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=modern_memory_mb,
    shell:
        STEP


rule train_norma:
    """Train norma-style, and decode."""
    input:
        steps_before,
    output:
        product="work/norma/{job}/predictions.tsv",
        usage="work/norma/{job}/usage.json",
    log:
        "work/logs/norma/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    shell:
        STEP


rule train_word_list_ngrams:
    """Train a KenLM model of the letters of the modern word list."""
    input:
        steps_before,
    output:
        product="work/letters/{job}/model.npz",
    log:
        "work/logs/letters/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=modern_memory_mb,
    shell:
        STEP


rule train_csmt:
    """Train csmt-style, tune its weights, and decode."""
    input:
        steps_before,
    output:
        product="work/csmt/{job}/predictions.tsv",
        usage="work/csmt/{job}/usage.json",
    log:
        "work/logs/csmt/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
    shell:
        STEP

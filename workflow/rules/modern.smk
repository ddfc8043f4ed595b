rule extract_wikipedia:
    """Fetch parts of a dump and extract their paragraphs, up to the token budget."""
    output:
        product="work/wikipedia/{job}/paragraphs.txt",
    log:
        "work/logs/wikipedia/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        downloads=1,
    shell:
        STEP


rule prepare_modern:
    """Tokenize, filter, decontaminate and count the modern text and word lists."""
    input:
        steps_before,
    output:
        product="work/modern/{job}/counts.npz",
        text="work/modern/{job}/text.txt",
        report="work/modern/{job}/report.json",
    log:
        "work/logs/modern/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=modern_memory_mb,
    shell:
        STEP


rule build_bands:
    """Build a minimal acceptor for each frequency band."""
    input:
        steps_before,
    output:
        product="work/bands/{job}/bands.npz",
    log:
        "work/logs/bands/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=modern_memory_mb,
    shell:
        STEP


rule search_candidates:
    """Find the modern words nearest to each historical one."""
    input:
        steps_before,
    output:
        product="work/candidates/{job}/candidates.npz",
    log:
        "work/logs/candidates/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
    shell:
        STEP


rule train_ngrams:
    """Train a KenLM model with lmplz."""
    input:
        steps_before,
    output:
        product="work/ngrams/{job}/model.bin",
    log:
        "work/logs/ngrams/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=modern_memory_mb,
    shell:
        STEP


rule train_lstm:
    """Train a word or character LSTM language model."""
    input:
        steps_before,
    output:
        product="work/lstm/{job}/model.npz",
    log:
        "work/logs/lstm/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=modern_memory_mb,
    shell:
        STEP

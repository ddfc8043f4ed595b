rule retrieve_files:
    """Find files in the project or the mirror, or download them, and verify their checksums."""
    output:
        product="work/files/{job}/verified.txt",
    log:
        "work/logs/files/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=300,
        downloads=1,
    shell:
        STEP


rule prepare_corpus:
    """Apply the benchmark's preprocessing and segmentation."""
    input:
        steps_before,
    output:
        product="work/corpus/{job}/test.tsv",
        train="work/corpus/{job}/train.tsv",
        dev="work/corpus/{job}/dev.tsv",
    log:
        "work/logs/corpus/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP


rule prepare_raw_corpus:
    """Segment a corpus with its case and punctuation, and move test tokens if it is a resplit."""
    input:
        steps_before,
    output:
        product="work/raw_corpus/{job}/test.tsv",
        train="work/raw_corpus/{job}/train.tsv",
        dev="work/raw_corpus/{job}/dev.tsv",
    log:
        "work/logs/raw_corpus/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP


rule split_corpus:
    """Draw the labelled, unlabelled and dev data for one n and seed."""
    input:
        steps_before,
    output:
        product="work/split/{job}/split.json",
    log:
        "work/logs/split/{job}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    shell:
        STEP

use rule run_step as retrieve_files with:
    """Find files in the project or the mirror, or download them, and verify their checksums."""
    output:
        product="work/files/{job}/verified.txt",
    log:
        "work/logs/files/{job}.log",
    resources:
        mem_mb=requested("memory_mb"),
        downloads=1,


use rule run_step as prepare_corpus with:
    """Apply the benchmark's preprocessing and segmentation."""
    output:
        product="work/corpus/{job}/test.tsv",
        train="work/corpus/{job}/train.tsv",
        dev="work/corpus/{job}/dev.tsv",
    log:
        "work/logs/corpus/{job}.log",


use rule run_step as prepare_raw_corpus with:
    """Segment a corpus with its case and punctuation, and move test tokens if it is a resplit."""
    output:
        product="work/raw_corpus/{job}/test.tsv",
        train="work/raw_corpus/{job}/train.tsv",
        dev="work/raw_corpus/{job}/dev.tsv",
    log:
        "work/logs/raw_corpus/{job}.log",


use rule run_step as split_corpus with:
    """Draw the labelled, unlabelled and dev data for one n and seed."""
    output:
        product="work/split/{job}/split.json",
    log:
        "work/logs/split/{job}.log",

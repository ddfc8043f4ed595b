use rule run_step as score_cell with:
    """Score a cell's predictions against the test gold."""
    output:
        product="results/{study}/records/{protocol}/{job}.json",
    log:
        "work/logs/records/{study}/{protocol}/{job}.log",


use rule run_step as measure_coverage with:
    """Measure how well the candidates and the language models cover a corpus."""
    output:
        product="results/{study}/coverage/{job}.json",
    log:
        "work/logs/coverage/{study}/{job}.log",


use rule run_step as describe_corpus with:
    """Measure the size and the ambiguity of a corpus."""
    output:
        product="results/{study}/descriptions/{job}.json",
    log:
        "work/logs/descriptions/{study}/{job}.log",


use rule run_step as score_released with:
    """Score the authors' released predictions."""
    output:
        product="results/released/{job}.json",
    log:
        "work/logs/released/{job}.log",

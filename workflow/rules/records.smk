# Score a cell's predictions against the test gold.
use rule run_step as score_cell with:
    output:
        product="results/{study}/records/{protocol}/{job}.json",
    log:
        "work/logs/records/{study}/{protocol}/{job}.log",


# Measure how well the candidates and the language models cover a corpus.
use rule run_step as measure_coverage with:
    output:
        product="results/{study}/coverage/{job}.json",
    log:
        "work/logs/coverage/{study}/{job}.log",


# Measure the size and the ambiguity of a corpus.
use rule run_step as describe_corpus with:
    output:
        product="results/{study}/descriptions/{job}.json",
    log:
        "work/logs/descriptions/{study}/{job}.log",


# Score the authors' released predictions.
use rule run_step as score_released with:
    output:
        product="results/released/{job}.json",
    log:
        "work/logs/released/{job}.log",

# Train under one condition, and describe held-out tokens for the ranker.
use rule run_step as run_drill with:
    output:
        product="work/drill/{job}/examples.npz",
    log:
        "work/logs/drill/{job}.log",


# Learn the ranker's general weights from drills.
use rule run_step as learn_ranker with:
    output:
        product="work/ranker/{job}/ranker.json",
    log:
        "work/logs/ranker/{job}.log",


# Train the adaptive model, and normalize the test set.
use rule run_step as train_adaptive with:
    output:
        product="work/adaptive/{job}/predictions.tsv",
        usage="work/adaptive/{job}/usage.json",
    log:
        "work/logs/adaptive/{job}.log",

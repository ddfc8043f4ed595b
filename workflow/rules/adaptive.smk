use rule run_step as run_drill with:
    """Train under one condition, and describe held-out tokens for the ranker."""
    output:
        product="work/drill/{job}/examples.npz",
    log:
        "work/logs/drill/{job}.log",


use rule run_step as learn_ranker with:
    """Learn the ranker's general weights from drills."""
    output:
        product="work/ranker/{job}/ranker.json",
    log:
        "work/logs/ranker/{job}.log",


use rule run_step as train_adaptive with:
    """Train the adaptive model, and normalize the test set."""
    output:
        product="work/adaptive/{job}/predictions.tsv",
        usage="work/adaptive/{job}/usage.json",
    log:
        "work/logs/adaptive/{job}.log",

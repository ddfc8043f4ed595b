use rule run_step as train_nmt with:
    """Train an encoder-decoder, and decode. Its checkpoints are no output, so they survive a kill."""
    output:
        product="work/nmt/{job}/predictions.tsv",
        dev="work/nmt/{job}/dev.tsv",
        usage="work/nmt/{job}/usage.json",
        model="work/nmt/{job}/model.npz",
        parameters="work/nmt/{job}/size.json",
    log:
        "work/logs/nmt/{job}.log",


use rule run_step as apply_hybrid with:
    """Copy the words that training mostly left unchanged, and keep a model's other predictions."""
    output:
        product="work/hybrid/{job}/predictions.tsv",
        dev="work/hybrid/{job}/dev.tsv",
        usage="work/hybrid/{job}/usage.json",
    log:
        "work/logs/hybrid/{job}.log",

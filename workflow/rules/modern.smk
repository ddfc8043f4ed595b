use rule run_step as extract_wikipedia with:
    """Fetch parts of a dump and extract their paragraphs, up to the token budget."""
    output:
        product="work/wikipedia/{job}/paragraphs.txt",
    log:
        "work/logs/wikipedia/{job}.log",
    resources:
        mem_mb=requested("memory_mb"),
        downloads=1,


use rule run_step as prepare_modern with:
    """Tokenize, filter, decontaminate and count the modern text and word lists."""
    output:
        product="work/modern/{job}/counts.npz",
        text="work/modern/{job}/text.txt",
        report="work/modern/{job}/report.json",
    log:
        "work/logs/modern/{job}.log",


use rule run_step as build_bands with:
    """Build a minimal acceptor for each frequency band."""
    output:
        product="work/bands/{job}/bands.npz",
    log:
        "work/logs/bands/{job}.log",


use rule run_step as search_candidates with:
    """Find the modern words nearest to each historical one."""
    output:
        product="work/candidates/{job}/candidates.npz",
    log:
        "work/logs/candidates/{job}.log",


use rule run_step as train_ngrams with:
    """Train a KenLM model with lmplz."""
    output:
        product="work/ngrams/{job}/model.bin",
    log:
        "work/logs/ngrams/{job}.log",


use rule run_step as train_lstm with:
    """Train a word or character LSTM language model."""
    output:
        product="work/lstm/{job}/model.npz",
    log:
        "work/logs/lstm/{job}.log",

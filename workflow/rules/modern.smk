# Fetch parts of a dump and extract their paragraphs, up to the token budget.
use rule run_step as extract_wikipedia with:
    output:
        product="work/wikipedia/{job}/paragraphs.txt",
    log:
        "work/logs/wikipedia/{job}.log",
    resources:
        mem_mb=requested("memory_mb"),
        downloads=1,


# Tokenize, filter, decontaminate and count the modern text and word lists.
use rule run_step as prepare_modern with:
    output:
        product="work/modern/{job}/counts.npz",
        text="work/modern/{job}/text.txt",
        report="work/modern/{job}/report.json",
    log:
        "work/logs/modern/{job}.log",


# Build a minimal acceptor for each frequency band.
use rule run_step as build_bands with:
    output:
        product="work/bands/{job}/bands.npz",
    log:
        "work/logs/bands/{job}.log",


# Find the modern words nearest to each historical one.
use rule run_step as search_candidates with:
    output:
        product="work/candidates/{job}/candidates.npz",
    log:
        "work/logs/candidates/{job}.log",


# Train a KenLM model with lmplz.
use rule run_step as train_ngrams with:
    output:
        product="work/ngrams/{job}/model.bin",
    log:
        "work/logs/ngrams/{job}.log",


# Train a word or character LSTM language model.
use rule run_step as train_lstm with:
    output:
        product="work/lstm/{job}/model.npz",
    log:
        "work/logs/lstm/{job}.log",

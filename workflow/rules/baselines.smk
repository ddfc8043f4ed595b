# Build the trie of the modern word list.
use rule run_step as build_lexicon_trie with:
    output:
        product="work/trie/{job}/lexicon.npz",
    log:
        "work/logs/trie/{job}.log",


# Train norma-style, and decode.
use rule run_step as train_norma with:
    output:
        product="work/norma/{job}/predictions.tsv",
        usage="work/norma/{job}/usage.json",
    log:
        "work/logs/norma/{job}.log",


# Train a KenLM model of the letters of the modern word list.
use rule run_step as train_word_list_ngrams with:
    output:
        product="work/letters/{job}/model.npz",
    log:
        "work/logs/letters/{job}.log",


# Train csmt-style, tune its weights, and decode.
use rule run_step as train_csmt with:
    output:
        product="work/csmt/{job}/predictions.tsv",
        usage="work/csmt/{job}/usage.json",
    log:
        "work/logs/csmt/{job}.log",

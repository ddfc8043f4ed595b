use rule run_step as build_lexicon_trie with:
    """Build the trie of the modern word list."""
    output:
        product="work/trie/{job}/lexicon.npz",
    log:
        "work/logs/trie/{job}.log",


use rule run_step as train_norma with:
    """Train norma-style, and decode."""
    output:
        product="work/norma/{job}/predictions.tsv",
        usage="work/norma/{job}/usage.json",
    log:
        "work/logs/norma/{job}.log",


use rule run_step as train_word_list_ngrams with:
    """Train a KenLM model of the letters of the modern word list."""
    output:
        product="work/letters/{job}/model.npz",
    log:
        "work/logs/letters/{job}.log",


use rule run_step as train_csmt with:
    """Train csmt-style, tune its weights, and decode."""
    output:
        product="work/csmt/{job}/predictions.tsv",
        usage="work/csmt/{job}/usage.json",
    log:
        "work/logs/csmt/{job}.log",

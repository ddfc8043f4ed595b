use rule run_step as apply_baseline with:
    """Run identity or lookup."""
    output:
        product="work/baseline/{job}/predictions.tsv",
        usage="work/baseline/{job}/usage.json",
    log:
        "work/logs/baseline/{job}.log",


use rule run_step as train_hmm with:
    """Train the neural HMM by EM, and decode. Its checkpoints are no output, so they survive a kill."""
    output:
        product="work/hmm/{job}/predictions.tsv",
        usage="work/hmm/{job}/usage.json",
        model="work/hmm/{job}/model.npz",
    log:
        "work/logs/hmm/{job}.log",


use rule run_step as train_rnn with:
    """Train the RNN LM-based model by hard EM, and decode. It resumes in the same way."""
    output:
        product="work/rnn/{job}/predictions.tsv",
        usage="work/rnn/{job}/usage.json",
        model="work/rnn/{job}/model.npz",
    log:
        "work/logs/rnn/{job}.log",


use rule run_step as train_direct with:
    """Train the direct model on a generative model's posteriors."""
    output:
        product="work/direct/{job}/model.npz",
        usage="work/direct/{job}/usage.json",
    log:
        "work/logs/direct/{job}.log",


use rule run_step as rerank_words with:
    """Decode with the direct model, and rerank each word's beam."""
    output:
        product="work/rerank_words/{job}/predictions.tsv",
        usage="work/rerank_words/{job}/usage.json",
    log:
        "work/logs/rerank_words/{job}.log",


use rule run_step as rerank_sentences with:
    """Decode with a generative model, and rerank each sentence's hypotheses."""
    output:
        product="work/rerank_sentences/{job}/predictions.tsv",
        usage="work/rerank_sentences/{job}/usage.json",
    log:
        "work/logs/rerank_sentences/{job}.log",

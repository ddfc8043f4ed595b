# Run identity or lookup.
use rule run_step as apply_baseline with:
    output:
        product="work/baseline/{job}/predictions.tsv",
        usage="work/baseline/{job}/usage.json",
    log:
        "work/logs/baseline/{job}.log",


# Train the neural HMM by EM, and decode. Its checkpoints are no output, so they survive a kill.
use rule run_step as train_hmm with:
    output:
        product="work/hmm/{job}/predictions.tsv",
        usage="work/hmm/{job}/usage.json",
        model="work/hmm/{job}/model.npz",
    log:
        "work/logs/hmm/{job}.log",


# Train the RNN LM-based model by hard EM, and decode. It resumes in the same way.
use rule run_step as train_rnn with:
    output:
        product="work/rnn/{job}/predictions.tsv",
        usage="work/rnn/{job}/usage.json",
        model="work/rnn/{job}/model.npz",
    log:
        "work/logs/rnn/{job}.log",


# Train the direct model on a generative model's posteriors.
use rule run_step as train_direct with:
    output:
        product="work/direct/{job}/model.npz",
        usage="work/direct/{job}/usage.json",
    log:
        "work/logs/direct/{job}.log",


# Decode with the direct model, and rerank each word's beam.
use rule run_step as rerank_words with:
    output:
        product="work/rerank_words/{job}/predictions.tsv",
        usage="work/rerank_words/{job}/usage.json",
    log:
        "work/logs/rerank_words/{job}.log",


# Decode with a generative model, and rerank each sentence's hypotheses.
use rule run_step as rerank_sentences with:
    output:
        product="work/rerank_sentences/{job}/predictions.tsv",
        usage="work/rerank_sentences/{job}/usage.json",
    log:
        "work/logs/rerank_sentences/{job}.log",

"""Time the E-step against forward-backward that asks KenLM's Python API for each word pair."""

# The inputs are in `work/bands/de/` and `work/ngrams/de/order2/` once a German `hmm` cell has been
# computed. With the `open-text` collection, 2,523 dev tokens with 150 candidates each take 0.18 ms
# a token, looking up the bigrams included. With KenLM's `BaseScore` they take 12.1 ms, and the
# posteriors differ by at most 2e-7. That is CPU time on one core of a shared AMD EPYC with AVX-512.

import argparse
import math
import time
from collections import Counter
from itertools import chain, pairwise
from pathlib import Path

import kenlm
import numpy as np

from respell.documents.pairs import historical_side, read_pairs
from respell.experiment.corpora import preprocess
from respell.models.noisy_channel.candidates import Candidates, Proposer
from respell.models.noisy_channel.edits import alphabet_of, prior_table, table_scores
from respell.models.noisy_channel.settings import CandidateSettings, EditPrior
from respell.modern.arpa import WordBigrams
from respell.modern.bands import Bands

SETTINGS = CandidateSettings(count=150, frequency_log_base=200)
LM_WEIGHT, TARGET = 1 / math.log(10), 50


def transitions(model, left, right):
    """Return the weighted probability of each pair, by the fastest call that the API has."""
    rows, score = [], model.BaseScore
    empty, context, unused = kenlm.State(), kenlm.State(), kenlm.State()
    model.NullContextWrite(empty)
    for word in left:
        score(empty, word, context)
        rows.append([score(context, following, unused) for following in right])
    return np.exp(LM_WEIGHT * math.log(10) * np.array(rows))


def posteriors_by_kenlm(model, proposals, log_emissions):
    modern = [proposals.words[i] for i in proposals.pairs.sources]
    totals = np.zeros(len(modern))
    for first, last in pairwise(proposals.sentence_starts):
        columns = [slice(*proposals.starts[c : c + 2]) for c in proposals.token_columns[first:last]]
        words = [["<s>"], *(modern[column] for column in columns), ["</s>"]]
        steps = [transitions(model, *neighbours) for neighbours in pairwise(words)]
        emissions = [np.exp(log_emissions[column]) for column in columns]
        forward = [np.ones(1)]
        for step, emission in zip(steps[:-1], emissions, strict=True):
            forward.append(normalized(forward[-1] @ step * emission))
        backward = steps[-1][:, 0]
        for i in reversed(range(len(columns))):
            totals[columns[i]] += normalized(forward[i + 1] * backward)
            backward = normalized(steps[i] @ (emissions[i] * backward))
    return np.concatenate([normalized(totals[a:b]) for a, b in pairwise(proposals.starts)])


def normalized(values):
    return values / values.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bands", type=Path, help="a language's frequency bands")
    parser.add_argument("arrays", type=Path, help="its bigram model as arrays")
    parser.add_argument("binary", type=Path, help="the same model in KenLM's format")
    parser.add_argument("corpus", type=Path, help="token pairs, whose historical side is used")
    parser.add_argument("--sentences", type=int, default=200, help="how many of them")
    arguments = parser.parse_args()
    bands, bigrams = Bands.load(arguments.bands), WordBigrams.load(arguments.arrays)
    model = kenlm.Model(str(arguments.binary))
    text = historical_side(list(filter(None, map(preprocess, read_pairs(arguments.corpus)))))
    sentences = text[: arguments.sentences]
    counts = Counter(chain(*text))
    candidates = Candidates.search(bands, {w: counts[w] for w in chain(*sentences)}, SETTINGS)
    alphabet = alphabet_of([*bands.words, *counts])
    proposer = Proposer(candidates, bigrams, alphabet, labels={}, propose_unchanged=False)
    # Both sides are given the channel's scores.
    proposals = proposer.propose(sentences)
    emissions = table_scores(prior_table(alphabet, EditPrior()), proposals.pairs)
    warm_up = proposer.propose(sentences[:1])
    warm_up.type_posteriors(bigrams, LM_WEIGHT, np.zeros(len(warm_up.lm_words)))

    start = time.process_time()
    found = proposals.type_posteriors(bigrams, LM_WEIGHT, emissions)
    middle = time.process_time()
    expected = posteriors_by_kenlm(model, proposals, emissions)
    ours, theirs = middle - start, time.process_time() - middle
    np.testing.assert_allclose(found, expected, atol=1e-5)

    tokens = len(proposals.token_columns)
    print(f"{tokens:,} tokens, {SETTINGS.count} candidates, {len(bigrams.model.bigram):,} bigrams")
    print(f"respell, looking up the bigrams too:  {1000 * ours / tokens:.3f} ms a token")
    print(f"KenLM, pair by pair:                  {1000 * theirs / tokens:.3f} ms a token")
    print(f"posteriors differ by at most {np.abs(found - expected).max():.0e}")
    print(f"{theirs / ours:.0f} times as fast; the target is {TARGET}")
    return theirs < TARGET * ours


if __name__ == "__main__":
    raise SystemExit(main())

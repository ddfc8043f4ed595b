"""Learning the noisy channel from labelled and unlabelled text."""

from collections.abc import Callable

import numpy as np

from respell.models.adaptive.alphabet import select
from respell.models.adaptive.candidates import Candidates, find_candidates
from respell.models.adaptive.edit_prior import edit_prior, plain_symbols
from respell.models.adaptive.em import (
    Estimate,
    guessed_pairs,
    initial_estimate,
    maximize,
)
from respell.models.adaptive.generative import Generative
from respell.models.adaptive.lexicon import Vocabulary, build_lexicon
from respell.models.adaptive.reading import (
    best_cells,
    edit_belief,
    frequency_ratio,
    read,
    with_labels,
)
from respell.models.adaptive.scoring import EVIDENCE
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.training_text import TrainingText
from respell.models.adaptive.usage import count_usage

Progress = Callable[[str, float], None]

_MOST_EVIDENCE = 4.0


def learn_generative(
    data: TrainingText,
    vocabulary: Vocabulary,
    settings: AdaptiveSettings,
    threads: int,
    progress: Progress,
) -> Generative:
    """Run EM on growing samples of the unlabelled text, then describe all the text."""
    lexicon, bigram = build_lexicon(vocabulary, data.alphabet)
    samples = [data.sample(types) for types in settings.schedule if len(data.unlabelled.types)]
    work = sum(int(sample.types.max()) + 1 for sample in samples) + len(data.counts)
    done = 0

    def advance(words: int) -> None:
        nonlocal done
        done += words
        progress("Learning spellings", done / work)

    def candidates(estimate: Estimate, types: int) -> Candidates:
        sources = select(data.sources, np.arange(types))
        found = (sources, settings, data.forms, estimate.own, threads, advance)
        return find_candidates(estimate.editors, lexicon, *found)

    def beliefs(table: Candidates) -> np.ndarray:
        return edit_belief(table, frequency_ratio(table, data.counts, data.tokens), settings)

    priors = (edit_prior(data.alphabet, letters) for letters in data.letters)
    estimate = initial_estimate(*priors, plain_symbols(data.alphabet), settings)
    for _ in range(2):  # The second time, labels are aligned by what they taught.
        estimate = maximize(estimate.editors, data.sources, data.pairs)
    for sample in samples:
        table = candidates(estimate, int(sample.types.max()) + 1)
        reading = read(table, with_labels(table, beliefs(table), data.labels), bigram, sample)
        posterior = np.bincount(reading.candidate, np.exp(reading.log_posterior))
        posterior /= np.bincount(sample.types)[table.column]
        pairs = guessed_pairs(table, posterior, data.pairs, settings)
        estimate = maximize(estimate.editors, data.sources, pairs)

    table = candidates(estimate, len(data.counts))
    belief = beliefs(table)
    # Read without the labels, or the evidence for a labelled word would give its label away.
    reading = read(table, belief, bigram, data.text)
    context = np.clip(reading.context, -_MOST_EVIDENCE, _MOST_EVIDENCE)
    evidence = np.bincount(reading.candidate, context, len(belief))
    table.scores[:, EVIDENCE] = evidence / (data.counts[table.column] + 3)

    reading = read(table, with_labels(table, belief, data.labels), bigram, data.text)
    historical = table.source_key[data.text.types]
    guessed = table.key[reading.candidate[best_cells(reading.log_posterior, reading.starts)]]
    guesses = count_usage(data.text, historical, guessed)
    unchanged = (np.count_nonzero(historical == guessed) + 1) / (len(guessed) + 2)
    return Generative(lexicon, bigram, estimate.editors, table, data.labels, guesses, unchanged)

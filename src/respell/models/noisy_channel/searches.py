"""Where the sentence reranker gets its hypotheses: the two candidate sets of section 4.5."""

from collections.abc import Sequence

import numpy as np

from respell.models.noisy_channel.generative import NoisyChannel
from respell.models.noisy_channel.proposals import Proposals, types_of
from respell.models.noisy_channel.settings import DirectCandidateSettings
from respell.models.noisy_channel.word_reranker import WordReranker
from respell.search.hypotheses import Hypotheses


def search_lexicon(
    model: NoisyChannel, sentences: Sequence[Sequence[str]], most: int
) -> tuple[Proposals, Hypotheses]:
    """Decode among each word's nearest modern words."""
    proposals = model.prune(model.proposer.propose(sentences))
    emissions = model.emissions(proposals, model.network.log_probabilities)
    return proposals, model.context.paths(
        proposals.layout, emissions, model.settings.lm_weight, most
    )


def search_direct(
    direct: WordReranker,
    settings: DirectCandidateSettings,
    sentences: Sequence[Sequence[str]],
    most: int,
) -> tuple[Proposals, Hypotheses]:
    """Decode among the direct model's best outputs, with the generative model that taught it."""
    model, forms = direct.teacher, direct.best_forms(types_of(sentences), settings.count)
    proposals = model.proposer.offer(sentences, {word: list(best) for word, best in forms.items()})
    emissions = model.emissions(proposals, model.network.log_probabilities)
    ranking = np.array([score for best in forms.values() for score in best.values()])
    emissions += settings.ranking_weight * ranking
    return proposals, model.context.paths(
        proposals.layout, emissions, model.settings.lm_weight, most
    )

"""The neural HMM: a bigram model over modern words, and a transducer as the channel (Eq. 1, 2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Self

import numpy as np

from respell.arrays import Doubles
from respell.files import StrPath
from respell.models.base import Prediction
from respell.models.noisy_channel.candidates import Candidates
from respell.models.noisy_channel.edit_table import EditTable, prior_table, table_scores
from respell.models.noisy_channel.proposals import Proposals, Proposer
from respell.models.noisy_channel.settings import HmmSettings
from respell.models.noisy_channel.transducer import Transducer
from respell.models.noisy_channel.word_pairs import WordPairs, lengths_of, select
from respell.modern.archive import Arrays, load_archive, save_archive
from respell.modern.arpa import WordBigrams

Channel = Callable[[WordPairs], Doubles]
"""Gives ln p(historical word | modern word) for each pair."""

_KIND = "neural HMM 1"


@dataclass
class NeuralHmm:
    """A normalizer for tokens that have had the same preprocessing as the modern text."""

    settings: HmmSettings
    proposer: Proposer
    network: Transducer
    table: EditTable

    @classmethod
    def untrained(cls, settings: HmmSettings, proposer: Proposer, rng: np.random.Generator) -> Self:
        """Return a model with a random channel."""
        network = Transducer.random(len(proposer.alphabet), settings.network, rng)
        return cls(settings, proposer, network, prior_table(proposer.alphabet))

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return the most probable modern form of each sentence (Algorithm 2)."""
        words = iter(self.decode(self.proposer.propose(sentences)))
        return [list(map(Prediction, islice(words, len(sentence)))) for sentence in sentences]

    def decode(self, proposals: Proposals) -> list[str]:
        """Return the modern word for each token, by Viterbi search."""
        proposals = self.prune(proposals)
        emissions = self._emissions(proposals, self.network.log_probabilities)
        return proposals.decode(self.proposer.bigrams, self.settings.lm_weight, emissions)

    def posteriors(self, proposals: Proposals, channel: Channel) -> Doubles:
        """Return p(modern word | historical type) for each candidate, by forward-backward."""
        emissions = self._emissions(proposals, channel)
        return proposals.type_posteriors(self.proposer.bigrams, self.settings.lm_weight, emissions)

    def prune(self, proposals: Proposals) -> Proposals:
        """Keep labels, and the candidates that do best under the table and the unigram model."""
        if (pruning := self.settings.pruning) is None:
            return proposals
        scores = self._emissions(proposals, partial(table_scores, self.table))
        scores += self.settings.lm_weight * self.proposer.bigrams.model.unigram[proposals.lm_words]
        best = proposals.best(scores, pruning.keep, pruning.margin)
        return proposals.keep(best | proposals.attested)

    def _emissions(self, proposals: Proposals, channel: Channel) -> Doubles:
        """Return the channel's scores, with the language model's cost of spelling new words."""
        contested = proposals.contested()
        scores = np.zeros(len(contested))
        scores[contested] = channel(select(proposals.pairs, contested))
        letters, _ = lengths_of(select(proposals.pairs, proposals.invented))
        cost = self.settings.lm_weight * self.settings.unknown_letter_cost
        scores[proposals.invented] -= cost * letters
        return scores

    def parameters(self) -> Arrays:
        """Return all that training changes."""
        return self.network.weights() | self.table._asdict()

    def set_parameters(self, parameters: Arrays) -> None:
        """Go back to what `parameters` returned."""
        self.network.set_weights(parameters)
        self.table = EditTable._make(parameters[name] for name in EditTable._fields)

    def save(self, path: StrPath) -> None:
        """Write the model, without the candidates and the bigrams, which many models share."""
        header = {
            "settings": self.settings.model_dump(),
            "alphabet": self.proposer.alphabet,
            "labels": self.proposer.labels,
        }
        save_archive(path, _KIND, header, self.parameters())

    @classmethod
    def load(cls, path: StrPath, candidates: Candidates, bigrams: WordBigrams) -> Self:
        """Read what `save` wrote."""
        header, parameters = load_archive(path, _KIND)
        settings = HmmSettings(**header["settings"])
        proposer = Proposer(
            candidates, bigrams, header["alphabet"], header["labels"], settings.propose_unchanged
        )
        model = cls.untrained(settings, proposer, np.random.default_rng(0))
        model.set_parameters(parameters)
        return model

"""The settings of the noisy-channel systems."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from respell.modern.counts import BAND_LIMITS
from respell.modern.lstm_settings import CharacterLstmSettings, WordLstmSettings
from respell.settings import Settings, implied

AFFIX = 2
"""The k of the rerankers' features same-prefix and same-suffix, as in the authors' code."""


class CandidateSettings(Settings):
    """The search for modern words near a historical one."""

    count: PositiveInt
    frequency_log_base: float = Field(gt=1)
    """Squeezes the ratio of the historical word's count to the candidate's."""
    band_limits: tuple[PositiveInt, ...] = implied(BAND_LIMITS)
    """The highest count in each frequency band but the last, which has no limit."""


class NetworkSettings(Settings):
    """The size of a transducer."""

    embedding: PositiveInt
    encoder: PositiveInt
    """The width of each of the two directions."""
    decoder: PositiveInt


class Schedule(Settings):
    """One run of gradient ascent."""

    optimizer: Literal["adadelta", "adam"]
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    epochs: PositiveInt
    patience: PositiveInt
    """Stop after this many epochs without a better likelihood of the dev pairs."""
    batches_per_pool: PositiveInt = implied(16)
    """Pairs are sorted by length within random pools of so many batches."""
    adadelta_decay: float = implied(0.95, gt=0, lt=1)
    """That of Zeiler (2012); torch's default is 0.9."""


class EditPrior(Settings):
    """The table of edit probabilities before any counts."""

    same: PositiveFloat = implied(0.8)
    """The chance of a copy."""
    mark: PositiveFloat = implied(0.05)
    """Of an edit that touches only diacritics."""
    other: PositiveFloat = implied(0.002)
    count: PositiveFloat = implied(5.0)
    """As how many occurrences of each letter it weighs."""


class Pruning(Settings):
    """Which candidates the network scores, going by a table of edit probabilities."""

    keep: PositiveInt
    margin: PositiveFloat
    """Drop a candidate that is this many nats behind the best."""
    warm_up_iterations: NonNegativeInt
    """EM iterations with the table as the channel, before the network's first M-step."""


class ChannelSettings(Settings):
    """A generative model and its training by EM. All log-probabilities are natural logarithms."""

    network: NetworkSettings
    pretraining: Schedule
    m_step: Schedule
    iterations: NonNegativeInt
    portion: PositiveInt | None
    """Cut U into portions of about this many tokens, and give each iteration the next one."""
    restarts: NonNegativeInt
    """How often training may start afresh after an M-step that did not help the dev pairs."""
    unlabelled_weight: PositiveFloat
    """Lambda in Eq. 5."""
    min_weight: float = Field(gt=0, lt=1)
    """An unlabelled pair of less weight is left out of the M-step."""
    lm_weight: PositiveFloat
    """A sentence scores `lm_weight * ln p(y) + ln p(x | y)`."""
    unknown_letter_cost: NonNegativeFloat
    """Nats a letter, on top of the unknown word's probability, for a word not in the lexicon."""
    propose_unchanged: bool
    """Whether each word is a candidate for itself, even if it is not in the lexicon."""
    pruning: Pruning | None
    """Without it the network scores every candidate, and EM may start from a uniform channel."""
    edit_prior: EditPrior = implied(EditPrior())


class RnnSettings(ChannelSettings):
    """The RNN LM-based model, which searches with a beam."""

    candidates: PositiveInt
    """How many of a word's candidates it takes."""
    beam: PositiveInt


class ProSettings(Settings):
    """Pairwise ranking optimization with the perceptron."""

    draws: PositiveInt
    """Pairs of hypotheses that are drawn for each input in each epoch."""
    kept: PositiveInt
    """How many of them are learnt from: those whose gains differ most."""
    min_gap: NonNegativeFloat
    epochs: PositiveInt


class RerankSettings(Settings):
    """The reranker of sentences."""

    hypotheses: PositiveInt
    """The length of a k-best list. A beam gives no more than its width."""
    pro: ProSettings
    affix: PositiveInt = implied(AFFIX)


class DirectSettings(Settings):
    """The training of the direct model."""

    network: NetworkSettings
    schedule: Schedule
    unlabelled_weight: PositiveFloat
    """Kappa in Eq. 6."""
    portion: PositiveInt | None
    """Learn from about this many tokens of U."""
    count_exponent: NonNegativeFloat = implied(0)
    """A word of U weighs its count to this power. Eq. 6 has 0."""


class GenerationSettings(Settings):
    """How the direct model's outputs are found and ranked."""

    beam: PositiveInt
    pro: ProSettings
    affix: PositiveInt = implied(AFFIX)
    start: Literal["direct", "joint"] = implied("direct")
    """The ranking that stands unless PRO beats it on dev: by q(y | x), or that times p(x, y)."""

    def joint(self) -> Self:
        """Return the settings of `direct@joint`.

        Of two wrong outputs, the one that is nearer to the label is mostly the word itself, so such
        pairs teach the reranker to copy. Their gains differ by at most 1, which leaves them out.
        """
        pro = self.pro.model_copy(update={"min_gap": 1.0})
        return self.model_copy(update={"pro": pro, "start": "joint"})


class DirectCandidateSettings(Settings):
    """How the direct model's outputs serve as candidates."""

    count: PositiveInt
    ranking_weight: NonNegativeFloat
    """How much of the word reranker's score is added to the channel's."""


def _adam(learning_rate: float, epochs: int) -> Schedule:
    return Schedule(
        optimizer="adam", learning_rate=learning_rate, batch_size=64, epochs=epochs, patience=epochs
    )


_NETWORK = NetworkSettings(embedding=32, encoder=48, decoder=64)
_CHANNEL = ChannelSettings(
    network=_NETWORK,
    pretraining=_adam(0.01, epochs=3),
    m_step=_adam(0.01, epochs=2),
    iterations=4,
    portion=25000,
    restarts=0,
    unlabelled_weight=0.8,
    min_weight=0.05,
    lm_weight=0.7,
    unknown_letter_cost=1.3,
    propose_unchanged=True,
    pruning=Pruning(keep=10, margin=10, warm_up_iterations=3),
)


class NoisyChannelSettings(Settings):
    """The family's sections. The defaults are the package's, and those of the benchmark."""

    candidates: CandidateSettings = CandidateSettings(count=150, frequency_log_base=200)
    word_lstm: WordLstmSettings = WordLstmSettings(
        vocabulary=20000,
        embedding=96,
        hidden=128,
        layers=1,
        dropout=0,
        noise_samples=128,
        optimizer="adam",
        learning_rate=0.01,
        clip=5,
        window=16,
        batch_size=128,
        steps=2500,
    )
    character_lstm: CharacterLstmSettings = CharacterLstmSettings(
        reads="spellings",
        vocabulary=64,
        embedding=32,
        hidden=128,
        layers=1,
        dropout=0,
        noise_samples=None,
        optimizer="adam",
        learning_rate=0.015,
        clip=5,
        window=32,
        batch_size=64,
        steps=1200,
    )
    hmm: ChannelSettings = _CHANNEL
    rnn: RnnSettings = RnnSettings(**dict(_CHANNEL), candidates=50, beam=4)
    rerank: RerankSettings = RerankSettings(
        hypotheses=150, pro=ProSettings(draws=2000, kept=2000, min_gap=0, epochs=5)
    )
    direct: DirectSettings = DirectSettings(
        network=_NETWORK,
        schedule=_adam(0.015, epochs=6),
        unlabelled_weight=0.8,
        portion=40000,
        count_exponent=0.5,
    )
    generation: GenerationSettings = GenerationSettings(
        beam=8, pro=ProSettings(draws=500, kept=7, min_gap=0.05, epochs=5)
    )
    direct_candidates: DirectCandidateSettings = DirectCandidateSettings(count=2, ranking_weight=6)

"""The settings of `norma-style` and `csmt-style`."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from respell.settings import Settings, implied


class NormaSettings(Settings):
    """The mapper, the context rules and the weighted Levenshtein search."""

    min_count: PositiveInt
    """A modern word that is rarer than this is not in the lexicon."""
    longest_edit: PositiveInt
    """How many steps of an alignment a weighted edit may span."""
    max_distance: PositiveFloat
    """A word with nothing this near in the lexicon is copied."""
    longest_rule: PositiveInt = implied(4)
    """In letters. A longer rule hardly ever applies to another word."""
    smoothing: PositiveFloat = implied(0.5)
    """Is added to the count of each edit. This and the next three are Norma's own constants."""
    pairs_per_source: PositiveFloat = implied(6.293)
    """The source of an edit counts as seen at least once in so many pairs."""
    nats_per_unit: PositiveFloat = implied(7.0)
    unseen_cost: PositiveFloat = implied(1.0)


class CsmtWeights(Settings):
    """About the mean of weights that were tuned on the dev samples of six benchmark corpora."""

    target_model: NonNegativeFloat = implied(1.3)
    word_list_model: NonNegativeFloat = implied(2.2)
    direct: NonNegativeFloat = implied(1.0)
    inverse: NonNegativeFloat = implied(2.1)
    direct_lexical: NonNegativeFloat = implied(0.1)
    inverse_lexical: NonNegativeFloat = implied(0.7)
    letters: float = implied(1.0)
    phrases: float = implied(-0.9)


class CsmtSettings(Settings):
    """Character-level phrase-based translation."""

    min_count: PositiveInt
    """A modern word that is rarer than this is not in the word list."""
    count_exponent: float = Field(ge=0, le=1)
    """The language model sees a word `(count / min_count) ** count_exponent` times."""
    order: int = Field(ge=2, le=10)
    """Of both language models."""
    longest_phrase: PositiveInt
    """In letters on either side. Each end of the word counts as one."""
    translations: PositiveInt
    """How many of a phrase's likeliest translations are kept."""
    beam: PositiveInt
    tuning_rounds: NonNegativeInt
    """How often the dev words are translated, and the weights fitted to all outputs so far."""
    alignment_iterations: NonNegativeInt = implied(3)
    alignment_prior: PositiveFloat = implied(0.5)
    """In those, the count that a copy starts with. Any other step starts with 1/e of it."""
    unseen_copy: float = implied(0.01, gt=0, le=1)
    """Each of the four probabilities of copying a letter that no label copies."""
    tuning_steps: PositiveInt = implied(80)
    """Of Adam, in each round."""
    learning_rate: PositiveFloat = implied(0.05)
    weights: CsmtWeights = implied(CsmtWeights())
    """They serve when there is no dev set, and tuning starts from them."""
    prior_strength: NonNegativeFloat = implied(1.0)
    """In tokens: what it costs tuning to move a weight by 1."""


class BaselineSettings(Settings):
    """The family's sections. The defaults are the package's, and those of the benchmark."""

    norma: NormaSettings = NormaSettings(min_count=3, longest_edit=3, max_distance=2.5)
    csmt: CsmtSettings = CsmtSettings(
        min_count=3,
        count_exponent=0.5,
        order=6,
        longest_phrase=7,
        translations=8,
        beam=10,
        tuning_rounds=3,
    )

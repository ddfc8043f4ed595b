"""The adaptive model's settings. One set serves every language."""

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt


class RankerSettings(BaseModel):
    """How the ranker is learned across corpora, and then adapted to one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    units: int = Field(32, ge=1)
    steps: PositiveInt = 6000
    decay: float = Field(3e-4, ge=0)
    adaptation_steps: PositiveInt = 400
    prior_strength: PositiveFloat = 30.0
    """How firmly the general weights stand against a corpus's own labels."""


class AdaptiveSettings(BaseModel):
    """What training may be told; the defaults are the package's, and the benchmark's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    schedule: tuple[PositiveInt, ...] = (2000, 2000, 3000, 4000, 8000, 16000)
    """For each EM iteration, how many distinct historical words it reads."""
    most_types: PositiveInt = 80_000
    """Unlabelled text is sampled down to about this many distinct words."""
    most_tokens: PositiveInt = 500_000
    beam: int = Field(40, ge=1, le=200)
    candidates: int = Field(10, ge=2, le=40)
    """How many candidates a word keeps, besides its labels and expansions."""
    concentration: PositiveFloat = 2.0
    discount: float = Field(0.5, ge=0, lt=1)
    unlabelled_weight: float = Field(0.3, gt=0, le=1)
    """What a word's guessed form counts for in the edit models, where a label counts 1."""
    direct_weight: float = Field(0.5, ge=0)
    frequency_penalty: float = Field(0.5, ge=0)
    ranker: RankerSettings = RankerSettings()

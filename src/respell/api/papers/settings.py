"""The settings that the systems train with: a copy of the `benchmark` study's in `params.yaml`."""

from pathlib import Path

from pydantic import BaseModel

from respell.models.baselines.settings import CsmtSettings, NormaSettings
from respell.models.nmt.settings import NmtSettings
from respell.models.noisy_channel.settings import (
    CandidateSettings,
    ChannelSettings,
    DirectCandidateSettings,
    DirectSettings,
    GenerationSettings,
    RerankSettings,
    RnnSettings,
)
from respell.modern.lstm_settings import CharacterLstmSettings, WordLstmSettings

DEFAULTS = Path(__file__).with_name("defaults.json")


class ModernSettings(BaseModel, frozen=True):
    """How much modern text is read, and which characters are too rare to keep."""

    max_tokens: int
    rare_character: float


class Settings(BaseModel, frozen=True):
    """The sections of a study that concern a user's files. Validating a study drops the others."""

    modern: ModernSettings
    candidates: CandidateSettings
    norma: NormaSettings
    csmt: CsmtSettings
    word_lstm: WordLstmSettings
    character_lstm: CharacterLstmSettings
    hmm: ChannelSettings
    rnn: RnnSettings
    rerank: RerankSettings
    direct: DirectSettings
    generation: GenerationSettings
    direct_candidates: DirectCandidateSettings
    nmt: NmtSettings


def default_settings() -> Settings:
    """Read the settings that ship in the package."""
    return Settings.model_validate_json(DEFAULTS.read_bytes())

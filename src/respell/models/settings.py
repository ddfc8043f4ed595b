"""The sections of settings that the pipeline and `respell train --model` share."""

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


class SystemSettings(BaseModel, frozen=True):
    """The settings of the papers' systems and of the baselines."""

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

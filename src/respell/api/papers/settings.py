"""The settings that the systems train with: a copy of the `benchmark` study's in `params.yaml`."""

from pathlib import Path

from pydantic import BaseModel

from respell.models.settings import SystemSettings

DEFAULTS = Path(__file__).with_name("defaults.json")


class ModernSettings(BaseModel, frozen=True):
    """How much modern text is read, and which characters are too rare to keep."""

    max_tokens: int
    rare_character: float


class Settings(SystemSettings, frozen=True):
    """The sections of a study that concern a user's files. Validating a study drops the others."""

    modern: ModernSettings


def default_settings() -> Settings:
    """Read the settings that ship in the package."""
    return Settings.model_validate_json(DEFAULTS.read_bytes())

"""The settings that ship in the package. Run this file as a script to write them again."""

from pathlib import Path

import yaml

from respell.api.papers.settings import DEFAULTS, Settings, default_settings
from respell.files import atomic_write


def benchmark_settings():
    params = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_bytes())
    return Settings.model_validate(params["benchmark"])


def test_the_defaults_are_the_benchmark_settings():
    fix = "params.yaml has changed. Run: ./run python tests/api/test_default_settings.py"
    assert DEFAULTS.read_text() == as_json(benchmark_settings()), fix
    assert default_settings() == benchmark_settings()


def as_json(settings):
    return settings.model_dump_json(indent=2) + "\n"


if __name__ == "__main__":
    with atomic_write(DEFAULTS) as file:
        file.write(as_json(benchmark_settings()))

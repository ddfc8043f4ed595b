import pytest
import yaml

from respell.experiment.config import parse_studies
from respell.experiment.plan import Plan


@pytest.fixture
def params(project):
    return yaml.safe_load((project / "params.yaml").read_text(encoding="utf-8"))


@pytest.fixture
def plan(params):
    """Plan a study from `params` as they are at the time of the call."""
    return lambda name="demo", **options: Plan(name, parse_studies(params)[name], **options)


@pytest.fixture
def build():
    """Run a step and all that it lacks, in this process."""

    def run(step):
        if not step.product.exists():
            for need in step.needs:
                run(need)
            step.run()
        return step

    return run


@pytest.fixture
def with_mirror(mirror, project, monkeypatch):
    monkeypatch.setenv("RESPELL_MIRROR", str(mirror))
    return mirror

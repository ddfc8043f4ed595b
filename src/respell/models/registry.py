"""Every system by its name: its family, its settings and what it needs.

`respell train --model NAME`, `respell.load` and the pipeline all build a system from here.
"""

import difflib
import shutil
import textwrap
from collections.abc import Mapping
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from pydantic import Field, PositiveInt

from respell.errors import RespellError
from respell.models.adaptive.settings import AdaptiveSections
from respell.models.base import ADAPTIVE, Job, Recipe
from respell.models.baselines.settings import BaselineSettings
from respell.models.nmt.settings import ARCHITECTURES, DEFAULT_NMT, STRICT_VARIANTS, NmtSettings
from respell.models.noisy_channel.settings import NoisyChannelSettings
from respell.settings import Settings

# By name, since some need packages that the core install lacks.
_RECIPES = {
    "adaptive": "respell.models.adaptive.recipe:AdaptiveRecipe",
    "baselines": "respell.models.baselines.recipe:BaselineRecipe",
    "nmt": "respell.models.nmt.recipe:NmtRecipe",
    "noisy_channel": "respell.models.noisy_channel.recipe:NoisyChannelRecipe",
}


class ModernSettings(Settings):
    """How much modern text is read, and which characters are too rare to keep."""

    max_tokens: PositiveInt
    rare_character: float = Field(ge=0, lt=1)


class SystemSettings(NoisyChannelSettings, BaselineSettings):
    """The sections of all families, with the package's values. A study may set any of them."""

    adaptive: AdaptiveSections = AdaptiveSections()
    nmt: NmtSettings = DEFAULT_NMT
    modern: ModernSettings = ModernSettings(max_tokens=20_000_000, rare_character=1e-6)


class System(NamedTuple):
    """What can be known of a system without importing it."""

    name: str
    family: Literal["adaptive", "baselines", "nmt", "noisy_channel"]
    reads: tuple[str, ...] = ()
    """The options that it has a use for, besides `--labels`."""
    packages: tuple[str, ...] = ()
    training_packages: tuple[str, ...] = ()
    training_programs: tuple[str, ...] = ()
    reranks: bool = False

    def settings_in(self, settings: SystemSettings) -> Any:
        """Return the settings that its family's recipe takes."""
        if self.family == "nmt":
            return settings.nmt.design(self.name.removesuffix("+hybrid"))
        if self.name == "direct@joint":
            return settings.model_copy(update={"generation": settings.generation.joint()})
        return settings.adaptive if self.family == "adaptive" else settings

    def recipe(
        self, given: Mapping[str, Any], job: Job[Any] | None = None, threads: int = 1
    ) -> Recipe[Any]:
        """Return what assembles it from the `given` parts, and from those that `job` trains."""
        recipe: type[Recipe[Any]] = resolve_name(_RECIPES[self.family])
        return recipe(self.name, given, job, threads)

    def require_software(self, *, training: bool) -> None:
        """Name all that is missing at once, and how to get it."""
        packages = self.packages + (self.training_packages if training else ())
        programs = self.training_programs if training else ()
        lacking, fixes = [], []
        if missing := [name for name in packages if not find_spec(name.replace("-", "_"))]:
            lacking += missing
            extra = "nmt" if self.family == "nmt" else "papers"
            fixes.append(f"In a clone of respell, install the extra: pip install '.[{extra}]'")
        if "pynini" in missing:
            fixes.append("Outside Linux on x86-64, pynini comes from conda-forge.")
        if missing := [name for name in programs if not shutil.which(name)]:
            lacking += [f"KenLM's {name}" for name in missing]
            fixes.append(
                "pip does not install KenLM's programs. In a clone of respell, start the command "
                "as\n`./run respell ...`, which has all of this. Or build KenLM, and put them on "
                "the PATH."
            )
        if lacking:
            cause = f"{self.name} needs what is not installed: {', '.join(lacking)}"
            raise RespellError(cause, fix="\n".join(fixes))


def _noisy_channel(name: str) -> System:
    sentences = name.endswith("+rerank")
    programs = ("lmplz",) if sentences or name == "hmm" else ()
    return System(
        name,
        "noisy_channel",
        reads=("--text", "--dev", "--modern"),
        packages=("torch", "kenlm") if sentences else ("torch",),
        training_packages=("pynini",),
        training_programs=(*programs, "build_binary") if sentences else programs,
        reranks=sentences or name.startswith("direct"),
    )


_ALL = (
    System(ADAPTIVE, "adaptive", ("--text", "--dev", "--modern")),
    System("lookup", "baselines"),
    System("norma-style", "baselines", ("--modern",)),
    System("csmt-style", "baselines", ("--dev", "--modern"), training_programs=("lmplz",)),
    *(
        _noisy_channel(base + ending)
        for base in ("hmm", "rnn")
        for ending in ("", "+rerank", "+direct+rerank")
    ),
    _noisy_channel("direct"),
    _noisy_channel("direct@joint"),
    *(
        System(architecture + ending, "nmt", ("--dev",), ("torch", "subword-nmt"))
        for ending in ("", "+hybrid")
        for architecture in ARCHITECTURES
    ),
    *(System(name, "nmt", ("--dev",), ("torch", "subword-nmt")) for name in STRICT_VARIANTS),
)
SYSTEMS = {system.name: system for system in _ALL}


def find_system(name: str) -> System:
    """Return the system of this name, or list the names."""
    if name in SYSTEMS:
        return SYSTEMS[name]
    nearest = difflib.get_close_matches(name.lower(), SYSTEMS, 1)
    others = [*(system.name for system in _ALL if system.family != "nmt"), *STRICT_VARIANTS]
    fix = (
        "".join(f"Did you mean {near}? " for near in nearest)
        + f"The models are: {', '.join(others)}; "
        + f"and these, each also with +hybrid: {', '.join(ARCHITECTURES)}."
    )
    raise RespellError(
        f"there is no model {name!r}", fix=textwrap.fill(fix, width=90, break_on_hyphens=False)
    )

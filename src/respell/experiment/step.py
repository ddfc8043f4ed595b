"""A step of the pipeline, named by a key that covers all that its result depends on.

Each rule in `workflow/rules/` stands for one kind of step. Its first output is the step's product,
`work/<method>/<label>/<key>/<product_name>`, and its command finds the step by that path: run it by
hand to debug one job. A new shared step, such as a language model, needs a version, a rule and a
cost. If it learns from one split, derive it from `Train`, so that its cost counts in the record.
"""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel

from respell.experiment.versions import METHOD_VERSIONS

IMPLIED = {"implied": True}
"""Marks a field of a step as `respell.settings.implied` marks one of a section."""


@dataclass(frozen=True)
class Step(ABC):
    """A job and all its arguments: settings, pinned files and the steps before it.

    The key covers the method's version and every field that takes part in comparisons. A field
    that holds a step, or a tuple of steps, is an input of the step's rule. A field can be renamed
    without a change of key: its metadata gives the name that it has `in_key`. A field that is
    `IMPLIED` is in the key only where it departs from its default.
    """

    method: ClassVar[str]
    product_name: ClassVar[str]
    """The first output of the step's rule."""

    label: str = field(compare=False)
    """The job's wildcards but the key, as its rule's paths spell them: `de/n500-s0`."""

    @abstractmethod
    def run(self) -> None:
        """Write the product."""

    @cached_property
    def key(self) -> str:
        """A hash of the method's version, the settings and the keys of the steps before."""
        arguments = {
            item.metadata.get("in_key", item.name): getattr(self, item.name)
            for item in fields(self)
            if item.compare
            and not ("implied" in item.metadata and getattr(self, item.name) == item.default)
        }
        content = [self.method, METHOD_VERSIONS[self.method], arguments]
        text = json.dumps(content, sort_keys=True, default=_as_json)
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    @property
    def job(self) -> str:
        """A name that no other step has."""
        return f"{self.label}-{self.key}"

    @property
    def folder(self) -> Path:
        """Where the step writes."""
        return Path("work", self.method, self.label, self.key)

    @property
    def product(self) -> Path:
        """The file whose presence means that the step is done."""
        return self.folder / self.product_name

    def arguments(self) -> dict[str, Any]:
        """Return the fields by name, for a step of a subclass that is otherwise the same."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @cached_property
    def needs(self) -> list["Step"]:
        """The steps whose results this one reads."""
        values = self.arguments().values()
        flat = (one for value in values for one in (value if type(value) is tuple else [value]))
        return [value for value in flat if isinstance(value, Step)]


def with_ancestors(steps: list[Step]) -> Iterator[Step]:
    """Yield the steps and all that lead to them, each once."""
    waiting, seen = list(steps), set()
    while waiting:
        step = waiting.pop()
        if (step.method, step.job) not in seen:
            seen.add((step.method, step.job))
            waiting += step.needs
            yield step


def _as_json(value: object) -> object:
    if isinstance(value, Step):
        return value.key
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    raise TypeError(f"a key cannot cover a {type(value).__name__}")

"""What every section of settings has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """A section that cannot be changed, and that refuses unknown names."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def implied(value: object, **constraints: Any) -> Any:
    """Declare a setting that has `value` wherever it is not named, as in `implied(0.5, gt=0)`.

    While it has that value it is left out of keys and of saved models. So a constant can become a
    setting without making any record stale. For the same reason `value` must never change: another
    one belongs in `params.yaml`, or else the method needs a new version.
    """
    return Field(default=value, exclude_if=lambda given: given == value, **constraints)

"""Typed, frozen settings that check themselves, from keywords or from a model file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

from eigenvote.errors import UsageError


def between(default: Any, low: float, high: float) -> Any:
    """A numeric setting with its allowed range, both ends included."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Settings:
    """Fields are `bool`, a `Literal`, or an `int` or `float` (perhaps `| None`) made by `between`."""

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        known = [setting.name for setting in fields(cls)]
        if unknown := [name for name in keywords if name not in known]:
            raise UsageError(
                f"unknown setting {unknown[0]!r}. This method and preset take: {', '.join(known)}."
            )
        return cls(**keywords)

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for setting in fields(self):
            value = _checked(setting.name, getattr(self, setting.name), hints[setting.name], setting.metadata)
            object.__setattr__(self, setting.name, value)


def _checked(name: str, value: Any, hint: Any, metadata: Mapping[str, Any]) -> Any:
    kinds = get_args(hint) or (hint,)
    if get_origin(hint) is Literal or hint is bool:
        choices = (True, False) if hint is bool else kinds
        if not any(type(value) is type(choice) and value == choice for choice in choices):
            raise UsageError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
        return value
    if value is None and type(None) in kinds:
        return None
    low, high = metadata.get("range", (-math.inf, math.inf))
    family: Any = Integral if int in kinds else Real
    if isinstance(value, bool) or not isinstance(value, family) or not low <= value <= high:
        noun = "a whole number" if int in kinds else "a number"
        raise UsageError(f"{name} must be {noun} from {low:g} to {high:g}, not {value!r}.")
    return int(value) if int in kinds else float(value)

"""The two kinds of check: twins that must agree, and laws that each backend must obey alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from hypothesis import strategies as st

Kernel = Callable[..., Any]
Run = Callable[..., Any]
"""`run(reference_function, *arguments, **settings)` on one backend, with NumPy arrays in and out."""


@dataclass(frozen=True)
class Tolerance:
    """The largest error allowed, and the type that floating inputs are given."""

    error: float
    dtype: type[np.floating[Any]]


STEP = Tolerance(1e-10, np.float64)
"""For one equation or one step: only rounding may differ."""
EXACT = Tolerance(0.0, np.float32)
"""For integer results, under JAX's default 32-bit types."""


def whole_run(error: float) -> Tolerance:
    """For a kernel as the detectors call it, in float32."""
    return Tolerance(error, np.float32)


@dataclass(frozen=True)
class Call:
    """Arrays, numbers and records of them go by position; whatever fixes a shape goes by keyword."""

    arguments: tuple[Any, ...]
    settings: Mapping[str, Any] = field(default_factory=dict)


def call(*arguments: Any, **settings: Any) -> Call:
    return Call(arguments, settings)


def seeded(build: Callable[..., Call], **drawn: st.SearchStrategy[Any]) -> st.SearchStrategy[Call]:
    """The calls `build(rng, **drawn)`. Each new shape compiles again, so `build` keeps to one or two."""
    return st.builds(build, st.integers(0, 2**32 - 1).map(np.random.default_rng), **drawn)


def each(**choices: Sequence[Any]) -> list[dict[str, Any]]:
    """Every combination of these settings, as a row's `variants`."""
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


@dataclass(frozen=True)
class Check:
    function: Kernel
    equation: str
    """Such as "Dahyot 8" or "Hu 4, 5"; for what no paper numbers, a word or two."""
    inputs: st.SearchStrategy[Call]
    tolerance: Tolerance
    variants: Sequence[Mapping[str, Any]] = ({},)
    """Further settings. All of them are run, where a strategy would only sample some."""


class Twin(Check):
    """`function` is in `reference`, and its namesake in `jaxcore` must return the same."""

    @property
    def name(self) -> str:
        return f"{self.function.__module__.removeprefix('reference.')}.{self.function.__name__}"


class Law(Check):
    """`function(run, *arguments, **settings)` returns by how much the law is broken."""

    @property
    def name(self) -> str:
        return self.function.__name__


def difference(actual: Any, expected: Any) -> float:
    """The worst error in an array or a record, relative to the largest expected value of each array.

    Unequal shapes, unequal integers and NaN are an infinite error, whatever the tolerance.
    """
    if isinstance(expected, tuple):
        if not isinstance(actual, tuple) or len(actual) != len(expected):
            return np.inf
        return max(map(difference, actual, expected), default=0.0)
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.shape != expected.shape:
        return np.inf
    if expected.dtype.kind in "biu":
        return 0.0 if np.array_equal(actual, expected) else np.inf
    finite = np.isfinite(expected)
    if not np.array_equal(actual[~finite], expected[~finite]):
        return np.inf
    return _relative(np.abs(actual[finite].astype(float) - expected[finite]), expected[finite])


def excess(value: Any, bound: Any) -> float:
    """How far `value` rises above `bound` at worst, relative to the largest bound."""
    return _relative(np.asarray(value, float) - bound, bound)


def _relative(errors: Any, scale: Any) -> float:
    worst = np.max(errors, initial=0.0) / (np.max(np.abs(scale), initial=0.0) or 1.0)
    return np.inf if np.isnan(worst) else float(worst)

"""Running a check: drawing its inputs, and calling either side on them."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import hypothesis
import jax
import numpy as np

from conformance.checks import Call, Check, Kernel, Run, Twin, difference
from jaxcore.lookup import twin_of


@cache
def compiled(kernel: Kernel, **settings: Any) -> Any:
    """The JAX twin with its settings fixed. Jitting it proves that nothing in it needs a concrete value."""
    return jax.jit(partial(twin_of(kernel), **settings))


def run_numpy(kernel: Kernel, *arguments: Any, **settings: Any) -> Any:
    return kernel(*arguments, **settings)


def run_jax(kernel: Kernel, *arguments: Any, **settings: Any) -> Any:
    return jax.device_get(compiled(kernel, **settings)(*arguments))


BACKENDS: dict[str, Run] = {"numpy": run_numpy, "jax": run_jax}


def for_each_call(check: Check, visit: Callable[[Call], None], examples: int, seed: int = 0) -> None:
    """Visit `examples` drawn calls in each variant, with the check's floating type in force."""
    dtype = check.tolerance.dtype

    def typed(leaf: Any) -> Any:
        floating = isinstance(leaf, np.ndarray | np.generic) and leaf.dtype.kind == "f"
        return leaf.astype(dtype) if floating else leaf

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(check.inputs)
    def draw(drawn: Call) -> None:
        for variant in check.variants:
            visit(Call(jax.tree.map(typed, drawn.arguments), {**drawn.settings, **variant}))

    with jax.enable_x64(dtype is np.float64):
        draw()


def worst_error(check: Check, examples: int, seed: int = 0) -> float:
    """Between the two sides for a twin; on the worse of the two backends for a law."""
    errors: list[float] = []

    def visit(drawn: Call) -> None:
        if isinstance(check, Twin):
            actual = run_jax(check.function, *drawn.arguments, **drawn.settings)
            errors.append(difference(actual, run_numpy(check.function, *drawn.arguments, **drawn.settings)))
        else:
            errors.extend(
                check.function(run, *drawn.arguments, **drawn.settings) for run in BACKENDS.values()
            )

    for_each_call(check, visit, examples, seed)
    return float(np.max(errors))

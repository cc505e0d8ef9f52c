"""Keeping XLA's CPU compiler from fusing one stage of a kernel into the next."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import lax

R = TypeVar("R")


def apart(stage: Callable[..., R], *arguments: Any) -> R:
    """`stage(*arguments)`, computed once and stored.

    On a CPU, XLA recomputes cheap arithmetic for every neighbour that a filter reads, and leaves scalar
    whatever it fuses into a gather. It drops `optimization_barrier` before it fuses, but does not fuse across
    a branch whose outcome it cannot see.
    """

    # Jitted, the stage is traced once and not for each of its three uses.
    stage = jax.jit(stage, inline=True)

    def never(*arguments: Any) -> R:
        return jax.tree.map(lambda out: jnp.zeros(out.shape, out.dtype), jax.eval_shape(stage, *arguments))

    def behind_a_branch(*arguments: Any) -> R:
        return lax.cond(lax.optimization_barrier(True), stage, never, *arguments)

    return lax.platform_dependent(*arguments, cpu=behind_a_branch, default=stage)

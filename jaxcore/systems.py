"""Many small linear systems at once.

On the CPU, `jnp.linalg.solve` can hang when two threads each call it on a large batch, as the backend does.
Plain elimination needs no library, and is the same on every device.
"""

import jax.numpy as jnp
from jax import Array, lax


def solve_positive(A: Array, b: Array) -> Array:
    """x with A·x = b. A positive definite A needs no pivoting. Shapes: (J, J, ...) and (J, ...)."""

    def eliminate(j: Array, rows: Array) -> Array:
        pivot = rows[j] / rows[j, j]
        return (rows - rows[:, j, None] * pivot).at[j].set(pivot)

    return lax.fori_loop(0, len(b), eliminate, jnp.concatenate([A, b[:, None]], axis=1))[:, -1]

"""Gathers without the bounds handling that doubles their cost."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike


def take(table: ArrayLike, rows: ArrayLike) -> Array:
    """`table[rows]`, for rows that the caller knows to be in range."""
    return jnp.asarray(table).at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)

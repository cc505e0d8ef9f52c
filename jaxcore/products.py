"""Products at full precision: left unstated, float32 means TF32 on a GPU and bfloat16 on a TPU."""

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike


def matmul(a: ArrayLike, b: ArrayLike) -> Array:
    return jnp.matmul(a, b, precision=lax.Precision.HIGHEST)


def einsum(subscripts: str, *operands: ArrayLike) -> Array:
    return jnp.einsum(subscripts, *operands, precision=lax.Precision.HIGHEST)

"""The three robust functions of Dahyot's table 1, in forms that keep their digits in float32."""

import jax.numpy as jnp
from jax import Array, lax

from reference.eigenspace.records import Rho


def penalty(x: Array, *, rho: Rho) -> Array:
    """ρ(x)."""
    square = x * x
    if rho == "HS":
        return 2 * square / (jnp.sqrt(square + 1) + 1)
    return jnp.log1p(square) if rho == "HL" else square / (square + 1)


def weight(x: Array, *, rho: Rho) -> Array:
    """ρ′(x) / 2x."""
    base = x * x + 1
    if rho == "HS":
        return lax.rsqrt(base)
    return 1 / (base if rho == "HL" else base * base)


def psi(b: Array, *, rho: Rho) -> Array:
    """The Ψ of Dahyot section 4.1."""
    if rho == "HS":
        return jnp.square(b - 1) / b
    return b - 1 - jnp.log(b) if rho == "HL" else b + 1 - 2 * jnp.sqrt(b)


def xi(b: Array, *, rho: Rho) -> Array:
    """The ξ of Dahyot eq. 9: the largest value of ρ(b + gap) − gap², which is concave in the gap."""

    def refine(_: int, state: tuple[Array, Array]) -> tuple[Array, Array]:
        gap, stride = state
        rising = (b + gap) * weight(b + gap, rho=rho) > gap
        return gap + jnp.where(rising, stride, -stride), stride / 2

    gap, _ = lax.fori_loop(0, 60, refine, (jnp.zeros_like(b), jnp.full_like(b, 0.5)))
    return penalty(b + gap, rho=rho) - gap * gap

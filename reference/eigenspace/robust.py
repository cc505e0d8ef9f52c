"""The three robust functions of Dahyot's table 1, and what half-quadratic theory derives from each."""

import numpy as np

from reference.arrays import Floats
from reference.eigenspace.records import Rho


def penalty(x: Floats, *, rho: Rho) -> Floats:
    """ρ(x) (Dahyot table 1)."""
    match rho:
        case "HS":
            return 2 * np.sqrt(1 + x**2) - 2
        case "HL":
            return np.log(1 + x**2)
        case "GM":
            return x**2 / (1 + x**2)


def weight(x: Floats, *, rho: Rho) -> Floats:
    """ρ′(x) / 2x (Dahyot eq. 8), in closed form, since the quotient is 0/0 at zero."""
    match rho:
        case "HS":
            return 1 / np.sqrt(1 + x**2)
        case "HL":
            return 1 / (1 + x**2)
        case "GM":
            return 1 / (1 + x**2) ** 2


def psi(b: Floats, *, rho: Rho) -> Floats:
    """The Ψ for which ρ(x) is the least of b·x² + Ψ(b) over 0 < b ≤ 1 (Dahyot section 4.1)."""
    match rho:
        case "HS":
            return b + 1 / b - 2
        case "HL":
            return b - np.log(b) - 1
        case "GM":
            return (1 - np.sqrt(b)) ** 2


def xi(b: Floats, *, rho: Rho) -> Floats:
    """The ξ for which ρ(x) is the least of (x − b)² + ξ(b) over b (Dahyot eq. 9).

    The least is at b = x·(1 − weight(x)), which rises with x and is within 1 of it. Bisection inverts it.
    """
    low, high = b - 1, b + 1
    for _ in range(60):
        x = (low + high) / 2
        below = x * (1 - weight(x, rho=rho)) < b
        low, high = np.where(below, x, low), np.where(below, high, x)
    return penalty(x, rho=rho) - (x - b) ** 2

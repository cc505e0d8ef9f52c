"""What the eigenspace kernels take and return."""

import math
from typing import Any, Literal, NamedTuple

Rho = Literal["HS", "HL", "GM"]
Solver = Literal["artur", "legend"]
Score = Literal["dffs", "gaussian", "likelihood", "weights"]

STAGES: tuple[tuple[Rho, float], ...] = (("HS", 2.0), ("HL", 2.0), ("GM", 2 * math.sqrt(3)))
"""The continuation: each ρ in turn, with its σρ as a multiple of σt."""


class Eigenspace(NamedTuple):
    mean: Any
    """μ, (h, w). A window has N = h·w pixels, in row order."""
    basis: Any
    """U, (N, J), with orthonormal columns."""
    variances: Any
    """λ, (J,): the eigenvalues that are kept."""
    residual_variance: Any
    """The σ of eq. 3: the mean of the N − J other eigenvalues."""
    spread: Any
    """σt: the largest RMS residual of a training image."""
    prior: Any
    """The diagonal of Λ⁻¹, (J,), for the Gaussian prior on c; zeros for the uniform prior."""
    varying: Any = None
    """The pixels where U is not zero, if known. No other can move c, so the JAX sweeps solve on these."""


class Solution(NamedTuple):
    coordinates: Any
    """ĉ, (J,)."""
    steps: Any
    """(3,): the steps taken in each stage."""
    converged: Any
    """(3,): whether the stage stopped because c stood still."""
    energies: Any
    """(3, most steps + 1): each stage's own energy, at its start and after each step. The last repeats."""


class Tile(NamedTuple):
    """A piece of an image. All tiles have one shape, so those at the border hold padding."""

    pixels: Any
    rows: Any
    """How many rows of windows lie inside the image."""
    columns: Any

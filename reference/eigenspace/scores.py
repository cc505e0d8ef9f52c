"""The four detectors, on windows and swept over a tile (Dahyot sections 2 and 5). Higher is better."""

import numpy as np

from reference.arrays import Floats
from reference.eigenspace.classical import dffs, gaussian_log_likelihood, residual
from reference.eigenspace.energies import energy
from reference.eigenspace.records import STAGES, Eigenspace, Score, Solver, Tile
from reference.eigenspace.robust import weight
from reference.eigenspace.solvers import estimate


def _window_score(
    window: Floats, space: Eigenspace, tolerance: float, score: Score, solver: Solver, steps: int
) -> float:
    y = (window - space.mean).ravel()
    if score == "dffs":
        return -dffs(y, space.basis)
    if score == "gaussian":
        return gaussian_log_likelihood(y, space)
    c = estimate(y, space, tolerance, solver=solver, steps=steps)
    rho, multiple = STAGES[-1]
    sigma = multiple * space.spread
    if score == "likelihood":
        return -energy(y, c, space.basis, space.prior, sigma, rho=rho)
    b = weight(residual(y, c, space.basis) / sigma, rho=rho)
    return (b**2).sum()


def window_scores(
    windows: Floats, space: Eigenspace, tolerance: float, *, score: Score, solver: Solver, steps: int
) -> Floats:
    """The score of each of (n, h, w) windows."""
    return np.array([_window_score(window, space, tolerance, score, solver, steps) for window in windows])


def tile_scores(
    tile: Tile, space: Eigenspace, tolerance: float, *, score: Score, solver: Solver, steps: int
) -> Floats:
    """The dense map: the score of the window whose top-left corner is at each place; zero in the padding."""
    height, width = space.mean.shape
    scores = np.zeros((tile.pixels.shape[0] - height + 1, tile.pixels.shape[1] - width + 1))
    for row in range(tile.rows):
        for column in range(tile.columns):
            window = tile.pixels[row : row + height, column : column + width]
            scores[row, column] = _window_score(window, space, tolerance, score, solver, steps)
    return scores


def fit_window(
    window: Floats, space: Eigenspace, tolerance: float, *, solver: Solver, steps: int
) -> tuple[Floats, Floats]:
    """The robust reconstruction of a window, and its confidence image b (Dahyot section 5)."""
    c = estimate((window - space.mean).ravel(), space, tolerance, solver=solver, steps=steps)
    reconstruction = space.mean + (space.basis @ c).reshape(window.shape)
    rho, multiple = STAGES[-1]
    return reconstruction, weight((window - reconstruction) / (multiple * space.spread), rho=rho)

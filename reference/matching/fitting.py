"""The second pass: Dahyot's robust fit, under a prior that keeps the estimate near a training view.

The paper's prior on c is uniform or one wide Gaussian, so flat background fits as well as the object. Here it
is a mixture with one narrow Gaussian around each view. The fit picks a component, and runs ARTUR in the
tangent space there, whose directions also move the view and change its light.
"""

import numpy as np

from reference.arrays import Floats, Integers, Matrix, Vector
from reference.eigenspace.records import Rho
from reference.eigenspace.robust import weight
from reference.matching import records
from reference.matching.edges import blur, edge_features
from reference.matching.records import BLEND, GAIN, MISSING, MOTION, OFFSET, Candidates, Guess, Match, Views


def sample_window(patch: Integers | Floats, pose: Matrix, *, height: int, width: int) -> Floats:
    """(C, height, width), by bilinear interpolation.

    −1 where it touches a missing pixel or leaves the patch.
    """
    rows, columns = np.indices((height, width))
    x, y = np.tensordot(pose, [columns - (width - 1) / 2, rows - (height - 1) / 2, np.ones_like(rows)], 1)
    left, top = np.floor(x).astype(int), np.floor(y).astype(int)
    levels = np.pad(
        np.where(patch == MISSING, np.nan, patch), ((0, 0), (1, 1), (1, 1)), constant_values=np.nan
    )
    window = np.zeros((len(patch), height, width))
    for row in (top, top + 1):
        for column in (left, left + 1):
            level = levels[:, row.clip(-1, patch.shape[1]) + 1, column.clip(-1, patch.shape[2]) + 1]
            window += level * (1 - abs(y - row)) * (1 - abs(x - column))
    return np.nan_to_num(window, nan=-1)


def nearest_view(features: Floats, trust: Floats, views: Views) -> np.intp:
    """The view whose filter responds most, for its size, over the trusted pixels."""
    response = np.tensordot(views.probes, features[:, ::2] * trust[::2], 3)
    return np.argmax(response / np.sqrt(np.tensordot(views.power, trust[::2], 2) + 1e-12))


def edge_trust(features: Floats, edges: Floats, energy: Floats) -> Floats:
    """How far the edges around each pixel agree with the view's. This needs no estimate of the light."""
    agreement = blur((features * edges).sum(axis=0), sigma=records.AGREEMENT_BLUR)
    low, high = records.AGREEMENT_RAMP
    return ((agreement / (energy + records.LEAST_ENERGY) - low) / (high - low)).clip(records.LEAST_TRUST, 1)


def pixel_weights(w: Floats, gain: Floats, sigma: Floats, *, rho: Rho) -> Floats:
    """b for residuals of (C, ...): the channels of a pixel share one weight, and σρ follows the gain."""
    return weight(np.sqrt((w**2).mean(axis=0)) / (sigma * np.maximum(gain, records.LEAST_GAIN)), rho=rho)


def tangent_step(
    y: Vector,
    c: Vector,
    U: Matrix,
    trust: Vector,
    prior: Vector,
    sigma: Floats,
    *,
    channels: int,
    rim: int,
    rho: Rho,
) -> Vector:
    """One ARTUR step with a Gaussian prior (Dahyot eq. 8 and section 4.3), on y less the view.

    `trust` multiplies b. The last `rim` entries of y are edge strengths, which are bounded and so need no b.
    """
    w = (y - c @ U)[:-rim].reshape(channels, -1)
    b = pixel_weights(w, 1 + c[GAIN], sigma, rho=rho) * trust[:-rim] / (channels * sigma**2)
    B = np.concatenate([np.tile(b, channels), trust[-rim:]])
    return np.linalg.solve((U * B) @ U.T + np.diag(prior), (U * B) @ y)


def moved(pose: Matrix, c: Vector) -> Matrix:
    """The window shows the view moved by c, so move the window the opposite way."""
    motion = c[MOTION] / max(1 + c[GAIN], records.LEAST_GAIN)
    dx, dy, grow, turn, stretch, skew = motion / max(abs(motion[:2]).max() / records.LONGEST_SHIFT, 1)
    change = np.array([[grow + stretch, skew - turn, dx], [skew + turn, grow - stretch, dy], [0, 0, 0]])
    return pose @ (np.eye(3) - change)


def correlation(window: Floats, image: Floats, counted: Floats) -> Floats:
    """The normalised correlation of two (C, h, w) images over the counted pixels."""
    a, b = (
        x - (x * counted).sum(axis=(1, 2), keepdims=True) / (counted.sum() + 1e-6) for x in (window, image)
    )
    return (a * b * counted).sum() / np.sqrt((a * a * counted).sum() * (b * b * counted).sum() + 1)


def _fit(patch: Integers, guess: Guess, views: Views, prior: Vector, steps: int) -> Match:
    pose, light, view = guess.pose, guess.light, np.intp(guess.view)
    _, channels, height, width = views.images.shape
    trust: Floats = np.ones((height, width))
    for step in range(steps):
        wide = sample_window(patch, pose, height=height + 2, width=width + 2)
        features = edge_features(
            wide[0] if channels == 1 else np.tensordot(records.LUMA, wide, 1), views.softness
        )
        seen, window = wide[0, 1:-1, 1:-1] >= 0, wide[:, 1:-1, 1:-1].clip(min=0)
        if step == 1:  # The first step has shown which pixels to trust.
            view = nearest_view(features, trust, views)
        trust = edge_trust(features, views.edges[view], views.energy[view]) * seen

        points, rim = views.points[view], views.rim[view]
        strength = (features[:2].reshape(2, -1)[:, rim] * views.normals[view]).sum(axis=0) ** 2
        y = np.concatenate([window.reshape(channels, -1)[:, points].ravel(), strength]) - views.centre[view]
        U = views.basis[view]
        c: Vector = np.zeros(records.COORDINATES)
        c[[GAIN, OFFSET]] = light
        trusted = trust.ravel()[np.concatenate([points, rim])]
        for rho in ("HS", "GM"):
            c = tangent_step(y, c, U, trusted, prior, views.sigma, channels=channels, rim=len(rim), rho=rho)
        pose, light = moved(pose, c), c[[GAIN, OFFSET]]

    image, inside, others = views.images[view], views.inside[view], views.neighbours[view]
    towards = (views.images[others] - image) * views.inside[others, None]
    reconstruction = (1 + c[GAIN]) * image + c[OFFSET] + np.tensordot(c[BLEND], towards, 1)
    b = pixel_weights(window - reconstruction, 1 + c[GAIN], views.leeway[view], rho="GM") * seen
    confidence = blur(b * inside, sigma=records.WEIGHT_BLUR) / views.coverage[view]
    agreement = (confidence * features * views.filters[view]).sum()
    likeness = (
        correlation(window, image, inside * seen).clip(min=0) ** 4 * (inside * seen).sum() / inside.sum()
    )
    score = (1 - views.kinship) * agreement + views.kinship * likeness
    return Match(Guess(pose, np.array(view), light), score, window, reconstruction, confidence)


def fit_candidates(candidates: Candidates, views: Views, prior: Vector, steps: int) -> Match:
    """Sample, fit and move each candidate `steps` times, and score the last fit.

    The score is the robust weights times the agreement of the edges. Flat background earns weights and no
    agreement; busy background earns some agreement and no weights.
    """
    guesses = map(Guess._make, zip(*candidates.guesses, strict=True))
    fits = [
        _fit(patch, guess, views, prior, steps)
        for patch, guess in zip(candidates.patches, guesses, strict=True)
    ]
    found, *rest = zip(*fits, strict=True)
    return Match(Guess(*map(np.array, zip(*found, strict=True))), *map(np.array, rest))

"""The second pass: a robust fit near a training view, for a batch of candidates."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxcore.eigenspace.robust import weight
from jaxcore.gathers import take
from jaxcore.matching.edges import blur, edge_features
from jaxcore.products import matmul
from jaxcore.systems import solve_positive
from reference.eigenspace.records import Rho
from reference.matching import records
from reference.matching.records import BLEND, GAIN, MOTION, OFFSET, Candidates, Guess, Match, Views


def sample_window(patch: Array, pose: Array, *, height: int, width: int) -> Array:
    channels, rows, columns = patch.shape
    down = jnp.arange(height, dtype=pose.dtype)[:, None] - (height - 1) / 2
    across = jnp.arange(width, dtype=pose.dtype) - (width - 1) / 2
    x, y = (row[0] * across + row[1] * down + row[2] for row in pose)
    left, top = jnp.floor(x), jnp.floor(y)
    within = (left >= 0) & (left < columns - 1) & (top >= 0) & (top < rows - 1)
    corner = jnp.where(within, top * columns + left, 0).astype(jnp.int32)
    corner = corner + rows * columns * jnp.arange(channels, dtype=jnp.int32)[:, None, None]
    a, b, c, d = (take(patch.ravel(), corner + shift) for shift in (0, 1, columns, columns + 1))
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    return jnp.where(within & ((a | b | c | d) >= 0), upper + (lower - upper) * (y - top), -1)


def nearest_view(features: Array, trust: Array, views: Views) -> Array:
    count = len(views.edges)
    response = matmul(views.filters.reshape(count, -1), (features * trust).ravel())
    return jnp.argmax(response * lax.rsqrt(matmul(views.power.reshape(count, -1), trust.ravel()) + 1e-12))


def edge_trust(features: Array, edges: Array, energy: Array) -> Array:
    agreement = sum(features[k] * edges[k] for k in range(4))
    near, expected = blur(jnp.stack([agreement, energy]), sigma=records.AGREEMENT_BLUR)
    low, high = records.AGREEMENT_RAMP
    return jnp.clip((near / (expected + records.LEAST_ENERGY) - low) / (high - low), records.LEAST_TRUST, 1)


def pixel_weights(w: Array, gain: Array, sigma: Array, *, rho: Rho) -> Array:
    size = w[0] if len(w) == 1 else jnp.sqrt(sum(channel**2 for channel in w) / len(w))
    return weight(size / (sigma * jnp.maximum(gain, records.LEAST_GAIN)), rho=rho)


def tangent_step(
    y: Array,
    c: Array,
    U: Array,
    trust: Array,
    prior: Array,
    sigma: Array,
    *,
    channels: int,
    rim: int,
    rho: Rho,
) -> Array:
    w = y - matmul(c, U)
    b = pixel_weights(w[:-rim].reshape(channels, -1), 1 + c[GAIN], sigma, rho=rho)
    B = jnp.concatenate([*[b * trust[:-rim] / (channels * sigma**2)] * channels, trust[-rim:]])
    normal = matmul(U * B, jnp.vstack([U, y]).T)
    return solve_positive(normal[:, :-1] + jnp.diag(prior), normal[:, -1])


def moved(pose: Array, c: Array) -> Array:
    motion = c[MOTION] / jnp.maximum(1 + c[GAIN], records.LEAST_GAIN)
    dx, dy, grow, turn, stretch, skew = motion / jnp.maximum(
        jnp.abs(motion[:2]).max() / records.LONGEST_SHIFT, 1
    )
    top, bottom = jnp.stack([grow + stretch, skew - turn, dx]), jnp.stack([skew + turn, grow - stretch, dy])
    return pose - pose[:, :1] * top - pose[:, 1:2] * bottom


def correlation(window: Array, image: Array, counted: Array) -> Array:
    pair = jnp.stack([window, image])
    pair = pair - (pair * counted).sum(axis=(2, 3), keepdims=True) / (counted.sum() + 1e-6)
    products = matmul((pair * counted).reshape(2, -1), pair.reshape(2, -1).T)
    return products[0, 1] * lax.rsqrt(products[0, 0] * products[1, 1] + 1)


def _fit(patch: Array, guess: Any, views: Any, prior: Array, moves: Array) -> Match:
    _, channels, height, width = views.images.shape

    def step(index: Array, state: tuple[Any, ...]) -> tuple[Any, ...]:
        (pose, view, light), trust, *_ = state
        wide = sample_window(patch, pose, height=height + 2, width=width + 2)
        grey = (
            wide[0] if channels == 1 else sum(share * c for share, c in zip(records.LUMA, wide, strict=True))
        )
        features, window = edge_features(grey, views.softness), wide[:, 1:-1, 1:-1]
        view = lax.cond(
            index > 0, lambda: nearest_view(features, trust, views).astype(view.dtype), lambda: view
        )
        trust = edge_trust(features, take(views.edges, view), take(views.energy, view)) * (window[0] >= 0)

        points, rim, normals = (take(table, view) for table in (views.points, views.rim, views.normals))
        strength = sum(take(features[k].ravel(), rim) * normals[k] for k in range(2)) ** 2
        y = jnp.concatenate([*(take(channel.ravel(), points) for channel in window), strength])
        y = jnp.maximum(y, 0) - take(views.centre, view)
        free = (jnp.arange(records.COORDINATES) >= MOTION.stop) | (index < moves)
        U = take(views.basis, view) * free[:, None]
        c = jnp.pad(light, (GAIN, records.COORDINATES - OFFSET - 1))
        trusted = take(trust.ravel(), jnp.concatenate([points, rim]))
        for rho in ("HS", "GM"):
            c = tangent_step(y, c, U, trusted, prior, views.sigma, channels=channels, rim=len(rim), rho=rho)
        return Guess(moved(pose, c), view, c[GAIN : OFFSET + 1]), trust, c, window, features

    blanks = ((height, width), records.COORDINATES, (channels, height, width), (4, height, width))
    start = guess, *(jnp.zeros(shape, prior.dtype) for shape in blanks)
    guess, _, c, window, features = lax.fori_loop(0, moves + 1, step, start)

    image, inside, others = (
        take(table, guess.view) for table in (views.images, views.inside, views.neighbours)
    )
    towards = [(take(views.images, other) - image) * take(views.inside, other) for other in others]
    reconstruction = (
        (1 + c[GAIN]) * image + c[OFFSET] + sum(k * d for k, d in zip(c[BLEND], towards, strict=True))
    )
    counted, window = inside * (window[0] >= 0), jnp.maximum(window, 0)
    b = pixel_weights(window - reconstruction, 1 + c[GAIN], take(views.leeway, guess.view), rho="GM")
    near, share = blur(jnp.stack([b * counted, inside]), sigma=records.WEIGHT_BLUR)
    confidence = near / (share + 1e-3)
    score = (confidence * features * take(views.filters, guess.view)).sum()
    likeness = jnp.maximum(correlation(window, image, counted), 0) ** 4 * counted.sum() / inside.sum()
    return Match(
        guess, (1 - views.kinship) * score + views.kinship * likeness, window, reconstruction, confidence
    )


@jax.jit
def fit_candidates(candidates: Candidates, views: Views, prior: Array, moves: Array) -> Match:
    return jax.vmap(lambda patch, guess: _fit(patch, guess, views, prior, moves))(*candidates)
